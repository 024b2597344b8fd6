"""A ship's picture with the classifier's heat map over it."""

import cv2
import numpy as np

from shipsight import geometry
from shipsight.geometry import Array
from shipsight.scene import Scene
from shipsight.scene.pyramid import as_rgb
from shipsight.scene.scaled import surroundings

GLOW = (255, 70, 0)
OPACITY = 0.55


def margined(box: Array, share: float, square: bool = False) -> Array:
    """An HBB with that share of its longer side added all round."""
    centre, span = (box[:2] + box[2:]) / 2, np.maximum(box[2:] - box[:2], 1)
    reach = (span.max() if square else span) / 2 + share * span.max()
    return np.concatenate([centre - reach, centre + reach])


def crop(scene: Scene, box: Array, side: int) -> Array:
    """The RGB pixels within the HBB `box`, `side` long."""
    centre, span = (box[:2] + box[2:]) / 2, box[2:] - box[:2]
    width, height = np.maximum(span * side / span.max(), 1).round().astype(int).tolist()
    pyramid, corner = surroundings(scene, centre, span.max() / 2)
    return as_rgb(pyramid.view([*(centre - corner), *span, 0], (width, height)))


def with_heat(pixels: Array, box: Array, frame: Array, heat: Array) -> Array:
    """`pixels` cover the HBB `box`, and `heat` the OBB `frame`."""
    (height, width, _), span = pixels.shape, box[2:] - box[:2]
    points = (np.dstack(np.meshgrid(np.arange(width), np.arange(height))) + 0.5) * span / [width, height] + box[:2]
    cells = (geometry.rotate(points - frame[:2], -frame[4]) / frame[2:4] + 0.5) * heat.shape[::-1] - 0.5
    glow = cv2.remap(heat, cells.astype(np.float32), None, cv2.INTER_CUBIC)
    share = OPACITY * (glow[..., None] / 255) ** 2
    return (pixels + share * (np.array(GLOW) - pixels)).astype(np.uint8)
