"""Where in the image the network found its evidence."""

import cv2
import numpy as np

from shipsight.classification.classifier import Sight
from shipsight.geometry import Array, rotate

REGION_CELLS = 4  # along the strip: a quarter of it


def heat_map(sight: Sight, name: str, odds: dict[str, float]) -> Array:
    """(6, 16) uint8: where the strip speaks for a type more than for its rivals, each weighed by its chance."""
    rivals = [other for other in sight.type_maps if other != name]
    weights = np.sqrt([odds[other] + 1e-12 for other in rivals])
    margin = sight.type_maps[name] - np.average([sight.type_maps[other] for other in rivals], 0, weights)
    margin = np.maximum(margin - np.quantile(margin, 0.4), 0)
    return (255 * margin / max(margin.max(), 1e-6)).astype(np.uint8)


def strongest_region(heat: Array, frame: Array) -> tuple[Array, float]:
    """The centre, in the image, of the square that holds the most heat, and half its side."""
    enlarged = cv2.resize(heat.astype(np.float32), None, fx=2, fy=2)
    sums = cv2.boxFilter(enlarged, -1, (2 * REGION_CELLS - 1,) * 2, borderType=cv2.BORDER_CONSTANT)
    row, column = np.unravel_index(sums.argmax(), sums.shape)
    share = (np.array([column, row]) + 0.5) / sums.shape[::-1] - 0.5
    return frame[:2] + rotate(share * frame[2:4], frame[4]), float(frame[2]) * REGION_CELLS / heat.shape[1] / 2
