import json
import math

import numpy as np
import pytest
from helpers import class_folders
from PIL import Image

import shipsight
from shipsight.classification.folders import read_class_folders
from shipsight.evaluation.classification import Outcomes, measures, reliability


def test_the_reliability_score_is_equation_3():
    half = 0.5 * math.log(0.5 / 0.6 + 1) / math.log(1 / 0.6 + 1)
    assert reliability(np.array([1, 1, 0, 0.5, 0.5]), np.array([1, 0, 1, 1, 0])) == pytest.approx(
        [1, -1, 0, half, -half]
    )


def test_a_csv_is_scored_in_both_modes(cli, tmp_path):
    class_folders(tmp_path / "set", {"frigate": "bare", "non_ship": "bare"}, 3)
    (tmp_path / "found.csv").write_text(
        "image,suitable,best_guess,confidence\n"
        "x/frigate/0.png,true,frigate,0.9\nx/frigate/1.png,true,frigate,0.9\nx/frigate/2.png,false,barge,0.4\n"
        "x/non_ship/0.png,false,non_ship,0.9\nx/non_ship/1.png,true,barge,0.8\nx/non_ship/2.png,false,barge,0.3\n"
    )
    flags = ["eval", "classify", "set", "--predictions", "found.csv"]
    scores = json.loads(cli(*flags, "--json", "--confusion", "matrix.png", "--curve", "curve.png").stdout)
    expected = {"accuracy_all": 50, "accuracy_judged": 75, "accuracy_suitable": 200 / 3, "ships_accepted": 200 / 3}
    expected |= {"reliability_all": 0, "reliability_judged": 100 / 3}
    assert {name: scores["overall"][name] for name in expected} == pytest.approx(expected)
    assert scores["classes"]["frigate"]["accuracy_judged"] == 100
    assert scores["confusion"] == {
        "types": ["barge", "frigate", "non_ship"],
        "counts": [[0, 0, 0], [1, 2, 0], [2, 0, 1]],
    }
    assert all(Image.open(tmp_path / name).width > 300 for name in ("matrix.png", "curve.png"))
    assert cli(*flags).stdout.splitlines()[-1].split()[:4] == ["overall", "6", "50", "75"]
    (tmp_path / "found.csv").write_text("image,suitable,best_guess,confidence\n")
    assert "has no row for" in cli(*flags, ok=False).stderr


@pytest.mark.parametrize(("name", "floor"), [("fgsc23", 88), ("side_view", 92)])
def test_accuracy_on_real_chips_holds(real_data, name, floor):
    images = read_class_folders(real_data / "classify" / name / "test")
    records = shipsight.classify([image.path for image in images]).records()
    scores = measures(Outcomes.of([image.type for image in images], records))
    assert scores["accuracy_all"] >= floor
    assert scores["accuracy_suitable"] >= 95
    assert scores["ships_accepted"] >= 80


@pytest.mark.parametrize("folder", ["caption/flickr/images", "detect/ssdd/images"])
def test_real_pictures_that_cannot_be_typed_are_declined(real_data, folder):
    verdicts = shipsight.classify(sorted((real_data / folder).iterdir())[::12])
    assert np.mean([verdict.suitable for verdict in verdicts]) <= 0.03
