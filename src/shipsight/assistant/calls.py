"""The tools, as types. The local model, an outside one, the HTTP API and MCP all call these."""

from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta, Struct, field

from shipsight.errors import QuestionError

MAX_QUESTION = 500  # characters
MAX_NUMBER = 1e12

Number = Annotated[float, Meta(ge=-MAX_NUMBER, le=MAX_NUMBER)]
Unit = Literal["m", "km", "ft", "nmi", "mi", "px"]
Quantity = Literal["length", "width", "score", "confidence", "axis", "lon", "lat", "x", "y", "distance"]
Test = Literal["over", "at_least", "under", "at_most", "about"]
Place = Literal[
    "top", "bottom", "left", "right", "top_left", "top_right", "bottom_left", "bottom_right", "centre", "off_centre",
    "edge", "north", "south", "east", "west", "north_west", "north_east", "south_west", "south_east",
]  # fmt: skip
Order = Literal[
    "longest", "shortest", "widest", "narrowest", "surest", "least_sure", "nearest", "farthest", "last",
    "topmost", "bottommost", "leftmost", "rightmost", "northernmost", "southernmost", "easternmost", "westernmost",
]  # fmt: skip
Relation = Literal[
    "near", "longer", "shorter", "wider", "narrower", "same_type",
    "top", "bottom", "left", "right", "north", "south", "east", "west",
]  # fmt: skip
Topic = Literal["flag", "owner", "cargo", "people", "motion", "voyage", "build", "intent", "surroundings", "unrelated"]
Types = Annotated[
    list[str], Meta(description="Any of: a type such as oil_tanker, or military, civilian, cargo, classified, untyped.")
]


class Strict(Struct, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    pass


class Bound(Strict):
    """A condition on a number. Scores run from 0 to 1. Distance is to `other`, `lonlat`, `pixel` or `spot`."""

    quantity: Quantity
    test: Test
    value: Number
    unit: Annotated[Unit | None, Meta(description="Default: metres, or pixels without georeferencing.")] = None


class Filter(Strict):
    """The ships that meet every condition given. With none, all of them."""

    among: Annotated[
        Literal["scene", "previous", "others"],
        Meta(description="previous: the ships of the last answer (it, those). others: all but those."),
    ] = "scene"
    ids: list[int] = field(default_factory=list)
    types: Types = field(default_factory=list)
    except_types: Types = field(default_factory=list)
    ais: Literal["matched", "dark", "no_coverage", "unmatched", "not_dark"] | None = None
    mmsi: int | None = None
    name: Annotated[str, Meta(max_length=60, description="As the ship broadcasts it.")] = ""
    size: Literal["small", "medium", "large", "above_mean", "below_mean"] | None = None
    lying: Literal["north_south", "east_west"] | None = None
    place: Annotated[Place | None, Meta(description="A half, a quadrant, the centre or the edge of the image.")] = None
    part: Annotated[Literal["third", "quarter"] | None, Meta(description="Narrows a half to its outer part.")] = None
    on_land: bool | None = None
    bounds: list[Bound] = field(default_factory=list)
    order: Order | None = None
    skip: Annotated[int, Meta(ge=0, description="1 begins with the second in order.")] = 0
    limit: Annotated[int, Meta(ge=1)] | None = None


class Selection(Filter):
    """The ships that meet every condition given. With none, all of them."""

    other: Annotated[
        Filter | None, Meta(description="The ships that `relation`, distances and nearest refer to. {} is any other.")
    ] = None
    relation: Annotated[Relation | None, Meta(description="To `other`: north is north of it, top is above it.")] = None
    lonlat: Annotated[list[Number], Meta(min_length=2, max_length=2)] | None = None
    pixel: Annotated[list[Number], Meta(min_length=2, max_length=2)] | None = None
    spot: Literal["centre", "top_left", "top_right", "bottom_left", "bottom_right"] | None = None


class Tool(Strict, tag_field="tool"):
    pass


class OnShips(Tool):
    ships: Selection = field(default_factory=Selection)


class Count(OnShips, tag="count_ships"):
    """Count ships, say whether there are any, or give their share of all."""

    form: Literal["number", "whether", "share"] = "number"
    test: Annotated[Test, Meta(description="With `than`, what `whether` asks of the count.")] = "over"
    than: int = 0


class Find(OnShips, tag="find_ships"):
    """Find, filter and sort ships, and list them."""


class Measure(OnShips, tag="measure_ships"):
    """Give a measurement of each ship, or a statistic of their lengths, widths or scores. ais gives the MMSI too."""

    quantity: Literal[
        "all", "length", "width", "size", "area", "axis", "position", "score", "ais", "name", "distance"
    ] = "all"
    statistic: Literal["mean", "median", "total", "range"] | None = None
    unit: Unit | None = None


class Locate(OnShips, tag="locate_ships"):
    """Give the ships' horizontal boxes, oriented boxes or masks, in pixels."""

    shape: Literal["hbb", "obb", "mask"] = "hbb"


class Tally(OnShips, tag="tally_ships"):
    """Count ships by type, AIS status, size or quadrant."""

    by: Literal["type", "ais", "size", "place"] = "type"


class Classify(OnShips, tag="classify_ships"):
    """Name a ship's type and say why, or why it isn't the type `against`. With no ship chosen, judge the picture."""

    aspect: Literal["type", "suitability", "features", "conditions"] = "type"
    against: str | None = None


class Compare(Tool, tag="compare_types"):
    """Say what is typical of one or more types of ship, and what tells them apart."""

    types: Annotated[list[str], Meta(min_length=1, max_length=4)]


class Describe(Tool, tag="describe_view"):
    """Describe the image: its size, sensor, place and time, and the ships in it."""

    caption: Annotated[bool, Meta(description="Add the visual-language model's caption.")] = False


class Look(OnShips, tag="look_at_picture", kw_only=True):
    """Pass an open question about how the picture, or one ship, looks to the visual-language model."""

    question: Annotated[str, Meta(min_length=1, max_length=MAX_QUESTION)]


class Decline(Tool, tag="cannot_tell"):
    """For what an image can't show, such as a flag, an owner, a cargo or a speed, and for anything off the subject."""

    topic: Topic = "unrelated"
    condition: Annotated[str, Meta(max_length=80, description="The words of a condition that no tool has.")] = ""


Call = Count | Find | Measure | Locate | Tally | Classify | Compare | Describe | Look | Decline
TOOLS: dict[str, type[Tool]] = {tool.__struct_config__.tag: tool for tool in get_args(Call)}


def parse_call(name: str, arguments: object) -> Tool:
    if name not in TOOLS:
        raise QuestionError(f"there is no tool {name!r}. Choose from {', '.join(TOOLS)}.")
    try:
        return msgspec.convert(arguments, TOOLS[name], strict=False)
    except msgspec.ValidationError as error:
        raise QuestionError(f"{name}: {error}. Follow the tool's schema.") from None


def schema(name: str) -> dict[str, Any]:
    """The JSON Schema of a tool's arguments, with no references, which small models' servers don't all follow."""
    whole = msgspec.json.schema(TOOLS[name])

    def inline(node: Any) -> Any:
        if isinstance(node, list):
            return [*map(inline, node)]
        if not isinstance(node, dict):
            return node
        node = whole["$defs"][node["$ref"].rpartition("/")[2]] | node if "$ref" in node else node
        return {key: inline(value) for key, value in node.items() if key not in ("$ref", "$defs", "title", "default")}

    arguments = inline(whole)
    del arguments["properties"]["tool"]
    return arguments | {"required": [key for key in arguments["required"] if key != "tool"]}
