import io
import json
import shutil
import socket
import sqlite3
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import numpy as np
import pytest
import rasterio
from helpers import drawn_ship, mock_server
from PIL import Image
from products import write_grd, zip_up
from serving import analysed, serving

import shipsight
from shipsight import geometry
from shipsight.classification.folders import read_class_folders
from shipsight.export import FORMATS
from shipsight.labels import read_labels
from shipsight.scene import ReadOptions, open_scene
from shipsight.scene.generated import generate_scene, write_geotiff
from shipsight.scene.held import HeldScene
from shipsight.scene.pyramid import Pyramid
from shipsight.web import tiles
from shipsight.web.fingerprint import fingerprint

DRAWN = [[20, 20], [60, 20], [60, 30], [20, 30]]


@pytest.fixture(scope="module")
def client(scene_file, tmp_path_factory):
    with serving(tmp_path_factory.mktemp("store"), scene_file, "--max-upload", 4) as client:
        yield client


def sent(path, name=None):
    return {"file": (name or path.name, path.read_bytes())}


def test_detect_classify_and_ask_give_what_python_gives(client, scene_file, ships, tmp_path):
    found = client.post("/api/detect", files=sent(scene_file)).json()["ships"]
    assert found == [record | {"image": "scene.tif"} for record in ships.records()]
    answer = client.post("/api/ask", files=sent(scene_file), data={"question": "how many ships?"}).json()
    assert answer["ships"] == found and answer["number"] == len(ships)
    Image.fromarray(drawn_ship("boxes")).save(chip := tmp_path / "chip.png")
    assert client.post("/api/classify", files=sent(chip)).json() == shipsight.classify(chip)[0].record() | {
        "image": "chip.png"
    }
    mapped = client.post("/api/detect", files=sent(scene_file), data={"format": "geojson", "masks": True})
    assert len(mapped.json()["features"]) == len(ships)
    assert {"/api/detect", "/api/classify", "/api/ask"} <= client.get("/openapi.json").json()["paths"].keys()


def test_a_long_request_is_a_job(client, scene_file, ships):
    begun = client.post("/api/detect?wait=0", files=sent(scene_file))
    assert begun.status_code == 202 and begun.json()["progress"] < 1
    assert len(client.get(f"{begun.headers['Location']}/result").json()["ships"]) == len(ships)
    assert client.get(begun.headers["Location"]).json()["progress"] == 1
    assert client.get("/api/jobs/none").status_code == 404


def test_twenty_clients_each_get_their_own_answers(client, ships, tmp_path):
    for number in range(20):
        write_geotiff(tmp_path / f"{number}.tif", generate_scene(500, 400, 1 + number % 5, seed=number).amplitude)
    url = analysed(client)

    def visit(number):
        found = client.post("/api/detect", files=sent(tmp_path / f"{number}.tif", "same.tif")).json()["ships"]
        first = client.post(f"{url}/ask", json={"question": f"where is ship {number % len(ships) + 1}?"}).json()
        second = client.post(f"{url}/ask", json={"question": "how long is it?", "conversation": first["conversation"]})
        return [ship["x1"] for ship in found], second.json()["number"]

    with ThreadPoolExecutor(20) as pool:
        for number, (found, length) in enumerate([*pool.map(visit, range(20))]):
            assert found == [ship["x1"] for ship in shipsight.detect(tmp_path / f"{number}.tif").records()]
            assert length == ships.length_m[number % len(ships)].round(1)


def test_a_full_queue_says_so(scene_file, tmp_path):
    np.save(tmp_path / "slow.npy", np.tile(generate_scene(1000, 1000, 60).amplitude, (4, 4)))
    with serving(tmp_path / "store", tmp_path / "slow.npy", "--queue", 1) as client:
        client.get(f"/api/scenes/{client.get('/api/scenes').json()[0]['id']}")
        refused = client.post("/api/detect", files={"file": ("a.png", b"")})
        assert refused.status_code == 503 and "queue is full" in refused.text and refused.headers["Retry-After"]
        analysed(client)
        assert client.post("/api/detect", files=sent(scene_file)).status_code == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.test"},
        {"Host": "localhost.other.test"},
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Sec-Fetch-Site": "cross-site"},
    ],
)
def test_foreign_hosts_and_origins_are_refused(client, headers):
    assert client.get("/api/scenes", headers=headers).status_code == 403
    assert client.get("/api/scenes", headers={"Origin": str(client.base_url).rstrip("/")}).status_code == 200


