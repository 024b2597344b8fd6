import csv
import json
from dataclasses import replace

import cv2
import numpy as np
import pyogrio
import pytest
from helpers import drawn_ship, placed
from PIL import Image

import shipsight
from shipsight.classification import judge, wording
from shipsight.classification.conditions import measure_conditions
from shipsight.classification.examiner import Examiner, Size
from shipsight.classification.framing import chip_frame
from shipsight.classification.knowledge import load_knowledge
from shipsight.errors import LabelError, ModelError
from shipsight.models.folder import SHIPPED_CLASSIFIER, SHIPPED_DETECTOR, ClassifierCard, read_card
from shipsight.scene import open_scene
from shipsight.scene.generated import write_geotiff
from shipsight.scene.pyramid import Pyramid

SHIP = drawn_ship("boxes", angle=30)


def at_sea(chip, margin=300):
    sea = np.random.default_rng(0).normal((20, 50, 70), 3, (chip.shape[0] + 2 * margin, chip.shape[1] + 2 * margin, 3))
    sea[margin:-margin, margin:-margin] = chip
    return sea.astype(np.uint8)


def conditions(pixels):
    return measure_conditions(Pyramid(pixels), chip_frame(pixels), False)


def test_the_knowledge_has_ifships_classes_and_marks_those_without_images():
    knowledge, card = load_knowledge(), read_card(SHIPPED_CLASSIFIER, ClassifierCard)
    assert sorted(kind.ifship for kind in knowledge.types.values() if kind.ifship) == list(range(1, 18))
    assert {name for name, kind in knowledge.types.items() if not kind.untrained} == set(card.classes)
    assert set(card.parts) <= set(knowledge.parts)
    for name, kind in knowledge.types.items():
        assert name == "non_ship" or (kind.common and kind.private and kind.length_m and kind.ratio and kind.unlike)
        assert set(kind.unlike) <= set(knowledge.types)


def test_the_knowledge_can_be_extended(tmp_path):
    (tmp_path / "more.toml").write_text(
        '[parts]\narm.text = "an arm"\n[types.dredger]\nprivate = ["arm"]\nlength_m = [600, 700]'
    )
    assert load_knowledge(tmp_path / "more.toml").allowed(650, None, 1) == ["dredger"]
    (tmp_path / "more.toml").write_text('[types.dredger]\nprivate = ["arm"]')
    with pytest.raises(LabelError, match=r"more\.toml: dredger has the part arm"):
        load_knowledge(tmp_path / "more.toml")


@pytest.mark.parametrize("angle", [0, 20, 45, 90, 130, 172])
def test_a_chip_is_framed_along_its_hull(angle):
    frame = chip_frame(drawn_ship("boxes", angle=angle))
    assert abs(np.sin(frame[4] - np.radians(angle))) < 0.05
    assert frame[2] == pytest.approx(234 / 0.92, rel=0.2)


def test_detail_falls_with_blur_and_does_not_rise_with_enlarging():
    details = [conditions(cv2.GaussianBlur(SHIP, (0, 0), sigma)).detail for sigma in (0.3, 1.5, 3, 6)]
    assert details == sorted(details, reverse=True)
    soft = cv2.GaussianBlur(SHIP, (0, 0), 2)
    assert conditions(cv2.resize(soft, None, fx=2.5, fy=2.5)).detail == pytest.approx(conditions(soft).detail, rel=0.2)


