"""From hulls in pixels to ships with positions, sizes and bearings."""

from collections.abc import Callable

import numpy as np

from shipsight import geometry
from shipsight.detection.hulls import Hulls
from shipsight.geometry import Array
from shipsight.scene.georef import Georef, span
from shipsight.ships import SearchedImage, Ships
from shipsight.verdicts import HEAT_SHAPE


def measure(
    hulls: Hulls,
    image: SearchedImage,
    georef: Georef | None,
    to_image: Callable[[Array], Array] = np.asarray,
    hbb: Array | None = None,
) -> Ships:
    """`hulls` are in the pixels that the detector saw, which `to_image` turns into the image's own."""
    count = len(hulls.score)
    corners = to_image(geometry.obb_to_corners(geometry.lengthwise(hulls.obb)))
    if hbb is None:
        hbb = to_image(geometry.hull_hbb(hulls.obb, hulls.taper).reshape(-1, 2, 2)).reshape(-1, 4)
    middles = (corners + np.roll(corners, -1, axis=1)) / 2
    points = np.concatenate([to_image(hulls.obb[:, None, :2]), corners, middles], axis=1)
    lonlat = georef.to_lonlat(points) if georef else np.full_like(points, np.nan)
    length, width, axis = _ground_size(lonlat[:, 5:]) if georef else np.full((3, count), np.nan)
    return Ships(
        images=(image,),
        image=np.full(count, image.name, object),
        id=np.arange(1, count + 1),
        score=hulls.score.round(4),
        corners_xy=corners,
        hbb_xyxy=np.clip(hbb, 0, image.size * 2),
        lonlat=lonlat[:, 0],
        corners_lonlat=lonlat[:, 1:5],
        length_m=length,
        width_m=width,
        axis_deg=axis,
        heat=np.zeros((count, *HEAT_SHAPE), np.uint8),
        outline_xy=np.empty((count, 0, 2)),
        outline_lonlat=np.empty((count, 0, 2)),
    )


def _ground_size(middles: Array) -> tuple[Array, Array, Array]:
    """Geodesic length, width and axis, from the longitude and latitude of the middle of each side.

    A box may be a parallelogram on the ground. Its length is then the longer midline, and its width is taken at right
    angles to that.
    """
    along, along_deg = span(middles[:, 3], middles[:, 1])
    across, across_deg = span(middles[:, 0], middles[:, 2])
    width = np.minimum(along, across) * np.abs(np.sin(np.radians(along_deg - across_deg)))
    return np.maximum(along, across), width, np.where(along >= across, along_deg, across_deg) % 180
