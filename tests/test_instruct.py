import json

import numpy as np
import pytest
from helpers import f1
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from shipsight import geometry
from shipsight.instructions.codec import read_boxes, write_boxes

SIZE = (800, 600)


@given(st.integers(0, 999), st.integers(0, 12))
def test_boxes_survive_the_round_trip_in_popeyes_order(seed, count):
    obb = np.random.default_rng(seed).uniform([60, 60, 40, 10, 0], [740, 540, 90, 30, 7], (count, 5))
    corners = geometry.obb_to_corners(obb)[:, ::-1]
    read = read_boxes(write_boxes(corners, SIZE, 4), "obb", SIZE)
    order = np.argsort(obb[:, 1])
    assert geometry.paired_iou(read, corners[order]) == pytest.approx(np.ones(count), abs=0.02)
    assert (np.linalg.norm(read, axis=2).argmin(axis=1) == 0).all()
    (ax, ay), (bx, by) = (read[:, 1] - read[:, 0]).T, (read[:, 2] - read[:, 1]).T
    assert (ax * by > ay * bx).all()
    hbb = geometry.envelope(corners)
    assert read_boxes(write_boxes(hbb, SIZE, 4), "hbb", SIZE) == pytest.approx(hbb[order], abs=0.05)


@pytest.mark.parametrize(
    "noise",
    [
        "",
        " [0.3, 0.4, 0.5",
        " [0.1, 0.2, 0.3, 0.4]" * 3,
        " [0.1, 0.2]",
        " [10, 20, 30, 40]",
        " [0.5, 0.5, 0.5, 0.9]",
        " ]] [x]",
    ],
)
def test_what_is_cut_short_repeated_or_impossible_is_passed_over(noise):
    assert read_boxes(f"Sure: [[0.1,0.2 0.3; .4]{noise}", "hbb", (10, 10)).tolist() == [[1, 2, 3, 4]]


@given(st.text("[], .-0123456789 ship"), st.sampled_from(["hbb", "obb"]))
def test_any_text_can_be_read(text, kind):
    assert np.isfinite(read_boxes(text, kind, SIZE)).all()


def test_a_scene_becomes_tiles_whose_answers_hold_its_ships(cli, ships, tmp_path):
    ships.save(tmp_path / "labels.json")
    cli("data", "instruct", "labels.json", "-o", "out", "--tile", "200")
    records = json.loads((tmp_path / "out" / "instructions.json").read_text())
    found = []
    for record in (one for one in records if one["kind"] == "obb"):
        with Image.open(tmp_path / "out" / record["image"]) as tile:
            corner = [int(part) for part in record["id"].split("-")[1:3]]
            found.append(read_boxes(record["conversations"][1]["value"], "obb", tile.size) + corner)
    assert f1(np.concatenate(found), ships.corners_xy, iou=0.95) == 1
    assert sum(one["ships"] for one in records if one["kind"] == "count") == len(ships)
    assert {one["conversations"][1]["value"] for one in records if not one["ships"]} == {"There are no ships."}
    assert "<image>\nPlease detect all ships using the oriented bounding box." in [
        one["conversations"][0]["value"] for one in records
    ]


def test_horizontal_boxes_are_not_passed_off_as_oriented(cli, grey, tmp_path):
    Image.fromarray(grey).save(tmp_path / "a.png")
    labels = {"images": [{"id": 1, "file_name": "a.png"}], "categories": [{"id": 1, "name": "ship"}]}
    labels["annotations"] = [{"image_id": 1, "category_id": 1, "bbox": [80, 60, 80, 120]}]
    (tmp_path / "labels.json").write_text(json.dumps(labels))
    for flags, kinds in (([], ["hbb", "count"]), (["--upright"], ["hbb", "obb", "count"])):
        cli("data", "instruct", "labels.json", "-o", "out", *flags)
        records = json.loads((tmp_path / "out" / "instructions.json").read_text())
        assert [one["kind"] for one in records] == kinds
    assert (records[0]["image"], records[0]["conversations"][1]["value"]) == (
        "../a.png",
        "[0.100, 0.100, 0.200, 0.300]",
    )
