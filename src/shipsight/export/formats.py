"""Choosing a result format, and writing it atomically."""

from collections.abc import Sequence
from pathlib import Path

import shapely

from shipsight import labels
from shipsight.errors import OutputError
from shipsight.export import geojson, gis, kml, overlay, report
from shipsight.export.as_labels import as_labels
from shipsight.export.layers import layers
from shipsight.export.table import write_records
from shipsight.files import spare_inputs, staged
from shipsight.ships import Ships


def _write_csv(ships: Ships, draft: Path) -> None:
    first, *others = layers(ships)
    if ships.outline_xy.shape[1]:
        for record, points, outlined in zip(first.records, ships.outline_xy, ships.outlined, strict=True):
            record["outline"] = shapely.to_wkt(shapely.polygons(points), 2) if outlined else None
        first = first._replace(columns=(*first.columns, "outline"))
    for layer in (first, *others):
        write_records(layer.path(draft), layer.columns, layer.records)


WRITERS = {
    "csv": _write_csv,
    "geojson": geojson.write,
    "gpkg": gis.write_geopackage,
    "shp": gis.write_shapefile,
    "kml": kml.write,
    "html": report.write,
    "png": overlay.write,
}
FORMATS = (*WRITERS, *labels.WRITABLE)
MAP_FORMATS = ("geojson", "gpkg", "shp", "kml")
OUTLINE_FORMATS = ("coco", "coco-rle", "yolo-polygon")
BY_SUFFIX = {f".{format}": format for format in WRITERS} | labels.BY_SUFFIX
SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx")


def check_output(path: Path, format: str | None, inputs: Sequence[Path], others: Sequence[Path] = ()) -> str:
    """The format to write. Raises now what would otherwise go wrong after the search.

    `inputs` are the images, and `others` any further files that the run reads.
    """
    format = format or BY_SUFFIX.get(path.suffix.lower())
    if format not in FORMATS:
        raise OutputError(
            f"{path}: the format isn't known. End the name in {', '.join(BY_SUFFIX)}, "
            f"or give --format as one of {', '.join(FORMATS)}."
        )
    if format == "shp" and path.suffix.lower() != ".shp":
        raise OutputError(f"{path}: a Shapefile's name must end in .shp.")
    if format == "png":
        targets = overlay.picture_paths(inputs, path)
    elif format in (*WRITERS, "coco", "coco-rle"):
        targets = [path]
    else:
        targets = labels.label_paths(inputs, path, ".txt")
    if path.is_dir() and targets == [path]:
        raise OutputError(f"{path}: is a folder. Name a file.")
    spare_inputs(targets, [*inputs, *others])
    return format


def save(ships: Ships, path: Path, format: str | None = None) -> None:
    format = check_output(path, format, [image.path for image in ships.images])
    if format in labels.WRITABLE:
        labels.write_labels(as_labels(ships, format in OUTLINE_FORMATS), path, format)
        return
    with staged(path) as draft:
        WRITERS[format](ships, draft)
    for suffix in SHAPEFILE_INDEXES if format == "shp" else ():
        path.with_suffix(suffix).unlink(missing_ok=True)  # an earlier file's index would hide the new ships
