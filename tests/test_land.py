import numpy as np
import pyogrio
import pytest
import shapely
from helpers import placed
from products import FM_RATE, GROUND_SPEED_M_S, PRF, write_grd
from rasterio import Affine

import shipsight
from shipsight import geometry
from shipsight.errors import PlaceError
from shipsight.maritime.land import SHIPPED_LAND, open_land
from shipsight.pipeline import survey
from shipsight.scene.generated import generate_scene, write_geotiff

SAHARA = (10, 24)


def test_the_shipped_mask_knows_seas_lakes_and_both_sides_of_180():
    land = [SAHARA, (2.35, 48.9), (179.9, 67), (-179.9, 67), (0, -85), (-88.9, 48.0)]  # the last is an island in a lake
    water = [(3, 54), (-87.5, 47.6), (33, -1), (51, 42), (179.9, 0), (-179.9, 0), (0, 89.99), (np.nan, np.nan)]
    assert open_land(SHIPPED_LAND).contains(np.array(land + water)).tolist() == [True] * 6 + [False] * 8


@pytest.mark.parametrize(("place", "on_land"), [((3, 54), False), ((-87.5, 47.6), False), (SAHARA, True)])
def test_ships_afloat_stay_even_on_water_that_no_map_has(generated, ships, tmp_path, place, on_land):
    write_geotiff(tmp_path / "a.tif", generated.amplitude, **placed(*place))
    found = shipsight.detect(tmp_path / "a.tif")
    assert found.on_land.tolist() == [on_land] * len(ships)
    assert (found.images[0].searched_km2, found.images[0].water_km2) == pytest.approx(
        (12, 12 * (not on_land)), rel=0.01
    )


def test_what_is_inland_and_not_afloat_is_dropped_but_berthed_ships_stay(generated, ships, tmp_path, monkeypatch):
    monkeypatch.setattr(survey, "looks_afloat", lambda *_: False)
    write_geotiff(tmp_path / "desert.tif", generated.amplitude, **placed(*SAHARA))
    write_geotiff(tmp_path / "coast.tif", generated.amplitude, **placed(4.49, 52.325, 2))
    desert, coast = (shipsight.detect(tmp_path / name) for name in ("desert.tif", "coast.tif"))
    assert (len(desert), desert.images[0].removed["inland"]) == (0, len(ships))
    assert len(coast) == len(ships)
    assert coast.on_land.any()
    assert len(shipsight.detect(tmp_path / "desert.tif", land=False)) == len(ships)


def test_radar_land_is_not_afloat(generated, scene_file):
    with shipsight.scene.open_scene(scene_file) as scene:
        assert all(survey.looks_afloat(scene, obb, 0.6) for obb in generated.obb)
        ashore = [survey.looks_afloat(scene, np.array([760, y, 20, 5, 0.5]), 0.8) for y in range(40, 560, 20)]
    assert np.mean(ashore) < 0.2


@pytest.mark.parametrize("name", ["land.geojson", "land.gpkg", "land.shp", "land.kml", "land.tif"])
def test_a_mask_of_your_own_is_trusted(scene_file, ships, tmp_path, name):
    shore = np.sort(ships.corners_xy.mean(axis=1)[:, 0])[5] - 10
    if name.endswith("tif"):
        mask = np.broadcast_to(np.arange(-100, 900) >= shore, (800, 1000)).astype(np.uint8)
        write_geotiff(tmp_path / name, mask, transform=Affine(5, 0, 559_500, 0, -5, 5_775_500))
    else:
        shape = shapely.to_wkb([shapely.box(560_000 + 5 * shore, 5_771_000, 570_000, 5_776_000)])
        driver = "KML" if name.endswith("kml") else None
        pyogrio.raw.write(tmp_path / name, shape, [], [], driver=driver, crs="EPSG:32631", geometry_type="Polygon")
    found = shipsight.detect(scene_file, land=tmp_path / name)
    metres_in = (ships.corners_xy.mean(axis=1)[:, 0] - shore) * 5
    assert found.score.tolist() == ships.score[metres_in < 200].tolist()
    assert found.on_land.tolist() == (metres_in[metres_in < 200] > 0).tolist()
    assert found.id.tolist() == list(range(1, len(found) + 1))


def test_fixed_structures_are_removed_and_counted(cli, scene_file, ships, tmp_path):
    rows = [f"rig;{lat + 0.0003:.6f};{lon:.6f}".replace(".", ",") for lon, lat in ships.lonlat[:3]]
    (tmp_path / "rigs.csv").write_text("\n".join(["Name;Latitude;Longitude", *rows, "far;10;10"]))
    assert shipsight.detect(scene_file, structures=tmp_path / "rigs.csv").score.tolist() == ships.score[3:].tolist()
    assert "fixed structure 3" in cli("detect", scene_file, "--structures", "rigs.csv").stderr
    (tmp_path / "farm.json").write_text(shapely.to_geojson(shapely.Point(ships.lonlat[0]).buffer(0.0005)))
    assert len(shipsight.detect(scene_file, structures=tmp_path / "farm.json")) == len(ships) - 1
    (tmp_path / "rigs.csv").write_text("lon,lat\n3E,52N\n")
    with pytest.raises(PlaceError, match="decimal degrees"):
        shipsight.detect(scene_file, structures=tmp_path / "rigs.csv")


@pytest.mark.parametrize("bare", [False, True])
def test_a_faint_copy_along_the_track_is_flagged_and_its_neighbours_are_not(generated, tmp_path, bare):
    x, y = generated.obb[0, :2].astype(int)
    chip = generated.amplitude[y - 48 : y + 48, x - 48 : x + 48]
    sea = generate_scene(600, 1400, ships=0).amplitude
    spacing = round(PRF / FM_RATE * GROUND_SPEED_M_S / 5)
    places = {"bright": (100, 100), "copy": (100, 100 + spacing), "aside": (300, 100 + spacing), "nearer": (100, 600)}
    for name, (left, top) in places.items():
        sea[top : top + 96, left : left + 96] = np.where(chip > 500, chip * (10 if name == "bright" else 1), chip)
    product = write_grd(tmp_path, {"vv": sea})
    found = shipsight.detect(next(product.glob("measurement/*")) if bare else product)
    assert len(found) == 4
    assert geometry.corners_to_obb(found[found.ambiguity].corners_xy)[:, :2].tolist() == [
        pytest.approx(np.add(places["copy"], 48), abs=4)
    ]
