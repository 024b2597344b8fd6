"""Predictions to evaluate, from a model or from another tool's files, paired with their images' labels."""

import csv
import json
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import numpy as np

from shipsight.errors import LabelError
from shipsight.evaluation.detection import Pair
from shipsight.labels import Label, LabelledImage, coco, keep_ships, read_labels
from shipsight.labels.text import blame, parse_lines
from shipsight.ships import PIXEL_COLUMNS


def pair_up(predicted: list[LabelledImage], truth: list[LabelledImage], source: Path) -> list[Pair]:
    """Match images by path or else by file stem. Predictions for images that the labels don't list are left out."""
    by_path = {image.path.resolve(): index for index, image in enumerate(truth)}
    by_stem = defaultdict(list)
    for index, image in enumerate(truth):
        by_stem[image.path.stem].append(index)
    found: dict[int, list[Label]] = defaultdict(list)
    for image in predicted:
        path = image.path.resolve()
        indices = [by_path[path]] if path in by_path else by_stem[image.path.stem]
        if len(indices) > 1:
            raise LabelError(f"{source}: several labelled images are named {image.path.stem}. Give their full paths.")
        for index in indices:
            found[index] += image.labels
    if predicted and not found:
        raise LabelError(f"{source}: has none of the labelled images (its first is {predicted[0].path.name}).")
    return [(found[index], image.labels) for index, image in enumerate(truth)]


def read_predictions(
    path: Path, labels: Path, images: Path | None, classes: Collection[str] | None
) -> list[LabelledImage]:
    """Read a `detect` CSV, COCO results, DOTA's Task1 file, or any label format."""
    if path.suffix.lower() == ".csv":
        rows = _csv_rows(path)
    elif path.suffix.lower() == ".txt" and path.name.lower().startswith("task1"):
        rows = parse_lines(path, _task1_row, "DOTA's image score x1 y1 x2 y2 x3 y3 x4 y4")
    elif (results := _coco_results(path, labels)) is not None:
        rows = results
    else:
        return _ships_only(read_labels(path, images), classes, path)
    grouped = defaultdict(list)
    for name, label in rows:
        grouped[name.replace("\\", "/")].append(label)
    return _ships_only([LabelledImage(Path(name), None, found) for name, found in grouped.items()], classes, path)


def _ships_only(images: list[LabelledImage], classes: Collection[str] | None, path: Path) -> list[LabelledImage]:
    """A tool that knows one class needn't call it what the labels do."""
    names = {label.name for image in images for label in image.labels}
    return images if len(names) <= 1 else keep_ships(images, classes, path)


def _csv_rows(path: Path) -> list[tuple[str, Label]]:
    expected = "the comma-separated columns image, score, and x1 ... y4 or xmin, ymin, xmax, ymax"
    rows = []
    with blame(path, expected), path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file, skipinitialspace=True)
        reader.fieldnames = [name.strip().lower() for name in reader.fieldnames or []]
        if "image" not in reader.fieldnames:
            raise KeyError("image")
        for row in reader:
            with blame(f"{path}, line {reader.line_num}", expected):
                if any(row.values()):
                    rows.append((row["image"].strip(), _csv_label(row)))
    return rows


def _csv_label(row: dict[str, str]) -> Label:
    if None in row or None in row.values():
        raise ValueError("the row and the header differ in length")
    score = float(row["score"])
    hbb = np.array([float(row[column]) for column in PIXEL_COLUMNS[8:]]) if row.get("xmin") else None
    if hbb is not None and not row.get("x1"):
        return Label.of_box(hbb, "ship", score=score)
    corners = np.reshape([float(row[column]) for column in PIXEL_COLUMNS[:8]], (4, 2))
    return Label(corners, "obb", score=score, tight_hbb=hbb)


def _task1_row(words: list[str]) -> tuple[str, Label]:
    return f"{words[0]}.png", Label(np.array(words[2:], float).reshape(4, 2), "obb", score=float(words[1]))


def _coco_results(path: Path, labels: Path) -> list[tuple[str, Label]] | None:
    """A bare list of results, whose ids are those of the COCO labels. None for any other file."""
    if path.suffix.lower() != ".json":
        return None
    with blame(path, "COCO results with the image and category ids of COCO labels"):
        results = json.loads(path.read_bytes())
        if not isinstance(results, list):
            return None
        if labels.suffix.lower() != ".json":
            raise ValueError(f"{labels} isn't COCO")
        truth = json.loads(labels.read_bytes())
        files = {image["id"]: image["file_name"] for image in truth["images"]}
        return [(files[entry["image_id"]], coco.parse_annotation(entry, coco.categories(truth))) for entry in results]
