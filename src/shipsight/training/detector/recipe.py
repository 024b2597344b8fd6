"""What to train on. A recipe file lists data sets that need settings of their own."""

import tomllib
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from shipsight.errors import TrainingError

Boxes = Literal["tight", "upright", "loose"]


class DataSet(Struct, forbid_unknown_fields=True):
    labels: Path
    images: Path | None = None
    classes: list[str] | None = None
    boxes: Boxes = "tight"
    """What a horizontal box means: it hugs a ship at any angle, hugs one that lies upright, or only marks one."""
    weight: Annotated[float, Meta(gt=0)] | None = None
    """The set's share of the training crops. By default it is half the root of its number of images."""


class Recipe(Struct, forbid_unknown_fields=True):
    sets: Annotated[list[DataSet], Meta(min_length=1)]


def read_recipe(path: Path, root: Path | None) -> list[DataSet]:
    """Paths in the recipe are relative to `root`, or else to the recipe."""
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        return msgspec.convert(fields, Recipe, dec_hook=lambda _, text: (root or path.parent) / text).sets
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise TrainingError(f"{path}: isn't a readable recipe ({error}). See docs/training.md.") from error
