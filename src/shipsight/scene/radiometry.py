"""Work out the sensor, the units and the stretch from a sample of a scene.

The sample is a set of small blocks, (N, pixels, bands). Most blocks hold one surface, so the spread within a block
shows speckle or noise, and the darker blocks show the sea.
"""

from typing import get_args

import numpy as np

from shipsight.geometry import Array
from shipsight.scene.stretch import Sensor, Stretch, Units, to_amplitude

BLOCK = 8
OPTICAL_GAMMA = 0.7
SENTINEL2_OFFSET = 1000


def split_blocks(values: Array) -> Array:
    """(H, W, C) to (N, pixels, C)."""
    height, width, bands = values.shape
    tall, wide = min(BLOCK, height), min(BLOCK, width)
    whole = values[: height // tall * tall, : width // wide * wide]
    return whole.reshape(height // tall, tall, -1, wide, bands).swapaxes(1, 2).reshape(-1, tall * wide, bands)


def guess_sensor(blocks: Array) -> Sensor:
    """Colour means optical, unless it is in dB. Otherwise it is SAR if even its calmer parts have speckle."""
    some = np.moveaxis(blocks[:: 1 + len(blocks) // 1000], 2, 0)
    grey = some[0].astype(np.float64)
    colour = sum(np.abs(band - grey).mean() for band in some[1:]) / 3
    if len(some) == 3 and colour > 0.02 * np.abs(grey).mean() and grey.mean() > -1:
        return "optical"
    if blocks.dtype.kind != "u" and _looks_logarithmic(grey):
        return "sar"
    return "sar" if np.quantile(_variation(grey), 0.4) > 0.05 else "optical"


def is_second_polarisation(blocks: Array) -> bool:
    """Whether a radar file's second band has speckle of its own, unlike a mask, an angle or a copy of the first."""
    if blocks.shape[2] < 2 or (blocks.dtype == np.uint8 and blocks.shape[2] == 3):
        return False
    first, second = (blocks[:: 1 + len(blocks) // 1000, :, band].astype(np.float64) for band in (0, 1))
    speckled = np.median(_variation(second)) > 0.3 * np.median(_variation(first))
    return bool(speckled and not np.array_equal(first, second))


def guess_units(blocks: Array, whole_numbers: bool) -> Units:
    """Tell the units by the shape of the speckle.

    Speckle is skewed to the dark side in dB, a little to the bright side in amplitude, and strongly in power, where
    the brightest pixels also stand twice as many decades above the sea. Values that were once 8-bit tell more
    surely: they are evenly spaced as amplitudes.
    """
    grey = blocks[..., 0]
    if _often_negative(grey):
        return "db"
    if whole_numbers:
        return "amplitude"
    for units in get_args(Units):
        if _level_step(to_amplitude(grey, units)):
            return units
    if _looks_logarithmic(grey):
        return "db"
    level = grey.mean(axis=1)
    decades = np.log10(max(np.quantile(grey, 0.9999), 1e-30) / max(np.quantile(level, 0.2), 1e-30))
    sea = grey[level <= np.quantile(level, 0.4)]
    calm = sea[_variation(sea) <= np.quantile(_variation(sea), 0.7)]  # land has a skew of its own
    return "power" if _skewness(calm).mean() + 0.3 * decades > 1.25 else "amplitude"


def sar_stretch(blocks: Array, units: Units, nodata: float | None) -> Stretch:
    """Linear in amplitude, with the sea dark and ships at or near white."""
    amplitude = to_amplitude(blocks, units)
    sea, middle = np.quantile(amplitude.mean(axis=1), [0.2, 0.5])
    white = _former_white(amplitude, sea) or max(12 * sea, 2.5 * middle)
    return Stretch(0, max(float(white), 1e-12), 1, units, nodata)


def optical_stretch(blocks: Array, nodata: float | None, max_span: float) -> Stretch:
    """Relative to the darkest pixels, so that an offset or a gain in the values changes nothing."""
    dark, middle, bright = np.quantile(blocks, [0.001, 0.5, 0.995])
    offset = SENTINEL2_OFFSET * (dark >= SENTINEL2_OFFSET and blocks.max() <= 11 * SENTINEL2_OFFSET)
    white = _former_white(blocks - offset, middle - offset)
    if white and dark - offset < 0.3 * white:
        return Stretch(float(offset), offset + white, nodata=nodata)
    noise = np.quantile(blocks.std(axis=1), 0.1)
    span = max(bright - dark, min(64 * noise, 8 * (bright - dark)), 1e-6)  # open sea must not become noise
    span = min(span, max_span)
    return Stretch(float(dark - 0.02 * span), float(dark + span), OPTICAL_GAMMA, nodata=nodata)


def _former_white(values: Array, typical: float) -> float | None:
    """The white of a picture that was stretched before it was saved with more bits, if this is one.

    Its values then lie on 256 evenly spaced levels, or at least pile up at their maximum.
    """
    if step := _level_step(values):
        return 255 * step
    peak = float(values.max())
    piled = np.sum(values == peak) >= max(4, 2e-5 * values.size)
    return peak if piled and 2 * typical < peak < 300 * typical else None


def _level_step(values: Array) -> float | None:
    """The spacing of values that were once 8-bit."""
    levels = np.unique(values[:: 1 + len(values) // 2000])
    if not 16 <= len(levels) <= 256:
        return None
    gaps = np.diff(levels)
    step = float(gaps[gaps < 1.5 * gaps.min()].mean())
    even = np.abs(gaps / step - (gaps / step).round()).max() < 0.25
    return step if even and step != 1 and levels[-1] < 258 * step else None


def _often_negative(grey: Array) -> bool:
    return bool(np.mean(grey < 0) > 0.25)


def _looks_logarithmic(grey: Array) -> bool:
    return _often_negative(grey) or bool(grey.max() < 130 and np.median(_skewness(grey)) < -0.1)


def _variation(grey: Array) -> Array:
    return grey.std(axis=1) / np.maximum(np.abs(grey.mean(axis=1)), 1e-30)


def _skewness(grey: Array) -> Array:
    standard = (grey - grey.mean(axis=1, keepdims=True)) / np.maximum(grey.std(axis=1, keepdims=True), 1e-30)
    return (standard * standard * standard).mean(axis=1)
