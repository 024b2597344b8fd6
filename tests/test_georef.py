import copies
import cv2
import numpy as np
import pytest
import shapely
from helpers import f1, pair_on_ground, placed
from hypothesis import given
from hypothesis import strategies as st
from products import control_points, radar_lonlat, write_unplaced
from rasterio import Affine
from rasterio.rpc import RPC

import shipsight
from shipsight.errors import PlaceError, SceneError
from shipsight.scene import open_scene
from shipsight.scene.generated import generate_scene, write_geotiff
from shipsight.scene.georef import Georef, span
from shipsight.scene.mappings import WGS84, SplineMapping


@given(st.sampled_from([-179.9, 0, 178.8, 180]), st.floats(-89, 89), st.integers(0, 9))
def test_control_points_hold_anywhere_on_earth(lon, lat, seed):
    points = np.array([(p.col, p.row, p.x, p.y) for p in control_points((17_000, 25_000), (lon, lat), 10)])
    georef = Georef(SplineMapping.through(points[:, :2], points[:, 2:], WGS84), (25_000, 17_000))
    pixels = np.random.default_rng(seed).random((20, 2)) * georef.size
    lonlat = georef.to_lonlat(pixels)
    assert span(lonlat, radar_lonlat(pixels, (lon, lat), 10))[0].max() < 3
    assert georef.to_pixels(lonlat) == pytest.approx(pixels, abs=0.3)
    west, south, east, north = georef.bounds(100)
    assert (((lonlat[:, 0] - west) % 360 <= east - west) & (lonlat[:, 1] >= south) & (lonlat[:, 1] <= north)).all()


def test_control_points_on_a_line_are_no_georeferencing(generated, tmp_path):
    write_unplaced(tmp_path / "a.tif", generated.amplitude, gcps=control_points((0, 800), (3, 54), 5)[:2], crs=WGS84)
    assert not shipsight.detect(tmp_path / "a.tif").images[0].georeferenced


@pytest.mark.parametrize("lon", [3, 180])
def test_rpcs_place_and_measure_ships(generated, ships, tmp_path, lon):
    one, east, south = np.eye(20)[0].tolist(), np.eye(20)[1].tolist(), (-np.eye(20)[2]).tolist()
    scales = {"lat_scale": 1500 / 111_310, "long_scale": 2000 / 65_576, "line_scale": 300, "samp_scale": 400}
    offsets = {"lat_off": 54, "long_off": lon, "line_off": 299.5, "samp_off": 399.5, "height_off": 0}
    ratios = {"line_num_coeff": south, "line_den_coeff": one, "samp_num_coeff": east, "samp_den_coeff": one}
    write_unplaced(tmp_path / "a.tif", generated.amplitude, rpcs=RPC(height_scale=500, **scales, **offsets, **ratios))
    found = shipsight.detect(tmp_path / "a.tif")
    assert found.length_m == pytest.approx(ships.length_m, rel=0.005)
    from_middle = np.hypot(*(found.corners_xy.mean(axis=1) - [400, 300]).T) * 5
    assert span(found.lonlat, np.array([lon, 54]))[0] == pytest.approx(from_middle, abs=1.5)


def test_a_rotated_and_mirrored_scene_has_the_same_ships(generated, ships, tmp_path):
    write_geotiff(tmp_path / "a.tif", generated.amplitude.T, transform=Affine(0, 5, 560_000, -5, 0, 5_775_000))
    found = shipsight.detect(tmp_path / "a.tif")
    nearest, metres = pair_on_ground(found, ships)
    assert len(found) == len(ships)
    assert metres.max() < 7.5
    assert np.abs(np.sin(np.radians(found.axis_deg - ships.axis_deg[nearest]))).max() < 0.1


