"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, TypeVar

from typer import BadParameter, Option

if TYPE_CHECKING:
    from shipsight.scene import ReadOptions

Number = TypeVar("Number", int, float)

READING = "How to read the images (by default, worked out from each file)"

Sensor = Annotated[Literal["sar", "optical"] | None, Option(help="The kind of image.", rich_help_panel=READING)]
Bands = Annotated[
    str | None,
    Option(metavar="4,3,2", help="One band, or red, green and blue; counted from 1.", rich_help_panel=READING),
]
Units = Annotated[
    Literal["amplitude", "power", "db"] | None, Option(help="What SAR values are.", rich_help_panel=READING)
]
Stretch = Annotated[
    str | None, Option(metavar="BLACK,WHITE", help="The values to show as black and white.", rich_help_panel=READING)
]
Nodata = Annotated[float | None, Option(help="The value that marks missing data.", rich_help_panel=READING)]

Model = Annotated[Path | None, Option(metavar="DIR", help="A model folder, in place of the shipped one.")]
MinScore = Annotated[float | None, Option(min=0, max=1, help="The least score to count. Default: the model's own.")]
Images = Annotated[Path | None, Option(help="The images' folder, or the raster under GeoJSON or GeoPackage labels.")]
Classes = Annotated[str | None, Option(metavar="ship,boat", help="The classes that count as ships, or all.")]


def names(text: str | None) -> list[str] | None:
    return [name.strip() for name in text.split(",")] if text else None


def _numbers(text: str | None, kind: Callable[[str], Number], flag: str) -> tuple[Number, ...] | None:
    try:
        return tuple(map(kind, text.split(","))) if text else None
    except ValueError:
        raise BadParameter(f"{text!r} isn't numbers with commas between them.", param_hint=flag) from None


def read_options(sensor: Sensor, bands: Bands, units: Units, stretch: Stretch, nodata: Nodata) -> "ReadOptions":
    from shipsight.scene import ReadOptions

    return ReadOptions(sensor, _numbers(bands, int, "--bands"), units, _numbers(stretch, float, "--stretch"), nodata)
