"""The sentences of an explanation. Each function speaks from one source: measurements, the model, or the knowledge."""

from collections.abc import Iterable

from shipsight.classification import judge
from shipsight.classification.conditions import Conditions
from shipsight.classification.knowledge import Knowledge, spoken, with_article
from shipsight.verdicts import SeenPart

MOST_DETAIL = 200  # a strip can show little more
SHARP, SOFT = 0.55, 0.3  # resolved points to a pixel
GOOD_CONTRAST, SOME_VEIL, DIM, BRIGHT = 0.35, 0.3, 0.3, 0.3


def listed(items: Iterable[str], last: str = "and") -> str:
    *first, final = items
    return f"{', '.join(first)} {last} {final}" if first else final


def percent(share: float) -> str:
    return "over 99%" if share > 0.99 else "under 1%" if share < 0.01 else f"{share:.0%}"


def sharpness(c: Conditions) -> str:
    if c.detail < judge.MIN_DETAIL:
        return "blurred"
    share = c.detail / min(c.hull_px, MOST_DETAIL)
    return "sharp" if share > SHARP else "soft" if share < SOFT else "fairly sharp"


def air(c: Conditions) -> str:
    return "hazy" if c.veil > SOME_VEIL and c.contrast < GOOD_CONTRAST else "clear"


def exposure(c: Conditions) -> str:
    return "dark" if c.brightness < DIM else "overexposed" if c.blown > BRIGHT else "well exposed"


def measured(c: Conditions, filled: bool) -> str:
    """`filled` says that no hull was located, so that its length is only assumed from the picture's."""
    span = (
        f"the picture leaves room for a hull of {c.hull_px:.0f} px" if filled else f"the hull spans {c.hull_px:.0f} px"
    )
    points = f"over {MOST_DETAIL}" if c.detail >= MOST_DETAIL else f"about {c.detail:.0f}"
    return (
        f"{span} and resolves {points} points along it ({sharpness(c)}); "
        f"it is {air(c)} and {exposure(c)}, with a contrast of {c.contrast:.0%}."
    )


def seen(parts: list[SeenPart], knowledge: Knowledge) -> str:
    texts = [f"{knowledge.of_part(part.name).text} ({min(part.confidence, 0.99):.0%})" for part in parts]
    return f"It found {listed(texts)}." if texts else "It found none of the parts that it knows."


def typical(name: str, found: list[str], sought: list[str], detail: float, knowledge: Knowledge) -> str:
    """The type's usual features, each with what became of it here. `sought` are the parts that the model can find."""
    fates: dict[str, list[str]] = {}
    for part in knowledge.of_type(name).private:
        if part in found:
            fate = "found here"
        elif knowledge.of_part(part).detail > detail:
            fate = "too fine for this image"
        else:
            fate = "not found here" if part in sought else "not looked for"
        fates.setdefault(fate, []).append(knowledge.of_part(part).text)
    if not fates:
        return f"the knowledge base lists no features for {with_article(name)}."
    return f"{with_article(name)} usually has {listed(f'{listed(texts)} ({fate})' for fate, texts in fates.items())}."


def typical_length(name: str, length_m: float, pixel_m: float, knowledge: Knowledge) -> str:
    if not (usual := knowledge.of_type(name).length_m):
        return ""
    fit = "fits" if knowledge.length_fits(name, length_m, pixel_m) else "does not fit"
    return f"It is usually {usual[0]:g} to {usual[1]:g} m long, which the measured length {fit}."


def difference(name: str, other: str, knowledge: Knowledge) -> str:
    text = knowledge.of_type(name).unlike.get(other)
    return f"Beside {with_article(other)}, {text}; that was not checked here." if text else ""


def hull_allows(size: str, types: list[str]) -> str:
    kinds = f"usual for {listed(map(spoken, types), 'or')}" if types else "unusual for every known type"
    return f"a {spoken(size)} hull of this size is {kinds}."
