"""`shipsight detect`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shipsight.cli import options
from shipsight.cli.display import TABLE_ROWS, counted, print_table, progress_bar, tell
from shipsight.errors import OutputError, PartialFailure

if TYPE_CHECKING:
    from shipsight.scene import ReadOptions
    from shipsight.ships import Ships

READINGS_SHOWN = 5


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--out",
    type=options.PATH,
    multiple=True,
    help="A .csv, .geojson, .gpkg, .shp, .kml, .html, .png, .json (COCO), .txt (DOTA) or .xml (VOC) file. "
    "May be repeated.",
)
@click.option("--format", help=f"csv, geojson, gpkg, shp, kml, html, png, {options.LABEL_FORMATS}. Default: by -o.")
@options.min_score
@options.engine
@options.model
@click.option("--scorer", metavar="NAME|DIR", help="The CLIP-family model that scores the vlm engine's boxes.")
@click.option("--masks", is_flag=True, help="Outline each ship.")
@options.mask_model
@click.option("--classify", is_flag=True, help="Name each ship's type with reasons, or say why that can't be done.")
@options.analysis
@click.option("--ray", metavar="ADDRESS", help="Spread the scenes over this Ray cluster.")
@options.reading
def detect(
    inputs: Sequence[str],
    out: Sequence[Path],
    format: str | None,
    reading: "ReadOptions",
    **rest: Any,
) -> None:
    """Find the ships in images, Sentinel products, or folders of them. Without -o, print a short table.

    If a run over several inputs is stopped, the same command continues it.
    """
    from shipsight import export, pipeline

    images = pipeline.list_inputs(inputs)
    if format and len(out) != 1:
        raise OutputError("--format describes one output. Give exactly one -o.")
    others = [
        Path(name)
        for name in (*rest["ais"], rest["structures"], rest["aoi"], rest["land"])
        if isinstance(name, str | Path) and len(str(name)) < 255
    ]
    for path in out:
        export.check_output(path, format, [Path(image) for image in images], others)
    journal = out[0].absolute().parent / f".{out[0].name}.resume" if out and len(images) > 1 else None
    try:
        with progress_bar("Searching") as advance:
            ships = pipeline.detect(images, resume=journal, progress=advance, **asdict(reading), **rest)
    except PartialFailure as failure:
        if failure.result is not None:
            deliver(failure.result, out, format)
        raise
    deliver(ships, out, format)
    if journal:
        journal.unlink(missing_ok=True)


def deliver(ships: "Ships", out: Sequence[Path], format: str | None = None) -> None:
    """Write the ships to each output or else print them, and say how the images were read and what was left out."""
    from shipsight.export import MAP_FORMATS
    from shipsight.export.summary import summarise

    for path in out:
        ships.save(path, format)
    _tell_readings(ships)
    if not out and len(ships):
        _print_ships(ships)
    for line in summarise(ships):
        tell(line)
    unplaced = sum(not image.georeferenced for image in ships.images)
    if unplaced and any((format or path.suffix.lower()[1:]) in MAP_FORMATS for path in out):
        tell(f"Ships from {counted(unplaced, 'image')} without georeferencing have no geometry on the map.")
    written = f", written to {', '.join(map(str, out))}" if out else ""
    tell(f"{counted(len(ships), 'ship')} in {counted(len(ships.images), 'image')}{written}")


def _tell_readings(ships: "Ships") -> None:
    counts = Counter(image.reading for image in ships.images)
    example = {image.reading: image.name for image in ships.images}
    for reading, count in counts.most_common(READINGS_SHOWN):
        tell(f"{example[reading] if count == 1 else counted(count, 'image')}: {reading}")
    if len(counts) > READINGS_SHOWN:
        tell(f"... and {counted(len(counts) - READINGS_SHOWN, 'other reading')}")


def _print_ships(ships: "Ships") -> None:
    placed = any(image.georeferenced for image in ships.images)
    where = ["lon", "lat", "length_m", "width_m", "axis_deg"] if placed else ["xmin", "ymin", "xmax", "ymax"]
    columns = [
        "image",
        "id",
        "score",
        *where,
        *(name for name in ("ais_status", "mmsi", "type", "cause") if name in ships.details),
    ]
    shown = ships[(ships.ais_status != "dark").argsort(kind="stable")[:TABLE_ROWS]]
    print_table(columns, [[record[column] for column in columns] for record in shown.records()])
    if len(ships) > TABLE_ROWS:
        tell(f"... and {len(ships) - TABLE_ROWS:,} more. Add -o ships.csv for all of them.")
