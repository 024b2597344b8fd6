"""Land masks: the shipped one, or a user's polygons or raster."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Protocol

import numpy as np
import shapely

from shipsight.errors import PlaceError
from shipsight.geometry import Array
from shipsight.labels.features import SUFFIXES
from shipsight.maritime.places import read_polygons
from shipsight.scene.georef import METRES_A_DEGREE, wrap
from shipsight.scene.sources import open_raster
from shipsight.scene.stretch import has_data
from shipsight.scene.windows import Window

SHIPPED_LAND = Path(__file__).parent / "data" / "land.tif"
BLOCK = 1024
STEPS = 14  # samples along the radius of a search for water


class Land(Protocol):
    def contains(self, lonlat: Array) -> Array:
        """For (N, 2) points."""


class RasterLand:
    """Land is where the first band is neither zero nor nodata. Beyond the raster there is none."""

    def __init__(self, path: Path) -> None:
        self._raster = open_raster(path)
        if self._raster.georef is None:
            raise PlaceError(f"{path}: has no georeferencing. Give a land mask that has, or polygons.")
        self._georef = self._raster.georef
        self._block = lru_cache(32)(self._read_block)

    def contains(self, lonlat: Array) -> Array:
        pixels = np.floor(self._georef.to_pixels(lonlat))
        inside = np.flatnonzero(((pixels >= 0) & (pixels < self._georef.size)).all(axis=1))
        blocks, within = np.divmod(pixels[inside].astype(int), BLOCK)
        keys = blocks[:, 0] << 32 | blocks[:, 1]
        land = np.zeros(len(lonlat), bool)
        for key in np.unique(keys).tolist():
            x, y = within[keys == key].T
            land[inside[keys == key]] = self._block(*divmod(key, 1 << 32))[y, x]
        return land

    def _read_block(self, column: int, row: int) -> Array:
        window = Window(column * BLOCK, row * BLOCK, (column + 1) * BLOCK, (row + 1) * BLOCK)
        return has_data(self._raster.read(window.padded(0, self._raster.extent), [0])[0][..., 0], self._raster.nodata)


class PolygonLand:
    def __init__(self, path: Path) -> None:
        self._polygons = read_polygons(path)

    def contains(self, lonlat: Array) -> Array:
        points = shapely.STRtree(shapely.points(np.concatenate([lonlat, lonlat + np.array([360, 0])])))
        return np.isin(np.arange(len(lonlat)), points.query(self._polygons, "intersects")[1] % max(len(lonlat), 1))


def open_land(path: Path) -> Land:
    if path == SHIPPED_LAND:
        return _shipped()
    return PolygonLand(path) if path.suffix.lower() in SUFFIXES else RasterLand(path)


@cache
def _shipped() -> Land:
    return RasterLand(SHIPPED_LAND)


def is_inland(land: Land, lonlat: Array, metres: float) -> Array:
    """Whether there is no water within `metres` of each of (N, 2) points."""
    steps = np.stack(np.meshgrid(*[np.linspace(-metres, metres, 2 * STEPS + 1)] * 2), axis=-1).reshape(-1, 2)
    degrees = steps[np.hypot(*steps.T) <= metres] / METRES_A_DEGREE
    disc = lonlat[:, None] + degrees / np.cos(np.radians(lonlat[:, None, 1:] * [1, 0]))
    disc[..., 0] = wrap(disc[..., 0])
    return np.asarray(land.contains(disc.reshape(-1, 2)).reshape(disc.shape[:2]).all(axis=1))
