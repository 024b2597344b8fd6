import cv2
import numpy as np
import pytest
import rasterio
from helpers import f1
from PIL import Image

import shipsight
from shipsight import geometry
from shipsight.errors import SceneError
from shipsight.scene import ReadOptions, open_scene
from shipsight.scene.generated import write_geotiff
from shipsight.scene.nearby import visit
from shipsight.scene.scaled import surroundings

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")

ENCODINGS = {
    "amplitude": lambda a: (a / 1000).astype(np.float32),
    "power": lambda a: ((a / 1000) ** 2).astype(np.float32),
    "db": lambda a: 20 * np.log10(a / 1000.5),
}


def read(source, **options):
    with open_scene(source, ReadOptions(**options)) as scene:
        return scene.read().astype(int)


@pytest.fixture(scope="module")
def colour(grey):
    return (grey[..., None] * [0.5, 0.75, 1]).astype(np.uint8)


@pytest.mark.parametrize("units", ENCODINGS)
def test_sar_units_are_recognised_and_undone(generated, units):
    values = ENCODINGS[units](generated.amplitude)
    with open_scene(values) as scene:
        assert (scene.sensor, scene.stretch.units) == ("sar", units)
    assert np.abs(read(values) - read(generated.amplitude)).max() <= 1


def test_uncalibrated_db_is_recognised():
    power = np.random.default_rng(0).gamma(4, 2500, (300, 300))
    with open_scene(10 * np.log10(power)) as scene:
        assert scene.stretch.units == "db"


@pytest.mark.parametrize(("fill", "tag"), [(np.nan, None), (0, None), (0, 0), (-9999, -9999), (-np.inf, None)])
def test_a_nodata_border_is_black_and_holds_no_ships(generated, ships, tmp_path, fill, tag):
    padded = np.pad(ENCODINGS["db"](generated.amplitude), 128, constant_values=fill)
    write_geotiff(tmp_path / "border.tif", padded, nodata=tag)
    assert not read(tmp_path / "border.tif")[:128].any()
    assert f1(shipsight.detect(tmp_path / "border.tif").corners_xy - 128, ships.corners_xy) > 0.94


def test_white_nodata_blanks_the_border_but_not_white_ships(grey, tmp_path):
    grey = grey[:, :600]
    write_geotiff(tmp_path / "white.tif", np.pad(grey, 20, constant_values=255), nodata=255)
    assert (grey == 255).sum() > 1000
    assert (read(tmp_path / "white.tif")[..., 0] == np.pad(grey, 20)).all()


def test_the_stretch_finds_data_in_a_mostly_empty_scene(generated):
    scene = np.zeros((9000, 9000), np.uint16)
    scene[1000:1600, 1000:1800] = generated.amplitude
    with open_scene(scene) as sparse, open_scene(generated.amplitude) as full:
        assert sparse.stretch.white == pytest.approx(full.stretch.white, rel=0.3)


@pytest.mark.parametrize("name", ["rgb.png", "rgba.png", "rgb.tif", "rgba.tif", "rgb.bmp", "rgb.jp2", "skibe æøå.PNG"])
def test_lossless_pictures_give_their_pixels(colour, tmp_path, name):
    Image.fromarray(colour).convert("RGBA" if "rgba" in name else "RGB").save(tmp_path / name)
    assert (read(tmp_path / name) == colour).all()


def test_a_palette_gives_its_colours(colour, tmp_path):
    picture = Image.fromarray(colour).quantize(64)
    picture.save(tmp_path / "palette.png")
    assert (read(tmp_path / "palette.png") == np.array(picture.convert("RGB"))).all()


def test_transparent_pixels_are_nodata(colour, tmp_path):
    rgba = np.dstack([colour, np.full(colour.shape[:2], 255, np.uint8)])
    rgba[:50] = 255, 255, 255, 0
    Image.fromarray(rgba).save(tmp_path / "rgba.png")
    assert not read(tmp_path / "rgba.png")[:50].any()
    assert (read(rgba) == read(tmp_path / "rgba.png")).all()


