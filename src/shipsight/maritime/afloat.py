"""Whether the image itself shows water beside a hull, for rivers, canals and reservoirs that no map has."""

import numpy as np

from shipsight import geometry
from shipsight.geometry import Array
from shipsight.scene import Scene
from shipsight.scene.scaled import surroundings

PATCH = (12, 3)  # cells along and across
MAX_RADAR_LEVEL = 0.4  # of the hull's
MAX_OPTICAL_TEXTURE = 0.2  # of the hull's difference from the patch
SURE_SCORE = 0.9


def looks_afloat(scene: Scene, obb: Array, score: float) -> bool:
    """Whether two of a hull's four sides have water, or one if the detector is sure. The rest may be banks."""
    _, _, length, width, angle = obb
    pyramid, corner = surroundings(scene, obb[:2], length + 2 * width + 8)
    depth = max(0.6 * width, 3)

    def patch(along: float, across: float, size: tuple[float, float]) -> Array:
        centre = obb[:2] - corner + geometry.rotate(np.array([along, across]), angle)
        return pyramid.view([*centre, *size, angle], PATCH).astype(float)

    hull = patch(0, 0, (0.8 * length, 0.6 * width))
    sides = [patch(0, side * (0.65 * width + 1 + depth / 2), (length, depth)) for side in (-1, 1)]
    ends = [patch(end * (0.8 * length + 2), 0, (0.4 * length, max(width / 2, 2))) for end in (-1, 1)]
    is_water = _is_dark if scene.sensor == "sar" else _is_smooth
    return sum(bool(near.any() and is_water(near, hull)) for near in sides + ends) >= (1 if score >= SURE_SCORE else 2)


def _is_dark(near: Array, hull: Array) -> bool:
    return near.mean() < MAX_RADAR_LEVEL * hull.mean()


def _is_smooth(near: Array, hull: Array) -> bool:
    return near.std(axis=(0, 1)).mean() < MAX_OPTICAL_TEXTURE * np.abs(hull - near.mean(axis=(0, 1))).mean()
