"""`shipsight data`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from shipsight.cli import options
from shipsight.cli.display import counted, tell
from shipsight.errors import OutputError

if TYPE_CHECKING:
    from shipsight.labels import LabelledImage
    from shipsight.scene import ReadOptions


@click.group()
def data() -> None:
    """Convert and look at labels."""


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


def _read(labels: Path, images: Path | None, classes: list[str] | None) -> list["LabelledImage"]:
    from shipsight.labels import keep_ships, read_labels

    return keep_ships(read_labels(labels, images), classes or ["all"], labels)


def _tell_written(dataset: list["LabelledImage"], out: Path) -> None:
    total = sum(len(image.labels) for image in dataset)
    tell(f"{counted(total, 'label')} in {counted(len(dataset), 'image')}, written to {out}")
