"""The tools that count, list, measure and locate ships."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from shipsight import geometry
from shipsight.assistant import calls, phrases
from shipsight.assistant.calls import Filter, Selection, Unit
from shipsight.assistant.phrases import LISTED, amount, counted
from shipsight.assistant.quantities import CannotTell, Points, is_placed, nearest, unit_for, values
from shipsight.assistant.selection import TESTS, Chooser, Chosen, need_ais
from shipsight.classification.knowledge import spoken, with_article
from shipsight.classification.wording import listed
from shipsight.geometry import Array
from shipsight.ships import Ships

STATISTICS: dict[str, Callable[..., float]] = {"mean": np.mean, "median": np.median, "total": np.sum}
GROUPS = {"size": ("small", "medium", "large"), "place": ("top_left", "top_right", "bottom_left", "bottom_right")}
MAX_PICTURE = 4096  # the longest side of an image that may be a picture of one ship
SHAPES = {"hbb": "horizontal box", "obb": "oriented box", "mask": "mask"}


class Result(NamedTuple):
    text: str
    ships: Ships
    number: float | None = None
    """The one figure that was asked for, if there is one."""


def count(call: calls.Count, chooser: Chooser) -> Result:
    chosen = chooser.choose(call.ships)
    ships, total = chosen.ships, len(chosen.ships)
    what = f"{total} {phrases.of_selection(chosen.selection, total)}"
    number: float = total
    if call.form == "share":
        whole = len(chooser.choose(Filter(among=call.ships.among)).ships)
        number = round(100 * total / max(whole, 1), 1)
        what += f", which is {number}% of {whole}"
    named = f": {phrases.ids(ships.id.tolist())}" if 0 < total <= LISTED else ""
    if not total and call.ships == Selection() and max(chooser.inventory.image.size) <= MAX_PICTURE:
        seen = chooser.inventory.picture
        if seen.suitable and not len(chooser.inventory.known):
            view = "from the side, which the detector doesn't know" if seen.viewpoint == "side" else "that fills it"
            chosen.notes.append(f"But the classifier takes the picture for one ship {view}.")
    verdict = ("Yes. " if TESTS[call.test](np.array(total), call.than) else "No. ") * (call.form == "whether")
    return Result(_with_notes(f"{verdict}I count {what}{named}.", chosen), ships, number)


def find(call: calls.Find, chooser: Chooser) -> Result:
    chosen = chooser.choose(call.ships)
    order = chosen.selection.order
    shown = ["length", *(["width"] if order in ("widest", "narrowest") else [])]
    shown += ["score"] * (order in ("surest", "least_sure")) + ["place"]
    return _each(chosen, lambda ship: ", ".join(_facts(ship, shown, None) + _gaps(ship, chosen, None)), always=True)


def measure(call: calls.Measure, chooser: Chooser) -> Result:
    if call.quantity == "distance":
        return _distance(call, chooser)
    chosen = chooser.choose(call.ships)
    ships, quantity = chosen.ships, call.quantity
    unit = unit_for(ships, call.unit)
    if quantity in ("ais", "name"):
        need_ais(ships)
    if quantity == "name" and len(ships) and not any(ships.ais_name):
        raise CannotTell(f"an image shows no names, and the AIS gives none for {phrases.ids(ships.id.tolist())}")
    if quantity in ("length", "width", "size", "area") and unit == "px" and not call.unit:
        chosen.notes.append("I can't tell metres: the image has no georeferencing.")
    if quantity == "position" and not is_placed(ships):
        chosen.notes.append("I can't tell longitude or latitude: the image has no georeferencing.")
    if quantity == "area":
        chosen.notes.append("That is length times width, and so more than the hull covers.")
    if quantity == "axis":
        chosen.notes.append("That is the hull's line, clockwise from north. I can't tell which end is the bow.")
    if call.statistic and quantity in ("axis", "position", "ais", "name"):
        raise CannotTell(f"I give a {call.statistic} only of lengths, widths, areas, scores and distances")
    if call.statistic and len(ships):
        quantity = "length" if quantity in ("all", "size") else quantity
        return _statistic(chosen, quantity, values(ships, quantity, unit), call.statistic, unit)
    shown = {"size": ["length", "width"], "name": ["ais"], "all": ["length", "width", "position", "score"]}
    if quantity == "all":
        chosen = chosen._replace(ships=chooser.inventory.typed(ships) if len(ships) <= LISTED else ships)
        shown["all"] += ["axis"] * is_placed(ships) + ["ais"] * (ships.images[0].ais is not None) + ["type"]
    result = _each(chosen, lambda ship: ", ".join(_facts(ship, shown.get(quantity, [quantity]), unit)))
    if len(ships) == 1 and quantity in ("length", "width", "area", "axis", "score"):
        return result._replace(number=float(values(ships, quantity, unit)[0]))
    return result


def locate(call: calls.Locate, chooser: Chooser) -> Result:
    chosen = chooser.choose(call.ships)
    if call.shape == "mask":
        chosen = chosen._replace(ships=chooser.inventory.outlined(chosen.ships))

    def shape(ship: Ships) -> str:
        if call.shape != "mask":
            numbers = ship.hbb_xyxy if call.shape == "hbb" else ship.corners_xy
            return f"{SHAPES[call.shape]} [{', '.join(f'{one:.1f}' for one in numbers.ravel())}]"
        if not ship.outlined[0]:
            return "an empty mask"
        x, y = ship.outline_xy[0].mean(axis=0)
        return f"a mask of {geometry.area(ship.outline_xy[0]):.0f} px around ({x:.0f}, {y:.0f})"

    return _each(chosen, shape)


def tally(call: calls.Tally, chooser: Chooser) -> Result:
    chosen = chooser.choose(call.ships)
    if call.by in GROUPS:
        parts = [chooser.choose(replace(Selection(), **{call.by: name})) for name in GROUPS[call.by]]
        sizes = [int(np.isin(part.ships.id, chosen.ships.id).sum()) for part in parts]
        counts = {phrases.of_selection(part.selection, n): n for part, n in zip(parts, sizes, strict=True)}
    elif call.by == "ais":
        need_ais(chosen.ships)
        counts = dict(Counter(spoken(status) or "not checked" for status in chosen.ships.ais_status))
        unseen = counted(len(chosen.ships.unseen))
        chosen.notes.append(f"In the whole scene, the AIS has {unseen} with no detection.")
    else:
        chosen = chosen._replace(ships=chooser.inventory.typed(chosen.ships))
        if len(chosen.ships) and not any(chosen.ships.type):
            raise CannotTell(phrases.why_untyped(chosen.ships))
        found = Counter(name or "untyped" for name in chosen.ships.type)
        counts = {phrases.plural(phrases.kind(name), n): n for name, n in found.items()}
    total, ranked = len(chosen.ships), sorted(counts.items(), key=lambda item: -item[1])
    parted = f": {listed(f'{n} {name}' for name, n in ranked)}" if total else ""
    text = f"I count {total} {phrases.of_selection(chosen.selection, total)}{parted}."
    return Result(_with_notes(text, chosen), chosen.ships, total)


def each_line(chosen: Chosen, tell: Callable[[Ships], str], always: bool = False) -> str:
    """A line for each of the first ships, under a heading unless the question named them itself."""
    ships, selection = chosen.ships, chosen.selection
    total = len(ships)
    ranked = bool(selection.limit) and (total == 1 or not selection.skip)
    if not total:
        return f"I find no {phrases.of_selection(selection, 0, bool(selection.skip))}."
    lines = [f"#{ship.id[0]}: {tell(ship)}".removesuffix(".") + "." for ship in ships[:LISTED]]
    lines += [f"And {total - LISTED} more."] * (total > LISTED)
    what = phrases.of_selection(selection, total, ranked)
    if ranked and total == 1:
        return f"The {what} is {lines[0]}"
    if total <= LISTED and phrases.only_names(selection) and (selection != Selection() or not always):
        return "\n".join(lines)
    order = f", {phrases.ORDERS.get(selection.order, selection.order)} first" if selection.order and not ranked else ""
    order += f", after the first {selection.skip}" * bool(selection.skip)
    return "\n".join([f"{'The' if ranked else 'I find'} {total} {what}{order}:", *lines])


def _each(chosen: Chosen, tell: Callable[[Ships], str], always: bool = False) -> Result:
    return Result(_with_notes(each_line(chosen, tell, always), chosen), chosen.ships)


def _with_notes(text: str, chosen: Chosen) -> str:
    return ("\n" if "\n" in text else " ").join([text, *chosen.notes])


def _facts(ship: Ships, names: list[str], unit: Unit | None) -> list[str]:
    unit = unit_for(ship, unit)

    places = [phrases.position(*ship.lonlat[0])] * is_placed(ship)
    places.append("pixel ({:.0f}, {:.0f})".format(*Points.of(ship).xy[0]))

    def ais() -> str:
        name = f" ({ship.ais_name[0]})" * bool(ship.ais_name[0])
        told = {"matched": f"matched to MMSI {ship.mmsi[0]}{name}", "dark": "dark, with no AIS match"}
        return (phrases.AIS | told).get(ship.ais_status[0], "not checked against AIS")

    facts: dict[str, Callable[[], str]] = {
        "length": lambda: f"{amount(values(ship, 'length', unit)[0], unit)} long",
        "width": lambda: f"{amount(values(ship, 'width', unit)[0], unit)} wide",
        "area": lambda: amount(values(ship, "area", unit)[0], f"square {unit}"),
        "axis": lambda: f"lying along {values(ship, 'axis')[0]:.1f} degrees",
        "score": lambda: f"a score of {ship.score[0]:g}",
        "type": lambda: with_article(ship.type[0]) if ship.type[0] else "of no known type",
        "place": lambda: f"at {places[0]}",
        "position": lambda: f"at {', '.join(places)}",
        "ais": ais,
    }
    return [facts[name]() for name in names]


def _gaps(ship: Ships, chosen: Chosen, unit: Unit | None) -> list[str]:
    if chosen.target is None or chosen.selection.relation not in (None, "near"):
        return []
    (gap,), (other,) = nearest(ship, chosen.target, unit)
    there = f"#{other}" if other else phrases.target(chosen.selection)
    return [f"{amount(gap, unit_for(ship, unit))} from {there}"] if np.isfinite(gap) else []


def _statistic(chosen: Chosen, quantity: str, measured: Array, statistic: str, unit: Unit) -> Result:
    total = len(chosen.ships)
    figures = [measured.min(), measured.max()] if statistic == "range" else [STATISTICS[statistic](measured)]
    units = f"square {unit}" if quantity == "area" else unit
    told = " to ".join(f"{one:.4f}" if quantity == "score" else amount(one, units) for one in figures)
    what = phrases.of_selection(chosen.selection, total, bool(chosen.selection.limit))
    text = f"The {statistic}{' of the' * (statistic == 'range')} {quantity} is {told}, for {total} {what}."
    return Result(_with_notes(text, chosen), chosen.ships, None if statistic == "range" else float(figures[0]))


def _distance(call: calls.Measure, chooser: Chooser) -> Result:
    chosen = chooser.choose(call.ships)
    if chosen.target is None:
        if len(chosen.ships) != 2:
            raise CannotTell(
                f"a distance needs two ships or a ship and a place, and that is {counted(len(chosen.ships))}"
            )
        first, second = chosen.ships.id.tolist()
        chosen = chooser.choose(Selection(ids=[first], other=Filter(ids=[second])))
    assert chosen.target is not None
    gaps, others = nearest(chosen.ships, chosen.target, call.unit)
    if len(gaps) and np.isnan(gaps).all():
        raise CannotTell("there is no other ship to measure to")
    chosen.notes.append("Distances are from a ship's centre.")
    unit, measured = unit_for(chosen.ships, call.unit), chosen._replace(ships=chosen.ships[np.isfinite(gaps)])
    if call.statistic and len(gaps):
        return _statistic(measured, "distance", gaps[np.isfinite(gaps)], call.statistic, unit)
    plain = measured._replace(selection=replace(chosen.selection, other=None, lonlat=None, pixel=None, spot=None))
    result = _each(
        plain if phrases.only_names(plain.selection) else measured, lambda ship: "".join(_gaps(ship, chosen, unit))
    )
    both = [*dict.fromkeys([*measured.ships.id.tolist(), *others[others > 0].tolist()])]
    return Result(result.text, chooser.inventory.by_id(both), float(gaps[0]) if len(gaps) == 1 else None)
