"""Spoilt copies of good images, as examples of what can't be classified."""

import cv2
import numpy as np

from shipsight.geometry import Array

WAYS = ("shrunk", "blurred", "hazy", "dark")


def degrade(pixels: Array, way: str, rng: np.random.Generator) -> Array:
    side = max(pixels.shape[:2])
    if way == "shrunk":
        size = np.maximum(np.array(pixels.shape[1::-1]) * rng.uniform(12, 20) / side, 2).astype(int)
        return cv2.resize(pixels, size.tolist(), interpolation=cv2.INTER_AREA)
    if way == "blurred":
        return cv2.GaussianBlur(pixels, (0, 0), side * rng.uniform(0.035, 0.06))
    share = rng.uniform(0.04, 0.08)
    return (pixels * share + (way == "hazy") * (1 - share) * rng.uniform(150, 230)).astype(np.uint8)
