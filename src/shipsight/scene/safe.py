"""A Sentinel product's files, in a .SAFE folder or in its zip, and its bands as one raster."""

import re
import tempfile
import threading
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from shipsight.errors import SceneError
from shipsight.geometry import Array
from shipsight.scene.acquisition import Acquisition
from shipsight.scene.gdal import GdalRaster
from shipsight.scene.georef import Georef
from shipsight.scene.stretch import Sensor, Units
from shipsight.scene.windows import Window

MAX_UNPACKED_BYTES = 32 << 30
MAX_XML_BYTES = 64 << 20


class Safe:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._open = ExitStack()
        self._zip = None
        with self._reading():
            if path.is_dir():
                self._sizes = {file.relative_to(path).as_posix(): file.stat().st_size for file in path.rglob("*")}
            else:
                self._zip = self._open.enter_context(zipfile.ZipFile(path))
                self._sizes = {member.filename: member.file_size for member in self._zip.infolist()}

    def find(self, pattern: str) -> list[str]:
        """The files whose last folders and name match, less empty ones and macOS's shadow files."""
        ending = re.compile(rf"(^|/)(?!\.){pattern}$", re.IGNORECASE)
        return sorted(name for name, size in self._sizes.items() if size and ending.search(name) and "/._" not in name)

    def xml(self, name: str) -> ElementTree.Element:
        if self._sizes[name] > MAX_XML_BYTES:
            raise SceneError(f"{self.path}: {name} is over the limit of {MAX_XML_BYTES >> 20} MB. Download it again.")
        with self._reading():
            return ElementTree.fromstring(self._zip.read(name) if self._zip else (self.path / name).read_bytes())

    def checksum(self, name: str) -> int:
        """The CRC-32, which a zip has ready."""
        with self._reading():
            return self._zip.getinfo(name).CRC if self._zip else zlib.crc32((self.path / name).read_bytes())

    def rasters(self, names: Sequence[str]) -> list[GdalRaster]:
        """A zip's images are unpacked to a temporary folder, since a deflated file can't be read by windows."""
        paths = [self.path / name for name in names]
        if self._zip:
            if sum(self._sizes.values()) > MAX_UNPACKED_BYTES:
                raise SceneError(
                    f"{self.path}: unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GB. Give a single product."
                )
            scratch = Path(self._open.enter_context(tempfile.TemporaryDirectory(prefix="shipsight-")))
            with self._reading(), ThreadPoolExecutor() as pool:
                paths = list(
                    map(Path, pool.map(self._zip.extract, names, [scratch / str(n) for n in range(len(names))]))
                )
        return [
            self._open.enter_context(closing(GdalRaster(path, f"{self.path}, {Path(name).name}", len(names))))
            for name, path in zip(names, paths, strict=True)
        ]

    def close(self) -> None:
        self._open.close()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ElementTree.ParseError) as error:
            raise SceneError(f"{self.path}: is truncated or damaged ({error}). Download it again.") from error
        except OSError as error:
            raise SceneError(
                f"{self.path}: can't be read or unpacked ({error.strerror}). Check it, and the room in TMPDIR."
            ) from error


class ProductRaster:
    """One file a band, each opened when it is first needed. A band that the product lacks has no file."""

    nodata: float | None = None
    max_span = np.inf

    def __init__(self, safe: Safe, files: Sequence[str | None], roles: Sequence[str], usual: Sequence[int]) -> None:
        self._safe, self._files, self.roles = safe, files, tuple(roles)
        self._bands: dict[int, GdalRaster] = {}
        self._lock = threading.Lock()
        first = self._open(usual)[0]
        self.extent = first.extent
        self.georef: Georef | None = first.georef
        self.acquisition = Acquisition()
        self.sensor: Sensor | None = None
        self.units: Units | None = None

    def read(self, window: Window, bands: Sequence[int]) -> tuple[Array, Array | None]:
        return np.concatenate([band.read(window, [0])[0] for band in self._open(bands)], axis=2), None

    def close(self) -> None:
        self._safe.close()

    def _open(self, bands: Sequence[int]) -> list[GdalRaster]:
        with self._lock:
            new = {band: name for band in bands if band not in self._bands and (name := self._files[band])}
            if absent := {*bands} - self._bands.keys() - new.keys():
                present = ", ".join(str(band) for band, name in enumerate(self._files, 1) if name) or "none"
                raise SceneError(
                    f"{self._safe.path}: has no band {min(absent) + 1} at full resolution (it has {present}). "
                    "Download the whole product, or choose from those."
                )
            if new:
                self._bands |= zip(new, self._safe.rasters([*new.values()]), strict=True)
                if len({band.extent for band in self._bands.values()}) > 1:
                    raise SceneError(f"{self._safe.path}: its bands differ in size. Download it again.")
            return [self._bands[band] for band in bands]
