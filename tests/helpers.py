import importlib.util

from rasterio import Affine

from shipsight import geometry
from shipsight.scene.georef import span


def f1(found, truth, iou=0.5):
    """Agreement between two sets of corners, neither of which overlaps itself."""
    _, matched, overlap, _ = geometry.overlaps(found, truth)
    return 2 * len(set(matched[overlap >= iou])) / (len(found) + len(truth))


def reference_scorer(real_data):
    """The independent scorer that is kept beside the data."""
    spec = importlib.util.spec_from_file_location("score", real_data.parent / "tools" / "score.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.score


def placed(lon, lat, pixel_m=5):
    """A `write_geotiff` profile that puts the top-left corner at a place, in a CRS with no EPSG code."""
    crs = f"+proj=aeqd +lon_0={lon} +lat_0={lat} +datum=WGS84"
    return {"crs": crs, "transform": Affine(pixel_m, 0, 0, 0, -pixel_m, 0)}


def pair_on_ground(ships, others):
    """For each of `ships`, the index of the nearest of `others` and the metres to it."""
    metres, _ = span(ships.lonlat[:, None], others.lonlat[None])
    return metres.argmin(axis=1), metres.min(axis=1)
