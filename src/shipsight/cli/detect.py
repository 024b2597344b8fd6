"""`shipsight detect`."""

from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from shipsight.cli import options
from shipsight.cli.display import counted, print_table, progress_bar, tell
from shipsight.errors import OutputError

if TYPE_CHECKING:
    from shipsight.ships import Ships

TABLE_ROWS = 20
READINGS_SHOWN = 5


def detect(
    inputs: Annotated[list[str], Argument(metavar="INPUT...", help="Images, or folders of them.")],
    out: Annotated[
        list[Path] | None,
        Option("--out", "-o", help=".csv, .geojson, .png, .json (COCO), .txt (DOTA) or .xml (VOC). May be repeated."),
    ] = None,
    format: Annotated[
        str | None,
        Option(help="csv, geojson, png, coco, coco-rle, dota, yolo, yolo-obb, yolo-polygon, voc or hrsc."),
    ] = None,
    min_score: options.MinScore = None,
    engine: Annotated[Literal["fast"], Option(help="The detector to use.")] = "fast",
    model: options.Model = None,
    sensor: options.Sensor = None,
    bands: options.Bands = None,
    units: options.Units = None,
    stretch: options.Stretch = None,
    nodata: options.Nodata = None,
) -> None:
    """Find the ships in images. Without -o, print a short table."""
    from shipsight import export, pipeline

    reading = options.read_options(sensor, bands, units, stretch, nodata)
    images = pipeline.list_inputs(inputs)
    if format and len(out or []) != 1:
        raise OutputError("--format describes one output. Give exactly one -o.")
    for path in out or []:
        export.check_output(path, format, [Path(image) for image in images])
    with progress_bar("Searching") as advance:
        ships = pipeline.detect(images, min_score=min_score, model=model, progress=advance, **asdict(reading))
    deliver(ships, out or [], format)


def deliver(ships: "Ships", out: list[Path], format: str | None = None) -> None:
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
