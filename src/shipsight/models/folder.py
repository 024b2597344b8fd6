"""A model is a folder: its networks, and a `model.json` that says how to use them and how they were made."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError

from shipsight.errors import ModelError

FORMAT_VERSION = 1
SHIPPED_DETECTOR = Path(__file__).parent / "weights" / "detector"


class Thresholds(BaseModel):
    score: float = Field(0.5, ge=0, le=1)
    """The least score that is reported by default."""
    proposal: float = Field(0.1, gt=0, lt=1)
    """The least dense score that earns a look from the refiner."""


class DetectorCard(BaseModel):
    format_version: int = FORMAT_VERSION
    kind: Literal["detector"] = "detector"
    classes: list[str] = ["ship"]
    preprocessing: Literal["uint8-rgb-or-grey"] = "uint8-rgb-or-grey"
    thresholds: Thresholds = Thresholds()
    commands: list[str] = []
    """The commands that trained it, oldest first."""
    validation: dict[str, dict[str, float]] = {}


def read_card(folder: Path) -> DetectorCard:
    path = folder / "model.json"
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{path}: has format version {fields['format_version']}. Upgrade shipsight to load it.")
        return DetectorCard.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise ModelError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}. Correct that field.") from error
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(
            f"{folder}: has no readable model.json. Name a folder that `shipsight train detector` wrote."
        ) from error


def write_card(folder: Path, card: DetectorCard) -> None:
    (folder / "model.json").write_text(card.model_dump_json(indent=2) + "\n", encoding="utf-8")
