"""`shipsight data`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shipsight.cli import options
from shipsight.cli.display import counted, progress_bar, tell
from shipsight.errors import LabelError, OutputError

if TYPE_CHECKING:
    from shipsight.labels import LabelledImage
    from shipsight.scene import ReadOptions


@click.group()
def data() -> None:
    """Convert and look at labels, and build instruction data."""


@data.command()
@options.labels
@click.option("-o", "--out", type=options.PATH, required=True, help="A .json file for COCO, or else a folder.")
@click.option("--format", help=f"{options.LABEL_FORMATS}.")
@options.images
@options.classes
def convert(labels: Path, out: Path, format: str | None, images: Path | None, classes: list[str] | None) -> None:
    """Convert a label file or folder to another format. Every class is kept unless --classes names some."""
    from shipsight.labels import write_labels

    if out.resolve() == labels.resolve():
        raise OutputError(f"{out}: is the input, and would be overwritten. Choose another output.")
    dataset = _read(labels, images, classes)
    write_labels(dataset, out, format)
    _tell_written(dataset, out)


@data.command()
@options.labels
@click.option("-o", "--out", type=options.PATH, default="shipsight-labels", help="A folder, or a .png for one image.")
@click.option("--limit", type=click.IntRange(1), help="Draw only this many images.")
@options.images
@options.classes
@options.reading
def show(
    labels: Path, out: Path, limit: int | None, images: Path | None, classes: list[str] | None, reading: "ReadOptions"
) -> None:
    """Draw labels on their images."""
    from shipsight.export import check_output
    from shipsight.export.overlay import write_labelled
    from shipsight.files import staged

    dataset = _read(labels, images, classes)[:limit]
    check_output(out, "png", [image.require_file() for image in dataset])
    with staged(out) as draft:
        write_labelled(dataset, draft, reading)
    _tell_written(dataset, out)


@data.command()
@click.argument("label_files", metavar="LABELS...", type=options.PATH, nargs=-1, required=True)
@click.option("-o", "--out", type=options.PATH, required=True, help="The folder to write to.")
@click.option("--tile", type=click.IntRange(64), default=1024, help="A longer image is cut into tiles of this size.")
@click.option("--digits", type=click.IntRange(2, 5), default=3, help="The decimals of each coordinate.")
@click.option("--upright", is_flag=True, help="Ships with only a horizontal box lie upright, so it is their OBB too.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Seeds the wording and the choice of empty tiles.")
@options.images
@options.classes
@options.reading
def instruct(
    label_files: Sequence[Path], out: Path, images: Path | None, classes: list[str] | None, **recipe: Any
) -> None:
    """Turn detection labels into Popeye's instructions and answers, as LLaVA JSON."""
    from shipsight.instructions.unified import Recipe, build_instructions
    from shipsight.labels import keep_ships, read_labels

    _check_folder(out)
    dataset = [
        one for path in dict.fromkeys(label_files) for one in keep_ships(read_labels(path, images), classes, path)
    ]
    records = build_instructions(dataset, Recipe(**recipe), out)
    tell(f"{counted(len(records), 'instruction')} from {counted(len(dataset), 'image')}, written to {out}")


@data.command()
@click.argument("folders", metavar="FOLDER...", type=options.PATH, nargs=-1, required=True)
@click.option("-o", "--out", type=options.PATH, required=True, help="The folder to write to.")
@click.option("--test", is_flag=True, help="Build the caption and VQA test sets, in place of the dialogues.")
@click.option(
    "--degraded", type=click.FloatRange(0, 1), default=0.2, help="The share of images that get a spoilt copy."
)
@click.option("--parts", type=options.PATH, metavar="CSV", help="The parts that some of the images show.")
@click.option("--root", type=options.PATH, help="The folder that the paths in --parts start from.")
@click.option(
    "--llm", metavar="URL", help="An OpenAI-compatible vision model to write the text. It is sent the images."
)
@options.llm_model
@options.model
@options.knowledge
@options.rename
@click.option("--seed", type=click.IntRange(0), default=0, help="Seeds the wording and the spoilt copies.")
def reason(
    folders: Sequence[Path],
    out: Path,
    test: bool,
    degraded: float,
    parts: Path | None,
    root: Path | None,
    llm: str | None,
    llm_model: str | None,
    model: Path | None,
    knowledge: Path | None,
    rename: dict[str, str],
    seed: int,
) -> None:
    """Build IFShip's reasoning dialogues, as LLaVA JSON. Each FOLDER holds a folder of images for each type."""
    from shipsight.classification.examiner import Examiner
    from shipsight.classification.folders import read_class_folders, read_parts
    from shipsight.instructions.reason import Builder, Recipe
    from shipsight.models.chat import Chat
    from shipsight.models.folder import SHIPPED_CLASSIFIER

    _check_folder(out, folders)
    images = [image for folder in dict.fromkeys(folders) for image in read_class_folders(folder, rename)]
    recipe = Recipe(test, degraded, read_parts(parts, root) if parts else {}, seed)
    builder = Builder(
        Examiner(model or SHIPPED_CLASSIFIER, knowledge), Chat(llm, llm_model) if llm else None, recipe, out
    )
    with progress_bar("Writing") as advance:
        files = builder.build(images, advance)
    rejected = files.pop("rejected")
    counts = ", ".join(f"{name} {len(records):,}" for name, records in files.items())
    tell(f"Model-labelled, and written to {out}: {counts}")
    if rejected:
        example = f"{rejected[0]['image']} ({rejected[0]['cause']})"
        raise LabelError(f"{counted(len(rejected), 'image')} gave no record, such as {example}. {out} lists them.")


def _check_folder(out: Path, sources: Sequence[Path] = ()) -> None:
    if out.is_file() or out.suffix == ".json" or any(out.resolve().is_relative_to(one.resolve()) for one in sources):
        raise OutputError(f"{out}: can't hold the data set's files. Name a folder outside the images' own.")


def _read(labels: Path, images: Path | None, classes: list[str] | None) -> list["LabelledImage"]:
    from shipsight.labels import keep_ships, read_labels

    return keep_ships(read_labels(labels, images), classes or ["all"], labels)


def _tell_written(dataset: list["LabelledImage"], out: Path) -> None:
    total = sum(len(image.labels) for image in dataset)
    tell(f"{counted(total, 'label')} in {counted(len(dataset), 'image')}, written to {out}")
