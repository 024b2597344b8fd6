"""Selections and ships in words. An answer says what was selected, so that a misread question shows."""

from collections import Counter

from msgspec.structs import asdict

from shipsight.assistant.calls import Bound, Filter, Selection
from shipsight.classification.knowledge import spoken
from shipsight.classification.wording import listed
from shipsight.ships import Ships

ABOUT, LISTED, NAMED_TARGETS = 0.1, 12, 3
TESTS = {"over": "over", "at_least": "at least", "under": "under", "at_most": "at most", "about": "within 10% of"}
ADJECTIVES = ("military", "civilian", "cargo", "classified", "untyped")
AIS = {"matched": "matched to AIS", "no_coverage": "outside AIS coverage", "unmatched": "with no AIS match"}
AIS["not_dark"] = "not known to be dark"
PLACES = {"": "", "centre": "in the centre", "off_centre": "outside the centre", "edge": "near the edge"}
NOUNS = {"score": "a score", "confidence": "a type confidence", "axis": "an axis", "lon": "a longitude"}
NOUNS |= {"lat": "a latitude", "x": "an x", "y": "a y"}
RELATIONS = {"same_type": "of the same type as", "top": "above", "bottom": "below"}
ORDERS = {"surest": "highest-scoring", "least_sure": "lowest-scoring"}
CAUSES = {
    "radar": "radar shows echoes, and not the features that tell types apart",
    "too_small": "the ships are too small in this image for their types to show",
}


def plural(noun: str, count: int = 2) -> str:
    return noun if count == 1 else f"{noun}s"


def counted(count: int, noun: str = "ship") -> str:
    return f"{count} {plural(noun, count)}"


def ids(numbers: list[int]) -> str:
    more = [f"{len(numbers) - LISTED} more"] * (len(numbers) > LISTED)
    return listed([f"#{number}" for number in numbers[:LISTED]] + more)


def amount(value: float, unit: str) -> str:
    return f"{value:.{2 if unit in ('km', 'nmi', 'mi') else 1}f} {unit}"


def kind(name: str) -> str:
    return f"{name} ship" if name in ADJECTIVES else spoken(name)


def why_untyped(ships: Ships) -> str:
    cause = Counter(ships.cause).most_common(1)[0][0]
    return CAUSES.get(cause, f"the classifier could name no type here (mostly: {spoken(cause)})")


def of_selection(selection: Selection, count: int, ordered: bool = False) -> str:
    """Such as "dark oil tankers over 100 m long in the top half". `ordered` puts the superlative first."""
    nouns = [plural(kind(name), count) for name in selection.types] or [plural("ship", count)]
    distances = [bound for bound in selection.bounds if bound.quantity == "distance"]
    after = [listed(map(_bound, bounds))] if (bounds := [b for b in selection.bounds if b not in distances]) else []
    after += [AIS[selection.ais]] if selection.ais in AIS else []
    after += [f"with MMSI {selection.mmsi}"] * bool(selection.mmsi) + [f"named {selection.name.upper()}"] * bool(
        selection.name
    )
    after += [f"lying within 45 degrees of {selection.lying.replace('_', '-')}"] if selection.lying else []
    after += [
        {True: "on land", False: "on water", None: ""}[selection.on_land],
        _place(selection.place or "", selection.part or "half"),
    ]
    after += [f"{TESTS[one.test]} {one.value:g} {one.unit} from {target(selection)}" for one in distances]
    if (relation := selection.relation) and relation != "near":
        link = RELATIONS.get(relation) or f"{relation} {'than' if relation.endswith('er') else 'of'}"
        after.append(f"{link} {target(selection)}")
    if ordered and selection.order in ("nearest", "farthest"):
        after.insert(0, f"{'to' if selection.order == 'nearest' else 'from'} {target(selection)}")
    if selection.except_types:
        after.append(f"other than {listed(plural(kind(name)) for name in selection.except_types)}")
    among = {"previous": "among those", "others": "among the others", "scene": ""}[selection.among]
    after.append(f"among {ids(selection.ids)}" if selection.ids else among)
    before = [_rank(selection) if ordered else "", "dark" * (selection.ais == "dark")]
    return " ".join(filter(None, [*before, listed(nouns, "or"), *after]))


def only_names(selection: Selection) -> bool:
    """Whether it sets no condition, beyond naming ships or pointing back at them."""
    return selection == Selection(ids=selection.ids, among=selection.among)


def target(selection: Selection) -> str:
    if selection.lonlat:
        return position(*selection.lonlat)
    if selection.pixel:
        return f"pixel ({selection.pixel[0]:g}, {selection.pixel[1]:g})"
    if selection.spot:
        return "the centre" if selection.spot == "centre" else f"the {spoken(selection.spot)} corner"
    other = selection.other or Filter()
    if other == Filter():
        return "another ship"
    return ids(other.ids) if other.ids else f"the {of_selection(Selection(**asdict(other)), 2)}"


def position(lon: float, lat: float) -> str:
    return f"{abs(lat):.5f} {'NS'[int(lat < 0)]}, {abs(lon):.5f} {'EW'[int(lon < 0)]}"


def _rank(selection: Selection) -> str:
    nth = selection.skip + 1
    suffix = "th" if nth % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(nth % 10, "th")
    order = selection.order or ""
    return " ".join(filter(None, [f"{nth}{suffix}" * (nth > 1 or not order), ORDERS.get(order, order)]))


def _bound(bound: Bound) -> str:
    test = f"{TESTS[bound.test]} {bound.value:.10g}"
    if bound.quantity in NOUNS:
        return f"with {NOUNS[bound.quantity]} {'of ' * test.startswith('at')}{test}"
    return f"{test} {bound.unit} {'long' if bound.quantity == 'length' else 'wide'}"


def _place(place: str, part: str) -> str:
    return PLACES.get(place, f"in the {place.replace('_', '-')} {'quadrant' if '_' in place else part}")
