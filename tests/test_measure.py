import numpy as np
import pyproj
import pytest
import shapely
from rasterio import Affine

from shipsight import geometry
from shipsight.detection.hulls import Hulls
from shipsight.pipeline.measure import measure
from shipsight.scene import ReadOptions
from shipsight.scene.georef import Georef
from shipsight.scene.mappings import AffineMapping
from shipsight.ships import SearchedImage

IMAGE = SearchedImage("array", (1000, 1000), "", True, np.zeros((1, 1)), ReadOptions())


def ship_at(crs, lon, lat, pixel, obb):
    x, y = pyproj.Transformer.from_crs("EPSG:4326", crs, always_xy=True).transform(lon, lat)
    transform = Affine(pixel[0], 0, x - 500 * pixel[0], 0, -pixel[1], y + 500 * pixel[1])
    hulls = Hulls(np.array([[500, 500, *obb]], float), np.ones((1, 4)), np.ones(1))
    return measure(hulls, IMAGE, Georef(AffineMapping(crs, tuple(transform)[:6]), (1000, 1000)))


@pytest.mark.parametrize(
    ("crs", "pixel"),
    [
        ("EPSG:32631", (10, 10)),
        ("EPSG:3857", (20, 20)),
        ("EPSG:4326", (10 / 55_800, 10 / 111_412)),
        ("+proj=aeqd +lat_0=60 +lon_0=3 +datum=WGS84 +units=ft", (32.808, 32.808)),
    ],
)
def test_sizes_are_ground_metres_in_any_crs(crs, pixel):
    ship = ship_at(crs, 3, 60, pixel, (20, 4, np.radians(30)))
    assert ship.lonlat[0] == pytest.approx([3, 60])
    assert (ship.length_m[0], ship.width_m[0], ship.axis_deg[0]) == pytest.approx((200, 40, 120), rel=0.005)


def test_the_axis_is_from_true_north_not_grid_north():
    ship = ship_at("EPSG:3413", -5, 75, (10, 10), (20, 4, np.pi / 2))
    assert ship.axis_deg[0] == pytest.approx(40, abs=0.1)


@pytest.mark.parametrize("pixel", [(10, 10), (10, -10)])
@pytest.mark.parametrize(("lon", "parts"), [(179.9, 1), (180, 2)])
def test_geojson_rings_are_counter_clockwise_and_cut_at_180(pixel, lon, parts):
    ship = ship_at("EPSG:32660", lon, 10, pixel, (20, 4, 0.3))
    polygons = shapely.get_parts(shapely.geometry.shape(ship.__geo_interface__["features"][0]["geometry"]))
    assert len(polygons) == parts
    assert all(polygon.exterior.is_ccw for polygon in polygons)
    assert np.abs(shapely.get_coordinates(polygons)[:, 0]).max() <= 180
    area = sum(pyproj.Geod(ellps="WGS84").geometry_area_perimeter(polygon)[0] for polygon in polygons)
    assert area == pytest.approx(200 * 40, rel=0.01)


def test_generated_ships_measure_their_true_size(generated, ships):
    found, true, overlap, _ = geometry.overlaps(ships.corners_xy, geometry.obb_to_corners(generated.obb))
    found, true = found[overlap > 0.5], true[overlap > 0.5]
    assert np.median(ships.length_m[found] / (5 * generated.obb[true, 2])) == pytest.approx(1, abs=0.15)
    turn = np.radians(ships.axis_deg[found] - 90) - generated.obb[true, 4]
    assert np.abs(np.sin(turn)).max() < 0.15
