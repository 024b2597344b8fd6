import cv2
import numpy as np
import pytest
from helpers import f1

import shipsight
from shipsight import geometry
from shipsight.detection.detector import Detector
from shipsight.detection.search import search
from shipsight.models.folder import SHIPPED_DETECTOR
from shipsight.scene import open_scene
from shipsight.scene.generated import generate_scene
from shipsight.scene.scaled import Scaled


def test_finds_the_generated_ships(generated, ships):
    assert f1(ships.corners_xy, geometry.obb_to_corners(generated.obb)) > 0.94
    assert ships.id.tolist() == list(range(1, len(ships) + 1))
    assert (np.diff(ships.score) <= 0).all()


def test_the_hbb_is_tighter_than_the_envelope(ships):
    envelope = geometry.envelope(ships.corners_xy)
    margins = (ships.hbb_xyxy - envelope) * [1, 1, -1, -1]
    assert margins.min() > -0.01
    assert margins.mean() > 0.5


def test_runs_agree_and_ids_do_not_depend_on_the_threshold(scene_file, ships):
    assert shipsight.detect(scene_file, min_score=0.02)[: len(ships)].records() == ships.records()


def test_seams_neither_double_nor_halve_ships():
    detector = Detector(SHIPPED_DETECTOR)
    with open_scene(generate_scene(1280, 1024, ships=70, seed=5).amplitude) as scene:
        whole, tiled = (search(Scaled(scene), detector, 0.6, lambda _: None, window).hulls for window in (2048, 256))
    whole, tiled = (geometry.obb_to_corners(hulls.obb) for hulls in (whole, tiled))
    assert len(whole) >= 60
    assert f1(tiled, whole, iou=0.7) > 0.98


@pytest.mark.parametrize("length", [8, 30, 150, 400, 1000])
def test_a_ship_of_any_length_across_a_seam_is_one_ship(generated, grey, length):
    obb = generated.obb[generated.obb[:, 2].argmax()]
    zoom = length / obb[2]
    x, y = obb[:2].astype(int)
    chip = cv2.resize(grey[y - 48 : y + 48, x - 48 : x + 48], None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
    scene = np.full((max(len(chip), 200), 2560), np.median(chip), np.uint8)
    left, top = 1280 - len(chip) // 2, (len(scene) - len(chip)) // 2
    scene[top : top + len(chip), left : left + len(chip)] = chip
    truth = geometry.scale_obb(geometry.scale_obb(obb[None], 1, (48 - x, 48 - y)), zoom, (left, top))
    assert f1(shipsight.detect(scene).corners_xy, geometry.obb_to_corners(truth), iou=0.5 if length > 10 else 0.25) == 1


def test_there_is_no_cap_on_the_count(generated, grey):
    x, y = generated.obb[generated.obb[:, 2].argmin(), :2].astype(int)
    assert len(shipsight.detect(np.tile(grey[y - 24 : y + 24, x - 24 : x + 24], (32, 32)))) == 1024


def test_ships_slice_like_an_array(ships):
    long = ships[ships.length_m > np.median(ships.length_m)]
    assert 0 < len(long) < len(ships)
    assert long.length_m.min() > np.median(ships.length_m)
    assert (len(ships[:3]), ships[-1].id.tolist(), len(list(ships))) == (3, [len(ships)], len(ships))
    assert ships.plot().shape == (600, 800, 3)
    assert len(ships.__geo_interface__["features"]) == len(ships)


def test_progress_adds_up_to_one():
    shares = []
    shipsight.detect(np.zeros((2500, 4500), np.uint8), progress=shares.append)
    assert len(shares) == 6
    assert sum(shares) == pytest.approx(1)
