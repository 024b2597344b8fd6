"""From pixels to WGS 84 and back, and measurements on the ellipsoid."""

from collections.abc import Callable
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from shipsight.geometry import Array
from shipsight.scene.mappings import WGS84, Mapping, mapping_of, reprojection

if TYPE_CHECKING:
    import pyproj

METRES_A_DEGREE = 110_500


class Georef(Struct, dict=True):
    """One interface over a transform, control points and RPCs. Points are (..., 2), and NaN where none is known."""

    mapping: Mapping
    size: tuple[int, int]

    @classmethod
    def of_dataset(cls, dataset: Any) -> "Georef | None":
        """None too where a rasterio data set's georeferencing leads off the Earth, as metres tagged as degrees do."""
        try:
            mapping = mapping_of(dataset)
            georef = cls(mapping, (dataset.width, dataset.height)) if mapping else None
            return georef if georef and (georef.pixel_m > 0).all() else None
        except ValueError:
            return None

    def to_lonlat(self, points_xy: Array) -> Array:
        """Longitude in [-180, 180), and latitude."""
        lonlat = _convert(points_xy, self.mapping.to_map, _projecting(self.mapping.crs, WGS84))
        lonlat[..., 0] = wrap(lonlat[..., 0])
        return np.where(np.abs(lonlat[..., 1:]) <= 90, lonlat, np.nan)

    def to_pixels(self, points: Array, crs: str = WGS84) -> Array:
        """From eastings and northings, or longitudes and latitudes, in `crs`."""
        return _convert(points, _projecting(crs, self.mapping.crs), self._unwrap, self.mapping.to_pixels)

    @cached_property
    def centre(self) -> Array:
        return self.to_lonlat(np.array(self.size) / 2)

    def metres(self, points_xy: Array) -> Array:
        """(N, 2, 2): the metres east and north, down the columns, that a step in x and a step in y cover."""
        here, *stepped = self.to_lonlat(points_xy + np.array([[[0, 0]], [[1, 0]], [[0, 1]]]))
        return np.stack([offset(here, there) for there in stepped], axis=-1)

    def pixel_m2(self, points_xy: Array) -> Array:
        """The ground that one pixel covers at each of (N, 2) points, or 0 where that isn't known."""
        return np.abs(np.linalg.det(np.nan_to_num(self.metres(points_xy))))

    @cached_property
    def pixel_m(self) -> Array:
        """A pixel's width and height on the ground, at the scene's middle."""
        return np.hypot(*self.metres(np.array([self.size]) / 2)[0])

    def bounds(self, margin_m: float = 0) -> tuple[float, float, float, float]:
        """West, south, east and north. To stay in that order across 180 degrees, west or east may lie beyond it."""
        lattice = np.stack(np.meshgrid(*(np.linspace(0, side, 17) for side in self.size)), axis=-1)
        lon, lat = self.to_lonlat(lattice).T
        lon, margin = wrap(lon, self.centre[0]), margin_m / METRES_A_DEGREE
        south, north = max(np.nanmin(lat) - margin, -90), min(np.nanmax(lat) + margin, 90)
        margin /= np.cos(np.radians(max(-south, north)))
        west, east = np.nanmin(lon) - margin, np.nanmax(lon) + margin
        if east - west > 180:  # a pole is in the scene or near it
            return -180, -90 if south < -80 else south, 180, 90 if north > 80 else north
        return west, south, east, north

    def _unwrap(self, points: Array) -> Array:
        """A scene in degrees may run past 180, so take each longitude's turn that lies nearest to it."""
        crs = reprojection(self.mapping.crs, WGS84).source_crs
        if crs and crs.is_geographic:
            points[:, 0] = wrap(points[:, 0], self.mapping.to_map(np.array([self.size]) / 2)[0, 0])
        return points


def wrap(lon: Array, middle: float = 0) -> Array:
    """Longitudes within 180 degrees of `middle`."""
    return (lon - middle + 180) % 360 - 180 + middle


def span(start: Array, end: Array) -> tuple[Array, Array]:
    """Geodesic metres between (..., 2) longitudes and latitudes, and the bearings from true north in degrees."""
    start, end = np.broadcast_arrays(start, end)
    bearing, _, metres = _ellipsoid().inv(*start.reshape(-1, 2).T, *end.reshape(-1, 2).T)
    return np.reshape(metres, start.shape[:-1]), np.reshape(bearing, start.shape[:-1])


def offset(start: Array, end: Array) -> Array:
    """The (..., 2) metres east and north from `start` to `end`."""
    metres, bearing = span(start, end)
    return metres[..., None] * heading(bearing)


def moved(start: Array, east_north: Array) -> Array:
    start, east_north = np.broadcast_arrays(start, east_north)
    east, north = east_north.reshape(-1, 2).T
    lon, lat = start.reshape(-1, 2).T
    lon, lat, _ = _ellipsoid().fwd(lon, lat, np.degrees(np.arctan2(east, north)), np.hypot(east, north))
    return np.column_stack([lon, lat]).reshape(start.shape)


def in_space(lonlat: Array) -> Array:
    """(N, 3) metres from the Earth's centre, in which a k-d tree finds neighbours anywhere on it."""
    (lon, lat), earth = np.radians(lonlat).T, _ellipsoid()
    radius = earth.a / np.sqrt(1 - earth.es * np.sin(lat) ** 2)
    return (radius * [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), (1 - earth.es) * np.sin(lat)]).T


def heading(bearing: Array) -> Array:
    """(..., 2) unit vectors east and north."""
    return np.stack([np.sin(np.radians(bearing)), np.cos(np.radians(bearing))], axis=-1)


@cache
def _ellipsoid() -> "pyproj.Geod":
    import pyproj

    return pyproj.Geod(ellps="WGS84")


def _projecting(source: str, target: str) -> Callable[[Array], Array]:
    transformer = reprojection(source, target)
    return lambda points: np.column_stack(transformer.transform(*points.T))


def _convert(points: Array, *steps: Callable[[Array], Array]) -> Array:
    flat = np.array(points, float).reshape(-1, 2)
    for step in steps:
        known = np.isfinite(flat).all(axis=1)
        if known.any():
            flat[known] = step(flat[known])
    return np.where(np.isfinite(flat).all(axis=1, keepdims=True), flat, np.nan).reshape(np.shape(points))
