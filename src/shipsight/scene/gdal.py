"""Rasters on disk, read by windows through GDAL."""

import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import rasterio
from rasterio.enums import MaskFlags
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from shipsight.errors import SceneError, ShipsightError
from shipsight.geometry import Array
from shipsight.scene.acquisition import Acquisition, parse_time
from shipsight.scene.bands import role_of
from shipsight.scene.georef import Georef
from shipsight.scene.stretch import Sensor, Units
from shipsight.scene.vrt import vrt_sources
from shipsight.scene.windows import Window

# Formats that hold their own pixels. Others, such as WMS, can point at a URL. A VRT is checked first.
DRIVERS = ["GTiff", "JP2OpenJPEG", "PNG", "JPEG"]
CACHED_ROWS = 3072  # a row of windows, so that a striped file is decoded once
MAX_CACHE_BYTES = 640 << 20

warnings.filterwarnings("ignore", category=NotGeoreferencedWarning, module=__name__)  # catch_warnings races in threads


class GdalRaster:
    """One handle behind a lock: the threads then share one block cache, and GDAL decodes on all cores."""

    sensor: Sensor | None = None
    units: Units | None = None
    max_span = np.inf

    def __init__(self, path: Path, name: str, companions: int = 1, jpeg: bool = False) -> None:
        """`companions` is the number of such files that are read together, and so share the cache."""
        self._name = name
        self._lock = threading.Lock()
        self._cache_bytes = MAX_CACHE_BYTES
        exif = {"APPLY_ORIENTATION": "YES"} if jpeg else {}
        vrt = path.suffix.lower() == ".vrt"
        for source in vrt_sources(path) if vrt else ():
            GdalRaster(source, f"{name}, {source.name}").close()
        drivers = ["VRT"] if vrt else DRIVERS
        with self._gdal():
            self._file = file = rasterio.DatasetReader(path.absolute(), driver=drivers, **exif)
            self.georef = Georef.of_dataset(file)
            self.acquisition = _acquisition(file)
            named = [role_of(description) for description in file.descriptions]
            self.roles = tuple(
                role or kind.name * (not any(named)) for role, kind in zip(named, file.colorinterp, strict=True)
            )
            self._masked = MaskFlags.per_dataset in file.mask_flag_enums[0]
        if file.dtypes[0].startswith("complex"):
            raise SceneError(f"{name}: holds complex (SLC) samples. Download the GRD product of the same pass.")
        self.extent = Window(0, 0, file.width, file.height)
        self.nodata: float | None = file.nodata
        self._palette = None
        if self.roles == ("palette",):
            self._palette = np.array(list(file.colormap(1).values()), np.uint8)
            self.roles, self.nodata = ("red", "green", "blue", "alpha"), None
        row_bytes = companions * file.width * (file.count * np.dtype(file.dtypes[0]).itemsize + self._masked)
        self._cache_bytes = int(np.clip(row_bytes * (CACHED_ROWS + file.block_shapes[0][0]), 64 << 20, MAX_CACHE_BYTES))

    def read(self, window: Window, bands: Sequence[int]) -> tuple[Array, Array | None]:
        spans = (window.top, window.bottom), (window.left, window.right)
        with self._lock, self._gdal():
            if self._palette is not None:
                colours = self._palette.take(self._file.read(1, window=spans), axis=0, mode="clip")
                return colours.take(bands, axis=2), colours[..., 3]
            values = np.empty((window.height, window.width, len(bands)), self._file.dtypes[0])
            self._file.read([band + 1 for band in bands], window=spans, out=values.transpose(2, 0, 1))
            return values, self._file.read_masks(1, window=spans) if self._masked else None

    def close(self) -> None:
        with self._lock:
            self._file.close()

    @contextmanager
    def _gdal(self) -> Iterator[None]:
        try:
            with rasterio.Env(
                GDAL_CACHEMAX=self._cache_bytes,
                GDAL_NUM_THREADS="ALL_CPUS",
                GDAL_ERROR_ON_LIBJPEG_WARNING=True,
                GDAL_PNG_WHOLE_IMAGE_OPTIM=False,  # that shortcut reads a truncated PNG without complaint
            ):
                yield
        except RasterioError as error:
            raise SceneError(
                f"{self._name}: is truncated, damaged or not an image ({error.__cause__ or error}). "
                "Give a complete JPEG, PNG, TIFF or JP2 file."
            ) from error


def _acquisition(file: rasterio.DatasetReader) -> Acquisition:
    """From the tags that GDAL fills from a product's metadata. TIFF's own date is when the file was written."""
    with suppress(ShipsightError):
        if time := file.tags().get("ACQUISITION_START_TIME") or file.tags(ns="IMAGERY").get("ACQUISITIONDATETIME"):
            return Acquisition(parse_time(time))
    return Acquisition()
