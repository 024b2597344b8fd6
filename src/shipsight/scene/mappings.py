"""The three ways that a file ties pixels to the ground. Each is plain data, so it can be stored and sent."""

import threading
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from msgspec import Struct

from shipsight.geometry import Array

if TYPE_CHECKING:
    import pyproj

WGS84 = "EPSG:4326"
MAX_CONTROL_POINTS = 1000
MAX_SEA_HEIGHT = 90  # metres: the geoid is nowhere higher above the ellipsoid

_gdal_lock = threading.Lock()


@cache
def reprojection(source: str, target: str) -> "pyproj.Transformer":
    import pyproj  # loaded for georeferenced scenes alone

    pyproj.network.set_network_enabled(False)
    try:
        return pyproj.Transformer.from_crs(source, target, always_xy=True)
    except pyproj.exceptions.ProjError as error:
        raise ValueError(f"the CRS {source[:60]} isn't known") from error


class AffineMapping(Struct, tag=True):
    crs: str
    matrix: tuple[float, float, float, float, float, float]
    """x = a * column + b * row + c, y = d * column + e * row + f."""

    def to_map(self, pixels: Array) -> Array:
        matrix = np.reshape(self.matrix, (2, 3))
        return pixels @ matrix[:, :2].T + matrix[:, 2]

    def to_pixels(self, points: Array) -> Array:
        matrix = np.reshape(self.matrix, (2, 3))
        return (points - matrix[:, 2]) @ np.linalg.inv(matrix[:, :2]).T


class _GdalMapping(Struct, tag=True, dict=True):
    crs: str

    @cached_property
    def _model(self) -> tuple[Any, float]:
        """rasterio's transformer, and the height at which to use it."""
        raise NotImplementedError

    def to_map(self, pixels: Array) -> Array:
        with _gdal_lock:
            model, height = self._model
            return np.column_stack(model.xy(pixels[:, 1], pixels[:, 0], np.full(len(pixels), height), offset="ul"))

    def to_pixels(self, points: Array) -> Array:
        with _gdal_lock:
            model, height = self._model
            return np.column_stack(model.rowcol(*points.T, np.full(len(points), height), op=np.positive)[::-1])


class SplineMapping(_GdalMapping):
    """A thin-plate spline through ground control points, fitted on a plane that touches the Earth under the scene.

    On that plane, 180 degrees and the poles are places like any other.
    """

    points: list[list[float]]
    """Column, row, x, y."""

    @classmethod
    def through(cls, pixels: Array, ground: Array, crs: str) -> "SplineMapping | None":
        """None if the points don't span an area."""
        lonlat = np.column_stack(reprojection(crs, WGS84).transform(*ground.T))
        usable = np.flatnonzero(np.isfinite(lonlat + pixels).all(axis=1) & (np.abs(lonlat[:, 1]) <= 90))
        usable = usable[np.unique(pixels[usable], axis=0, return_index=True)[1]]
        usable = np.random.default_rng(0).permutation(usable)[:MAX_CONTROL_POINTS]
        pixels, lonlat = pixels[usable], lonlat[usable]
        if len(usable) < 3 or min(np.linalg.matrix_rank(side - side[0]) for side in (pixels, lonlat)) < 2:
            return None
        lon, lat = lonlat[np.hypot(*(pixels - pixels.mean(axis=0)).T).argmin()]
        plane = f"+proj=stere +lat_0={lat} +lon_0={lon} +datum=WGS84 +type=crs"
        return cls(plane, np.column_stack([pixels, *reprojection(WGS84, plane).transform(*lonlat.T)]).tolist())

    @cached_property
    def _model(self) -> tuple[Any, float]:
        from rasterio.control import GroundControlPoint
        from rasterio.transform import GCPTransformer

        points = [GroundControlPoint(row, column, x, y) for column, row, x, y in self.points]
        return GCPTransformer(points, tps=True), 0


class RpcMapping(_GdalMapping):
    """Rational polynomials, at sea level or, where their heights all lie above any sea, at their middle height."""

    coefficients: dict[str, Any]

    @cached_property
    def _model(self) -> tuple[Any, float]:
        from rasterio.rpc import RPC
        from rasterio.transform import RPCTransformer

        rpc = RPC(**self.coefficients)
        height = rpc.height_off if rpc.height_off - rpc.height_scale > MAX_SEA_HEIGHT else 0
        return RPCTransformer(rpc, RPC_PIXEL_ERROR_THRESHOLD=0.001, RPC_MAX_ITERATIONS=50), height


Mapping = AffineMapping | SplineMapping | RpcMapping


def mapping_of(dataset: Any) -> Mapping | None:
    """A rasterio data set's transform, or else its control points, or else its RPCs."""

    def on_earth(crs: Any) -> bool:
        return bool(crs and (crs.is_projected or crs.is_geographic))

    if on_earth(dataset.crs) and not (dataset.transform.is_identity or dataset.transform.is_degenerate):
        return AffineMapping(dataset.crs.to_wkt(), tuple(dataset.transform)[:6])
    points, crs = dataset.gcps
    if points and on_earth(crs):
        table = np.array([(point.col, point.row, point.x, point.y) for point in points])
        if spline := SplineMapping.through(table[:, :2], table[:, 2:], crs.to_wkt()):
            return spline
    return RpcMapping(WGS84, dataset.rpcs.to_dict()) if dataset.rpcs else None