@pytest.mark.parametrize(
    ("cause", "pixels"),
    [
        ("too_small", cv2.resize(SHIP, None, fx=0.1, fy=0.1, interpolation=cv2.INTER_AREA)),
        ("too_small", np.ones((1, 1, 3), np.uint8)),
        ("blurred", cv2.GaussianBlur(SHIP, (0, 0), 8)),
        ("blurred", SHIP[::14, ::14].repeat(14, 0).repeat(14, 1)),
        ("hazy", (0.1 * SHIP + 190).astype(np.uint8)),
        ("exposure", SHIP // 14),
        ("exposure", np.full((200, 200, 3), 255, np.uint8)),
    ],
)
def test_unfit_pictures_are_declined_with_their_cause(cause, pixels):
    (verdict,) = shipsight.classify(pixels)
    assert (verdict.suitable, verdict.type, verdict.cause) == (False, "", cause)
    assert verdict.best_guess
    assert verdict.reason.startswith("Not suitable")


def test_radar_and_empty_sea_are_declined(generated, grey):
    x, y = generated.obb[0, :2].astype(int)
    assert shipsight.classify(grey[y - 48 : y + 48, x - 48 : x + 48])[0].cause == "radar"
    assert "this is a radar image" in shipsight.classify(SHIP, sensor="sar")[0].reason
    assert not shipsight.classify(at_sea(SHIP)[:250, :250])[0].suitable


def test_doubt_names_both_types():
    torn = judge.object_to_odds({"frigate": 0.5, "destroyer": 0.4, "cruiser": 0.1}, 0.8)
    assert torn == ("torn", "the model is torn between frigate (50%) and destroyer (40%)")
    assert judge.object_to_odds({"frigate": 0.9, "destroyer": 0.1}, 0.8) is None


def test_what_is_typical_is_not_passed_off_as_seen():
    sought, knowledge = ["launch_cells", "helipad"], load_knowledge()
    text = wording.typical("destroyer", ["helipad"], sought, 100, knowledge)
    assert "launch cells (not found here)" in text
    assert "helicopter deck (found here)" in text
    assert "gun (not looked for)" in text
    assert "(too fine for this image)" in wording.typical("destroyer", [], sought, 40, knowledge)


def test_the_csv_and_the_other_outputs(cli, tmp_path):
    Image.fromarray(SHIP).save(tmp_path / "<i>.png")
    Image.fromarray(SHIP // 14).save(tmp_path / "dark.png")
    result = cli("classify", "<i>.png", "dark.png", "gone.png", "-o", "a.csv", "-o", "a.json", "-o", "a.html", ok=False)
    assert "error: gone.png" in result.stderr
    good, dark = csv.DictReader((tmp_path / "a.csv").open())
    assert list(good)[:6] == ["image", "suitable", "type", "best_guess", "confidence", "reason"]
    assert (good["suitable"], good["type"], dark["suitable"], dark["type"]) == ("true", "container_ship", "false", "")
    places = [good["reason"].index(part) for part in ("Measured:", "Seen by the model:", "Typical", "Conclusion:")]
    assert places == sorted(places)
    assert np.max(json.loads((tmp_path / "a.json").read_text())[0]["heat"]) == 255
    assert "<i>" not in (tmp_path / "a.html").read_text()
    assert "Conclusion: container ship" in " ".join(cli("classify", "<i>.png").stdout.split())
    cli("classify", "<i>.png", "-o", "heat.png")
    assert max(Image.open(tmp_path / "heat.png").size) == 640
    assert "would be overwritten" in cli("classify", "dark.png", "-o", "dark.png", ok=False).stderr


def test_a_ship_that_does_not_fill_its_picture_is_found_first():
    (verdict,) = shipsight.classify(at_sea(SHIP)[200:, 200:])
    assert verdict.type == "container_ship"
    assert verdict.frame[:2] == pytest.approx(100 + np.array(SHIP.shape[1::-1]) / 2, abs=12)


def test_detect_puts_types_in_every_output(cli, tmp_path):
    write_geotiff(tmp_path / "a.tif", at_sea(SHIP), **placed(3, 54, 1))
    outputs = [f"out.{suffix}" for suffix in ("csv", "geojson", "gpkg", "shp", "kml", "html", "json")]
    assert "Types: container ship 1" in cli("detect", "a.tif", "--classify", *(f"-o{name}" for name in outputs)).stderr
    for name in outputs[:4]:
        assert pyogrio.raw.read(tmp_path / name, columns=["type"])[3][0].tolist() == ["container_ship"]
    for name in outputs[4:]:
        assert "which the measured length fits" in (tmp_path / name).read_text()


def test_the_measured_length_is_evidence():
    examiner = Examiner(SHIPPED_CLASSIFIER, None)
    with open_scene(SHIP) as scene:
        obb = np.array([*chip_frame(SHIP)[:2], 234, 36, np.radians(30)])
        usual, tiny = (examiner.of_hull(scene, obb, Size(length, length / 6.5, length / 234)) for length in (250, 25))
    assert usual.best_guess == "container_ship"
    assert tiny.best_guess != "container_ship" or tiny.confidence < usual.confidence


def test_a_hull_that_runs_off_the_image_is_declined():
    sea = at_sea(drawn_ship("boxes", angle=0))
    whole, cut = (shipsight.detect(pixels, classify=True) for pixels in (sea, sea[:, 380:]))
    assert (whole.cause[0], cut.cause[0]) == ("", "cut_off")
    assert judge.object_to_conditions(replace(conditions(SHIP), cut_off=0)) is None


def test_coarse_and_radar_ships_get_a_size_class_and_the_types_that_fit(scene_file, tmp_path):
    small = cv2.resize(at_sea(SHIP), None, fx=0.14, fy=0.14, interpolation=cv2.INTER_AREA)
    write_geotiff(tmp_path / "a.tif", small, **placed(3, 54, 10))
    coarse, radar = (shipsight.detect(path, classify=True) for path in (tmp_path / "a.tif", scene_file))
    assert (coarse.type[0], coarse.cause[0], coarse.size_class[0]) == ("", "too_small", "very_large")
    assert "container_ship" in coarse.possible_types[0]
    assert "tugboat" not in coarse.possible_types[0]
    assert set(radar.cause) == {"radar"}
    assert all(radar.size_class) and all(radar.possible_types)
    assert "type" in shipsight.detect(np.zeros((64, 64), np.uint8), classify=True).columns


def test_a_detectors_folder_is_not_a_classifier():
    with pytest.raises(ModelError, match="holds a detector, where a classifier is needed"):
        shipsight.classify(SHIP, model=SHIPPED_DETECTOR)
