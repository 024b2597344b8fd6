"""`shipsight data`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from shipsight.cli import options
from shipsight.cli.display import counted, tell
from shipsight.errors import OutputError

if TYPE_CHECKING:
    from shipsight.labels import LabelledImage

app = Typer(help="Convert and look at labels.", no_args_is_help=True)

Labels = Annotated[Path, Argument(help="A label file or a folder of them, in any format.")]


@app.command()
def convert(
    labels: Labels,
    out: Annotated[Path, Option("--out", "-o", help="A .json file for COCO, or else a folder.")],
    format: Annotated[
        str | None, Option(help="coco, coco-rle, dota, yolo, yolo-obb, yolo-polygon, voc or hrsc.")
    ] = None,
    images: options.Images = None,
    classes: options.Classes = None,
) -> None:
    """Convert labels to another format. Every class is kept unless --classes names some."""
    from shipsight.labels import write_labels

    if out.resolve() == labels.resolve():
        raise OutputError(f"{out}: is the input, and would be overwritten. Choose another output.")
    dataset = _read(labels, images, classes)
    write_labels(dataset, out, format)
    _tell_written(dataset, out)


@app.command()
def show(
    labels: Labels,
    out: Annotated[Path, Option("--out", "-o", help="A folder, or a .png for one image.")] = Path("shipsight-labels"),
    limit: Annotated[int | None, Option(min=1, help="Draw only this many images.")] = None,
    images: options.Images = None,
    classes: options.Classes = None,
    sensor: options.Sensor = None,
    bands: options.Bands = None,
    units: options.Units = None,
    stretch: options.Stretch = None,
    nodata: options.Nodata = None,
) -> None:
    """Draw labels on their images."""
    from shipsight.export import check_output
    from shipsight.export.overlay import write_labelled
    from shipsight.files import staged

    dataset = _read(labels, images, classes)[:limit]
    check_output(out, "png", [image.require_file() for image in dataset])
    with staged(out) as draft:
        write_labelled(dataset, draft, options.read_options(sensor, bands, units, stretch, nodata))
    _tell_written(dataset, out)


def _read(labels: Path, images: Path | None, classes: str | None) -> list["LabelledImage"]:
    from shipsight.labels import keep_ships, read_labels

    return keep_ships(read_labels(labels, images), options.names(classes) or ["all"], labels)


def _tell_written(dataset: list["LabelledImage"], out: Path) -> None:
    total = sum(len(image.labels) for image in dataset)
    tell(f"{counted(total, 'label')} in {counted(len(dataset), 'image')}, written to {out}")
