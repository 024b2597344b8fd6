"""A raster with its bands and stretch chosen: 8-bit pixels by window."""

import copy
import os
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np

from shipsight.errors import SceneError
from shipsight.geometry import Array
from shipsight.scene import radiometry
from shipsight.scene.bands import default_bands, is_radar
from shipsight.scene.raster import ArrayRaster, Raster
from shipsight.scene.sources import open_raster
from shipsight.scene.stretch import Sensor, Stretch, Units, has_data, to_amplitude
from shipsight.scene.windows import Window

MAX_PIXELS = 10**10
PATCH = 128
ENOUGH_BLOCKS = 2000


@dataclass(frozen=True)
class ReadOptions:
    """Overrides for what would be worked out from the file. Bands count from 1; `stretch` is in the file's units."""

    sensor: Sensor | None = None
    bands: Sequence[int] | None = None
    units: Units | None = None
    stretch: Sequence[float] | None = None
    nodata: float | None = None

    def __post_init__(self) -> None:
        for name, value, allowed in (("sensor", self.sensor, Sensor), ("units", self.units, Units)):
            if value not in (None, *get_args(allowed)):
                raise SceneError(f"{name} can't be {value!r}. Choose from {', '.join(get_args(allowed))}.")
        if self.units and self.sensor == "optical":
            raise SceneError("units apply to SAR alone. Leave out the units or the sensor.")
        if self.bands is not None and len(self.bands) not in (1, 3):
            raise SceneError(f"{len(self.bands)} bands were chosen. Choose one, or three as red, green, blue.")
        if self.stretch is not None and not (len(self.stretch) == 2 and self.stretch[0] < self.stretch[1]):
            raise SceneError("the stretch needs two values, black and then a higher white, such as 0,3000.")