@pytest.mark.parametrize("pixel_m", [0.2, 30])
def test_very_fine_and_coarse_scenes_report_their_own_pixels(generated, ships, tmp_path, pixel_m):
    zoom = {0.2: 4, 30: 1 / 5}[pixel_m]
    pixels = cv2.resize(generated.amplitude, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    write_geotiff(tmp_path / "a.tif", pixels, **placed(3, 54, pixel_m))
    found = shipsight.detect(tmp_path / "a.tif")
    apart = np.linalg.norm(found.corners_xy.mean(axis=1)[:, None] / zoom - ships.corners_xy.mean(axis=1), axis=2)
    assert len(found) >= 8
    assert np.median(apart.min(axis=1)) < 2


def test_hulls_that_no_ship_could_have_are_removed_and_counted(generated, ships, tmp_path):
    write_geotiff(tmp_path / "a.tif", generated.amplitude, **placed(3, 54, 15))
    found = shipsight.detect(tmp_path / "a.tif")
    assert 0 < len(found) < len(ships)
    assert found.length_m.max() < 630
    assert found.images[0].removed["impossible size"] == len(ships) - len(found)


@pytest.mark.parametrize("form", ["box", "text", "wkt", "file"])
def test_an_area_keeps_its_ships_and_says_what_was_searched(scene_file, ships, tmp_path, form):
    box = (3.0, 52.0, float(np.median(ships.lonlat[:, 0])), 53.0)
    (tmp_path / "aoi.geojson").write_text(shapely.to_geojson(shapely.box(*box)))
    aoi = {"box": box, "text": ",".join(map(str, box)), "wkt": shapely.box(*box).wkt, "file": tmp_path / "aoi.geojson"}
    found = shipsight.detect(scene_file, aoi=aoi[form])
    assert found.score.tolist() == ships[ships.lonlat[:, 0] < box[2]].score.tolist()
    with open_scene(scene_file) as scene:
        share = scene.georef.to_pixels(np.array([box[2], scene.georef.centre[1]]))[0] / 800
    assert found.images[0].searched_km2 == pytest.approx(12 * share, rel=0.02)


def test_an_area_spares_the_rest_of_the_scene_and_may_cross_180(tmp_path):
    wide = np.hstack([generate_scene(800, 400, 6, seed).amplitude for seed in range(8)])
    write_geotiff(tmp_path / "a.tif", wide, crs=WGS84, transform=Affine(4.5e-5, 0, 179.98, 0, -4.5e-5, 0))
    whole, part = (shipsight.detect(tmp_path / "a.tif", aoi=aoi) for aoi in (None, (179.99, -1, -179.98, 1)))
    inside = (whole.lonlat[:, 0] > 179.99) | (whole.lonlat[:, 0] < -179.98)
    assert f1(part.corners_xy, whole[inside].corners_xy, iou=0.99) == 1
    assert len(part) + part.images[0].removed["outside the area"] < len(whole) / 2


def test_areas_that_cannot_be_used_are_explained(cli, scene_file, grey):
    assert "Nothing was searched" in cli("detect", scene_file, "--aoi", "-10,10,-9,11").stderr
    with pytest.raises(SceneError, match="no georeferencing, which --aoi needs"):
        shipsight.detect(grey, aoi=(3, 52, 4, 53))
    for aoi, cause in (("gone.geojson", "isn't a file"), ("4,52,3,53", "inside out"), ("1e5,5e6,2e5,6e6", "degrees")):
        with pytest.raises(PlaceError, match=cause):
            shipsight.detect(scene_file, aoi=aoi)


def test_the_same_pixels_saved_in_other_ways_give_the_same_ships(grey, tmp_path):
    colour = np.clip(grey[..., None] * [0.8, 1, 1.3], 0, 255).astype(np.uint8)
    for paths in (copies.radar_copies(grey, tmp_path, 5), copies.optical_copies(colour, tmp_path, 5)):
        assert copies.compare(paths, 5)["F1 within 1.5 px"] >= 95


def test_lengths_agree_between_projections_at_60_north(grey, tmp_path):
    agreement = copies.compare(copies.projected_copies(grey, tmp_path, 5), 5)
    assert agreement["F1"] >= 95
    assert agreement["median length error"] <= 3


@pytest.mark.parametrize("crs", [WGS84, "IAU_2015:49910"])
def test_georeferencing_that_leads_off_the_earth_loses_no_ships(generated, ships, tmp_path, crs):
    write_geotiff(tmp_path / "a.tif", generated.amplitude, crs=crs)
    found = shipsight.detect(tmp_path / "a.tif")
    assert (len(found), found.images[0].georeferenced) == (len(ships), False)
