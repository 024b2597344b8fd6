"""What to train on. A recipe file lists data sets that need settings of their own."""

import tomllib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, PositiveFloat

from shipsight.errors import TrainingError

Boxes = Literal["tight", "upright", "loose"]


class DataSet(BaseModel):
    model_config = ConfigDict(extra="forbid")

    labels: Path
    images: Path | None = None
    classes: list[str] | None = None
    boxes: Boxes = "tight"
    """What a horizontal box means: it hugs a ship at any angle, hugs one that lies upright, or only marks one."""
    weight: PositiveFloat | None = None
    """The set's share of the training crops. By default it grows with the root of its number of images."""


class Recipe(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sets: list[DataSet]


def read_recipe(path: Path, root: Path | None) -> list[DataSet]:
    """Paths in the recipe are relative to `root`, or else to the recipe."""
    try:
        recipe = Recipe.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError) as error:
        raise TrainingError(f"{path}: isn't a readable recipe ({error}). See docs/training.md.") from error
    root = root or path.parent
    return [
        one.model_copy(update={"labels": root / one.labels, "images": one.images and root / one.images})
        for one in recipe.sets
    ]
