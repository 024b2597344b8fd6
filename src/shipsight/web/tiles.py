"""A scene as square tiles. Each level is half the size of the one before, and level 0 is the scene's own."""

import threading
from functools import lru_cache

from shipsight.geometry import Array
from shipsight.scene.held import MAX_OPEN, HeldScene
from shipsight.scene.pyramid import Pyramid, as_rgb
from shipsight.scene.scaled import halvings, overview
from shipsight.scene.windows import Window

TILE = 512
IN_MEMORY = 8192  # the longest side of a level that is kept whole. Larger ones are read from the file


class Tiles:
    def __init__(self, held: HeldScene) -> None:
        self._held, self._building = held, threading.Lock()

    def read(self, level: int, column: int, row: int) -> Array | None:
        scene, span = self._held.scene, TILE << level
        window = Window(column * span, row * span, (column + 1) * span, (row + 1) * span).padded(0, scene.extent)
        if window.left >= scene.extent.width or window.top >= scene.extent.height:
            return None
        first = halvings(scene, IN_MEMORY)
        if level < first:
            return as_rgb(Pyramid(scene.read(window))[level])
        with self._building:
            return _overviews(self._held)[level - first][window.shrunk(level).slices()]


@lru_cache(MAX_OPEN)
def _overviews(held: HeldScene) -> Pyramid:
    return Pyramid(overview(held.scene, IN_MEMORY)[0])
