"""A scene at another scale."""

import math

import cv2
import numpy as np

from shipsight.geometry import Array
from shipsight.parallel import in_parallel
from shipsight.scene.pyramid import Pyramid, as_rgb
from shipsight.scene.scene import Scene
from shipsight.scene.windows import Window, grid

PIECE = 2048
PROBE, MAX_BORDER = 128, 2048


class Scaled:
    """The scene with `zoom` pixels, in x and in y, for each of its own, after a black `margin` at its left and top."""

    def __init__(self, scene: Scene, zoom: Array | tuple[float, float] = (1, 1), margin: Array | int = 0) -> None:
        self._scene, self.channels = scene, scene.channels
        self.zoom, self.margin = np.array(zoom, float), np.broadcast_to(margin, 2)
        size = np.maximum(self.zoom * scene.extent[2:], 1).round().astype(int)
        self.content = Window(*self.margin.tolist(), *(self.margin + size).tolist())
        self.extent = Window(0, 0, *self.content[2:])

    def to_scene(self, points_xy: Array) -> Array:
        return (points_xy - self.margin) / self.zoom

    def read(self, window: Window) -> Array:
        held, plain = window.padded(0, self.content), (self.zoom == 1).all()
        if plain and held == window:
            return self._scene.read(held.within(self.content))
        pixels = np.zeros((window.height, window.width, self.channels), np.uint8)
        target, source = pixels[held.within(window).slices()], held.within(self.content)
        if not target.size:
            return pixels
        if plain:
            target[:] = self._scene.read(source)
            return pixels
        for piece in grid(held.within(held), math.ceil(2 * PIECE * min(self.zoom.min(), 1)), 1):
            target[piece.slices()] = self._resample(np.add(piece[:2], source[:2]), (piece.width, piece.height))
        return pixels

    def _resample(self, corner: Array, size: tuple[int, int]) -> Array:
        low, high = corner / self.zoom, (corner + size) / self.zoom
        source = Window(*low.astype(int).tolist(), *high.astype(int).tolist()).padded(8, self._scene.extent)
        pixels = self._scene.read(source)
        reduced = np.maximum(np.array([source.width, source.height]) * np.minimum(self.zoom, 1), 1).astype(int)
        pixels = cv2.resize(pixels, reduced.tolist(), interpolation=cv2.INTER_AREA)
        ratio = reduced / [source.width, source.height]
        step, start = ratio / self.zoom, ((corner + 0.5) / self.zoom - source[:2]) * ratio - 0.5
        matrix = np.column_stack([np.diag(step), start])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        return cv2.warpAffine(pixels, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE).reshape(
            *size[::-1], -1
        )


def border(scene: Scene) -> Array:
    """How far the data lies from the left edge and from the top, along the scene's middle lines."""
    width, height = scene.extent[2:]
    depths = []
    for axis, length in enumerate((width, height)):
        depth = 0
        for start in range(0, min(length // 2, MAX_BORDER), PROBE):
            end, (x, y) = start + PROBE, (width // 2, height // 2)
            probe = Window(x, start, x + PROBE, end) if axis else Window(start, y, end, y + PROBE)
            pixels = scene.read(probe.padded(0, scene.extent))
            left, top, lit, _ = cv2.boundingRect(pixels.reshape(len(pixels), -1))
            if lit:
                depth = start + (top if axis else left // scene.channels)
                break
        depths.append(depth)
    return np.array(depths)


def halvings(scene: Scene, max_side: int) -> int:
    """How often the scene must be halved to fit."""
    return max(0, math.ceil(math.log2(max(scene.extent) / max_side)))


def overview(scene: Scene, max_side: int) -> tuple[Array, float]:
    """The whole scene as RGB, halved until it fits, and the zoom that this comes to."""
    level = halvings(scene, max_side)
    canvas = np.zeros((*scene.extent.shrunk(level)[:1:-1], 3), np.uint8)

    def fill(window: Window) -> None:
        canvas[window.shrunk(level).slices()] = as_rgb(Pyramid(scene.read(window))[level])

    list(in_parallel(fill, grid(scene.extent, PIECE, 2**level)))
    return canvas, 0.5**level


def surroundings(scene: Scene, centre: Array, reach: float) -> tuple[Pyramid, Array]:
    """The pixels within `reach` of a point in the scene, and their top-left corner."""
    x, y = centre.astype(int).tolist()
    window = Window(x, y, x, y).padded(math.ceil(reach) + 2, scene.extent)
    return Pyramid(scene.read(window)), np.array(window[:2])
