"""Choosing the ships that a call is about."""

import operator
from collections.abc import Callable
from difflib import get_close_matches
from typing import NamedTuple

import numpy as np
from msgspec.structs import asdict, replace

from shipsight.assistant import phrases
from shipsight.assistant.calls import Bound, Filter, Selection
from shipsight.assistant.inventory import Inventory
from shipsight.assistant.quantities import CannotTell, Points, is_placed, nearest, need_place, values
from shipsight.classification.knowledge import SIZE_CLASSES, spoken
from shipsight.geometry import Array
from shipsight.scene.georef import span, wrap
from shipsight.ships import Ships

TESTS: dict[str, Callable[[Array, float], Array]] = {
    "over": operator.gt,
    "at_least": operator.ge,
    "under": operator.lt,
    "at_most": operator.le,
    "about": lambda measured, value: np.abs(measured - value) <= phrases.ABOUT * abs(value),
}
SIZES = {
    "small": (0, SIZE_CLASSES["small"]),
    "medium": (SIZE_CLASSES["small"], SIZE_CLASSES["medium"]),
    "large": (SIZE_CLASSES["medium"], np.inf),
}
CARGO = ("container_ship", "bulk_carrier", "car_carrier")
NEAR = {True: Bound(quantity="distance", test="at_most", value=1, unit="km")}
NEAR[False] = Bound(quantity="distance", test="at_most", value=200, unit="px")
EDGE = 0.1  # of each side
SIDES = {"left": ("x", -1), "right": ("x", 1), "top": ("y", -1), "bottom": ("y", 1)}
COMPASS = {"west": "left", "east": "right", "north": "top", "south": "bottom"}
MORE = {"longer": ("length", 1), "shorter": ("length", -1), "wider": ("width", 1), "narrower": ("width", -1)}
MOST = {"longest": ("length", 1), "shortest": ("length", -1), "widest": ("width", 1), "narrowest": ("width", -1)}
MOST |= {"surest": ("score", 1), "least_sure": ("score", -1)}


class Chosen(NamedTuple):
    ships: Ships
    selection: Selection
    """With what was left to the defaults spelt out."""
    target: Points | None
    notes: list[str]
    """What the choice assumed, or couldn't look at."""


