"""Sentinel-2 L1C and L2A products.

Band n is the mission's Bn. The values stay as stored: the optical stretch starts from the darkest pixels, so the
offset of processing baseline 04.00 needs no subtracting.
"""

from shipsight.errors import SceneError
from shipsight.scene.acquisition import Acquisition, parse_time
from shipsight.scene.georef import Georef
from shipsight.scene.mappings import AffineMapping
from shipsight.scene.safe import ProductRaster, Safe

ROLES = ("", "blue", "green", "red", "", "", "", "nir")
MAX_SPAN = 4000  # a reflectance of 0.4: cloud and snow would otherwise set the stretch, and dim the ships


def open_msi(safe: Safe) -> ProductRaster:
    found = [safe.find(rf"IMG_DATA/.*_B0{band}(_10m)?\.jp2") if role else [] for band, role in enumerate(ROLES, 1)]
    if any(len(files) > 1 for files in found):
        raise SceneError(f"{safe.path}: holds several tiles. Download the single-tile products of the same pass.")
    raster = ProductRaster(safe, [files[0] if files else None for files in found], ROLES, (3, 2, 1))
    raster.sensor, raster.max_span = "optical", MAX_SPAN
    tile, product = ([safe.xml(name) for name in safe.find(rf"MTD_{kind}\.xml")] for kind in ("TL", "MSIL(1C|2A)"))
    # The product's own time is the start of the pass, which can be many minutes before the tile's.
    times = [xml.findtext(".//SENSING_TIME") for xml in tile] + [
        xml.findtext(".//PRODUCT_START_TIME") for xml in product
    ]
    raster.acquisition = Acquisition(next((parse_time(time) for time in times if time), None))
    if not raster.georef and tile and (place := tile[0].find(".//Geoposition[@resolution='10']")) is not None:
        x, y, width, height = (float(place.findtext(field, "")) for field in ("ULX", "ULY", "XDIM", "YDIM"))
        mapping = AffineMapping(tile[0].findtext(".//HORIZONTAL_CS_CODE", ""), (width, 0, x, 0, height, y))
        raster.georef = Georef(mapping, raster.extent[2:])
    return raster
