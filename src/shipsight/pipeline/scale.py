"""The scale at which a scene is searched, and the sizes that a ship can have."""

from typing import NamedTuple

import numpy as np
import shapely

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


class Limits(NamedTuple):
    """Where in a view to search, and which of the hulls found there could be ships. Every engine keeps to these."""

    view: Scaled
    georef: Georef | None
    area: shapely.Geometry | None

    def wants(self, span_xy: Array) -> bool:
        """For two opposite corners, in the scene's pixels."""
        return self.area is None or bool(self.area.intersects(shapely.box(*span_xy.ravel())))

    def allows(self, obb: Array) -> Array:
        """For hulls in the view's pixels."""
        if self.georef is None:
            return np.ones(len(obb), bool)
        pixel_m = np.sqrt(self.georef.pixel_m2(self.view.to_scene(obb[:, :2])) / self.view.zoom.prod())
        length, width = obb[:, 2:4].max(axis=1) * pixel_m, obb[:, 2:4].min(axis=1) * pixel_m
        blur = BLUR_PIXELS * self.georef.pixel_m.max()
        return (length >= MIN_LENGTH_M) & (length <= MAX_LENGTH_M + blur) & (width <= MAX_WIDTH_M + blur)
