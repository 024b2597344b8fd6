"""Shrunken and rotated views of (H, W, C) pixels."""

import math
from typing import Any

import cv2
import numpy as np

from shipsight.geometry import Array


def as_rgb(pixels: Array) -> Array:
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.shape[2] == 1 else pixels


def halve(pixels: Array) -> Array:
    """Average 2 x 2 cells of (H, W, C) pixels. An odd edge is repeated, so coordinates halve exactly."""
    height, width, channels = pixels.shape
    if height % 2 or width % 2:
        pixels = cv2.copyMakeBorder(pixels, 0, height % 2, 0, width % 2, cv2.BORDER_REPLICATE)
    size = (width + 1) // 2, (height + 1) // 2
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).reshape(size[1], size[0], channels)


class Pyramid:
    """An image and its halvings, made on demand, so that a shrunken view doesn't alias."""

    def __init__(self, pixels: Array) -> None:
        self._levels = [pixels]

    def __getitem__(self, level: int) -> Array:
        while len(self._levels) <= level:
            self._levels.append(halve(self._levels[-1]))
        return self._levels[level]

    def view(self, frame: Any, size: tuple[int, int], finest: int = 0, border: int = cv2.BORDER_CONSTANT) -> Array:
        """Resample the OBB `frame` to (height, width, C), black beyond the image. `finest` limits the detail."""
        x, y, length, width, angle = frame
        along, across = length / size[0], width / size[1]
        level = max(finest, math.floor(math.log2(abs(along * across)) / 2 + 0.4))
        shrink = 0.5**level
        cos, sin = math.cos(angle) * shrink, math.sin(angle) * shrink
        u, v = (along - length) / 2, (across - width) / 2  # the first pixel's centre, from the frame's
        matrix = [
            [cos * along, -sin * across, x * shrink + cos * u - sin * v - 0.5],
            [sin * along, cos * across, y * shrink + sin * u + cos * v - 0.5],
        ]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        view = cv2.warpAffine(self[level], np.array(matrix), size, flags=flags, borderMode=border)
        return view.reshape(size[1], size[0], -1)