def test_any_other_address_needs_a_token(client, tmp_path):
    assert client.link.startswith("http://127.0.0.1:") and "token" not in client.link
    with serving(tmp_path, "--host", "0.0.0.0") as public:
        token = public.link.partition("?token=")[2]
        for path in ("/", "/openapi.json", "/api/scenes", "/?token=wrong"):
            assert public.get(path, headers={"Authorization": "Bearer wrong"}).status_code == 401
        assert public.get("/api/scenes", headers={"Authorization": f"Bearer {token}"}).json() == []
        assert public.get(f"/?token={token}").status_code == 303 and public.get("/api/scenes").json() == []


def test_a_port_in_use_and_a_later_store_are_explained(cli, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in cli("serve", "--port", taken.getsockname()[1], "--store", "store", ok=False).stderr
    with closing(sqlite3.connect(tmp_path / "store" / "reviews.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "Upgrade shipsight" in cli("serve", "--store", "store", ok=False).stderr


def test_uploads_have_a_limit_whether_or_not_they_state_their_size(client):
    assert "limit of 4 MB" in client.post("/api/scenes", files={"file": ("a.tif", bytes(5 << 20))}).text
    head = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.tif"\r\n\r\n'
    chunked = client.post(
        "/api/scenes", content=iter([head, bytes(5 << 20)]), headers={"Content-Type": "multipart/form-data; boundary=b"}
    )
    assert chunked.status_code == 413


@pytest.mark.parametrize("route", ["/api/detect", "/api/scenes"])
def test_no_upload_makes_the_server_read_anything_else(client, scene_file, grey, tmp_path, route):
    with mock_server(lambda _: {}) as (url, seen):
        for target in (scene_file, f"/vsicurl/{url}/a.tif"):
            source = f"<SimpleSource><SourceFilename>{target}</SourceFilename></SimpleSource>"
            vrt = (
                f'<VRTDataset rasterXSize="800" rasterYSize="600"><VRTRasterBand>{source}</VRTRasterBand></VRTDataset>'
            )
            for name in ("a.vrt", "a.tif", "a.png", "a.vrt.zip"):
                refused = client.post(route, files={"file": (name, vrt)})
                assert refused.status_code == 422 and refused.json()["detail"].startswith(f"{name}: ")
        write_geotiff(tmp_path / "a.tif", grey)
        with rasterio.open(tmp_path / "a.tif", "r+") as file:
            file.update_tags(ns="OVERVIEWS", OVERVIEW_FILE=f"/vsicurl/{url}/b.tif")
        client.post(route, files=sent(tmp_path / "a.tif"))
        assert not seen
    for field in ("file", "ais", "model"):
        files = {} if field == "file" else sent(scene_file)
        assert client.post(route, files=files, data={field: str(scene_file)}).status_code == 422


def test_a_name_is_only_a_name(client, scene_file, ships):
    scene = client.post("/api/scenes", files=sent(scene_file, "../../<b>Hafen Süd.tif")).json()
    assert scene["name"] == "_b_Hafen Süd.tif"
    url = analysed(client, scene["id"])
    assert client.post(f"{url}/tools/count_ships", json={}).json()["number"] == len(ships)
    assert client.delete(url).status_code == 204 and client.get(url).status_code == 404


@pytest.mark.parametrize("format", FORMATS)
def test_results_download_in_every_format_without_the_servers_paths(client, scene_file, format):
    response = client.get(f"{analysed(client)}/download", params={"format": format})
    assert response.status_code == 200 and "scene" in response.headers["Content-Disposition"]
    assert response.content and scene_file.parent.name.encode() not in response.content


def test_reviews_survive_a_restart_and_a_move_and_export_as_labels(tmp_path):
    sea = np.random.default_rng(0).normal((20, 50, 70), 3, (420, 900, 3)).astype(np.uint8)
    for number in range(3):
        chip = drawn_ship("boxes", number, 20)
        sea[150 : 150 + len(chip), 20 + 290 * number :][:, : chip.shape[1]] = chip
    Image.fromarray(sea).save(image := tmp_path / "port.png")
    with serving(tmp_path / "store", image) as client:
        url = analysed(client)
        assert len(client.get(f"{url}/ships").json()["ships"]) == 3
        for ship, review in ((1, {"review": "rejected"}), (2, {"type": "barge"}), (3, {"type": "yacht"}), (3, {})):
            assert client.put(f"{url}/ships/{ship}/review", json=review).status_code == 200
        assert client.put(f"{url}/ships/2/review", json={"type": "../x"}).status_code == 422
        assert client.post(f"{url}/ships", json={"corners": [[1, 1]] * 4}).status_code == 422
        assert client.post(f"{url}/ships", json={"corners": DRAWN}).json()["id"] == 4
        before = client.get(f"{url}/ships").json()["ships"]
        assert [ship["review"] for ship in before] == ["rejected", "accepted", None, "added"]
        assert before[2]["type"] != "yacht"
        assert client.post(f"{url}/ask", json={"question": "which ships are barges?"}).json()["ships"][0]["id"] == 2
        assert client.post(f"{url}/ask", json={"question": "count the ships"}).json()["number"] == 3
    with serving(tmp_path / "store") as client:
        assert client.get("/api/scenes").json() == []
        client.post("/api/scenes", files=sent(image))
    image.unlink()
    with serving(tmp_path / "store") as client:
        url = analysed(client)
        after = client.get(f"{url}/ships").json()["ships"]
        assert [one | {"outline": 0} for one in after] == [one | {"outline": 0} for one in before]
        zipfile.ZipFile(io.BytesIO(client.get(f"{url}/labels").content)).extractall(tmp_path / "out")
    (labelled,) = read_labels(tmp_path / "out" / "labels.json", None)
    assert labelled.require_file().name == "port.png" and len(labelled.labels) == 3
    assert geometry.paired_iou(labelled.labels[-1].corners[None], np.array([DRAWN], float)) > 0.99
    assert {"barge", "non_ship"} <= {one.type for one in read_class_folders(tmp_path / "out" / "types")}


def test_an_image_that_is_open_twice_keeps_its_last_review(scene_file, ships, tmp_path):
    with serving(tmp_path, scene_file) as client:
        first, second = (
            analysed(client),
            analysed(client, client.post("/api/scenes", files=sent(scene_file)).json()["id"]),
        )
        for url, ship, review in [
            (first, 1, "accepted"),
            (second, 1, "accepted"),
            (second, 2, "accepted"),
            (first, 2, "rejected"),
        ]:
            client.put(f"{url}/ships/{ship}/review", json={"review": review})
    with serving(tmp_path) as client:
        reviews = [one["review"] for one in client.get(f"{analysed(client)}/ships").json()["ships"]]
    assert reviews == ["accepted", "rejected", *[None] * (len(ships) - 2)]


def test_a_product_is_the_same_scene_however_it_is_kept(generated, tmp_path):
    folder, other = (write_grd(tmp_path / str(n), {"vv": generated.amplitude + n}) for n in (0, 1))
    zipped = fingerprint(zip_up(folder))
    (folder / ".DS_Store").write_text("clutter")
    assert fingerprint(folder) == zipped != fingerprint(other)


@pytest.mark.parametrize("option", ["--classifier", "--assistant", "--model", "--ais", "--time"])
def test_a_wrong_option_stops_the_server_from_starting(cli, scene_file, option):
    assert "nonsense" in cli("serve", scene_file, "--port", 0, "--store", "store", option, "nonsense", ok=False).stderr


def test_a_review_follows_its_ship_when_the_ids_change(scene_file, ships, tmp_path):
    """This is format 1, as it lies on users' disks."""
    with closing(sqlite3.connect(tmp_path / "reviews.sqlite")) as database, database:
        database.execute("CREATE TABLE reviews (number INTEGER PRIMARY KEY, scene, corners, drawn, review, type)")
        database.execute("PRAGMA user_version = 1")
        for corners, review in (((ships.corners_xy[4] + 0.7).tolist(), "rejected"), (DRAWN, "accepted")):
            database.execute(
                "INSERT INTO reviews VALUES (NULL, ?, ?, 0, ?, NULL)",
                [fingerprint(scene_file), json.dumps(corners), review],
            )
    with serving(tmp_path, shutil.copy(scene_file, tmp_path / "renamed.tif")) as client:
        found = client.get(f"{analysed(client)}/ships").json()["ships"]
    assert {one["id"]: one["review"] for one in found if one["review"]} == {5: "rejected", len(ships) + 1: "added"}


@pytest.mark.parametrize("level", [0, 1, 2])
def test_tiles_are_the_scenes_pixels_at_each_halving(monkeypatch, level):
    monkeypatch.setattr(tiles, "IN_MEMORY", 600)
    pixels = np.random.default_rng(0).integers(1, 255, (1100, 2300, 3), np.uint8)
    source = tiles.Tiles(HeldScene(pixels, ReadOptions()))
    with open_scene(pixels) as scene:
        assert np.array_equal(source.read(level, 1, 0), Pyramid(scene.read())[level][:512, 512:1024])
    assert source.read(level, 5, 0) is None and source.read(level, 0, 3) is None