def test_a_16_bit_png_keeps_its_depth(generated, tmp_path):
    cv2.imwrite(str(tmp_path / "deep.png"), generated.amplitude)
    assert (read(tmp_path / "deep.png") == read(generated.amplitude)).all()


@pytest.mark.parametrize("world_file", [False, True])
def test_a_jpeg_is_read_as_a_viewer_shows_it(grey, tmp_path, world_file):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(grey)).save(tmp_path / "turned.jpg", exif=exif, quality=98)
    if world_file:
        (tmp_path / "turned.jgw").write_text("5\n0\n0\n-5\n100\n100\n")
    assert np.abs(read(tmp_path / "turned.jpg")[..., 0] - grey).mean() < 2


def test_an_optical_offset_or_gain_changes_nothing(generated):
    reflectance = (generated.amplitude[..., None] * [1.0, 1.3, 1.6]).astype(np.uint16)
    assert np.abs(read(reflectance + 1000) - read(reflectance)).max() <= 1
    assert np.abs(read(reflectance / np.float32(10_000)) - read(reflectance)).max() <= 1


def test_options_override_what_is_assumed(generated, tmp_path):
    stack = np.dstack([generated.amplitude // share for share in (1, 2, 3, 4)])
    write_geotiff(tmp_path / "stack.tif", stack)
    options = ReadOptions(sensor="optical", bands=(4, 3, 2), stretch=(0, 510))
    with open_scene(tmp_path / "stack.tif", options) as scene:
        assert np.abs(scene.read() - np.minimum(stack[..., :0:-1] / 2, 255)).max() <= 0.5
        assert scene.describe() == "optical, bands 4,3,2, stretched from 0 to 510, georeferenced"
    with pytest.raises(SceneError, match="has 4 band"):
        read(tmp_path / "stack.tif", bands=(5,))


@pytest.mark.parametrize("value", [0, 7, np.nan])
@pytest.mark.parametrize("shape", [(1, 1), (3, 500), (64, 64, 3)])
def test_featureless_arrays_hold_no_ships(shape, value):
    assert len(shipsight.detect(np.full(shape, value, np.float32))) == 0


@pytest.mark.parametrize("array", [np.zeros(5), np.zeros((0, 4)), np.zeros((8, 8), complex)])
def test_other_arrays_are_refused(array):
    with pytest.raises(SceneError, match="aren't an image"):
        shipsight.detect(array)


def test_a_vrt_under_another_name_is_not_followed(scene_file, tmp_path):
    (tmp_path / "link.tif").write_text(
        '<VRTDataset rasterXSize="800" rasterYSize="600"><VRTRasterBand dataType="UInt16" band="1"><SimpleSource>'
        f"<SourceFilename>{scene_file}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )
    with pytest.raises(SceneError, match="not an image"):
        read(tmp_path / "link.tif")


def test_a_scene_past_the_limit_is_refused(tmp_path):
    size = {"width": 200_000, "height": 200_000, "blockxsize": 4096, "blockysize": 4096}
    rasterio.open(tmp_path / "vast.tif", "w", count=1, dtype="uint8", tiled=True, sparse_ok=True, **size).close()
    with pytest.raises(SceneError, match="over the limit"):
        shipsight.detect(tmp_path / "vast.tif")


@pytest.mark.parametrize("count", [0, 1, 300])
def test_visits_see_the_pixels_that_plain_reads_do(scene_file, count):
    rng = np.random.default_rng(count)
    with open_scene(scene_file) as scene:
        obb = np.column_stack([rng.random((count, 2)) * scene.extent[2:], np.tile([20, 6, 0], (count, 1))])
        reach = rng.uniform(4, 120, count)

        def look(near, rows):
            return [surroundings(near, obb[row, :2], reach[row])[0][0].tobytes() for row in rows]

        assert visit(scene, geometry.obb_to_corners(obb), look, 32) == look(scene, range(count))
