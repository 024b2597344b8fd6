"""From paths to rasters."""

import os
import re
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from shipsight.errors import SceneError
from shipsight.scene.raster import ArrayRaster, Raster

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".jp2", ".webp")
WORLD_FILE_SUFFIXES = (".jgw", ".jpgw", ".jpw", ".pgw", ".pngw", ".wld")
MANIFEST = "manifest.safe"
PRODUCT_ZIP = re.compile(r"(S[12][A-D]_.*|.*\.SAFE)\.zip", re.IGNORECASE)
HEAD_BYTES = 1 << 14
MAX_WHOLE_PHOTO_BYTES = 16 << 20
AS_A_VIEWER_SHOWS_IT = cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH  # these apply the EXIF orientation


def find_images(source: str | os.PathLike[str]) -> list[str]:
    """The path as given or, for a folder, every image and product under it in order of name, less hidden ones."""
    folder = Path(source)
    if not folder.is_dir() or _is_product(folder):
        return [os.fspath(source)]
    found = sorted(_walk(folder))
    if not found:
        raise SceneError(
            f"{folder}: holds no images. Looked for {', '.join(IMAGE_SUFFIXES)} and Sentinel products in it and below."
        )
    return list(map(str, found))


def _walk(folder: Path) -> Iterator[Path]:
    for path in folder.glob("[!.]*"):
        if _is_product(path) or (path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()):
            yield path
        elif path.is_dir() and not path.is_symlink():
            yield from _walk(path)


def _is_product(path: Path) -> bool:
    if path.is_dir():
        return path.suffix.upper() == ".SAFE" or (path / MANIFEST).exists()
    return bool(PRODUCT_ZIP.fullmatch(path.name))


def whole_product(path: Path) -> Path:
    """A product's folder, where `path` is its metadata."""
    return path.parent if path.name in (MANIFEST, "MTD_MSIL1C.xml", "MTD_MSIL2A.xml") and path.is_file() else path


def open_raster(path: Path) -> Raster:
    """GDAL is imported only where it is needed: it takes longer to load than a photo takes to search."""
    path = whole_product(path)
    head = b"" if path.is_dir() else _read_head(path)
    if path.is_dir() or head.startswith(b"PK"):
        from shipsight.scene.products import open_product

        return open_product(path)
    if head.startswith(b"\x93NUMPY"):
        return _map_array(path)
    jpeg = head.startswith(b"\xff\xd8")
    png_with_exif = head.startswith(b"\x89PNG") and b"eXIf" in head.partition(b"IDAT")[0]
    if head.startswith((b"BM", b"RIFF")) or ((jpeg or png_with_exif) and _is_plain_photo(path)):
        return _decode_picture(path)
    from shipsight.scene.gdal import GdalRaster

    return GdalRaster(path, str(path), jpeg=jpeg)


def _read_head(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            head = file.read(HEAD_BYTES)
    except OSError as error:
        raise SceneError(f"{path}: can't be opened ({error.strerror}). Check the path.") from error
    if not head:
        raise SceneError(f"{path}: is empty. Copy or download it again.")
    return head


def _map_array(path: Path) -> Raster:
    try:
        return ArrayRaster(np.load(path, mmap_mode="r"), str(path))
    except (ValueError, EOFError) as error:
        raise SceneError(f"{path}: is truncated or doesn't hold numbers ({error}). Save it again.") from error


def _is_plain_photo(path: Path) -> bool:
    sidecars = [Path(f"{path}.aux.xml"), *(path.with_suffix(suffix) for suffix in WORLD_FILE_SUFFIXES)]
    return path.stat().st_size <= MAX_WHOLE_PHOTO_BYTES and not any(sidecar.exists() for sidecar in sidecars)


def _decode_picture(path: Path) -> Raster:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), AS_A_VIEWER_SHOWS_IT)
    except cv2.error:
        pixels = None
    if pixels is None:
        raise SceneError(f"{path}: is truncated, damaged or not an image. Give a complete JPEG, PNG, TIFF or JP2 file.")
    if pixels.ndim == 2:
        return ArrayRaster(pixels, str(path))
    return ArrayRaster(cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB), str(path), ("red", "green", "blue"))


def image_size(path: Path) -> tuple[int, int]:
    """Width and height, as a viewer shows the image."""
    with closing(open_raster(path)) as raster:
        return raster.extent.width, raster.extent.height
