"""Training strips: chips framed a little wrongly, set in other water, and lit and sampled as by another sensor."""

from typing import NamedTuple

import cv2
import numpy as np

from shipsight.classification.framing import STRIP, cut, whole_frame
from shipsight.geometry import Array, rotate
from shipsight.scene.pyramid import Pyramid
from shipsight.training.classifier.corpus import Chip

RUINED_SHARE = 0.03
_LEVELS = np.arange(256, dtype=np.float32)[:, None] / 255
_LUMA = np.array([0.3, 0.59, 0.11])
_NOISE = np.random.default_rng(0).standard_normal((2 * STRIP[1], 2 * STRIP[0], 1), np.float32)


class Strip(NamedTuple):
    pixels: Array
    typed: bool
    """Whether it is framed as it would be for naming its type. Otherwise it teaches the view alone."""
    ruined: bool
    """Whether so little is left that every type should be equally likely."""


def render(chip: Chip, rng: np.random.Generator) -> Strip:
    whole = rng.random() < {"side": 0.82, "none": 0.3}.get(chip.view, 0)
    frame = _jitter(whole_frame(chip.pyramid[0]) if whole else chip.frame, whole, rng)
    pixels = cut(chip.pyramid, frame, cv2.BORDER_REFLECT)
    pixels = _relight(pixels, rng)
    ruined = chip.type is not None and rng.random() < RUINED_SHARE
    pixels = _ruin(pixels, rng) if ruined else _resample(pixels, rng)
    if (draw := rng.random()) < 0.9:
        inside = Pyramid(np.full((*chip.pyramid[0].shape[:2], 1), 255, np.uint8)).view(frame.tolist(), STRIP)
        surround = np.zeros_like(pixels) if draw < 0.5 else _water(pixels, rng)
        share = inside[..., 0].astype(np.float32) / 255
        pixels = cv2.blendLinear(pixels, surround, share, 1 - share)
    if rng.random() < 0.25:
        left, top = rng.integers(STRIP)
        pixels[max(top - 24, 0) : top + 24, left : left + rng.integers(16, 56)] = rng.integers(30, 200)
    return Strip(pixels, chip.type is not None and whole == (chip.view == "side"), ruined)


def _jitter(frame: Array, whole: bool, rng: np.random.Generator) -> Array:
    wild = rng.random() < 0.25
    zoom = rng.uniform(-0.35, 0.08) if whole else rng.uniform(-0.32, 0.32) if wild else rng.uniform(-0.1, 0.14)
    size = frame[2:4] * np.exp(zoom + rng.normal(0, [0.02, 0.06]))
    centre = frame[:2] + rotate(rng.normal(0, [0.025, 0.05]) * frame[2:4] * (1 + wild), frame[4])
    flips = rng.choice([-1, 1], 2)
    if whole:
        flips[1] = 1
    return np.array([*centre, *(size * flips), frame[4] + rng.normal(0, 0.09 if wild else 0.025)])


def _relight(pixels: Array, rng: np.random.Generator) -> Array:
    """Any type may turn grey, and grey may take a colour, so that neither tells the type."""
    draw = rng.random(4)
    saturation = 0 if draw[0] < 0.15 else rng.uniform(0.6, 1.4)
    order = rng.permutation(3) if draw[1] < 0.1 else [0, 1, 2]
    pixels = cv2.transform(pixels, saturation * np.eye(3)[order] + (1 - saturation) * _LUMA)
    gamma, gain = np.exp(rng.normal(0, [0.22, 0.18]))
    veil = rng.uniform(0, 0.3) * rng.uniform(0.2, 1, 3) if draw[2] < 0.2 else rng.uniform(0, 0.4) * (draw[3] < 0.1)
    tint = rng.normal(1, 0.04, 3) if saturation else 1
    table = np.clip((veil + (1 - veil) * gain * _LEVELS**gamma * np.ones(3)) * tint * 255, 0, 255).astype(np.uint8)
    return cv2.LUT(pixels, table[:, None])


def _resample(pixels: Array, rng: np.random.Generator) -> Array:
    if rng.random() < 0.15:
        pixels = _coarsen(pixels, rng.uniform(0.3, 0.8), cv2.INTER_LINEAR)
    return _add_noise(pixels, rng.uniform(2, 9), rng) if rng.random() < 0.15 else pixels


def _ruin(pixels: Array, rng: np.random.Generator) -> Array:
    way = rng.integers(5)
    if way == 0:
        return _add_noise(pixels // 2 + 64, rng.uniform(70, 120), rng)
    if way == 1:
        return cv2.GaussianBlur(pixels, (0, 0), rng.uniform(8, 14))
    if way == 2:
        return cv2.blur(pixels, rng.integers([40, 1], [70, 30]).tolist())
    return _coarsen(pixels, rng.uniform(0.04, 0.075), cv2.INTER_NEAREST if way == 3 else cv2.INTER_CUBIC)


def _coarsen(pixels: Array, zoom: float, enlarging: int) -> Array:
    small = cv2.resize(pixels, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, STRIP, interpolation=enlarging)


def _water(pixels: Array, rng: np.random.Generator) -> Array:
    sea = rng.uniform(10, 90) * rng.uniform([0.3, 0.8, 0.8], [1, 1.2, 1.4])
    colour = pixels[rng.choice([4, -5]), rng.integers(STRIP[0])] if rng.random() < 0.3 else sea
    return _add_noise(np.broadcast_to(colour.astype(np.float32), pixels.shape), rng.uniform(0, 6), rng)


def _add_noise(pixels: Array, level: float, rng: np.random.Generator) -> Array:
    left, top = rng.integers(STRIP)
    return np.clip(pixels + level * _NOISE[top : top + STRIP[1], left : left + STRIP[0]], 0, 255).astype(np.uint8)
