"""`shipsight eval`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, BadParameter, Option, Typer

from shipsight.cli import options
from shipsight.cli.display import counted, print_table, progress_bar, tell

app = Typer(help="Measure a model, or another tool's results.", no_args_is_help=True)

HEADER = ("boxes", "AP40", "AP50", "AP60", "AP50:95", "precision", "recall", "F1")


@app.command()
def detect(
    labels: Annotated[Path, Argument(help="The true labels, in any format.")],
    predictions: Annotated[Path | None, Option(help="Results to score, in place of running a model.")] = None,
    model: options.Model = None,
    min_score: options.MinScore = None,
    rule: Annotated[Literal["voc12", "voc07", "coco"], Option(help="How AP is taken from the curve.")] = "voc12",
    curve: Annotated[Path | None, Option(metavar="PNG", help="Draw the precision-recall curves here.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON.")] = False,
    images: options.Images = None,
    classes: options.Classes = None,
    sensor: options.Sensor = None,
    bands: options.Bands = None,
    units: options.Units = None,
    stretch: options.Stretch = None,
    nodata: options.Nodata = None,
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
        raise BadParameter("give --predictions or --model, not both.")
    if curve and curve.suffix.lower() != ".png":
        raise BadParameter("the curve is a picture, so its name must end in .png.", param_hint="--curve")
    truth = keep_ships(read_labels(labels, images), options.names(classes), labels)
    if predictions:
        pairs = pair_up(read_predictions(predictions, labels, images, options.names(classes)), truth, predictions)
        min_score = min_score or 0
    else:
        with progress_bar("Searching") as advance:
            pairs = predict(truth, model, options.read_options(sensor, bands, units, stretch, nodata), advance)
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
    if ships and all(label.kind == "box" for image in truth for label in image.labels):
        tell("The labels are horizontal boxes, so the OBB figures hold only if every ship lies upright.")
