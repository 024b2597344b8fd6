"""`shipsight detect`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shipsight.cli import options
from shipsight.cli.display import counted, print_table, progress_bar, tell
from shipsight.errors import OutputError

if TYPE_CHECKING:
    from shipsight.scene import ReadOptions
    from shipsight.ships import Ships

TABLE_ROWS = 20
READINGS_SHOWN = 5


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "-o",
    "--out",
    type=options.PATH,
    multiple=True,
    help="A .csv, .geojson, .png, .json (COCO), .txt (DOTA) or .xml (VOC) file. May be repeated.",
)
@click.option("--format", help=f"csv, geojson, png, {options.LABEL_FORMATS}. Default: by the extension.")
@options.min_score
@options.choice("--engine", "fast", default="fast", expose_value=False, help="The detector to use.")
@options.model
@options.reading
def detect(
    inputs: Sequence[str],
    out: Sequence[Path],
    format: str | None,
    min_score: float | None,
    model: Path | None,
    reading: "ReadOptions",
) -> None:
    """Find the ships in images or folders of them. Without -o, print a short table."""
    from shipsight import export, pipeline

    images = pipeline.list_inputs(inputs)
    if format and len(out) != 1:
        raise OutputError("--format describes one output. Give exactly one -o.")
    for path in out:
        export.check_output(path, format, [Path(image) for image in images])
    with progress_bar("Searching") as advance:
        ships = pipeline.detect(images, min_score=min_score, model=model, progress=advance, **asdict(reading))
    deliver(ships, out, format)


def deliver(ships: "Ships", out: Sequence[Path], format: str | None = None) -> None:
    """Write the ships to each output or else print them, and say how the images were read."""
    for path in out:
        ships.save(path, format)
    _tell_readings(ships)
    if not out and len(ships):
        _print_ships(ships)
    unplaced = sum(not image.georeferenced for image in ships.images)
    if unplaced and (format == "geojson" or any(path.suffix.lower() == ".geojson" for path in out)):
        tell(f"Ships from {counted(unplaced, 'image')} without georeferencing have no geometry in the GeoJSON.")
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
    columns = ["image", "id", "score", *where]
    print_table(columns, [[record[column] for column in columns] for record in ships[:TABLE_ROWS].records()])
    if len(ships) > TABLE_ROWS:
        tell(f"... and {len(ships) - TABLE_ROWS:,} more. Add -o ships.csv for all of them.")
