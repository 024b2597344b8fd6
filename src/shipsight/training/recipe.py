"""A recipe is a TOML file that lists data sets, each with settings of its own."""

import tomllib
from pathlib import Path
from typing import Annotated, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from shipsight.errors import TrainingError

Entry = TypeVar("Entry")


class Recipe(Struct, Generic[Entry], forbid_unknown_fields=True):
    sets: Annotated[list[Entry], Meta(min_length=1)]


def read_recipe(path: Path, root: Path | None, entry: type[Entry]) -> list[Entry]:
    """Paths in the recipe are relative to `root`, or else to the recipe."""
    try:
        fields = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        kind = Recipe[entry]  # type: ignore[valid-type]
        return msgspec.convert(fields, kind, dec_hook=lambda _, text: (root or path.parent) / text).sets
    except (OSError, ValueError, msgspec.ValidationError) as error:
        raise TrainingError(f"{path}: isn't a readable recipe ({error}). See docs/training.md.") from error