class Chooser:
    def __init__(self, inventory: Inventory, previous: list[int] | None) -> None:
        """`previous` are the ships that "it" and "those" mean, or None before the first answer."""
        self.inventory, self.previous = inventory, previous

    def choose(self, wanted: Filter) -> Chosen:
        selection, notes = Selection(**asdict(wanted)), list[str]()
        ships = self._named(selection)
        target = self._target(selection, ships, notes)
        self._spell_out(selection, ships, notes)
        for bound in selection.bounds:
            ships = self.inventory.typed(ships) if bound.quantity == "confidence" else ships
            if bound.quantity != "distance":
                ships = ships[TESTS[bound.test](values(ships, bound.quantity, bound.unit), bound.value)]
            else:
                ships = ships[TESTS[bound.test](nearest(ships, _needed(target), bound.unit)[0], bound.value)]
        if selection.place:
            ships = ships[self._in_place(ships, selection.place, selection.part, notes)]
        if selection.lying:
            ships = ships[(np.abs(values(ships, "axis") - 90) > 45) == (selection.lying == "north_south")]
        if selection.relation not in (None, "near"):
            ships = self._related(ships, selection.relation or "", _needed(target), notes)
        ships = self._of_types(_by_status(ships, selection, notes), selection, notes)
        if selection.order:
            keys = self._keys(ships, selection.order, target, notes)
            ships = ships[np.argsort(-keys, kind="stable")[: np.isfinite(keys).sum()]]
        return Chosen(ships[selection.skip :][: selection.limit], selection, target, [*dict.fromkeys(notes)])

    def members(self, name: str) -> list[str]:
        """The types that a name stands for. "" is no type."""
        knowledge, every = self.inventory.examiner.knowledge, self.inventory.examiner.types
        if name in ("military", "civilian"):
            return [one for one in every if knowledge.of_type(one).family == name]
        groups = {"cargo": [*CARGO], "classified": [*every], "untyped": [""]}
        return groups.get(name) or ([name] if name in every else knowledge.types_in(name)[:1] or [name])

    def _named(self, selection: Selection) -> Ships:
        ships = self.inventory.ships
        if selection.ids:
            if unknown := sorted({*selection.ids} - {*ships.id.tolist()}):
                rejected = unknown[0] in self.inventory.known.id.tolist()
                raise CannotTell(
                    f"#{unknown[0]} was rejected in review"
                    if rejected
                    else f"there is no ship #{unknown[0]}. The image has {phrases.counted(len(ships))}"
                )
            return self.inventory.by_id([*dict.fromkeys(selection.ids)])
        if selection.among == "others":
            return ships[~np.isin(ships.id, self.previous or [])]
        if selection.among == "previous" and self.previous is not None:
            earlier = self.inventory.by_id(self.previous)
            return earlier[earlier.review != "rejected"]
        selection.among = "scene"
        return ships

    def _target(self, selection: Selection, ships: Ships, notes: list[str]) -> Points | None:
        if selection.lonlat:
            need_place(ships, "longitude or latitude")
            return self._on_map(selection)
        if selection.pixel or selection.spot:
            spot = selection.spot or ""
            shares = [0.5, 0.5] if spot == "centre" else ["right" in spot, "bottom" in spot]
            return self._places(np.array([selection.pixel or np.multiply(self.inventory.image.size, shares)], float))
        if selection.other is None:
            return None
        if selection.other.among == "previous" and not self.previous:
            raise CannotTell("I don't know which ship you mean. Name it by its id")
        others = self.choose(selection.other)
        if not len(others.ships):
            raise CannotTell(f"there are no {phrases.of_selection(others.selection, 0)} to measure from")
        if selection.other != Filter() and len(others.ships) <= phrases.NAMED_TARGETS:
            selection.other = Filter(ids=others.ships.id.tolist())
        notes += others.notes
        return Points.of(others.ships)

    def _places(self, xy: Array) -> Points:
        georef = self.inventory.scene.georef
        return Points(xy, georef.to_lonlat(xy) if georef else xy * np.nan, np.zeros(len(xy), int))

    def _on_map(self, selection: Selection) -> Points:
        """People write a position in either order, so it is taken in the one that lies nearer to the scene."""
        georef, given = self.inventory.scene.georef, np.array(selection.lonlat)
        orders = np.array([one for one in (given, given[::-1]) if abs(one[1]) <= 90 and abs(one[0]) <= 360])
        if georef is None or not len(orders):
            raise CannotTell("that position isn't on the Earth")
        lonlat = orders[[span(orders, georef.centre)[0].argmin()]]
        selection.lonlat = lonlat[0].tolist()
        return Points(np.nan_to_num(georef.to_pixels(lonlat)), lonlat, np.zeros(1, int))

    def _spell_out(self, selection: Selection, ships: Ships, notes: list[str]) -> None:
        """Vague words become bounds, which the answer then states."""
        selection.bounds, placed = [*selection.bounds], is_placed(ships)
        if selection.relation == "near" and not any(one.quantity == "distance" for one in selection.bounds):
            selection.bounds.append(NEAR[placed])
        if selection.size and len(every := self.inventory.ships):
            mean = round(float(values(every, "length").mean()), 1)
            low, high = (SIZES | {"above_mean": (mean, np.inf), "below_mean": (0, mean)})[selection.size]
            if not placed and selection.size in SIZES:
                cuts = [0, *np.quantile(values(every, "length"), [1 / 3, 2 / 3]).round(1).tolist(), np.inf]
                low, high = cuts[[*SIZES].index(selection.size) :][:2]
                notes.append(f"Without georeferencing, {selection.size} means that third of this image's ships.")
            selection.bounds += [Bound(quantity="length", test="at_least", value=low)] * bool(low)
            selection.bounds += [Bound(quantity="length", test="under", value=high)] * (high < np.inf)
        for at, bound in enumerate(selection.bounds):
            if bound.quantity in ("length", "width", "distance") and not bound.unit:
                selection.bounds[at] = replace(bound, unit="m" if placed else "px")

    def _along(self, points: Points, direction: str, notes: list[str]) -> Array:
        """How far each point lies towards a side or a point of the compass, from the image's centre."""
        georef = self.inventory.scene.georef if direction in COMPASS else None
        axis, sign = SIDES[COMPASS.get(direction, direction)]
        column = "xy".index(axis)
        if georef:
            return sign * (1, -1)[column] * wrap(points.lonlat - georef.centre)[:, column]
        if direction in COMPASS:
            notes.append("The image has no georeferencing, so I took north to be up.")
        return sign * (points.xy[:, column] - self.inventory.image.size[column] / 2)

    def _in_place(self, ships: Ships, place: str, part: str | None, notes: list[str]) -> Array:
        points = Points.of(ships)
        outwards = np.abs(points.xy / self.inventory.image.size - 0.5).max(axis=1)
        rings = {"centre": outwards <= 0.25, "off_centre": outwards > 0.25, "edge": outwards >= 0.5 - EDGE}
        if place in rings:
            return rings[place]
        if part and "_" not in place:
            corners = np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * self.inventory.image.size
            reach = self._along(self._places(corners), place, notes).max()
            return self._along(points, place, notes) > reach * {"third": 1 / 3, "quarter": 1 / 2}[part]
        return np.all([self._along(points, side, notes) > 0 for side in place.split("_")], axis=0)

    def _related(self, ships: Ships, relation: str, target: Points, notes: list[str]) -> Ships:
        """A ship must stand so to all of the target's ships."""
        ships = ships[~np.isin(ships.id, target.id)]
        if relation not in (*MORE, "same_type"):
            return ships[self._along(Points.of(ships), relation, notes) > self._along(target, relation, notes).max()]
        if not target.id.all():
            raise CannotTell("a place has no size or type. Name a ship to compare with")
        others = self.inventory.by_id(target.id)
        if relation in MORE:
            quantity, sign = MORE[relation]
            return ships[sign * values(ships, quantity) > (sign * values(others, quantity)).max()]
        if not (types := [*filter(None, self.inventory.typed(others).type)]):
            raise CannotTell(f"#{others.id[0]} has no type to compare with")
        return self._of_types(ships, Filter(types=types), notes)

    def _of_types(self, ships: Ships, selection: Filter, notes: list[str]) -> Ships:
        if not (selection.types or selection.except_types) or not len(ships):
            return ships
        wanted, barred = (
            [one for name in names for one in self.members(name)] for names in (selection.types, selection.except_types)
        )
        ships, learnt = self.inventory.typed(ships), self.inventory.examiner.classifier.card.classes
        untyped = ships[ships.type == ""]
        for name in selection.types:
            if not {*self.members(name)} & {"", *learnt, *ships.type}:
                raise CannotTell(f"the classifier hasn't learnt to recognise {phrases.plural(spoken(name))}")
        if len(untyped) and "" not in wanted + barred and "classified" not in selection.types:
            if len(untyped) == len(ships) and wanted:
                raise CannotTell(phrases.why_untyped(untyped))
            notes.append(f"{phrases.counted(len(untyped))} couldn't be typed, and may or may not be of that kind.")
        if "cargo" in selection.types + selection.except_types:
            notes.append("Cargo ships are container ships, bulk carriers and car carriers.")
        return ships[(np.isin(ships.type, wanted) | (not wanted)) & ~np.isin(ships.type, barred)]

    def _keys(self, ships: Ships, order: str, target: Points | None, notes: list[str]) -> Array:
        """The greatest comes first."""
        if order in MOST:
            return MOST[order][1] * values(ships, MOST[order][0])
        if order in ("nearest", "farthest"):
            return nearest(ships, _needed(target), None)[0] * (-1 if order == "nearest" else 1)
        if order == "last":
            return np.arange(len(ships), dtype=float)
        return self._along(Points.of(ships), order.removesuffix("most").removesuffix("ern"), notes)


