"""`shipsight eval`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shipsight.cli import options
from shipsight.cli.display import counted, print_table, progress_bar, tell

if TYPE_CHECKING:
    from shipsight.evaluation.detection import Rule
    from shipsight.scene import ReadOptions

HEADER = ("boxes", "AP40", "AP50", "AP60", "AP50:95", "precision", "recall", "F1")


@click.group("eval")
def evaluate() -> None:
    """Measure a model, or another tool's results."""


@evaluate.command()
@options.labels
@click.option("--predictions", type=options.PATH, help="Results to score, in place of running a model.")
@options.model
@options.min_score
@options.choice("--rule", "voc12", "voc07", "coco", default="voc12", help="How AP is taken from the curve.")
@click.option("--curve", type=options.PATH, metavar="PNG", help="Draw the precision-recall curves here.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
@options.images
@options.classes
@options.reading
def detect(
    labels: Path,
    predictions: Path | None,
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
    from shipsight.evaluation.curve import draw_curves
    from shipsight.evaluation.detection import rank, summarise
    from shipsight.evaluation.model import predict
    from shipsight.evaluation.predictions import pair_up, read_predictions
    from shipsight.export.overlay import write_png
    from shipsight.files import staged
    from shipsight.labels import keep_ships, read_labels
    from shipsight.models.folder import SHIPPED_DETECTOR, read_card

    if predictions and model:
        raise click.BadParameter("give --predictions or --model, not both.")
    if curve and curve.suffix.lower() != ".png":
        raise click.BadParameter("the curve is a picture, so its name must end in .png.", param_hint="--curve")
    truth = keep_ships(read_labels(labels, images), classes, labels)
    if predictions:
        pairs = pair_up(read_predictions(predictions, labels, images, classes), truth, predictions)
        min_score = min_score or 0
    else:
        with progress_bar("Searching") as advance:
            pairs = predict(truth, model, reading, advance)
        min_score = read_card(model or SHIPPED_DETECTOR).thresholds.score if min_score is None else min_score
    rankings = {"hbb": rank(pairs, "hbb"), "obb": rank(pairs, "obb")}
    measures = {boxes: summarise(ranking, min_score, rule) for boxes, ranking in rankings.items()}
    ships = rankings["hbb"][0.5].ships
    if curve:
        lines = {f"{boxes.upper()}, AP {measures[boxes]['ap50']:.1f}": rankings[boxes][0.5] for boxes in rankings}
        with staged(curve) as draft:
            write_png(draw_curves(lines, f"{labels.name}, IoU 0.5"), draft)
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
