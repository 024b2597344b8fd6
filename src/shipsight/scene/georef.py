"""From pixels to WGS 84 and back, and measurements on the ellipsoid."""

from typing import Any

import numpy as np

from shipsight.geometry import Array


class Georef:
    """An affine transform into any CRS that is tied to the Earth."""

    def __init__(self, transform: Any, crs_wkt: str) -> None:
        import pyproj  # loaded for georeferenced scenes alone

        pyproj.network.set_network_enabled(False)
        self.transform = transform
        self.crs = pyproj.CRS(crs_wkt)
        self._to_wgs84 = pyproj.Transformer.from_crs(self.crs, "EPSG:4326", always_xy=True)
        self._from: dict[str, pyproj.Transformer] = {}
        self._ellipsoid = pyproj.Geod(ellps="WGS84")

    @classmethod
    def of_dataset(cls, dataset: Any) -> "Georef | None":
        crs, transform = dataset.crs, dataset.transform
        if not crs or not (crs.is_projected or crs.is_geographic) or transform.is_identity or transform.is_degenerate:
            return None
        return cls(transform, crs.to_wkt())

    def to_lonlat(self, points_xy: Array) -> Array:
        """(..., 2) pixels to longitude in [-180, 180) and latitude. NaN where the projection has no answer."""
        lon, lat = self._to_wgs84.transform(*_apply(self.transform, points_xy[..., 0], points_xy[..., 1]))
        with np.errstate(invalid="ignore"):
            lonlat = np.stack([(lon + 180) % 360 - 180, lat], axis=-1)
        return np.where(np.abs(lonlat[..., 1:]) <= 90, lonlat, np.nan)

    def to_pixels(self, points: Array, crs: str) -> Array:
        """(N, 2) eastings and northings, or longitudes and latitudes, in `crs` to pixels."""
        import pyproj

        if crs not in self._from:
            try:
                self._from[crs] = pyproj.Transformer.from_crs(crs, self.crs, always_xy=True)
            except pyproj.exceptions.ProjError as error:
                raise ValueError(f"the CRS {crs[:60]} isn't known") from error
        x, y = self._from[crs].transform(points[:, 0], points[:, 1])
        return np.column_stack(_apply(~self.transform, x, y))

    def span(self, start_xy: Array, end_xy: Array) -> tuple[Array, Array]:
        """Geodesic metres between (N, 2) pixels, and each line's bearing in [0, 180) from true north."""
        bearing, _, metres = self._ellipsoid.inv(*self.to_lonlat(start_xy).T, *self.to_lonlat(end_xy).T)
        return metres, bearing % 180


def _apply(affine: Any, x: Array, y: Array) -> tuple[Array, Array]:
    return affine.a * x + affine.b * y + affine.c, affine.d * x + affine.e * y + affine.f
