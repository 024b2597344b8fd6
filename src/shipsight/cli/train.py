"""`shipsight train`."""

import shlex
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shipsight.cli import options
from shipsight.cli.display import print_table, tell
from shipsight.errors import TrainingError

if TYPE_CHECKING:
    from shipsight.scene import ReadOptions
    from shipsight.training.detector.recipe import Boxes

FINE_TUNING_RATE = 0.25


@click.group()
def train() -> None:
    """Train a model on your own labels."""


@train.command()
@click.argument("data", type=options.PATH, nargs=-1, required=True)
@click.option("-o", "--out", type=options.PATH, required=True, help="The model folder to write.")
@click.option("--from", "start", default="shipped", help="shipped, scratch, or a model folder.")
@click.option("--minutes", type=click.FloatRange(0.01), default=10.0, help="How long to train.")
@click.option("--resume", is_flag=True, help="Continue the unfinished run in the folder.")
@options.choice(
    "--boxes",
    "tight",
    "upright",
    "loose",
    default="tight",
    help="Horizontal boxes hug ships at any angle, hug ships that lie upright, or only mark them.",
)
@options.images
@options.classes
@click.option("--root", type=options.PATH, help="The folder that a recipe's paths start from.")
@click.option(
    "--validation",
    "validation_share",
    type=click.FloatRange(0, 0.5),
    default=0.08,
    help="The share of images to hold out.",
)
@click.option(
    "--rate",
    type=click.FloatRange(0),
    help=f"Scales the learning rate. Default: 1 from scratch, else {FINE_TUNING_RATE}.",
)
@options.choice("--device", "auto", "cpu", "cuda", default="auto", help="Where to train.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Seeds the first weights and the crops.")
@options.reading
def detector(
    data: Sequence[Path],
    out: Path,
    start: str,
    boxes: "Boxes",
    images: Path | None,
    classes: list[str] | None,
    root: Path | None,
    rate: float | None,
    reading: "ReadOptions",
    **schedule: Any,
) -> None:
    """Train the ship detector, and export a folder that --model loads.

    DATA is labels in any format, or a .toml recipe that lists several sets.
    """
    if not all(map(find_spec, ("torch", "onnxscript", "safetensors"))):
        raise TrainingError('training needs the train extra. In the checkout, run: pip install ".[train]"')
    from shipsight.models.folder import SHIPPED_DETECTOR
    from shipsight.training.detector.recipe import DataSet, read_recipe
    from shipsight.training.detector.run import Settings, train_detector

    sets = []
    for path in data:
        plain = DataSet(labels=path, images=images, classes=classes, boxes=boxes)
        sets += read_recipe(path, root) if path.suffix == ".toml" else [plain]
    origin = {"scratch": None, "shipped": SHIPPED_DETECTOR}.get(start, Path(start))
    if rate is None:
        rate = FINE_TUNING_RATE if origin else 1
    command = shlex.join(["shipsight", *(word for word in sys.argv[1:] if word != "--resume")])
    settings = Settings(start=origin, rate=rate, command=command, **schedule)
    card = train_detector(sets, out, settings, reading)
    if card.validation:
        keys = ("ships", "ap50", "f1", "false_ships")
        rows = [
            [name, *(f"{row[key]:g}" if key in row else None for key in keys)] for name, row in card.validation.items()
        ]
        print_table(("held out from", "ships", "AP50", "F1", "false ships"), rows)
    tell(f"Model written to {out}. Use it with: shipsight detect IMAGE --model {shlex.quote(str(out))}")
