"""The scale at which a scene is searched, and the sizes that a ship can have."""

import numpy as np

from shipsight.detection.proposals import ALIGN
from shipsight.detection.search import OVERVIEW_LEVEL
from shipsight.geometry import Array
from shipsight.scene import Scene
from shipsight.scene.georef import Georef
from shipsight.scene.scaled import Scaled, border

FINEST_M = 0.4  # at this size the longest ships still fit the detector, and finer pixels only cost time
COARSE_M, COARSE_ZOOM = 18, 1.5
MAX_SKEW = 1.1
MAX_LENGTH_M, MAX_WIDTH_M, MIN_LENGTH_M = 550, 150, 2  # the longest hull afloat is 488 m, and the widest 124 m
BLUR_PIXELS = 5


def choose_view(scene: Scene) -> Scaled:
    """The networks' grid starts where the data does, so a border of nodata doesn't change what they find."""
    zoom = _choose_zoom(scene.georef)
    return Scaled(scene, zoom, -(border(scene) * zoom).round().astype(int) % (ALIGN << OVERVIEW_LEVEL))


def _choose_zoom(georef: Georef | None) -> Array:
    """The zoom in x and y that makes pixels square on the ground, and of a size at which the detector knows ships."""
    if georef is None:
        return np.ones(2)
    pixel = georef.pixel_m
    if pixel.max() < MAX_SKEW * pixel.min():
        pixel = np.full(2, pixel.mean())
    target = max(pixel.min(), pixel.max() / 2)
    if target >= COARSE_M:
        target /= COARSE_ZOOM
    return pixel / (FINEST_M if target < FINEST_M / 1.5 else target)


def could_be_ships(obb: Array, georef: Georef, view: Scaled) -> Array:
    """For hulls in the view's pixels."""
    pixel_m = np.sqrt(georef.pixel_m2(view.to_scene(obb[:, :2])) / view.zoom.prod())
    length, width = obb[:, 2:4].max(axis=1) * pixel_m, obb[:, 2:4].min(axis=1) * pixel_m
    blur = BLUR_PIXELS * georef.pixel_m.max()
    return (length >= MIN_LENGTH_M) & (length <= MAX_LENGTH_M + blur) & (width <= MAX_WIDTH_M + blur)
