"""Choosing a result format, and writing it atomically."""

from collections.abc import Sequence
from pathlib import Path

from shipsight import labels
from shipsight.errors import OutputError
from shipsight.export import geojson, overlay, table
from shipsight.export.as_labels import as_labels
from shipsight.files import staged
from shipsight.ships import Ships

FORMATS = ("csv", "geojson", "png", *labels.WRITABLE)
BY_SUFFIX = {".csv": "csv", ".geojson": "geojson", ".png": "png", **labels.BY_SUFFIX}


def check_output(path: Path, format: str | None, inputs: Sequence[Path]) -> str:
    """The format to write. Raises now what would otherwise go wrong after the search."""
    format = format or BY_SUFFIX.get(path.suffix.lower())
    if format not in FORMATS:
        raise OutputError(
            f"{path}: the format isn't known. End the name in {', '.join(BY_SUFFIX)}, "
            f"or give --format as one of {', '.join(FORMATS)}."
        )
    if format in ("csv", "geojson", "coco", "coco-rle"):
        targets = [path]
    elif format == "png":
        targets = overlay.picture_paths(inputs, path)
    else:
        targets = labels.label_paths(inputs, path, ".txt")
    if path.is_dir() and targets == [path]:
        raise OutputError(f"{path}: is a folder. Name a file.")
    if clash := {target.resolve() for target in targets} & {one.resolve() for one in inputs}:
        raise OutputError(f"{clash.pop()}: is an input, and would be overwritten. Choose another output.")
    return format


def save(ships: Ships, path: Path, format: str | None = None) -> None:
    format = check_output(path, format, [image.path for image in ships.images])
    if format in labels.WRITABLE:
        labels.write_labels(as_labels(ships), path, format)
        return
    with staged(path) as draft:
        {"csv": table.write, "geojson": geojson.write, "png": overlay.write}[format](ships, draft)
