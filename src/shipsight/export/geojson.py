"""GeoJSON as RFC 7946 has it: WGS 84, counter-clockwise rings, cut at 180 degrees."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import shapely

from shipsight.geometry import Array
from shipsight.ships import Ships

WORLD = shapely.box(-180, -90, 180, 90)


def feature_collection(ships: Ships) -> dict[str, Any]:
    pairs = zip(ships.records(), _geometries(ships.corners_lonlat), strict=True)
    features = [{"type": "Feature", "geometry": geometry, "properties": record} for record, geometry in pairs]
    return {"type": "FeatureCollection", "features": features}


def write(ships: Ships, draft: Path) -> None:
    draft.write_text(json.dumps(feature_collection(ships), allow_nan=False) + "\n", encoding="utf-8")


def _geometries(corners: Array) -> list[dict[str, Any] | None]:
    rings = corners[:, [0, 1, 2, 3, 0]].round(8)
    crossing = np.ptp(rings[..., 0], axis=1) > 180
    (x1, y1), (x2, y2) = (rings[:, 1] - rings[:, 0]).T, (rings[:, 2] - rings[:, 1]).T
    rings = np.where((x1 * y2 < x2 * y1)[:, None, None], rings[:, ::-1], rings)
    placed = np.isfinite(rings.sum(axis=(1, 2)))
    return [
        None if not known else _cut(ring) if crosses else {"type": "Polygon", "coordinates": [ring.tolist()]}
        for ring, known, crosses in zip(rings, placed, crossing, strict=True)
    ]


def _cut(ring: Array) -> dict[str, Any]:
    east = np.column_stack([ring[:, 0] % 360, ring[:, 1]])
    halves = shapely.intersection(shapely.polygons([east, east - [360, 0]]), WORLD)
    parts = shapely.orient_polygons(shapely.multipolygons(halves[shapely.area(halves) > 0]))
    return json.loads(shapely.to_geojson(parts))
