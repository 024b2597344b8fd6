"""An image as the one picture that a conversation is about."""

import os

from shipsight.classification.framing import CHIP_SIDE
from shipsight.geometry import Array
from shipsight.scene import ReadOptions, open_scene
from shipsight.scene.scaled import overview


def read_picture(source: str | os.PathLike[str] | Array, options: ReadOptions | None = None) -> Array:
    with open_scene(source, options or ReadOptions()) as scene:
        return overview(scene, CHIP_SIDE)[0]
