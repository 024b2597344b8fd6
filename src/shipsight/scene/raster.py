"""What a scene needs of a pixel source, and the source for pixels that are already in memory."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Protocol

import numpy as np

from shipsight.errors import SceneError
from shipsight.geometry import Array
from shipsight.scene.acquisition import Acquisition
from shipsight.scene.stretch import Sensor, Units
from shipsight.scene.windows import Window

if TYPE_CHECKING:
    from shipsight.scene.georef import Georef


class Raster(Protocol):
    extent: Window
    roles: tuple[str, ...]
    """For each band: red, green, blue, alpha, a polarisation such as vv, or anything else if the file doesn't say."""
    nodata: float | None
    georef: "Georef | None"
    acquisition: Acquisition
    sensor: Sensor | None
    units: Units | None
    """The last two are set where the format states them."""
    max_span: float
    """Where the format fixes what values mean, the most that an optical stretch should cover."""

    def read(self, window: Window, bands: Sequence[int]) -> tuple[Array, Array | None]:
        """Return (H, W, C) values of the zero-based bands, and an (H, W) mask that is 0 off the data, if any."""

    def close(self) -> None: ...


class ArrayRaster:
    """An (H, W), (H, W, C) or (C, H, W) array. Masked cells are nodata, and so is alpha 0 in 8-bit RGBA."""

    nodata: float | None = None
    georef: "Georef | None" = None
    acquisition = Acquisition()
    sensor: Sensor | None = None
    units: Units | None = None
    max_span = np.inf

    def __init__(self, pixels: Array, name: str, roles: tuple[str, ...] | None = None) -> None:
        if pixels.ndim not in (2, 3) or pixels.size == 0 or pixels.dtype.kind not in "uif":
            raise SceneError(
                f"{name}: {pixels.dtype} values of shape {pixels.shape} aren't an image. "
                "Pass real numbers as (height, width) or (height, width, bands)."
            )
        if pixels.ndim == 2:
            pixels = pixels[..., None]
        elif roles is None and pixels.shape[0] < pixels.shape[2]:
            pixels = pixels.transpose(1, 2, 0)
        height, width, count = pixels.shape
        self.extent = Window(0, 0, width, height)
        rgba = count == 4 and pixels.dtype == np.uint8
        self.roles = roles or (("red", "green", "blue", "alpha") if rgba else ("",) * count)
        self._pixels = np.asarray(pixels)
        self._mask = self._pixels[..., self.roles.index("alpha")] if "alpha" in self.roles else None
        if np.ma.is_masked(pixels):
            self._mask = np.logical_not(np.ma.getmaskarray(pixels).any(axis=2))

    def read(self, window: Window, bands: Sequence[int]) -> tuple[Array, Array | None]:
        part = self._pixels[window.slices()]
        whole = [*bands] == [*range(part.shape[2])]
        values = np.array(part, order="C") if whole else np.stack([part[..., band] for band in bands], axis=-1)
        return values, None if self._mask is None else self._mask[window.slices()]

    def close(self) -> None:
        """There is no file to release."""
