"""What classification gives: a verdict on each ship."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

import numpy as np

from shipsight.geometry import Array

if TYPE_CHECKING:
    from shipsight.classification.conditions import Conditions
    from shipsight.scene import ReadOptions

Cause = Literal[
    "no_ship", "radar", "too_small", "blurred", "hazy", "exposure", "cut_off", "torn", "unclear", "unreadable"
]
HEAT_SHAPE = (6, 16)
COLUMNS = (
    *("image", "suitable", "type", "best_guess", "confidence", "reason", "cause", "runner_up", "parts"),
    *("evidence_x", "evidence_y", "evidence_reach"),
)


class SeenPart(NamedTuple):
    name: str
    confidence: float


@dataclass(eq=False)
class Verdict:
    frame: Array = field(repr=False)
    """The OBB, in the image's pixels, that `heat` covers."""
    best_guess: str = ""
    confidence: float = np.nan
    runner_up: str = ""
    runner_up_confidence: float = np.nan
    viewpoint: str = ""
    conditions: "Conditions | None" = None
    cause: Cause | None = None
    """Why the image is unsuitable, if it is."""
    reason: str = ""
    parts: list[SeenPart] = field(default_factory=list)
    heat: Array = field(default_factory=lambda: np.zeros(HEAT_SHAPE, np.uint8), repr=False)
    evidence: tuple[float, float, float] | None = None
    """The x, y and half-side of the square where the evidence for `best_guess` is strongest."""
    size_class: str = ""
    possible_types: list[str] = field(default_factory=list)
    dialogue: list[tuple[str, str]] = field(default_factory=list, repr=False)
    """The questions and answers, from the vlm engine."""
    odds: dict[str, float] = field(default_factory=dict, repr=False)
    """The probability of each type, from the fast engine."""
    image: str = ""
    source: "tuple[Path | Array, ReadOptions] | None" = field(default=None, repr=False)

    @property
    def suitable(self) -> bool:
        return self.cause is None

    @property
    def type(self) -> str:
        return self.best_guess if self.suitable else ""

    def record(self) -> dict[str, Any]:
        """The CSV's row. What doesn't apply is None."""
        place = [round(value, 1) for value in self.evidence] if self.evidence else [None] * 3
        cells = [self.image, self.suitable, self.type or None, self.best_guess, round(self.confidence, 4), self.reason]
        cells += [self.cause, self.runner_up, " ".join(part.name for part in self.parts) or None, *place]
        return dict(zip(COLUMNS, cells, strict=True))

    def full_record(self) -> dict[str, Any]:
        return self.record() | {
            "runner_up_confidence": round(self.runner_up_confidence, 4),
            "viewpoint": self.viewpoint,
            "conditions": self.conditions and asdict(self.conditions),
            "parts": [part._asdict() for part in self.parts],
            "frame": self.frame.tolist(),
            "heat": self.heat.tolist(),
            "dialogue": self.dialogue,
        }

    def plot(self) -> Array:
        """The ship with its heat map over it, as (H, W, 3) RGB pixels."""
        from shipsight.export.verdicts import plot

        return plot(self)


class Verdicts(Sequence[Verdict]):
    """One verdict for each image, in order."""

    def __init__(self, verdicts: Sequence[Verdict]) -> None:
        self._verdicts = list(verdicts)

    def __len__(self) -> int:
        return len(self._verdicts)

    @overload
    def __getitem__(self, index: int) -> Verdict: ...
    @overload
    def __getitem__(self, index: slice) -> "Verdicts": ...
    def __getitem__(self, index: int | slice) -> "Verdict | Verdicts":
        return Verdicts(self._verdicts[index]) if isinstance(index, slice) else self._verdicts[index]

    def __repr__(self) -> str:
        return f"<Verdicts: {sum(one.suitable for one in self)} of {len(self)} image(s) suitable>"

    def records(self) -> list[dict[str, Any]]:
        return [verdict.record() for verdict in self]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write atomically, as .csv, .json, .html or, for one image, .png."""
        from shipsight.export.verdicts import save

        save(self, Path(path))
