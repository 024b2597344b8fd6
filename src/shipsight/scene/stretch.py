"""One mapping from a scene's values to the 8 bits that the detector sees."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np

from shipsight.geometry import Array

Sensor = Literal["sar", "optical"]
Units = Literal["amplitude", "power", "db"]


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
            return cv2.LUT(values, self._table[:256]).reshape(values.shape)
        if values.dtype != np.uint16:
            return self._compute(values)
        if (self.black, self.gamma) == (0, 1) and self.units in (None, "amplitude") and not self.nodata:
            return cv2.convertScaleAbs(values, alpha=255 / self.white).reshape(values.shape)  # 10x the table's speed
        return self._table[values]

    @cached_property
    def _table(self) -> Array:
        return self._compute(np.arange(1 << 16))

    def _compute(self, values: Array) -> Array:
        with np.errstate(over="ignore", invalid="ignore"):
            share = (to_amplitude(values.astype(np.float32), self.units) - self.black) / (self.white - self.black)
            np.clip(share, 0, 1, out=share)
            if self.gamma != 1:
                share **= self.gamma
            return (share * 255 + 0.5).astype(np.uint8) * has_data(values, self.nodata)


def has_data(values: Array, nodata: float | None) -> Array:
    """Zero counts as nodata, tagged or not: in dB it would be a bright border, and elsewhere it is black anyway."""
    valid = np.isfinite(values) & (values != 0)
    return valid & (values != nodata) if nodata else valid
