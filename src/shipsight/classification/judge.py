"""IFShip's first stage: can this image support a fine-grained type, and if not, why?"""

from typing import NamedTuple

from shipsight.classification.conditions import Conditions
from shipsight.classification.knowledge import spoken
from shipsight.classification.outputs import NON_SHIP
from shipsight.verdicts import Cause

MIN_HULL_PX, MAX_PIXEL_M = 32, 5
MIN_DETAIL = 30
MIN_CONTRAST, HAZY_CONTRAST, HAZY_VEIL = 0.1, 0.2, 0.4
MAX_CLOUD, MAX_BLOWN, MIN_BRIGHTNESS = 0.5, 0.7, 0.12
MAX_CUT_OFF = 0.01  # the detector may end a cut hull a few pixels short of the edge
TORN_SHARE, MIN_RIVAL = 0.6, 0.05  # what two types, and the weaker, must hold for the doubt to be about those two


class Objection(NamedTuple):
    cause: Cause
    text: str


def too_coarse(hull_px: float, pixel_m: float | None) -> Objection | None:
    if pixel_m and pixel_m > MAX_PIXEL_M:
        return Objection("too_small", f"the ship is too small in pixels of {pixel_m:.0f} m, which hide its deck")
    if hull_px < MIN_HULL_PX:
        return Objection("too_small", f"the ship is too small, at {hull_px:.0f} px where {MIN_HULL_PX} are needed")
    return None


def radar(stated: bool) -> Objection:
    kind = "this is" if stated else "the model takes this for"
    return Objection("radar", f"{kind} a radar image, which shows echoes and not the features that tell types apart")


def object_to_conditions(conditions: Conditions, pixel_m: float | None = None) -> Objection | None:
    c = conditions
    if coarse := too_coarse(c.hull_px, pixel_m):
        return coarse
    if c.brightness < MIN_BRIGHTNESS:
        return Objection("exposure", f"the image is too dark, with its highlights at {c.brightness:.0%} of white")
    if c.blown > MAX_BLOWN:
        return Objection("exposure", f"the image is overexposed or under cloud, with {c.blown:.0%} of the hull white")
    if c.cloud > MAX_CLOUD and c.veil > HAZY_VEIL:
        return Objection("hazy", f"the view is hazy: cloud or glare covers {c.cloud:.0%} of it")
    if c.contrast < (HAZY_CONTRAST if c.veil > HAZY_VEIL else MIN_CONTRAST):
        return Objection("hazy", f"the view is hazy or featureless, with a contrast of only {c.contrast:.0%}")
    if c.detail < MIN_DETAIL:
        return Objection(
            "blurred", f"the image is blurred, resolving {c.detail:.0f} points where {MIN_DETAIL} are needed"
        )
    if (c.cut_off or 0) > MAX_CUT_OFF:
        return Objection("cut_off", "the hull runs into the edge of the image, and may be cut off")
    return None


def object_to_odds(odds: dict[str, float], min_confidence: float) -> Objection | None:
    (best, first), (other, second) = [*odds.items()][:2]
    if best == NON_SHIP and first >= 0.5:
        return Objection("no_ship", f"the model sees no ship ({min(first, 0.99):.0%} sure)")
    if best != NON_SHIP and first >= min_confidence:
        return None
    if first + second >= TORN_SHARE and second >= MIN_RIVAL:
        return Objection(
            "torn", f"the model is torn between {guess(best)} ({first:.0%}) and {guess(other)} ({second:.0%})"
        )
    return Objection(
        "unclear", f"the likeliest answer, {guess(best)}, has {first:.1%} where {min_confidence:.0%} is needed"
    )


def guess(name: str) -> str:
    return "no ship at all" if name == NON_SHIP else spoken(name)
