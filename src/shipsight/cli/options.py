"""Options that several commands share."""

from collections.abc import Callable
from functools import reduce, wraps
from pathlib import Path
from typing import Any

import click

PATH = click.Path(path_type=Path)
LABEL_FORMATS = "coco, coco-rle, dota, yolo, yolo-obb, yolo-polygon, voc or hrsc"


def comma_list(kind: Callable[[str], Any]) -> Callable[[click.Context, click.Parameter, str | None], Any]:
    def parse(_context: click.Context, _parameter: click.Parameter, text: str | None) -> list[Any] | None:
        try:
            return [kind(item.strip()) for item in text.split(",")] if text else None
        except ValueError:
            raise click.BadParameter(f"{text!r} isn't numbers with commas between them.") from None

    return parse


def choice(flag: str, *values: str, **settings: Any) -> Any:
    return click.option(flag, type=click.Choice(values, case_sensitive=False), **settings)


def together(*decorators: Callable[..., Any]) -> Callable[..., Any]:
    """Several options as one decorator, in the order that the help shows them."""
    return lambda command: reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)


def _pairs(_context: click.Context, _parameter: click.Parameter, text: str | None) -> dict[str, str]:
    try:
        return dict(item.split("=") for item in text.split(",")) if text else {}
    except ValueError:
        raise click.BadParameter(f"{text!r} isn't OLD=NEW pairs with commas between them.") from None


def _land(_context: click.Context, _parameter: click.Parameter, text: str | None) -> str | bool:
    return False if text == "none" else text or True


def png_path(text: str) -> Path:
    if Path(text).suffix.lower() != ".png":
        raise click.BadParameter("it is a picture, so its name must end in .png.")
    return Path(text)


labels = click.argument("labels", type=PATH)
model = click.option("--model", type=PATH, metavar="DIR", help="A model folder, in place of the shipped one.")
engine = choice("--engine", "fast", "vlm", default="fast", help="The small networks, or the visual-language model.")
mask_model = click.option(
    "--mask-model", metavar="sam|DIR", help="SAM, or a folder, in place of the shipped mask network."
)
llm_model = click.option("--llm-model", metavar="NAME", help="Which of that server's models.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
min_score = click.option(
    "--min-score", type=click.FloatRange(0, 1), metavar="S", help="The least score to count. Default: the model's own."
)
images = click.option(
    "--images", type=PATH, help="The images' folder, or the raster under GeoJSON or GeoPackage labels."
)
classes = click.option(
    "--classes", callback=comma_list(str), metavar="ship,boat", help="The classes that count as ships, or all."
)
knowledge = click.option("--knowledge", type=PATH, metavar="TOML", help="Types and parts to add to the knowledge base.")
view = choice("--view", "overhead", "side", default="overhead", help="Where the images were taken from.")
rename = click.option("--rename", callback=_pairs, metavar="OLD=NEW,...", help="The types of folders named otherwise.")
analysis = together(
    click.option("--classifier", type=PATH, metavar="DIR", help="A classifier's folder, in place of the shipped one."),
    knowledge,
    click.option(
        "--aoi", metavar="AREA", help="Search only here: WEST,SOUTH,EAST,NORTH in degrees, WKT or a GIS file."
    ),
    click.option(
        "--land",
        metavar="FILE",
        callback=_land,
        help="Your own land polygons or raster, or none to keep what lies inland.",
    ),
    click.option("--structures", type=PATH, metavar="FILE", help="Platforms, turbines and the like, to leave out."),
    click.option("--ais", type=PATH, multiple=True, metavar="FILE", help="AIS reports to match. May be repeated."),
    choice("--ais-dates", "day-first", "month-first", help="How to read a date such as 01/02/2024."),
    click.option("--time", metavar="ISO8601", help="When the images were taken. Default: what each product says."),
)
asking = together(
    click.option("--llm", metavar="URL", help="An OpenAI-compatible server to choose the tools. It never gets pixels."),
    llm_model,
    click.option(
        "--assistant", type=PATH, metavar="DIR", help="A question reader's folder, in place of the shipped one."
    ),
)

_READING = {
    "sensor": choice("--sensor", "sar", "optical", help="The kind of image. Default: worked out from each file."),
    "bands": click.option(
        "--bands", callback=comma_list(int), metavar="4,3,2", help="One band, or red, green and blue."
    ),
    "units": choice("--units", "amplitude", "power", "db", help="What SAR values are."),
    "stretch": click.option("--stretch", callback=comma_list(float), metavar="LOW,HIGH", help="Black and white."),
    "nodata": click.option("--nodata", type=float, help="The value that marks missing data."),
}


def reading(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options that say how to read images, and pass them to the command as one `reading` argument."""

    @wraps(command)
    def gathered(**arguments: Any) -> None:
        from shipsight.scene import ReadOptions

        overrides = {name: arguments.pop(name) for name in _READING}
        command(reading=ReadOptions(**overrides), **arguments)

    return together(*_READING.values())(gathered)
