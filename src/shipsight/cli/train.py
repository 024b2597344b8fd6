"""`shipsight train`."""

import shlex
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from shipsight.cli import options
from shipsight.cli.display import print_table, tell
from shipsight.errors import TrainingError

app = Typer(help="Train a model on your own labels.", no_args_is_help=True)

FINE_TUNING_RATE = 0.25


@app.command()
def detector(
    data: Annotated[list[Path], Argument(help="Labels in any format, or a .toml recipe that lists several sets.")],
    out: Annotated[Path, Option("--out", "-o", help="The model folder to write.")],
    start: Annotated[str, Option("--from", help="shipped, scratch, or a model folder.")] = "shipped",
    minutes: Annotated[float, Option(min=0.01, help="How long to train.")] = 10,
    resume: Annotated[bool, Option("--resume", help="Continue the unfinished run in the folder.")] = False,
    boxes: Annotated[
        Literal["tight", "upright", "loose"],
        Option(help="Horizontal boxes hug ships at any angle, hug ships that lie upright, or only mark them."),
    ] = "tight",
    images: options.Images = None,
    classes: options.Classes = None,
    root: Annotated[Path | None, Option(help="The folder that a recipe's paths start from.")] = None,
    validation: Annotated[float, Option(min=0, max=0.5, help="The share of images to hold out.")] = 0.08,
    rate: Annotated[
        float | None, Option(min=0, help=f"Scales the learning rate. Default: 1 from scratch, else {FINE_TUNING_RATE}.")
    ] = None,
    device: Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to train.")] = "auto",
    seed: Annotated[int, Option(min=0, help="Seeds the first weights and the crops.")] = 0,
    sensor: options.Sensor = None,
    bands: options.Bands = None,
    units: options.Units = None,
    stretch: options.Stretch = None,
    nodata: options.Nodata = None,
) -> None:
    """Train the ship detector, and export a folder that --model loads."""
    if not all(map(find_spec, ("torch", "onnxscript", "safetensors"))):
        raise TrainingError('training needs the train extra. In the checkout, run: pip install ".[train]"')
    from shipsight.models.folder import SHIPPED_DETECTOR
    from shipsight.training.detector.recipe import DataSet, read_recipe
    from shipsight.training.detector.run import Settings, train_detector

    sets = []
    for path in data:
        plain = DataSet(labels=path, images=images, classes=options.names(classes), boxes=boxes)
        sets += read_recipe(path, root) if path.suffix == ".toml" else [plain]
    origin = {"scratch": None, "shipped": SHIPPED_DETECTOR}.get(start, Path(start))
    if rate is None:
        rate = FINE_TUNING_RATE if origin else 1
    command = shlex.join(["shipsight", *(word for word in sys.argv[1:] if word != "--resume")])
    settings = Settings(minutes, origin, rate, validation, device, seed, resume, command)
    card = train_detector(sets, out, settings, options.read_options(sensor, bands, units, stretch, nodata))
    if card.validation:
        keys = ("ships", "ap50", "f1", "false_ships")
        rows = [
            [name, *(f"{row[key]:g}" if key in row else None for key in keys)] for name, row in card.validation.items()
        ]
        print_table(("held out from", "ships", "AP50", "F1", "false ships"), rows)
    tell(f"Model written to {out}. Use it with: shipsight detect IMAGE --model {shlex.quote(str(out))}")
