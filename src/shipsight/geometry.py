"""Box geometry, shared by training, detection, labels and evaluation.

Pixel coordinates are continuous, x to the right and y down, with (0, 0) at the image's top-left corner.

- `obb`, (N, 5): centre x, centre y, length, width, and the angle in radians from +x to the long side.
- `hbb`, (N, 4): xmin, ymin, xmax, ymax.
- `corners`, (N, 4, 2): an OBB's corners, clockwise on screen.
- `taper`, (N, 4): how a hull rounds off each corner of its OBB. 1 is square, 2 is an ellipse.
"""

from itertools import pairwise
from typing import Any, TypeAlias

import numpy as np
import shapely
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

CORNER_SIGNS = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)])
COMPASS = np.arange(4) * np.pi / 2  # +x, +y, -x, -y
HULL_SHARE, BREADTH = 0.92, 0.36  # of a strip's length: the hull that it frames, and its own width


def rotate(points: Array, angle: Array | float) -> Array:
    """Turn (..., 2) points about the origin, from +x towards +y."""
    cos, sin = np.cos(angle), np.sin(angle)
    x, y = points[..., 0], points[..., 1]
    return np.stack([x * cos - y * sin, x * sin + y * cos], axis=-1)


def obb_to_corners(obb: Array) -> Array:
    return obb[:, None, :2] + rotate(CORNER_SIGNS * obb[:, None, 2:4] / 2, obb[:, None, 4])


def corners_to_obb(corners: Array) -> Array:
    first, second = corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 1]
    sides = np.hypot(*first.T), np.hypot(*second.T)
    return lengthwise(np.column_stack([corners.mean(axis=1), *sides, np.arctan2(first[:, 1], first[:, 0])]))


def lengthwise(obb: Array) -> Array:
    """The same boxes with length >= width and the angle in [0, pi)."""
    angle = obb[:, 4] + (obb[:, 3] > obb[:, 2]) * np.pi / 2
    return np.column_stack([obb[:, :2], obb[:, 2:4].max(axis=1), obb[:, 2:4].min(axis=1), angle % np.pi])


def scale_obb(obb: Array, factor: float, shift: Array | tuple[float, float] = (0, 0)) -> Array:
    return obb * [factor, factor, factor, factor, 1] + [*shift, 0, 0, 0]


def hull_frame(obb: Array) -> Array:
    """The strip that frames one hull for the classifier, as an OBB."""
    length = obb[2] / HULL_SHARE
    return np.array([obb[0], obb[1], length, length * BREADTH, obb[4]])


def hbb_to_corners(hbb: Array) -> Array:
    return hbb[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]


def envelope(points: Array) -> Array:
    """The HBB of each (..., K, 2) set of points."""
    return np.concatenate([points.min(axis=-2), points.max(axis=-2)], axis=-1)


def area(points: Array) -> float:
    """Of the polygon through (K, 2) points."""
    ring = points.tolist()
    return float(abs(sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in pairwise([*ring, ring[0]])))) / 2


def smallest_rectangle(points: Array) -> Array:
    """The (4, 2) corners of the least-area rectangle around (K, 2) points."""
    rectangle = shapely.get_coordinates(shapely.oriented_envelope(shapely.multipoints(points)))
    return rectangle[[0, 1, 2, 3] if len(rectangle) > 2 else [0, -1, -1, 0]]


def hull_reach(obb: Any, taper: Any, directions: Any, xp: Any = np) -> Any:
    """How far each hull extends along each of its (N, K) directions: its support function.

    Each quarter of a hull is a superellipse, whose support is a `taper`-norm. `xp` is numpy or torch.
    """
    turn = directions - obb[:, 4:]
    along, across = obb[:, 2:3] / 2 * xp.cos(turn), obb[:, 3:4] / 2 * xp.sin(turn)
    port = xp.where(along < 0, taper[:, 0:1], taper[:, 1:2])
    starboard = xp.where(along < 0, taper[:, 3:4], taper[:, 2:3])
    power = xp.where(across < 0, port, starboard)
    radius = ((abs(along) + 1e-4) ** power + (abs(across) + 1e-4) ** power) ** (1 / power)
    return obb[:, 0:1] * xp.cos(directions) + obb[:, 1:2] * xp.sin(directions) + radius


def hull_hbb(obb: Array, taper: Array) -> Array:
    """The HBB that hugs each hull, which lies within its OBB's envelope."""
    return hull_reach(obb, taper, COMPASS)[:, [2, 3, 0, 1]] * [-1, -1, 1, 1]


def hull_outline(obb: Array, taper: float = 1.5, points: int = 24) -> Array:
    """(N, points, 2) outlines of hulls whose four corners taper alike."""
    turn = np.linspace(0, 2 * np.pi, points, endpoint=False)
    circle = np.column_stack([np.cos(turn), np.sin(turn)])
    unit = np.sign(circle) * np.abs(circle).round(9) ** (2 - 2 / taper)
    return obb[:, None, :2] + rotate(unit * obb[:, None, 2:4] / 2, obb[:, None, 4])


def overlaps(corners: Array, others: Array | None = None) -> tuple[Array, Array, Array, Array]:
    """Every pair of boxes that may touch: its two indices, its IoU, and the share of the smaller box that is covered.

    Without `others`, each pair within `corners` comes once, the lower index first.
    """
    left = shapely.polygons(corners)
    right = left if others is None else shapely.polygons(others)
    i, j = shapely.STRtree(right).query(left)
    if others is None:
        i, j = i[i < j], j[i < j]
    return i, j, *_shares(left[i], right[j])


def paired_iou(corners: Array, others: Array) -> Array:
    return _shares(shapely.polygons(corners), shapely.polygons(others))[0]


def _shares(left: Array, right: Array) -> tuple[Array, Array]:
    shared = shapely.area(shapely.intersection(left, right))
    areas = shapely.area(left), shapely.area(right)
    return shared / np.maximum(areas[0] + areas[1] - shared, 1e-9), shared / np.maximum(np.minimum(*areas), 1e-9)
