import json
import os
import shutil
import subprocess
import sys

import pytest
from PIL import Image

from shipsight.models.folder import SHIPPED_DETECTOR


def test_demo_writes_a_scene_a_map_and_a_picture(cli, tmp_path):
    cli("demo")
    folder = tmp_path / "shipsight-demo"
    assert sorted(path.name for path in folder.iterdir()) == ["scene.tif", "ships.geojson", "ships.png"]
    assert len(json.loads((folder / "ships.geojson").read_text())["features"]) == pytest.approx(24, abs=1)


def test_the_table_goes_to_stdout_and_assumptions_to_stderr(cli, scene_file, ships):
    result = cli("detect", scene_file)
    header, *rows = result.stdout.splitlines()
    assert header.split() == ["image", "id", "score", "lon", "lat", "length_m", "width_m", "axis_deg"]
    assert len(rows) == len(ships)
    assert "SAR (assumed), in amplitude (assumed)" in result.stderr


def test_a_folder_names_each_image_as_found(cli, grey, tmp_path):
    (tmp_path / "in" / "deep").mkdir(parents=True)
    for name in ("b.jpg", "deep/a.PNG"):
        Image.fromarray(grey).save(tmp_path / "in" / name)
    (tmp_path / "in" / "._b.jpg").write_text("macOS leaves these")
    cli("detect", "in", "-o", "out.csv")
    names = [line.split(",")[0] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]]
    assert list(dict.fromkeys(names)) == ["in/b.jpg", "in/deep/a.PNG"]


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("missing.tif", "No such file"),
        ("empty.png", "is empty"),
        ("words.jpg", "not an image"),
        *((f"cut.{suffix}", "truncated") for suffix in ("jpg", "png", "tif", "jp2", "bmp")),
    ],
)
def test_a_bad_file_gets_one_message_and_spares_the_output(cli, grey, tmp_path, name, cause):
    path = tmp_path / name
    if path.stem == "cut":
        Image.fromarray(grey).save(path)
        path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    elif path.stem != "missing":
        path.write_text("" if path.stem == "empty" else "not pixels")
    (tmp_path / "out.csv").write_text("earlier")
    (message,) = cli("detect", name, "-o", "out.csv", ok=False).stderr.splitlines()
    assert name in message
    assert cause in message
    assert (tmp_path / "out.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["-o", "out.docx"], "format isn't known"),
        (["-o", "a.png"], "would be overwritten"),
        (["-o", ".", "--format", "png"], "would be overwritten"),
        (["-o", "a.png/out.csv"], "can't be written"),
        (["--model", "."], "no readable model.json"),
        (["--bands", "1,2"], "Choose one, or three"),
    ],
)
def test_bad_options_are_explained(cli, grey, tmp_path, flags, cause):
    Image.fromarray(grey).save(tmp_path / "a.png")
    assert cause in cli("detect", "a.png", *flags, ok=False).stderr


def test_a_model_from_a_later_release_asks_for_an_upgrade(cli, scene_file, tmp_path):
    card = shutil.copytree(SHIPPED_DETECTOR, tmp_path / "model") / "model.json"
    card.write_text(json.dumps(json.loads(card.read_text()) | {"format_version": 99}))
    assert "Upgrade shipsight" in cli("detect", scene_file, "--model", "model", ok=False).stderr


def test_convert_show_and_evaluate_what_detect_wrote(cli, scene_file, tmp_path):
    cli("detect", scene_file, "-o", "ships.json")
    cli("data", "convert", "ships.json", "-o", "dota", "--format", "dota")
    cli("data", "show", "dota", "--images", scene_file.parent, "-o", "shown")
    assert Image.open(tmp_path / "shown" / "scene.png").size == (800, 600)
    measures = json.loads(cli("eval", "detect", "dota", "--images", scene_file.parent, "--json").stdout)
    assert (measures["obb"]["ap50_95"], measures["obb"]["f1"]) == (100, 100)


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace, to see the calls of native libraries too")
def test_detect_opens_no_network_connection(scene_file, tmp_path):
    environment = {key: value for key, value in os.environ.items() if key not in ("CI", "ORT_DISABLE_TELEMETRY")}
    trace = ["strace", "-f", "-e", "trace=network,openat", "-o", tmp_path / "calls"]
    detect = [sys.executable, "-m", "shipsight", "detect", scene_file, "-o", tmp_path / "out.geojson"]
    subprocess.run([*trace, *detect], env=environment | {"HOME": str(tmp_path / "home")}, check=True)
    calls = (tmp_path / "calls").read_text()
    assert "scene.tif" in calls
    assert "AF_INET" not in calls
    assert "/torch/" not in calls
    assert not (tmp_path / "home").exists()  # where a library would queue events for later


def test_onnx_runtime_is_silenced_before_any_module_can_import_it():
    environment = {key: value for key, value in os.environ.items() if key != "ORT_DISABLE_TELEMETRY"}
    code = "import os, sys, shipsight; print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).split() == ["1", "False"]
