"""Sentinel-1 GRD products."""

from pathlib import PurePosixPath
from xml.etree.ElementTree import Element

import cv2
import numpy as np

from shipsight.errors import SceneError
from shipsight.geometry import Array
from shipsight.scene.acquisition import Acquisition, RadarGeometry, parse_time
from shipsight.scene.bands import POLARISATIONS
from shipsight.scene.georef import Georef
from shipsight.scene.mappings import MAX_SEA_HEIGHT, WGS84, SplineMapping
from shipsight.scene.safe import ProductRaster, Safe

LIGHT_M_S = 299_792_458
GRID_FIELDS = ("pixel", "line", "longitude", "latitude", "height", "incidenceAngle", "slantRangeTime")


def open_grd(safe: Safe, manifest: Element) -> ProductRaster:
    images = {pol: found[0] for pol in POLARISATIONS if (found := safe.find(rf"measurement/.*-{pol}-.*\.tiff?"))}
    if not images:
        raise SceneError(f"{safe.path}: has no image in its measurement folder. Download the whole product.")
    raster = ProductRaster(safe, [*images.values()], [*images], range(len(images)))
    raster.sensor, raster.units = "sar", "amplitude"
    notes = safe.find(rf"annotation/{PurePosixPath(next(iter(images.values()))).stem}\.xml")
    note = safe.xml(notes[0]) if notes else Element("product")
    points = note.findall(".//geolocationGridPoint")
    grid = np.array([[float(point.findtext(field, "nan")) for point in points] for field in GRID_FIELDS])
    row_seconds = _numbers(note, "imageInformation/azimuthTimeInterval").sum()
    start = note.findtext("adsHeader/startTime") or manifest.findtext(".//{*}startTime")
    radar = _radar(note, grid, row_seconds)
    raster.acquisition = Acquisition(parse_time(start) if start else None, float(row_seconds), radar)
    size = tuple(_numbers(note, f"imageInformation/numberOf{axis}").sum() for axis in ("Samples", "Lines"))
    if grid.size and (not raster.georef or size == raster.extent[2:]):
        mapping = SplineMapping.through(_at_sea_level(note, grid), grid[2:4].T, WGS84)
        raster.georef = Georef(mapping, raster.extent[2:]) if mapping else None
    return raster


def _numbers(note: Element, path: str) -> Array:
    return np.array([float(found.text or "") for found in note.iterfind(f".//{path}")])


def _at_sea_level(note: Element, grid: Array) -> Array:
    """The control points' pixels, with those next to the sea lowered to it.

    The points follow the terrain, and a radar sees high ground nearer than it is. A point on a coastal mountain
    would otherwise move the ships beside it by more than the mountain's height.
    """
    column, row, _, _, height, incidence, _ = grid
    rows, spacing = len(set(row)), _numbers(note, "imageInformation/rangePixelSpacing")
    if len(row) % rows or not spacing.size or np.isnan(height + incidence).any():
        return grid[:2].T
    lowest = cv2.erode(height.reshape(rows, -1), np.ones((3, 3), np.uint8)).ravel()
    drop = np.where(lowest < MAX_SEA_HEIGHT, height - lowest, 0)
    return np.column_stack([column + drop / np.tan(np.radians(incidence)) / spacing[0], row])


def _radar(note: Element, grid: Array, row_seconds: float) -> RadarGeometry | None:
    """Displacement is range / speed x sin(incidence). Ambiguities lie one PRF away in Doppler: PRF / FM rate."""
    rate, swaths = note.find(".//azimuthFmRate"), note.findall(".//swathMerge") or note.findall("adsHeader")
    prf = {one.findtext("swath"): _numbers(one, "prf")[0] for one in note.iterfind(".//downlinkInformation")}
    velocity = np.array([_numbers(note, f"orbit/velocity/{axis}") for axis in "xyz"])
    if rate is None or not (prf and grid.size and velocity.size and row_seconds):
        return None
    near_column, *_, near_incidence, near_delay = grid[:, grid[1] == grid[1, 0]]
    starts = [_numbers(swath, "firstRangeSample")[:1].sum() for swath in swaths]
    columns = np.unique([*near_column, *starts, *(start - 1 for start in starts[1:])])
    delay, incidence = (np.interp(columns, near_column, values) for values in (near_delay, near_incidence))
    displacement = delay * LIGHT_M_S / 2 / np.linalg.norm(velocity, axis=0).mean() * np.sin(np.radians(incidence))
    terms = (rate.findtext("azimuthFmRatePolynomial") or rate.findtext("c0", "")).split()
    fm_rate = abs(float(terms[0])) * _numbers(rate, "t0")[0] / delay
    pulses = np.array([prf[swath.findtext("swath")] for swath in swaths])[np.searchsorted(starts, columns, "right") - 1]
    return RadarGeometry(columns.tolist(), displacement.tolist(), (pulses / fm_rate / row_seconds).tolist())
