"""The shipped model on real imagery. The floors sit a little under the figures in docs/results.md."""

import json

import numpy as np
import pytest
from helpers import reference_scorer

import shipsight
from shipsight.labels import read_labels
from shipsight.scene import open_scene


@pytest.mark.parametrize(
    ("name", "boxes", "floor"),
    [("ssdd", "obb", 96), ("vhrships", "obb", 78), ("google_earth", "hbb", 89), ("sentinel2", "obb", 44)],
)
def test_accuracy_holds_and_both_scorers_agree(real_data, cli, tmp_path, name, boxes, floor):
    labels = real_data / "detect" / name / "test.json"
    cli("detect", *(image.path for image in read_labels(labels)), "--min-score", "0.02", "-o", "found.csv")
    reference = reference_scorer(real_data)(tmp_path / "found.csv", labels, boxes)["ap"]
    ours = json.loads(cli("eval", "detect", labels, "--predictions", "found.csv", "--json").stdout)[boxes]["ap50"]
    assert reference >= floor
    assert ours == pytest.approx(reference, abs=0.1)


def test_a_sentinel_1_scene_in_db_has_ships_and_none_on_its_nodata_edge(real_data):
    path = real_data / "scenes" / "sentinel1_los_angeles.tif"
    ships = shipsight.detect(path)
    with open_scene(path) as scene:
        assert scene.stretch.units == "db"
        blank_y, blank_x = np.nonzero(scene.read()[..., 0] == 0)
    assert 30 <= len(ships) <= 45
    assert all(np.hypot(blank_x - x, blank_y - y).min() > 5 for x, y in ships.corners_xy.mean(axis=1))
