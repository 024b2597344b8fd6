"""GeoJSON as RFC 7946 has it."""

import json
from pathlib import Path
from typing import Any

import shapely

from shipsight.export.layers import Layer, layers
from shipsight.ships import Ships


def feature_collection(ships: Ships) -> dict[str, Any]:
    return _collection(layers(ships)[0])


def write(ships: Ships, draft: Path) -> None:
    for layer in layers(ships):
        layer.path(draft).write_text(json.dumps(_collection(layer), allow_nan=False) + "\n", encoding="utf-8")


def _collection(layer: Layer) -> dict[str, Any]:
    features = [
        {"type": "Feature", "geometry": shape and json.loads(shape), "properties": record}
        for record, shape in zip(layer.records, shapely.to_geojson(layer.shapes), strict=True)
    ]
    return {"type": "FeatureCollection", "features": features}
