"""`shipsight train`."""

import shlex
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shipsight.cli import options
from shipsight.cli.display import print_table, tell
from shipsight.errors import TrainingError

if TYPE_CHECKING:
    from shipsight.classification.outputs import View
    from shipsight.scene import ReadOptions
    from shipsight.training.detector.recipe import Boxes
    from shipsight.training.settings import Settings

FINE_TUNING_RATE = 0.25


@click.group()
def train() -> None:
    """Train a model on your own labels."""
    if not all(map(find_spec, ("torch", "onnxscript", "safetensors"))):
        raise TrainingError('training needs the train extra. In the checkout, run: pip install ".[train]"')


_any_run = options.together(
    click.option("-o", "--out", type=options.PATH, required=True, help="The model folder to write."),
    click.option("--minutes", type=click.FloatRange(0.01), default=10.0, help="How long to train."),
    click.option("--resume", is_flag=True, help="Continue the unfinished run in the folder."),
    options.choice("--device", "auto", "cpu", "cuda", default="auto", help="Where to train."),
    click.option("--seed", type=click.IntRange(0), default=0, help="Seeds the first weights and the examples."),
)


def _run_options(afresh: str) -> Callable[..., Any]:
    return options.together(
        click.argument("data", type=options.PATH, nargs=-1, required=True),
        _any_run,
        click.option("--from", "start", default="shipped", help=f"shipped, {afresh}, or a model folder."),
        click.option("--root", type=options.PATH, help="The folder that a recipe's paths start from."),
        click.option(
            "--validation",
            "validation_share",
            type=click.FloatRange(0, 0.5),
            default=0.08,
            help="The share of images to hold out.",
        ),
        click.option(
            "--rate",
            type=click.FloatRange(0),
            help=f"Scales the learning rate. Default: 1 from {afresh}, else {FINE_TUNING_RATE}.",
        ),
    )


def _settings(origins: dict[str, Path | None], start: str, rate: float | None, **schedule: Any) -> "Settings":
    from shipsight.training.settings import Settings

    origin = origins.get(start, Path(start))
    if rate is None:
        rate = FINE_TUNING_RATE if origin else 1
    command = shlex.join(["shipsight", *(word for word in sys.argv[1:] if word != "--resume")])
    return Settings(start=origin, rate=rate, command=command, **schedule)


def _print_validation(validation: dict[str, dict[str, float]], columns: dict[str, str]) -> None:
    rows = [[name, *(f"{row[key]:g}" if key in row else None for key in columns)] for name, row in validation.items()]
    if rows:
        print_table(("held out from", *columns.values()), rows)


@train.command()
@_run_options("scratch")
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
@options.reading
def detector(
    data: Sequence[Path],
    out: Path,
    boxes: "Boxes",
    images: Path | None,
    classes: list[str] | None,
    root: Path | None,
    reading: "ReadOptions",
    **schedule: Any,
) -> None:
    """Train the ship detector, and export a folder that --model loads.

    DATA is labels in any format, or a .toml recipe that lists several sets.
    """
    from shipsight.models.folder import SHIPPED_DETECTOR
    from shipsight.training.detector.recipe import DataSet
    from shipsight.training.detector.run import train_detector
    from shipsight.training.recipe import read_recipe

    sets = []
    for path in data:
        plain = DataSet(labels=path, images=images, classes=classes, boxes=boxes)
        sets += read_recipe(path, root, DataSet) if path.suffix == ".toml" else [plain]
    card = train_detector(sets, out, _settings({"scratch": None, "shipped": SHIPPED_DETECTOR}, **schedule), reading)
    _print_validation(card.validation, {"ships": "ships", "ap50": "AP50", "f1": "F1", "false_ships": "false ships"})
    tell(f"Model written to {out}. Use it with: shipsight detect IMAGE --model {shlex.quote(str(out))}")


@train.command()
@_run_options("scratch")
@options.images
@options.classes
@options.reading
def masks(
    data: Sequence[Path],
    out: Path,
    images: Path | None,
    classes: list[str] | None,
    root: Path | None,
    reading: "ReadOptions",
    **schedule: Any,
) -> None:
    """Train the mask network, and export a folder that --mask-model loads. DATA is labels with outlines."""
    from shipsight.models.folder import SHIPPED_MASKS
    from shipsight.training.masks.run import train_masks

    settings = _settings({"scratch": None, "shipped": SHIPPED_MASKS}, **schedule)
    card = train_masks([(root or Path()) / path for path in data], images, classes, out, settings, reading)
    _print_validation(card.validation, {"outlines": "outlines", "iou": "IoU", "filled_obb_iou": "filled OBB's"})
    tell(f"Model written to {out}. Use it with: shipsight detect IMAGE --mask-model {shlex.quote(str(out))}")


