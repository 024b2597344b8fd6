"""Azimuth ambiguities: the faint copies of a bright ship that a radar shows some kilometres along its track."""

from functools import cache

import numpy as np
import shapely

from shipsight import geometry
from shipsight.geometry import Array
from shipsight.scene import Scene
from shipsight.scene.acquisition import RadarGeometry
from shipsight.scene.georef import Georef, heading
from shipsight.scene.mappings import SplineMapping
from shipsight.scene.windows import Window

MIN_FADE, MIN_FADE_IF_ASSUMED = 2.5, 7  # in amplitude: 8 dB, and 17 dB where the geometry is only assumed
MAX_GROWTH = 1.6  # a copy is blurred, but not much longer than its ship
SPACING_SLACK = 0.05
SENTINEL1_SPACING_M = (4300, 6100)  # over the three swaths of its IW mode
SENTINEL1_PIXEL_M = (4, 45)
BEARING_SLACK = 2.5


def find_ambiguities(scene: Scene, obb: Array) -> Array:
    """For each hull, whether it lies where a much brighter one would leave a copy."""
    radar, georef = scene.acquisition.radar, scene.georef
    flagged = np.zeros(len(obb), bool)
    if radar:
        ship, copy = _pairs_on_track(obb, radar)
    elif scene.sensor == "sar" and georef and SENTINEL1_PIXEL_M[0] <= georef.pixel_m.mean() <= SENTINEL1_PIXEL_M[1]:
        ship, copy = _pairs_as_sentinel1(obb, georef)
    else:
        return flagged

    @cache
    def brightness(index: int) -> float:
        box = geometry.envelope(geometry.obb_to_corners(obb[index : index + 1]))[0].astype(int).tolist()
        amplitudes = np.sort(scene.amplitude(Window(*box).padded(1, scene.extent)), axis=None)
        return float(amplitudes[-max(3, int(obb[index, 2] * obb[index, 3] / 4)) :].mean())

    alike = obb[copy, 2] < MAX_GROWTH * obb[ship, 2] + 4
    for index in sorted({*ship[alike].tolist(), *copy[alike].tolist()}, key=lambda index: obb[index, 1]):
        brightness(index)  # from the top down, as a file is best read
    for source, faint in zip(ship[alike].tolist(), copy[alike].tolist(), strict=True):
        flagged[faint] |= brightness(source) > (MIN_FADE if radar else MIN_FADE_IF_ASSUMED) * brightness(faint)
    return flagged


def _pairs_on_track(obb: Array, radar: RadarGeometry) -> tuple[Array, Array]:
    """The first and second copy on each side, at the spacing that the product gives."""
    x, y = obb[:, :2].T
    spacing = np.interp(x, radar.columns, radar.ambiguity_rows) * np.array([[-2], [-1], [1], [2]])
    across = obb[:, 2] / 2 + 8
    along = across + SPACING_SLACK * np.abs(spacing)
    places = shapely.box(x - across, y + spacing - along, x + across, y + spacing + along)
    place, copy = shapely.STRtree(shapely.points(x, y)).query(places.ravel())
    return place % max(len(obb), 1), copy


def _pairs_as_sentinel1(obb: Array, georef: Georef) -> tuple[Array, Array]:
    """Without a product's metadata: the first copies of Sentinel-1's usual mode, on a pass in either direction."""
    (east_x, east_y), (north_x, north_y) = georef.metres(np.array([georef.size]) / 2)[0]
    x, y = obb[:, :2].T
    ground = np.column_stack([east_x * x + east_y * y, north_x * x + north_y * y])
    if isinstance(georef.mapping, SplineMapping):  # still in the radar's own geometry
        tracks = np.degrees([np.arctan2(east_y, north_y)])
    else:  # the orbit's inclination, the Earth's turning, and the swath's place to the right of the track
        lat = np.radians(georef.centre[1])
        tilt = np.degrees(np.arcsin(min(0.142 / np.cos(lat), 1))) + 3.9 * np.cos(lat) - 4.2 * np.tan(lat)
        tracks = np.array([tilt, -tilt])
    bearings = np.concatenate([tracks, tracks + 180])[:, None] + np.array([-1, 1, 1, -1]) * BEARING_SLACK
    wedges = heading(bearings) * np.repeat(SENTINEL1_SPACING_M, 2)[:, None]  # (directions, 4, 2)
    places = shapely.polygons(ground[:, None, None] + wedges).ravel()
    place, copy = shapely.STRtree(shapely.points(ground)).query(places, "contains")
    return place // len(wedges), copy