class Scene:
    def __init__(self, raster: Raster, name: str, options: ReadOptions) -> None:
        self.name, self.extent, self.georef = name, raster.extent, raster.georef
        if self.extent.width * self.extent.height > MAX_PIXELS:
            raise SceneError(f"{name}: is over the limit of {MAX_PIXELS:,} pixels. Split it into parts.")
        self._raster, self._options, self.acquisition = raster, options, raster.acquisition
        self._nodata = raster.nodata if options.nodata is None else options.nodata
        self._bands = self._choose_bands()
        self._held: tuple[Window, Array] | None = None
        blocks = self._sample()
        radar = options.units or is_radar([raster.roles[band] for band in self._bands])
        self._stated_sensor = options.sensor or raster.sensor or ("sar" if radar else None)
        self.sensor: Sensor = self._stated_sensor or radiometry.guess_sensor(blocks)
        polarisations = self.sensor == "sar" and not options.bands
        both = blocks[has_data(blocks[..., 1:2], self._nodata).all(axis=(1, 2))]
        if polarisations or len(self._bands) == 2:
            paired = polarisations and len(both) and (radar or radiometry.is_second_polarisation(both))
            self._bands = self._bands[: 1 + bool(paired)]
        blocks = blocks[..., : len(self._bands)]
        self.channels = 1 if polarisations else len(self._bands)
        self._stretches = [self._choose_stretch(blocks[..., : self.channels], options.units or raster.units)]
        self.stretch = self._stretches[0]
        if len(self._bands) == 2:
            self._stretches.append(self._choose_stretch(both[..., 1:2], self.stretch.units))

    @property
    def is_surely_radar(self) -> bool:
        """An 8-bit picture that only looks speckled may be a grey photograph of waves."""
        return self.sensor == "sar" and bool(self._stated_sensor or self.stretch.units)

    def read(self, window: Window | None = None) -> Array:
        """(H, W, 1) grey or (H, W, 3) RGB uint8 pixels, 0 where there is no data. Safe from any thread.

        Two polarisations are each stretched to their own sea, and the brighter is kept, so a ship in either shows.
        """
        if window and self._held and window.padded(0, self._held[0]) == window:
            return self._held[1][window.within(self._held[0]).slices()].copy()
        layers = []
        for number, stretch in enumerate(self._stretches):
            values, mask = self._raster.read(window or self.extent, self._bands[number:][: self.channels])
            layers.append(stretch(values))
        pixels = np.maximum(*layers) if len(layers) == 2 else layers[0]
        if mask is not None:
            pixels[mask == 0] = 0
        return pixels

    def holding(self, window: Window) -> "Scene":
        """The same scene, with one window read now, so that many small reads within it cost little."""
        twin = copy.copy(self)
        twin._held = window, self.read(window)
        return twin

    def amplitude(self, window: Window) -> Array:
        """A radar scene's first band as (H, W) amplitudes, which no stretch has clipped."""
        values = self._raster.read(window, self._bands[:1])[0][..., 0]
        return np.where(has_data(values, self._nodata), to_amplitude(values.astype(float), self.stretch.units), 0)

    def describe(self) -> str:
        """How the file was read, and which parts of that were assumed."""

        def said(text: str, given: object) -> str:
            return text if given else f"{text} (assumed)"

        options, stretch, roles = self._options, self.stretch, [self._raster.roles[band] for band in self._bands]
        parts = [said("SAR" if self.sensor == "sar" else "optical", self._stated_sensor)]
        if is_radar(roles):
            parts.append(" and ".join(map(str.upper, roles)))
        elif len(self._raster.roles) > 1 and (options.bands or "red" not in self._raster.roles):
            numbers = ",".join(str(band + 1) for band in self._bands)
            parts.append(said(f"band{'s' * (len(roles) > 1)} {numbers}", options.bands))
        if stretch.units:
            parts.append(said(f"in {stretch.units.replace('db', 'dB')}", options.units or self._raster.units))
        if (stretch.black, stretch.white) == (0, 255):
            parts.append("not stretched")
        else:
            scale = " in amplitude" * (stretch.units in ("power", "db"))
            parts.append(said(f"stretched from {stretch.black:.4g} to {stretch.white:.5g}{scale}", options.stretch))
        parts.append("georeferenced" if self.georef else "not georeferenced")
        return ", ".join(parts)

    def _choose_bands(self) -> list[int]:
        roles = self._raster.roles
        if chosen := self._options.bands:
            if not all(1 <= band <= len(roles) for band in chosen):
                raise SceneError(f"{self.name}: has {len(roles)} band(s). Choose bands from 1 to {len(roles)}.")
            return [band - 1 for band in chosen]
        return default_bands(roles)

    def _sample(self) -> Array:
        """Blocks that hold data, from a grid of patches that grows denser where the scene is mostly nodata."""
        for count in (6, 24):
            blocks = np.concatenate([self._blocks(patch) for patch in _patches(self.extent, count)])
            if len(blocks) >= ENOUGH_BLOCKS or max(self.extent) <= count * PATCH:
                break
        return blocks if len(blocks) else np.ones((1, 1, len(self._bands)), blocks.dtype)

    def _blocks(self, patch: Window) -> Array:
        values, mask = self._raster.read(patch, self._bands)
        valid = has_data(values, self._nodata)
        if len(self._bands) == 2:  # the second may be no image at all
            valid[..., 1] = valid[..., 0]
        if mask is not None:
            valid &= mask[..., None] != 0
        blocks = radiometry.split_blocks(values)
        if valid.all():
            return blocks
        valid = radiometry.split_blocks(valid)
        dark_sea = radiometry.split_blocks(values == 0) & (valid.mean(axis=(1, 2), keepdims=True) > 0.75)
        return blocks[(valid | dark_sea).all(axis=(1, 2))]

    def _choose_stretch(self, blocks: Array, units: Units | None) -> Stretch:
        options = self._options
        if blocks.dtype == np.uint8 and not (options.units or options.stretch):
            return Stretch(nodata=self._nodata)
        values = blocks.astype(np.float64)
        if self.sensor == "sar" and not units:
            units = radiometry.guess_units(values, whole_numbers=blocks.dtype.kind != "f")
        if options.stretch:
            black, white = to_amplitude(np.array(options.stretch, float), units).tolist()
            return Stretch(black, white, 1, units, self._nodata)
        if units:
            return radiometry.sar_stretch(values, units, self._nodata)
        return radiometry.optical_stretch(values, self._nodata, self._raster.max_span)


def _patches(extent: Window, count: int) -> list[Window]:
    def spans(length: int) -> list[tuple[int, int]]:
        if length <= count * PATCH:
            return [(0, length)]
        starts = (np.arange(count) + 0.5) * length / count - PATCH / 2
        return [(int(start), int(start) + PATCH) for start in starts]

    return [Window(x0, y0, x1, y1) for y0, y1 in spans(extent.height) for x0, x1 in spans(extent.width)]


@contextmanager
def open_scene(source: str | os.PathLike[str] | Array, options: ReadOptions | None = None) -> Iterator[Scene]:
    if isinstance(source, np.ndarray):
        name = "array"
        raster: Raster = ArrayRaster(source, name)
    else:
        name, raster = os.fspath(source), open_raster(Path(source))
    with closing(raster):
        yield Scene(raster, name, options or ReadOptions())