@train.command()
@_run_options("base")
@click.option(
    "--preset", default="small", help="small, popeye, ifship or a .toml file. --from a model keeps its shape."
)
@click.option("--cache", type=options.PATH, help="Where to keep the frozen features. Default: OUT.features.")
@click.option("--compile", "compiled", is_flag=True, help="Train faster after a minute's start. Needs a C++ compiler.")
def vlm(
    data: Sequence[Path], out: Path, preset: str, cache: Path | None, compiled: bool, root: Path | None, **schedule: Any
) -> None:
    """Tune the visual-language model, and export a folder that --model loads.

    DATA is the JSON of `data instruct` and `data reason`, captions as .jsonl, or a .toml recipe that lists several.
    """
    import shipsight.vlm  # noqa: F401  (says so if the extra is missing)
    from shipsight.models.folder import SHIPPED_VLM
    from shipsight.training.recipe import read_recipe
    from shipsight.training.vlm.corpus import InstructionSet
    from shipsight.training.vlm.preset import read_preset
    from shipsight.training.vlm.run import train_vlm

    settings = _settings({"base": None, "shipped": SHIPPED_VLM}, **schedule)
    if settings.start == SHIPPED_VLM and preset != "small":
        raise TrainingError("--preset shapes a new model, and the shipped one has its shape. Add --from base.")
    sets = []
    for path in data:
        sets += read_recipe(path, root, InstructionSet) if path.suffix == ".toml" else [InstructionSet(path)]
    if card := train_vlm(
        sets, out, settings, read_preset(preset), cache or Path(f"{out.resolve()}.features"), compiled
    ):
        columns = ("images", "accuracy", "accepted", "when_accepted", "parsed", "ap50", "precision", "recall")
        _print_validation(card.validation, {key: key.replace("_", " ") for key in columns})
        tell(
            f"Model written to {out}. Use it with: shipsight detect IMAGE --engine vlm --model {shlex.quote(str(out))}"
        )


@train.command()
@_run_options("imagenet")
@options.view
@options.rename
@click.option("--no-ship", type=options.PATH, multiple=True, help="A label file of images without ships.")
@click.option("--parts", type=options.PATH, metavar="CSV", help="The parts that some of the images show.")
@options.choice(
    "--layers",
    "last",
    "all",
    help="The last layer adds your types to the model's own, in seconds. All layers learn your types alone, for "
    "--minutes. Default: all from imagenet, else last.",
)
def classifier(
    data: Sequence[Path],
    out: Path,
    view: "View",
    rename: dict[str, str],
    no_ship: Sequence[Path],
    parts: Path | None,
    layers: str | None,
    root: Path | None,
    **schedule: Any,
) -> None:
    """Train the ship classifier, and export a folder that --model loads.

    DATA holds one folder of images for each type, or is a .toml recipe that lists several sets.
    """
    from shipsight.classification.folders import read_parts
    from shipsight.models.folder import SHIPPED_CLASSIFIER
    from shipsight.training.classifier.corpus import ChipSet
    from shipsight.training.classifier.run import train_classifier
    from shipsight.training.recipe import read_recipe

    settings = _settings({"imagenet": None, "shipped": SHIPPED_CLASSIFIER}, **schedule)
    head_only = layers == "last" if layers else settings.start is not None
    if head_only and (parts or settings.start is None):
        raise TrainingError("--parts and --from imagenet need every layer trained. Add --layers all.")
    sets = []
    for path in data:
        sets += read_recipe(path, root, ChipSet) if path.suffix == ".toml" else [ChipSet(path, view, rename)]
    sets += [ChipSet(path, "none", weight=4) for path in no_ship]
    card = train_classifier(sets, read_parts(parts, root) if parts else {}, out, settings, head_only)
    views = {name: row for name, row in card.validation.items() if "accepted" in row}
    _print_validation(views, {key: key.replace("_", " ") for key in ("chips", "accuracy", "accepted", "when_accepted")})
    tell(f"Model written to {out}. Use it with: shipsight classify IMAGE --model {shlex.quote(str(out))}")


@train.command()
@click.argument("grammars", metavar="[GRAMMAR]...", type=options.PATH, nargs=-1)
@_any_run
@click.option("--base", default="sentence-transformers/all-MiniLM-L6-v2", help="The text encoder: a name or a folder.")
@click.option("--exclude", type=options.PATH, multiple=True, metavar="JSONL", help="Test questions, to keep out.")
def assistant(grammars: Sequence[Path], out: Path, base: str, exclude: Sequence[Path], **schedule: Any) -> None:
    """Train the model that reads questions, and export a folder that --assistant loads.

    It learns from questions that the shipped grammar generates. GRAMMAR is a .toml file of further wordings.
    """
    import shipsight.vlm  # noqa: F401  (says so if the extra is missing)
    from shipsight.training.assistant.run import train_assistant

    settings = _settings({"base": None}, "base", None, validation_share=0, **schedule)
    card = train_assistant(grammars, base, exclude, out, settings)
    _print_validation(card.validation, {"questions": "questions", "right": "all labels right"})
    tell(f"Model written to {out}. Use it with: shipsight chat IMAGE --assistant {shlex.quote(str(out))}")
