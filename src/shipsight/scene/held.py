"""A scene that stays open between uses, for as long as it is among the few last used."""

import threading
import weakref
from contextlib import ExitStack
from functools import lru_cache
from pathlib import Path

from shipsight.geometry import Array
from shipsight.scene.scene import ReadOptions, Scene, open_scene

MAX_OPEN = 4


class HeldScene:
    def __init__(self, source: Path | Array, options: ReadOptions) -> None:
        self.source, self.options, self._opening = source, options, threading.Lock()

    @property
    def scene(self) -> Scene:
        """It is closed once nothing refers to it."""
        with self._opening:
            return _open(self)


@lru_cache(MAX_OPEN)
def _open(held: HeldScene) -> Scene:
    stack = ExitStack()
    scene = stack.enter_context(open_scene(held.source, held.options))
    weakref.finalize(scene, stack.close)
    return scene
