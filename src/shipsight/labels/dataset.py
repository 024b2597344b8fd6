"""The one internal form that every label format is read into and written from."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from shipsight import geometry
from shipsight.errors import LabelError
from shipsight.geometry import Array
from shipsight.scene.sources import image_size

Kind = Literal["box", "obb", "outline"]
SHIP_WORDS = {"ship", "ships", "boat", "boats", "vessel", "vessels"}


@dataclass(frozen=True, eq=False)
class Label:
    """One object: (K, 2) pixel `points` that form a horizontal box, an oriented box or an outline."""

    points: Array
    kind: Kind
    name: str = "ship"
    difficult: bool = False
    score: float | None = None
    tight_hbb: Array | None = None
    """Set where a format gives a hull's HBB beside its OBB."""
    attributes: dict[str, float | int | str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if len(self.points) < 3 or not np.isfinite(self.points).all():
            raise ValueError("a shape needs three or more finite points")
        if self.score is not None and not np.isfinite(self.score):
            raise ValueError(f"the score is {self.score}")

    @classmethod
    def of_box(cls, hbb: Iterable[float], name: str, difficult: bool = False, score: float | None = None) -> "Label":
        left, top, right, bottom = hbb
        corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
        return cls(corners, "box", name, difficult, score)

    @classmethod
    def of_polygon(cls, points: Array, name: str, score: float | None = None) -> "Label":
        return cls(points, "obb" if len(points) == 4 else "outline", name, score=score)

    @cached_property
    def corners(self) -> Array:
        """The OBB: the smallest rectangle around the shape, which for a box is the box."""
        if self.kind == "box":
            return self.points
        if len(self.points) == 4:
            a, b, c, d = (complex(x, y) for x, y in self.points.tolist())
            if abs(abs(c - a) - abs(d - b)) < 0.05 and abs(a + c - b - d) < 0.05:
                return self.points
        return geometry.smallest_rectangle(self.points)

    @property
    def is_box(self) -> bool:
        """Whether this is a horizontal box, even one that a format of corners has turned into four points."""
        sides = np.abs(self.points - np.roll(self.points, 1, axis=0))
        return len(self.points) == 4 and bool(sides.min(axis=1).max() < 1e-3)

    @property
    def hbb(self) -> Array:
        return geometry.envelope(self.points) if self.tight_hbb is None else self.tight_hbb


@dataclass(frozen=True)
class LabelledImage:
    """`path` is where the image is, or should be. `size` is its width and height, where the labels state them."""

    path: Path
    size: tuple[int, int] | None
    labels: list[Label]

    def known_size(self) -> tuple[int, int]:
        return self.size or image_size(self.require_file())

    def require_file(self) -> Path:
        if not self.path.is_file():
            raise LabelError(f"{self.path}: is labelled, but no image of that name is there. Give --images FOLDER.")
        return self.path


def class_names(images: Iterable[LabelledImage]) -> list[str]:
    return sorted({label.name for image in images for label in image.labels})


def keep_ships(images: list[LabelledImage], classes: Collection[str] | None, source: Path) -> list[LabelledImage]:
    """Keep the named classes, or every class for `all`. Unasked, only a single class is taken to mean ships."""
    present = class_names(images)
    if not classes:
        if len(present) > 1:
            guess = ",".join(name for name in present if name.lower() in SHIP_WORDS) or present[0]
            raise LabelError(
                f"{source}: has several classes ({', '.join(present)}). "
                f"Say which are ships, as in --classes {guess}, or --classes all."
            )
        return images
    if "all" in classes:
        return images
    wanted = {name.casefold() for name in classes}
    if present and (unknown := wanted - {name.casefold() for name in present}):
        raise LabelError(f"{source}: has no class {', '.join(sorted(unknown))}. Its classes are {', '.join(present)}.")
    return [replace(i, labels=[label for label in i.labels if label.name.casefold() in wanted]) for i in images]


def require_images(images: Iterable[LabelledImage]) -> None:
    for image in images:
        image.require_file()
