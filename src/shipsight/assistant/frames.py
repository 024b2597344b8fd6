"""From the network's labels to a call. Whatever the labels are, the call is a valid one."""

from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from shipsight.assistant import calls
from shipsight.assistant.calls import Bound, Filter, Selection, Tool

WORD_HEADS = ("role", "kind", "test", "unit")
"""These label each word. All other heads label the whole question."""
TYPE_ROLES, SPLIT = ("type", "except_type", "other_type", "against"), "split"
WORD_ROLES = ("name", "unmeasured")
SURE = {
    "low": Bound(quantity="score", test="under", value=0.8),
    "high": Bound(quantity="score", test="at_least", value=0.9),
}
MAX_RANGE = 10_000  # of ids
PLAIN_SLOTS = ("among", "ais", "size", "lying", "place", "part", "order", "relation", "spot")
TAKEN = {"one": 1, "two": 2, "few": 5}
LENGTHS = ("length", "width", "distance")
BOUNDED = (*LENGTHS, "score", "confidence", "axis", "lon", "lat", "x", "y")


class Number(NamedTuple):
    value: float
    role: str
    test: str
    unit: str


class Frame(NamedTuple):
    slots: dict[str, str]
    types: list[tuple[str, str]]
    """The role and the name of each."""
    numbers: list[Number]
    text: str
    words: dict[str, str]
    """For each of `WORD_ROLES`."""

    def named(self, role: str) -> list[str]:
        return [*dict.fromkeys(name for its, name in self.types if its == role)]

    def whole(self, role: str) -> list[int]:
        return [int(one.value) for one in self.numbers if one.role == role and 0 <= one.value <= calls.MAX_NUMBER]

    def point(self, *roles: str) -> list[float] | None:
        values = {one.role: _signed(one) for one in self.numbers}
        return [values[role] for role in roles] if values.keys() >= {*roles} else None


def to_call(frame: Frame, last: Tool | None) -> Tool:
    """`last` is the call that a fragment, such as "and in the south?", changes."""
    slots, ships = frame.slots, _selection(frame)
    tool, quantity = slots.get("tool"), slots.get("quantity", "all")
    if frame.words["unmeasured"] and tool not in ("decline", "look", "describe", "caption", "compare"):
        return calls.Decline(condition=frame.words["unmeasured"][:80])
    if tool == "again":
        return _amended(last if isinstance(last, calls.OnShips) else calls.Find(), ships, frame)
    about = {"ships": ships if quantity == "distance" else _tied_to_target(ships)}
    needed = next(({"test": one.test, "than": int(one.value)} for one in frame.numbers if one.role == "count"), {})
    made: dict[str | None, tuple[str, dict[str, Any]]] = {
        "count": ("count_ships", about),
        "whether": ("count_ships", about | {"form": tool} | needed),
        "share": ("count_ships", about | {"form": tool}),
        "find": ("find_ships", about),
        **{shape: ("locate_ships", about | {"shape": shape}) for shape in ("hbb", "obb", "mask")},
        "measure": (
            "measure_ships",
            about | {"quantity": quantity, "statistic": slots.get("statistic"), "unit": slots.get("answer_unit")},
        ),
        "tally": ("tally_ships", about | {"by": slots.get("by", "type")}),
        "classify": (
            "classify_ships",
            about | {"aspect": slots.get("aspect", "type"), "against": [None, *frame.named("against")][-1]},
        ),
        "describe": ("describe_view", {}),
        "caption": ("describe_view", {"caption": True}),
        "look": ("look_at_picture", about | {"question": frame.text[: calls.MAX_QUESTION]}),
    }
    if frame.types:
        made["compare"] = "compare_types", {"types": [*dict.fromkeys(name for _, name in frame.types)][:4]}
    name, arguments = made.get(tool, ("cannot_tell", {"topic": slots.get("topic", "unrelated")}))
    return calls.parse_call(name, msgspec.to_builtins(arguments))


