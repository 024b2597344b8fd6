"""From paths to rasters."""

import os
from contextlib import closing
from pathlib import Path

import cv2
import numpy as np

from shipsight.errors import SceneError
from shipsight.scene.raster import ArrayRaster, Raster

IMAGE_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".jp2")
WORLD_FILE_SUFFIXES = (".jgw", ".jpgw", ".jpw", ".wld")
MAX_WHOLE_JPEG_BYTES = 16 << 20


def find_images(source: str | os.PathLike[str]) -> list[str]:
    """The path as given or, for a folder, every image under it in order of name. Hidden files are passed over."""
    folder = Path(source)
    if not folder.is_dir():
        return [os.fspath(source)]
    found = [
        str(path)
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in IMAGE_SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    ]
    if not found:
        raise SceneError(f"{folder}: holds no images. Looked for {', '.join(IMAGE_SUFFIXES)} in it and below it.")
    return found


def open_raster(path: Path) -> Raster:
    try:
        with path.open("rb") as file:
            magic = file.read(2)
    except OSError as error:
        raise SceneError(f"{path}: can't be opened ({error.strerror}). Check the path.") from error
    if not magic:
        raise SceneError(f"{path}: is empty. Copy or download it again.")
    jpeg = magic == b"\xff\xd8"
    if magic == b"BM" or (jpeg and _is_plain_photo(path)):
        return _decode_picture(path)
    from shipsight.scene.gdal import GdalRaster  # GDAL takes longer to load than a photo takes to search

    return GdalRaster(path, jpeg)


def _is_plain_photo(path: Path) -> bool:
    sidecars = [Path(f"{path}.aux.xml"), *(path.with_suffix(suffix) for suffix in WORLD_FILE_SUFFIXES)]
    return path.stat().st_size <= MAX_WHOLE_JPEG_BYTES and not any(sidecar.exists() for sidecar in sidecars)


def _decode_picture(path: Path) -> Raster:
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    try:
        pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_ANYCOLOR)  # applies the EXIF orientation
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
