"""Making a training view look as if another sensor, or another stretch, had produced it."""

import cv2
import numpy as np

from shipsight.geometry import Array
from shipsight.scene.pyramid import as_rgb

_LEVELS = np.arange(256, dtype=np.float32)[:, None] / 255
_NOISE = np.random.default_rng(0).standard_normal((640, 640, 1), np.float32)
_LUMA = np.array([0.3, 0.59, 0.11], np.float32)


def restyle(view: Array, sar: bool, empty: bool, rng: np.random.Generator) -> Array:
    """An (H, W, 1 or 3) view to (H, W, 3). Pure black stays black, as nodata does.

    Radar images of land are scarce, so an `empty` optical view sometimes stands in for one.
    """
    draw = rng.random(6)
    if empty and not sar and draw[0] < 0.12:
        view, sar = as_radar(view, rng), True
    elif view.shape[2] == 3 and draw[0] < 0.7:
        saturation = 0 if draw[0] > 0.6 else rng.uniform(0.5, 1.5)
        mixing = saturation * np.eye(3)[rng.permutation(3) if draw[1] < 0.15 else [0, 1, 2]] + (1 - saturation) * _LUMA
        view = cv2.transform(view, mixing)
    if draw[2] < 0.15:
        view = cv2.GaussianBlur(view, (5, 5), rng.uniform(0.5, 1.2)).reshape(view.shape)
    if draw[3] < 0.25:
        view = _add_noise(view, speckle=sar, rng=rng)
    if draw[4] < 0.85:
        spread = 0.3 if sar else 0.2
        gamma, gain = np.exp(rng.normal(0, spread, 2))
        haze = rng.uniform(0, 0.3) if draw[5] < 0.2 else 0
        tint = rng.normal(1, 0.04, view.shape[2])
        table = np.clip((haze + (1 - haze) * gain * _LEVELS**gamma) * tint * 255, 0, 255).round().astype(np.uint8)
        table[0] = 0
        view = cv2.LUT(view, table[:, None]).reshape(view.shape)
    return as_rgb(view)


def as_radar(view: Array, rng: np.random.Generator) -> Array:
    """Optical land as (H, W, 1) pixels that are dark, speckled, and bright at structures."""
    grey = cv2.cvtColor(as_rgb(view), cv2.COLOR_RGB2GRAY)
    table = np.clip(_LEVELS**2.5 * 500 + 12 * (_LEVELS > 0), 0, 255).astype(np.uint8)
    return _add_noise(cv2.LUT(grey, table)[..., None], speckle=True, rng=rng)


def _add_noise(view: Array, speckle: bool, rng: np.random.Generator) -> Array:
    height, width = view.shape[:2]
    top, left = rng.integers([len(_NOISE) - height, len(_NOISE) - width])
    noise = _NOISE[top : top + height, left : left + width]
    if speckle:
        noisy = view * (1 + rng.uniform(0.05, 0.3) * noise)
    else:
        noisy = view + rng.uniform(1, 7) * noise * (view[..., :1] > 0)
    return np.clip(noisy, 0, 255).astype(np.uint8)
