"""The knowledge base: what is typical of each type of ship, and what each part needs to be seen."""

import re
import tomllib
from pathlib import Path
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct

from shipsight.classification.outputs import NON_SHIP
from shipsight.labels.text import blame

SHIPPED_KNOWLEDGE = Path(__file__).with_suffix(".toml")
SIZE_CLASSES = {"small": 50, "medium": 150, "large": 250, "very_large": np.inf}  # the length, in metres, that ends each
LENGTH_ERROR, LENGTH_ERROR_PIXELS = 0.12, 2
RATIO_SLACK, MIN_BEAM_PIXELS = 1.5, 8
MAX_SURPRISE = 2.5  # a measured length can be wrong, so it never outweighs clear evidence in the image


class Part(Struct, forbid_unknown_fields=True):
    text: str
    detail: float = 40
    common: bool = False


class ShipType(Struct, forbid_unknown_fields=True):
    family: Literal["military", "civilian", "none"] = "civilian"
    ifship: int | None = None
    untrained: bool = False
    names: list[str] = []
    common: list[str] = []
    private: list[str] = []
    length_m: tuple[float, float] | None = None
    ratio: tuple[float, float] | None = None
    unlike: dict[str, str] = {}


class Knowledge(Struct, forbid_unknown_fields=True):
    parts: dict[str, Part] = {}
    types: dict[str, ShipType] = {}

    def of_type(self, name: str) -> ShipType:
        """A model may know a type that the knowledge base doesn't."""
        return self.types.get(name, ShipType())

    def of_part(self, name: str) -> Part:
        return self.parts.get(name, Part(spoken(name)))

    def length_surprise(self, name: str, length_m: float, pixel_m: float) -> float:
        """Half the square of how many likely errors a length lies outside the type's range. 0 within it."""
        low, high = self.of_type(name).length_m or (length_m, length_m)
        outside = max(np.log(low / length_m), np.log(length_m / high), 0)
        return min((outside / (LENGTH_ERROR + LENGTH_ERROR_PIXELS * pixel_m / length_m)) ** 2 / 2, MAX_SURPRISE)

    def length_fits(self, name: str, length_m: float, pixel_m: float) -> bool:
        """Within one likely error of the type's range."""
        return self.length_surprise(name, length_m, pixel_m) <= 0.5

    def allowed(self, length_m: float, width_m: float | None, pixel_m: float) -> list[str]:
        """The types that a measured hull could be. The beam counts only where it spans enough pixels."""

        def fits(name: str, kind: ShipType) -> bool:
            shaped = True
            if kind.ratio and width_m and width_m >= MIN_BEAM_PIXELS * pixel_m:
                shaped = kind.ratio[0] / RATIO_SLACK <= length_m / width_m <= kind.ratio[1] * RATIO_SLACK
            return bool(kind.length_m) and shaped and self.length_fits(name, length_m, pixel_m)

        return sorted(name for name, kind in self.types.items() if fits(name, kind))

    def types_in(self, text: str) -> list[str]:
        """The types that a text names, in order."""
        phrases = {
            one: name for name, kind in self.types.items() for one in (spoken(name), *kind.names) if name != NON_SHIP
        }
        pattern = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
        return [phrases[found] for found in re.findall(rf"\b({pattern})s?\b", spoken(text).lower())]


def spoken(name: str) -> str:
    return name.replace("_", " ")


def with_article(name: str) -> str:
    return f"{'an' if name[0] in 'aeiou' else 'a'} {spoken(name)}"


def size_class(length_m: float) -> str:
    return next(name for name, end in SIZE_CLASSES.items() if length_m < end)


def load_knowledge(extra: Path | None = None) -> Knowledge:
    """The shipped knowledge, with the entries of `extra` added or put in place of those of the same name."""
    knowledge = Knowledge()
    for path in filter(None, (SHIPPED_KNOWLEDGE, extra)):
        with blame(path, "TOML with [parts] and [types.NAME] tables, as docs/classification.md shows"):
            more = msgspec.convert(tomllib.loads(path.read_text(encoding="utf-8-sig")), Knowledge)
            knowledge = Knowledge(knowledge.parts | more.parts, knowledge.types | more.types)
            for name, kind in more.types.items():
                if unknown := {*kind.common, *kind.private} - knowledge.parts.keys():
                    raise ValueError(f"{name} has the part {min(unknown)}, which isn't under [parts]")
                if not all(0 < span[0] <= span[1] for span in (kind.length_m, kind.ratio) if span):
                    raise ValueError(f"{name} has a range that doesn't run from a positive least to a most")
    return knowledge
