"""Cutting the strip that the classifier sees. Training and classification both use this.

A frame is an OBB. Seen from above, a hull lies along its strip and fills the same share of it whatever its size.
A photograph from the side is squeezed into the same shape.
"""

import cv2
import numpy as np

from shipsight.geometry import BREADTH, Array
from shipsight.scene.pyramid import Pyramid, as_rgb

STRIP = (256, 96)  # width, height
CHIP_SIDE = 640  # a larger picture is halved until it fits
AXIS_SIDE = 128
_DEGREES = np.radians(np.arange(180) + 0.5)
_NEARNESS = np.exp(np.maximum(100 * (np.cos(2 * (_DEGREES[:, None] - _DEGREES)) - 1), -40))


def cut(pyramid: Pyramid, frame: Array, border: int = cv2.BORDER_CONSTANT) -> Array:
    """(96, 256, 3) pixels, by default black beyond the image."""
    return as_rgb(pyramid.view(frame.tolist(), STRIP, border=border))


def whole_frame(pixels: Array) -> Array:
    height, width = pixels.shape[:2]
    return np.array([width / 2, height / 2, width, height, 0])


def chip_frame(pixels: Array) -> Array:
    """The frame of a ship that fills an overhead chip: through the middle, along the hull, from edge to edge."""
    height, width = pixels.shape[:2]
    angle = _axis(pixels)
    chord = _chord(width, height, angle)
    return np.array([width / 2, height / 2, chord, chord * BREADTH, angle])


def _chord(width: float, height: float, angle: Array | float) -> Array:
    """The room for a hull through the middle of a chip. In a narrow chip it may touch the long sides early."""
    cos, sin = np.abs(np.cos(angle)), np.abs(np.sin(angle))
    slack_x, slack_y = (1, 1.1) if width >= height else (1.1, 1)
    return np.minimum(slack_x * width / (cos + 1e-6), slack_y * height / (sin + 1e-6))


def _axis(pixels: Array) -> float:
    """The direction that most edges follow, near the line through the middle in that direction.

    Hatches and container rows lie across a hull, so a direction counts for more the longer a hull it has room for.
    """
    zoom = AXIS_SIDE / max(pixels.shape[:2])
    width, height = (max(3, round(side * zoom)) for side in pixels.shape[1::-1])
    small = cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA).reshape(height, width, -1)
    grey = cv2.GaussianBlur(
        cv2.transform(small.astype(np.float32), np.full((1, small.shape[2]), 1 / small.shape[2])), (0, 0), 1
    )
    dx, dy = cv2.Scharr(grey, -1, 1, 0), cv2.Scharr(grey, -1, 0, 1)
    xx, xy, yy = (cv2.GaussianBlur(product, (0, 0), 2) for product in (dx * dx, dx * dy, dy * dy))
    direction = (np.arctan2(2 * xy, xx - yy) / 2 + np.pi / 2) % np.pi
    straight = np.hypot(2 * xy, xx - yy)
    y, x = np.arange(height, dtype=np.float32)[:, None], np.arange(width, dtype=np.float32)
    aside = (y - height / 2) * np.cos(direction) - (x - width / 2) * np.sin(direction)
    weight = np.sqrt(straight) * (straight / (xx + yy + 1e-3)) ** 2 * np.exp(-((aside / (0.2 * AXIS_SIDE)) ** 2))
    votes = np.bincount(np.degrees(direction).astype(int).ravel() % 180, weight.ravel(), 180)
    return float(_DEGREES[np.argmax(_NEARNESS @ (votes + 1e-9) * _chord(width, height, _DEGREES) ** 3)])
