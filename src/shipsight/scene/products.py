"""Telling which satellite product a .SAFE folder or a zip holds."""

from contextlib import ExitStack
from pathlib import Path
from xml.etree.ElementTree import Element

from shipsight.errors import SceneError
from shipsight.scene.safe import ProductRaster, Safe
from shipsight.scene.sentinel1 import open_grd
from shipsight.scene.sentinel2 import open_msi


def open_product(path: Path) -> ProductRaster:
    safe = Safe(path)
    with ExitStack() as on_failure:
        on_failure.callback(safe.close)
        try:
            raster = _open(safe)
        except (ValueError, LookupError) as error:
            raise SceneError(f"{path}: its metadata is incomplete ({error}). Download it again.") from error
        on_failure.pop_all()
    return raster


def _open(safe: Safe) -> ProductRaster:
    manifests = safe.find(r"manifest\.safe")
    if len(manifests) > 1:
        raise SceneError(f"{safe.path}: holds {len(manifests)} products. Unpack it, and name the folder.")
    manifest = safe.xml(manifests[0]) if manifests else Element("manifest")
    kind = manifest.findtext(".//{*}productType")
    if "_SLC_" in safe.path.name or safe.find(r"s1.-.*-slc-.*"):
        kind = "SLC"
    if kind in ("SLC", "RAW", "OCN"):
        raise SceneError(f"{safe.path}: is a Sentinel-1 {kind} product. Download the GRD product of the same pass.")
    if kind == "GRD" or safe.find(r"measurement/.*\.tiff?"):
        return open_grd(safe, manifest)
    if safe.find(r"(MTD_MSIL(1C|2A)\.xml|IMG_DATA/.*\.jp2)"):
        return open_msi(safe)
    raise SceneError(
        f"{safe.path}: holds no Sentinel-1 GRD or Sentinel-2 L1C or L2A product. Unpack it, and name its images."
    )
