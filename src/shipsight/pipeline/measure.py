"""From hulls in pixels to ships with positions, sizes and bearings."""

import numpy as np

from shipsight import geometry
from shipsight.detection.hulls import Hulls
from shipsight.geometry import Array
from shipsight.scene.georef import Georef
from shipsight.ships import SearchedImage, Ships


def measure(hulls: Hulls, image: SearchedImage, georef: Georef | None) -> Ships:
    count = len(hulls.score)
    corners = geometry.obb_to_corners(geometry.lengthwise(hulls.obb))
    points = np.concatenate([hulls.obb[:, None, :2], corners], axis=1)
    lonlat = georef.to_lonlat(points) if georef else np.full_like(points, np.nan)
    length, width, axis = ground_size(corners, georef) if georef else np.full((3, count), np.nan)
    return Ships(
        images=(image,),
        image=np.full(count, image.name, object),
        id=np.arange(1, count + 1),
        score=hulls.score.round(4),
        corners_xy=corners,
        hbb_xyxy=np.clip(geometry.hull_hbb(hulls.obb, hulls.taper), 0, image.size * 2),
        lonlat=lonlat[:, 0],
        corners_lonlat=lonlat[:, 1:],
        length_m=length,
        width_m=width,
        axis_deg=axis,
    )


def ground_size(corners: Array, georef: Georef) -> tuple[Array, Array, Array]:
    """Geodesic length, width and axis.

    Where pixels aren't square on the ground, a rectangle of pixels is a parallelogram. Its length is then the longer
    midline, and its width is taken at right angles to that.
    """
    middles = (corners + np.roll(corners, -1, axis=1)) / 2
    along, along_deg = georef.span(middles[:, 3], middles[:, 1])
    across, across_deg = georef.span(middles[:, 0], middles[:, 2])
    width = np.minimum(along, across) * np.abs(np.sin(np.radians(along_deg - across_deg)))
    return np.maximum(along, across), width, np.where(along >= across, along_deg, across_deg)
