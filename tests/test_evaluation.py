import csv
import json

import numpy as np
import pytest
from helpers import reference_scorer
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from shipsight import geometry
from shipsight.evaluation.detection import rank, summarise
from shipsight.labels import Label, LabelledImage, write_labels
from shipsight.ships import PIXEL_COLUMNS


@pytest.fixture(params=[0, 1])
def case(request, tmp_path):
    """Crowded labels, and predictions that miss, repeat and invent ships, in three formats."""
    rng = np.random.default_rng(request.param)
    truth, rows, results, task1 = [], [], [], []
    for number in range(1, 13):
        obb = rng.uniform([50, 50, 30, 8, 0], [250, 250, 90, 20, 3], (rng.integers(0, 15), 5))
        labels = [Label(outline, "outline") for outline in geometry.hull_outline(obb, 1.2).round(3)]
        truth.append(LabelledImage(tmp_path / f"{number}.png", (300, 300), labels))
        guesses = np.vstack([obb, obb[::3], rng.uniform(10, 90, (2, 5))])[1:]
        for corners in geometry.obb_to_corners(guesses + rng.normal(0, [2, 2, 4, 1, 0.06], guesses.shape)):
            score, hbb = rng.random(), geometry.envelope(corners)
            rows.append([f"some/folder/{number}.png", score, *corners.ravel(), *hbb])
            task1.append(" ".join(map(str, [number, score, *corners.ravel()])))
            bbox = [*hbb[:2], *(hbb[2:] - hbb[:2])]
            results.append({"image_id": number, "category_id": 1, "bbox": bbox, "score": score})
    write_labels(truth, tmp_path / "truth.json")
    (tmp_path / "results.json").write_text(json.dumps(results))
    (tmp_path / "Task1_ship.txt").write_text("\n".join(task1))
    with (tmp_path / "found.csv").open("w", newline="") as file:
        csv.writer(file).writerows([["image", "score", *PIXEL_COLUMNS], *rows])
    return tmp_path


def evaluate(cli, predictions, *flags):
    return json.loads(cli("eval", "detect", "truth.json", "--predictions", predictions, "--json", *flags).stdout)


def test_agrees_with_pycocotools(case, cli):
    truth = COCO(case / "truth.json")
    reference = COCOeval(truth, truth.loadRes(str(case / "results.json")), "bbox")
    reference.evaluate()
    reference.accumulate()
    reference.summarize()
    ours = evaluate(cli, "results.json", "--rule", "coco")["hbb"]
    assert (ours["ap50_95"], ours["ap50"]) == pytest.approx(100 * reference.stats[:2], abs=0.01)


def test_agrees_with_the_independent_scorer(case, cli, real_data):
    score, ours = reference_scorer(real_data), evaluate(cli, "found.csv")
    for boxes in ("hbb", "obb"):
        for iou in (40, 60, 50):
            theirs = score(case / "found.csv", case / "truth.json", boxes, iou / 100)
            assert ours[boxes][f"ap{iou}"] == pytest.approx(theirs["ap"], abs=0.06)
        for measure in ("precision", "recall", "f1"):
            assert ours[boxes][measure] == pytest.approx(theirs[measure], abs=0.06)


def test_dota_results_score_like_the_csv(case, cli):
    assert evaluate(cli, "Task1_ship.txt", "--curve", "curve.png") == evaluate(cli, "found.csv")
    assert (case / "curve.png").read_bytes().startswith(b"\x89PNG")


def box(x, **fields):
    return Label.of_box([x, 0, x + 10, 10], "ship", **fields)


def test_the_rules_on_a_worked_example():
    ranking = rank([([box(0, score=0.9), box(50, score=0.8), box(20, score=0.7)], [box(0), box(20)])], "hbb")[0.5]
    assert ranking.average_precision("voc12") == pytest.approx((1 + 2 / 3) / 2)
    assert ranking.average_precision("voc07") == pytest.approx((6 + 5 * 2 / 3) / 11)
    assert ranking.at(0.75) == {"precision": 0.5, "recall": 0.5, "f1": 0.5}


def test_difficult_ships_count_neither_way():
    labels = [box(0), box(20, difficult=True), box(40, difficult=True)]
    measures = summarise(rank([([box(20, score=0.9), box(0, score=0.8)], labels)], "obb"), 0)
    assert (measures["ap50"], measures["f1"]) == (100, 100)


@pytest.mark.parametrize("pair", [([], []), ([box(0)], []), ([], [box(0)])])
def test_nothing_found_or_nothing_there_scores_zero(pair):
    assert set(summarise(rank([pair], "obb"), 0, "coco").values()) == {0}
