"""Platforms, turbines and other things that look like ships and never move."""

from pathlib import Path

import numpy as np
import shapely

from shipsight.errors import PlaceError
from shipsight.geometry import Array
from shipsight.maritime.places import read_shapes
from shipsight.scene.georef import Georef, span, wrap

REACH_M = 150


class Structures:
    def __init__(self, path: Path) -> None:
        shapes = _read_table(path) if path.suffix.lower() in (".csv", ".tsv", ".txt") else read_shapes(path)
        self._points = shapely.get_coordinates(shapes[shapely.get_dimensions(shapes) == 0])
        self._areas = shapes[shapely.get_dimensions(shapes) == 2]
        if not len(self._points) + len(self._areas):
            raise PlaceError(f"{path}: holds no points or polygons. List each structure's longitude and latitude.")

    def explain(self, lonlat: Array, georef: Georef) -> Array:
        """Which of (N, 2) detections are structures. A point takes its nearest alone, sparing a boat alongside."""
        tree = shapely.STRtree(shapely.points(lonlat))
        found = [tree.query(self._areas, "intersects")[1]]
        west, south, east, north = georef.bounds(REACH_M)
        lon, lat = wrap(self._points[:, 0], (west + east) / 2), self._points[:, 1]
        near = self._points[(west <= lon) & (lon <= east) & (south <= lat) & (lat <= north)]
        pixels = shapely.STRtree(shapely.points(georef.to_pixels(lonlat) * georef.pixel_m))
        point, ship = pixels.query_nearest(shapely.points(georef.to_pixels(near) * georef.pixel_m), all_matches=False)
        found.append(ship[span(near[point], lonlat[ship])[0] <= REACH_M + georef.pixel_m.max()])
        return np.isin(np.arange(len(lonlat)), np.concatenate(found))


def _read_table(path: Path) -> Array:
    import polars as pl

    from shipsight.maritime.tables import POSITION, Table

    table = Table(path, POSITION, required=POSITION, numbers=POSITION)
    lonlat = pl.concat(table.scan(lambda rows: rows.drop_nulls())).select(*POSITION).to_numpy()
    if table.unreadable or not (np.abs(lonlat) <= [360, 90]).all():
        raise PlaceError(f"{path}: has positions that aren't decimal degrees. Write them like 3.95 and 52.01.")
    return shapely.points(lonlat)
