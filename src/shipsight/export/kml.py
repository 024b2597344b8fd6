"""KML, with a folder for each layer. A ship has a pin as well as an outline, so it shows from any height."""

from html import escape
from pathlib import Path

import shapely

from shipsight.export.layers import column_type, layers
from shipsight.export.templating import render
from shipsight.ships import PIXEL_COLUMNS, Record, Ships

KML_TYPES = {str: "string", int: "int", float: "double", bool: "bool"}


def write(ships: Ships, draft: Path) -> None:
    render(
        "ships.kml",
        draft,
        title=draft.stem,
        layers=layers(ships),
        kml_type=lambda column: KML_TYPES[column_type(column)],
        rings=_rings,
        balloon=_balloon,
    )


def _rings(shape: shapely.Geometry) -> list[str]:
    rings = (shapely.get_coordinates(part) for part in shapely.get_parts(shape) if part.area)
    return [" ".join(f"{lon},{lat}" for lon, lat in ring.tolist()) for ring in rings]


def _balloon(record: Record) -> str:
    """A viewer reads this as HTML after it has read the XML, so its text is escaped here and again in the template."""
    shown = {key: value for key, value in record.items() if value is not None and key not in PIXEL_COLUMNS}
    return "<br>".join(f"<b>{key}</b> {escape(str(value))}" for key, value in shown.items())
