import shutil
import tarfile
import tempfile
import zipfile

import numpy as np
import pytest
import rasterio
from helpers import f1
from PIL import Image
from products import NORTH_SEA, radar_lonlat, write_grd, write_jp2, write_unplaced, zip_up

import shipsight
from shipsight.errors import SceneError
from shipsight.scene import find_images, open_scene, safe
from shipsight.scene.generated import generate_scene, write_geotiff
from shipsight.scene.georef import span


@pytest.fixture
def grd(generated, tmp_path):
    return write_grd(tmp_path, {"vv": generated.amplitude, "vh": generated.amplitude // 3})


@pytest.fixture
def real_products(real_data, tmp_path):
    with tarfile.open(real_data / "scenes" / "real_product_metadata.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return lambda start: next(tmp_path.glob(f"{start}*"))


@pytest.mark.parametrize("form", [lambda path: path, zip_up, lambda path: path / "manifest.safe"])
def test_a_grd_product_gives_its_ships_places_and_time(grd, ships, form, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    found = shipsight.detect(form(grd))
    assert f1(found.corners_xy, ships.corners_xy) > 0.94
    assert span(found.lonlat, radar_lonlat(found.corners_xy.mean(axis=1), NORTH_SEA, 5))[0].max() < 1
    assert set(found.time) == {"2024-03-05T17:39:53Z"}
    assert found.images[0].reading.startswith("SAR, VV and VH, in amplitude,")
    assert not list(tmp_path.glob("shipsight-*"))


@pytest.mark.parametrize(("mode", "polarisations"), [("ew", ["hh", "hv"]), ("s3", ["hh"]), ("iw", ["vh"])])
def test_other_modes_and_polarisations(generated, ships, tmp_path, mode, polarisations):
    product = write_grd(tmp_path, dict.fromkeys(polarisations, generated.amplitude), mode=mode)
    assert f1(shipsight.detect(product).corners_xy, ships.corners_xy) == 1


def test_a_ship_in_either_polarisation_is_found(generated, ships, tmp_path):
    empty = generate_scene(800, 600, ships=0, seed=3).amplitude
    product = write_grd(tmp_path, {"vv": empty, "vh": generated.amplitude // 3})
    write_geotiff(tmp_path / "db.tif", 20 * np.log10(np.dstack([empty / 900.5, generated.amplitude / 2700.5])))
    for source in (product, tmp_path / "db.tif"):
        assert f1(shipsight.detect(source).corners_xy, ships.corners_xy) > 0.94
        assert len(shipsight.detect(source, bands=[1])) == 0


def test_an_angle_band_does_not_make_radar_optical(generated):
    db = 20 * np.log10(generated.amplitude / 1000.5)
    with open_scene(np.dstack([db, db[::-1] - 8, np.full_like(db, 38)])) as scene:
        assert scene.describe().startswith("SAR (assumed), bands 1,2 (assumed), in dB")


def test_a_coastal_mountain_does_not_move_the_sea(tmp_path):
    heights = np.zeros((10, 21))
    heights[:, 11:] = 900
    product = write_grd(tmp_path, {"vv": np.ones((200, 400), np.uint16)}, pixel_m=500, heights=heights)
    offshore = np.array([[185.0, 90], [195, 100], [210, 110]])
    with open_scene(product) as scene:
        assert span(scene.georef.to_lonlat(offshore), radar_lonlat(offshore, NORTH_SEA, 500))[0].max() < 120


def test_a_folder_yields_products_and_not_their_insides(grd, tmp_path):
    archive = zip_up(grd)
    (tmp_path / "ais.zip").write_bytes(b"PK")
    assert find_images(tmp_path) == [str(grd), str(archive)]


def test_an_slc_product_says_what_to_download(grd):
    manifest = grd / "manifest.safe"
    manifest.write_text(manifest.read_text().replace("GRD", "SLC"))
    with pytest.raises(SceneError, match=r"SLC product\. Download the GRD"):
        shipsight.detect(zip_up(grd))


@pytest.mark.parametrize("damage", [lambda data: data[:-9000], lambda data: data[:50_000] + bytes(99) + data[50_099:]])
def test_a_damaged_zip_is_named(grd, damage):
    archive = zip_up(grd)
    archive.write_bytes(damage(archive.read_bytes()))
    with pytest.raises(SceneError, match=r"\.zip: is truncated or damaged"):
        shipsight.detect(archive)


def test_incomplete_products_and_other_zips_are_explained(grd, tmp_path):
    with zipfile.ZipFile(tmp_path / "notes.zip", "w") as archive:
        archive.writestr("notes.txt", "")
    with pytest.raises(SceneError, match="holds no Sentinel"):
        shipsight.detect(tmp_path / "notes.zip")
    shutil.rmtree(grd / "measurement")
    with pytest.raises(SceneError, match="Download the whole product"):
        shipsight.detect(grd)


def test_a_zip_past_the_limit_is_not_unpacked(grd, monkeypatch):
    monkeypatch.setattr(safe, "MAX_UNPACKED_BYTES", 1000)
    monkeypatch.delattr(zipfile.ZipFile, "extract")
    with pytest.raises(SceneError, match="over the limit"):
        shipsight.detect(zip_up(grd))


def test_real_sentinel_1_metadata(real_products, generated):
    product = real_products("S1A")
    for path in product.glob("measurement/*"):
        write_unplaced(path, generated.amplitude)
    with open_scene(product) as scene:
        radar = scene.acquisition.radar
        assert scene.acquisition.start.isoformat() == "2021-08-09T17:39:53.153776+00:00"
        assert scene.georef.to_lonlat(np.zeros(2)) == pytest.approx([1.9299313, 44.5352525], abs=1e-5)
        assert scene.georef.pixel_m == pytest.approx([10, 10], rel=0.03)
    assert np.interp([0, 10_000, 20_000], radar.columns, radar.ambiguity_rows) == pytest.approx(
        [493, 448, 562], rel=0.02
    )
    assert (radar.displacement_s[0], radar.displacement_s[-1]) == pytest.approx((53.5, 91), rel=0.02)


@pytest.mark.parametrize(
    ("start", "folder", "offset", "time", "corner"),
    [
        ("S2A_MSIL1C", "IMG_DATA/T46RER_20210908T042701_B0{}.jp2", 0, "2021-09-08T04:40:48Z", (93.0, 28.025)),
        (
            "S2A_MSIL2A",
            "IMG_DATA/R10m/T01WCP_20230625T234621_B0{}_10m.jp2",
            1000,
            "2023-06-25T23:47:55Z",
            (178.475, 66.65),
        ),
    ],
)
def test_real_sentinel_2_metadata(real_products, generated, start, folder, offset, time, corner):
    product = real_products(start)
    reflectance = (generated.amplitude[::2, ::2, None] * [1.0, 1.3, 1.6]).astype(np.uint16)
    for band, number in enumerate((4, 3, 2)):
        write_jp2(next(product.glob("GRANULE/*")) / folder.format(number), reflectance[..., band] + offset)
    found = shipsight.detect(zip_up(product), land=False)
    assert f1(found.corners_xy, shipsight.detect(reflectance).corners_xy, iou=0.9) == 1
    assert set(found.time) == {time}
    assert found.lonlat[0] == pytest.approx(corner, abs=0.1)
    assert shipsight.detect(product, bands=(4, 3, 2), land=False).score.tolist() == found.score.tolist()
    with pytest.raises(SceneError, match="has no band 5 at full resolution"):
        shipsight.detect(product, bands=[5])


def vrt(path, source, element="SourceFilename"):
    path.write_text(
        '<VRTDataset rasterXSize="800" rasterYSize="600"><VRTRasterBand dataType="UInt16" band="1"><SimpleSource>'
        f'<{element} relativeToVRT="1">{source}</{element}></SimpleSource></VRTRasterBand></VRTDataset>'
    )
    return path


def test_cog_vrt_and_npy_give_the_same_ships(generated, ships, tmp_path):
    write_geotiff(tmp_path / "cog.tif", generated.amplitude, driver="COG", blocksize=256)
    np.save(tmp_path / "pixels.npy", generated.amplitude)
    vrt(tmp_path / "inner.vrt", "cog.tif")
    for path in (tmp_path / "cog.tif", vrt(tmp_path / "outer.vrt", "inner.vrt"), tmp_path / "pixels.npy"):
        assert shipsight.detect(path).score.tolist() == ships.score.tolist()


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("/vsimem/elsewhere.tif", "isn't a file on this machine"),
        ("gone.tif", "isn't a file on this machine"),
        ("a.vrt", "refers to itself"),
        ("disguised.tif", "not an image"),
    ],
)
def test_a_vrt_reads_only_local_images(scene_file, tmp_path, source, cause):
    vrt(tmp_path / "disguised.tif", scene_file)
    with pytest.raises(SceneError, match=cause):
        shipsight.detect(vrt(tmp_path / "a.vrt", source))


def test_a_stack_is_read_by_its_band_names(generated, tmp_path):
    stack = np.dstack([generated.amplitude * share for share in (1, 2, 3, 4)])
    write_geotiff(tmp_path / "stack.tif", stack)
    with rasterio.open(tmp_path / "stack.tif", "r+") as file:
        file.descriptions = ("B02", "B03", "B04", "B08")
    with open_scene(tmp_path / "stack.tif") as named, open_scene(stack[..., 2::-1]) as plain:
        assert (named.read() == plain.read()).all()


@pytest.mark.parametrize("name", ["turned.png", "turned.webp"])
def test_other_pictures_follow_their_exif_too(grey, tmp_path, name):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(grey)).save(tmp_path / name, exif=exif, lossless=True)
    with open_scene(tmp_path / name) as scene:
        assert (scene.read()[..., 0] == grey).all()


@pytest.mark.parametrize("second", [0, np.nan, 38])
def test_a_second_band_that_is_no_image_is_passed_over(generated, ships, second):
    stack = np.dstack([generated.amplitude, np.full(generated.amplitude.shape, second)]).astype(np.float32)
    assert f1(shipsight.detect(stack).corners_xy, ships.corners_xy) == 1