def _needed(target: Points | None) -> Points:
    if target is None:
        raise CannotTell("I don't know what to measure from. Name a ship, or a position")
    return target


def need_ais(ships: Ships) -> None:
    if ships.images[0].ais is None:
        raise CannotTell("no AIS reports were given with this image, and pixels don't show who is broadcasting")


def _by_status(ships: Ships, selection: Filter, notes: list[str]) -> Ships:
    if selection.ais or selection.mmsi or selection.name:
        need_ais(ships)
    if selection.ais == "dark" and (unknown := (ships.ais_status == "no_coverage").sum()):
        notes.append(f"The AIS doesn't cover {phrases.counted(unknown)}, which can't be called dark.")
    if selection.ais:
        but = {"unmatched": "matched", "not_dark": "dark"}.get(selection.ais)
        ships = ships[ships.ais_status != but if but else ships.ais_status == selection.ais]
    if selection.mmsi:
        ships = ships[ships.mmsi == selection.mmsi]
    if selection.name:
        names = np.array([name.upper() for name in ships.ais_name], str)
        ships = ships[np.isin(names, get_close_matches(selection.name.upper(), {*names}, 1, 0.75))]
    if selection.on_land is not None:
        need_place(ships, "place on a map of the land")
        ships = ships[ships.on_land == selection.on_land]
    return ships