def _selection(frame: Frame) -> Selection:
    slots: dict[str, Any] = frame.slots
    anchor, ranks = slots.get("anchor"), [rank for rank in frame.whole("rank") if rank]
    ordered = anchor not in (None, "any", "previous", "dark")
    other = Filter(
        among="previous" if anchor == "previous" else "scene",
        ids=frame.whole("other_id"),
        types=frame.named("other_type"),
        ais="dark" if anchor == "dark" else None,
        mmsi=next(iter(frame.whole("other_mmsi")), None),
        order=anchor if ordered else None,
        limit=1 if ordered else None,
    )
    taken = TAKEN.get(slots.get("take", "")) if "order" in slots else None
    ids = [int(one.value) for one in frame.numbers if one.role == "id"]
    if ids and (ends := frame.whole("last_id")):
        ids += range(ids[-1] + 1, min(ends[0], ids[-1] + MAX_RANGE) + 1)
    return Selection(
        **{name: slots[name] for name in PLAIN_SLOTS if name in slots},
        ids=ids,
        name=frame.words["name"][:60],
        types=frame.named("type"),
        except_types=frame.named("except_type"),
        mmsi=next(iter(frame.whole("mmsi")), None),
        on_land=True if "on_land" in slots else None,
        bounds=_bounds(frame.numbers) + ([SURE[slots["sure"]]] if "sure" in slots and not frame.whole("score") else []),
        skip=ranks[0] - 1 if ranks else int(slots.get("take") == "rest"),
        limit=1 if ranks else next(filter(None, frame.whole("limit")), taken),
        other=other if anchor or other != Filter() else None,
        lonlat=frame.point("at_lon", "at_lat"),
        pixel=frame.point("at_x", "at_y"),
    )


def _tied_to_target(ships: Selection) -> Selection:
    """A ship or a place that the question names to no stated end is one to look near."""
    if ships.relation or ships.order in ("nearest", "farthest") or any(b.quantity == "distance" for b in ships.bounds):
        return ships
    if ships.lonlat or ships.pixel:
        return replace(ships, order="nearest", limit=ships.limit or 1)
    return replace(ships, relation="near") if ships.other or ships.spot else ships


def _bounds(numbers: list[Number]) -> list[Bound]:
    """In "between 1 and 2 km", the first number takes the unit of the second."""
    units = {one.role: one.unit for one in numbers if one.unit}
    return [
        _bound(one._replace(unit=one.unit or units.get(one.role, "") * (one.role in LENGTHS)))
        for one in numbers
        if one.role in BOUNDED
    ]


def _bound(number: Number) -> Bound:
    value = _signed(number)
    if number.role in ("score", "confidence") and value > 1:
        value /= 100
    unit = number.unit if number.role in LENGTHS and number.unit not in ("", "percent", "negative") else None
    return msgspec.convert({"quantity": number.role, "test": number.test, "value": value, "unit": unit}, Bound)


def _signed(number: Number) -> float:
    return -abs(number.value) if number.unit == "negative" and number.role.endswith(("lon", "lat")) else number.value


def _amended(last: calls.OnShips, new: Selection, frame: Frame) -> Tool:
    old = last.ships
    if isinstance(last, calls.Classify) and last.against and new == Selection(types=new.types[:1]) != Selection():
        return replace(last, against=new.types[0])
    if isinstance(last, calls.Measure) and "answer_unit" in frame.slots:
        last = replace(last, unit=frame.slots["answer_unit"])
    for number in (one for one in frame.numbers if one.role == "value"):
        if old.bounds:
            bound = old.bounds[-1]
            changed = Number(number.value, bound.quantity, bound.test, number.unit or bound.unit or "")
            old = replace(old, bounds=[*old.bounds[:-1], _bound(changed)])
        else:
            new = replace(new, ids=frame.whole("value"))
    if new.ids and old.other and old.other.ids and not old.ids and old.among == "scene":
        new = replace(new, ids=[], other=Filter(ids=new.ids))
    changes = {name: value for name in new.__struct_fields__ if (value := getattr(new, name)) and value != "scene"}
    if (
        new.ids
        or new.mmsi
        or new.name
        or "among" in changes
        or (changes.keys() - {"other"} and (old.ids or old.mmsi or old.name))
    ):
        old = Selection(other=old.other if isinstance(last, calls.Measure) else None)
    if new.place:
        changes["part"] = new.part
    if new.limit:
        changes["skip"] = new.skip
    changes["bounds"] = [one for one in old.bounds if one.quantity not in {b.quantity for b in new.bounds}] + new.bounds
    return replace(last, ships=replace(old, **changes))
