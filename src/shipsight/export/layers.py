"""A result as tables with shapes: the ships and, where AIS was matched, the broadcasts that have no detection."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import shapely

from shipsight.geometry import Array
from shipsight.ships import DETAILS, UNSEEN_COLUMNS, Record, Ships

UNSEEN = "unseen_ais"
WORLD = shapely.box(-180, -90, 180, 90)


class Layer(NamedTuple):
    name: str
    columns: tuple[str, ...]
    records: list[Record]
    shapes: Array
    """In WGS 84, and None where a ship has no position."""

    def path(self, out: Path) -> Path:
        """Its own file, in a format that holds one layer."""
        return out.with_suffix(f".{UNSEEN}{out.suffix}") if self.name == UNSEEN else out


def layers(ships: Ships) -> list[Layer]:
    shapes = _outlines(ships.corners_lonlat)
    if ships.outlined.any():
        shapes = np.where(ships.outlined, _outlines(ships.outline_lonlat), shapes)
    found = [Layer("ships", ships.columns, ships.records(), shapes)]
    if any(image.ais is not None for image in ships.images):
        points = np.array([shapely.Point(record["lon"], record["lat"]) for record in ships.unseen], object)
        found.append(Layer(UNSEEN, UNSEEN_COLUMNS, ships.unseen, points))
    return found


def _outlines(corners: Array) -> Array:
    """Counter-clockwise, and cut at 180 degrees."""
    placed = np.isfinite(corners).all(axis=(1, 2))
    shapes = np.full(len(corners), None)
    shapes[placed] = shapely.polygons(corners[placed].round(8))
    for row in np.flatnonzero(np.ptp(corners[..., 0], axis=1) > 180):
        east = np.column_stack([corners[row, :, 0] % 360, corners[row, :, 1]]).round(8)
        halves = shapely.intersection(shapely.polygons([east, east - [360, 0]]), WORLD)
        shapes[row] = shapely.multipolygons(halves[shapely.area(halves) > 0])
    return shapely.orient_polygons(shapes)


def column_type(name: str) -> type:
    return type(DETAILS.get(name, {"image": "", "id": 0, "report_gap_s": 0}.get(name, 0.0)))
