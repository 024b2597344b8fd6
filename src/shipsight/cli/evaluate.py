"""`shipsight eval`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shipsight.cli import options
from shipsight.cli.display import counted, print_table, progress_bar, tell
from shipsight.errors import LabelError

if TYPE_CHECKING:
    from shipsight.evaluation.detection import Boxes, Rule
    from shipsight.pipeline.survey import Engine
    from shipsight.scene import ReadOptions

HEADER = ("boxes", "AP40", "AP50", "AP60", "AP50:95", "precision", "recall", "F1")
CLASSIFY_HEADER = ("type", "images", "all", "judged", "suitable", "accepted", "R all", "R judged", "R confidence")


@click.group("eval")
def evaluate() -> None:
    """Measure a model, or another tool's results."""


@evaluate.command()
@options.labels
@click.option("--predictions", type=options.PATH, help="Results to score, in place of running a model.")
@options.engine
@options.model
@options.min_score
@options.choice("--rule", "voc12", "voc07", "coco", default="voc12", help="How AP is taken from the curve.")
@click.option("--curve", type=options.png_path, metavar="PNG", help="Draw the precision-recall curves here.")
@options.as_json
@options.images
@options.classes
@options.reading
def detect(
    labels: Path,
    predictions: Path | None,
    engine: "Engine",
    model: Path | None,
    min_score: float | None,
    rule: "Rule",
    curve: Path | None,
    as_json: bool,
    images: Path | None,
    classes: list[str] | None,
    reading: "ReadOptions",
) -> None:
    """AP, precision, recall and F1 for horizontal and oriented boxes."""
    from shipsight.evaluation.detection import rank, summarise
    from shipsight.evaluation.model import default_min_score, predict
    from shipsight.evaluation.plots import draw_curves
    from shipsight.evaluation.predictions import pair_up, read_predictions
    from shipsight.export.overlay import save_png
    from shipsight.labels import keep_ships, read_labels

    if predictions and model:
        raise click.BadParameter("give --predictions or --model, not both.")
    truth = keep_ships(read_labels(labels, images), classes, labels)
    if predictions:
        pairs = pair_up(read_predictions(predictions, labels, images, classes), truth, predictions)
        min_score = min_score or 0
    else:
        with progress_bar("Searching") as advance:
            pairs = predict(truth, model, reading, advance, engine)
        if min_score is None:
            min_score = default_min_score(engine, model)
    rankings = {"hbb": rank(pairs, "hbb"), "obb": rank(pairs, "obb")}
    measures = {boxes: summarise(ranking, min_score, rule) for boxes, ranking in rankings.items()}
    ships = rankings["hbb"][0.5].ships
    if curve:
        lines = {
            f"{boxes.upper()}, AP {measures[boxes]['ap50']:.1f}": rankings[boxes][0.5].curve() for boxes in rankings
        }
        save_png(draw_curves(lines, f"{labels.name}, IoU 0.5", ("recall", "precision")), curve)
    if as_json:
        about = {"images": len(truth), "ships": ships, "rule": rule, "min_score": min_score}
        sys.stdout.write(json.dumps(about | measures) + "\n")
    else:
        print_table(HEADER, [[boxes.upper(), *(f"{x:.1f}" for x in row.values())] for boxes, row in measures.items()])
        tell(
            f"{counted(ships, 'ship')} in {counted(len(truth), 'image')}. AP by the {rule} rule; "
            f"precision, recall and F1 at IoU 0.5 and score {min_score:g} or more."
        )
    if ships and all(label.is_box for image in truth for label in image.labels):
        tell("The labels are horizontal boxes, so the OBB figures hold only if every ship lies upright.")


@evaluate.command()
@click.argument("folder", type=options.PATH)
@click.option("--predictions", type=options.PATH, help="A classify CSV to score, in place of running a model.")
@options.engine
@options.model
@options.rename
@click.option("--confusion", "matrix", type=options.png_path, metavar="PNG", help="Draw the confusion matrix here.")
@click.option("--curve", type=options.png_path, metavar="PNG", help="Draw accuracy against coverage here.")
@options.as_json
def classify(
    folder: Path,
    predictions: Path | None,
    engine: "Engine",
    model: Path | None,
    rename: dict[str, str],
    matrix: Path | None,
    curve: Path | None,
    as_json: bool,
) -> None:
    """Accuracy and IFShip's reliability score, by class and overall. FOLDER holds a folder for each type."""
    from shipsight.classification.folders import read_class_folders
    from shipsight.evaluation import classification as scoring
    from shipsight.evaluation.plots import draw_confusion, draw_curves
    from shipsight.export.overlay import save_png
    from shipsight.pipeline import pictures

    if predictions and model:
        raise click.BadParameter("give --predictions or --model, not both.")
    images = read_class_folders(folder, rename)
    if predictions:
        records = scoring.read_verdicts(predictions, images)
    else:
        with progress_bar("Classifying") as advance:
            paths = [image.path for image in images]
            records = pictures.classify(paths, engine=engine, model=model, progress=advance).records()
    outcomes = scoring.Outcomes.of([image.type for image in images], records)
    overall, classes, (names, counts) = (
        scoring.measures(outcomes),
        scoring.by_class(outcomes),
        scoring.confusion(outcomes),
    )
    if matrix:
        save_png(draw_confusion(names, counts), matrix)
    if curve:
        floor = min(int(10 * outcomes.right.mean()) / 10, 0.9)
        lines = {"best guesses, surest first": scoring.coverage_curve(outcomes)}
        save_png(draw_curves(lines, str(folder), ("coverage", "accuracy"), floor), curve)
    if as_json:
        table = {"types": names, "counts": counts.tolist()}
        sys.stdout.write(json.dumps({"overall": overall, "classes": classes, "confusion": table}) + "\n")
        return
    rows = [
        [name, *(None if value is None else f"{round(value, 1):g}" for value in row.values())]
        for name, row in [*classes.items(), ("overall", overall)]
    ]
    print_table(CLASSIFY_HEADER, rows)
    tell("Accuracy on all, judged and suitable images; the ships accepted; reliability (R) in three modes. In percent.")


@evaluate.command()
@options.labels
@options.mask_model
@options.choice("--boxes", "obb", "hbb", default="obb", help="Which of the true boxes is the prompt.")
@options.as_json
@options.images
@options.classes
@options.reading
def masks(
    labels: Path,
    mask_model: str | None,
    boxes: "Boxes",
    as_json: bool,
    images: Path | None,
    classes: list[str] | None,
    reading: "ReadOptions",
) -> None:
    """Mean IoU with the labelled outlines, given the true boxes, beside that of filling each box."""
    from shipsight.evaluation.masks import measure_masks
    from shipsight.labels import keep_ships, read_labels
    from shipsight.pipeline.outlined import load_masker

    truth = keep_ships(read_labels(labels, images), classes, labels)
    if not any(label.kind == "outline" for image in truth for label in image.labels):
        raise LabelError(f"{labels}: has boxes but no outlines to compare with. Name labels that have polygons.")
    measures = measure_masks(load_masker(mask_model), truth, boxes, reading)
    if as_json:
        sys.stdout.write(json.dumps(measures) + "\n")
    else:
        print_table(("outlines", "masks' IoU", "filled OBB's", "filled HBB's"), [[*measures.values()]])
