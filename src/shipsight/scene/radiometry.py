"""Work out the sensor, the units and the stretch from a sample of a scene.

The sample is a set of small blocks, (N, pixels, bands). Most blocks hold one surface, so the spread within a block
shows speckle or noise, and the darker blocks show the sea.
"""

import numpy as np

from shipsight.geometry import Array
from shipsight.scene.stretch import Sensor, Stretch, Units, to_amplitude

BLOCK = 8
OPTICAL_GAMMA = 0.7


def split_blocks(values: Array) -> Array:
    """(H, W, C) to (N, pixels, C)."""
    height, width, bands = values.shape
    tall, wide = min(BLOCK, height), min(BLOCK, width)
    whole = values[: height // tall * tall, : width // wide * wide]
    return whole.reshape(height // tall, tall, -1, wide, bands).swapaxes(1, 2).reshape(-1, tall * wide, bands)


def guess_sensor(blocks: Array) -> Sensor:
    """Colour means optical. Grey means SAR if even its calmer parts have speckle."""
    some = blocks[:: 1 + len(blocks) // 1000].astype(np.float64)
    grey = some[..., 0]
    if np.abs(some - grey[..., None]).mean() > 0.02 * np.abs(grey).mean():
        return "optical"
    if blocks.dtype.kind != "u" and _looks_logarithmic(grey):
        return "sar"
    return "sar" if np.quantile(_variation(grey), 0.4) > 0.05 else "optical"


def guess_units(blocks: Array, whole_numbers: bool) -> Units:
    """Tell the units by the shape of the speckle.

    Speckle is skewed to the dark side in dB, a little to the bright side in amplitude, and strongly in power, where
    the brightest pixels also stand twice as many decades above the sea.
    """
    grey = blocks[..., 0]
    if _often_negative(grey):
        return "db"
    if whole_numbers:
        return "amplitude"
    if _looks_logarithmic(grey):
        return "db"
    decades = np.log10(np.quantile(grey, 0.9999) / max(np.quantile(grey.mean(axis=1), 0.2), 1e-30))
    return "power" if np.median(_skewness(grey)) + 0.3 * decades > 1.4 else "amplitude"


def sar_stretch(blocks: Array, units: Units, nodata: float | None) -> Stretch:
    """Linear in amplitude, with the sea dark and ships at or near white."""
    amplitude = to_amplitude(blocks, units)
    sea, middle = np.quantile(amplitude.mean(axis=1), [0.2, 0.5])
    white = amplitude.max() if _is_clipped(amplitude, sea) else max(12 * sea, 2.5 * middle)
    return Stretch(0, max(float(white), 1e-12), 1, units, nodata)


def optical_stretch(blocks: Array, nodata: float | None) -> Stretch:
    """Relative to the darkest pixels, so that an offset or a gain in the values changes nothing."""
    dark, middle, bright = np.quantile(blocks, [0.001, 0.5, 0.995])
    if _is_clipped(blocks, middle) and dark < 0.3 * blocks.max():
        return Stretch(0, float(blocks.max()), nodata=nodata)
    noise = np.quantile(blocks.std(axis=1), 0.1)
    span = max(bright - dark, min(64 * noise, 8 * (bright - dark)), 1e-6)  # open sea must not become noise
    return Stretch(float(dark - 0.02 * span), float(dark + span), OPTICAL_GAMMA, nodata=nodata)


def _is_clipped(values: Array, typical: float) -> bool:
    """Whether values pile up at their maximum, as in a picture that was stretched before it was saved."""
    peak = values.max()
    return bool(2 * typical < peak < 300 * typical and np.sum(values == peak) >= max(4, 2e-5 * values.size))


def _often_negative(grey: Array) -> bool:
    return bool(np.mean(grey < 0) > 0.25)


def _looks_logarithmic(grey: Array) -> bool:
    return _often_negative(grey) or bool(grey.max() < 130 and np.median(_skewness(grey)) < -0.1)


def _variation(grey: Array) -> Array:
    return grey.std(axis=1) / np.maximum(np.abs(grey.mean(axis=1)), 1e-30)


def _skewness(grey: Array) -> Array:
    standard = (grey - grey.mean(axis=1, keepdims=True)) / np.maximum(grey.std(axis=1, keepdims=True), 1e-30)
    return (standard * standard * standard).mean(axis=1)
