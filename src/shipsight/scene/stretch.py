"""One mapping from a scene's values to the 8 bits that the detector sees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from shipsight.geometry import Array

Sensor = Literal["sar", "optical"]
Units = Literal["amplitude", "power", "db"]

MAX_SATURATED_SHIP = 10_000  # pixels


def to_amplitude(values: Array, units: Units | None) -> Array:
    if units == "db":
        return np.exp(np.minimum(values, 300) * np.float32(np.log(10) / 20))
    return np.sqrt(np.maximum(values, 0)) if units == "power" else values


@dataclass(frozen=True)
class Stretch:
    """Maps `black`..`white`, in amplitude for SAR, to 0..255. Nodata, zero and NaN become 0."""

    black: float = 0
    white: float = 255
    gamma: float = 1
    units: Units | None = None
    nodata: float | None = None

    def __call__(self, values: Array) -> Array:
        """(H, W, C) values of any real type to uint8."""
        if values.dtype == np.uint8:
            pixels = cv2.LUT(values, self._byte_table).reshape(values.shape)
            if self.nodata:
                pixels[_fill_areas(values, self.nodata)] = 0
            return pixels
        if values.dtype != np.uint16:
            return self._compute(values, self.nodata)
        if (self.black, self.gamma) == (0, 1) and self.units in (None, "amplitude") and not self.nodata:
            return cv2.convertScaleAbs(values, alpha=255 / self.white).reshape(values.shape)  # 10x the table's speed
        return self._table[values]

    @cached_property
    def _table(self) -> Array:
        return self._compute(np.arange(1 << 16), self.nodata)

    @cached_property
    def _byte_table(self) -> Array:
        return self._compute(np.arange(1 << 8), None)

    def _compute(self, values: Array, nodata: float | None) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            share = (to_amplitude(values.astype(np.float32), self.units) - self.black) / (self.white - self.black)
            np.clip(share, 0, 1, out=share)
            if self.gamma != 1:
                share **= self.gamma
            return (share * 255 + 0.5).astype(np.uint8) * has_data(values, nodata)


def _fill_areas(values: Array, nodata: float) -> Array:
    """Where an 8-bit nodata value is fill. A white ship has the value 255 too, but is small and away from the edge."""
    tagged = np.all(values == nodata, axis=2).astype(np.uint8)
    _, patches, stats, _ = cv2.connectedComponentsWithStats(tagged)
    fill = stats[:, cv2.CC_STAT_AREA] > MAX_SATURATED_SHIP
    fill[np.concatenate([patches[0], patches[-1], patches[:, 0], patches[:, -1]])] = True
    fill[0] = False
    return fill[patches]


def has_data(values: Array, nodata: float | None) -> Array:
    """Zero counts as nodata, tagged or not: in dB it would be a bright border, and elsewhere it is black anyway."""
    valid = np.isfinite(values) & (values != 0)
    return valid & (values != nodata) if nodata else valid
