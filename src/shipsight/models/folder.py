"""A model is a folder: its networks, and a `model.json` that says how to use them and how they were made."""

import json
from pathlib import Path
from typing import Annotated, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct, field

from shipsight.errors import ModelError

FORMAT_VERSION = 1
SHIPPED_DETECTOR = Path(__file__).parent / "weights" / "detector"
SHIPPED_CLASSIFIER = SHIPPED_DETECTOR.with_name("classifier")
SHIPPED_MASKS = SHIPPED_DETECTOR.with_name("masks")
SHIPPED_VLM = SHIPPED_DETECTOR.with_name("vlm")
SHIPPED_ASSISTANT = SHIPPED_DETECTOR.with_name("assistant")


class Thresholds(Struct):
    score: Annotated[float, Meta(ge=0, le=1)] = 0.5
    """The least score that is reported by default."""
    proposal: Annotated[float, Meta(gt=0, lt=1)] = 0.18
    """The least dense score that earns a look from the refiner."""
    faint_proposal: Annotated[float, Meta(gt=0, lt=1)] = 0.08
    """The same, when scores under the default are asked for."""


class DetectorCard(Struct):
    format_version: int = FORMAT_VERSION
    kind: Literal["detector"] = "detector"
    classes: list[str] = field(default_factory=lambda: ["ship"])
    preprocessing: Literal["uint8-rgb-or-grey"] = "uint8-rgb-or-grey"
    thresholds: Thresholds = field(default_factory=Thresholds)
    commands: list[str] = field(default_factory=list)
    """The commands that trained it, oldest first."""
    validation: dict[str, dict[str, int | float]] = field(default_factory=dict)


class ClassifierCard(Struct):
    format_version: int = FORMAT_VERSION
    kind: Literal["classifier"] = "classifier"
    classes: list[str] = field(default_factory=list)
    """The types, in the order of the network's outputs."""
    views: dict[str, list[str]] = field(default_factory=dict)
    """The types that it has learnt from overhead, and from the side."""
    parts: list[str] = field(default_factory=list)
    preprocessing: Literal["uint8-rgb-strip"] = "uint8-rgb-strip"
    temperature: dict[str, Annotated[float, Meta(gt=0)]] = field(default_factory=dict)
    """For each view, the divisor of the type logits that makes confidence match accuracy."""
    min_confidence: Annotated[float, Meta(ge=0, le=1)] = 0.8
    reliable_parts: list[str] = field(default_factory=list)
    """The parts that it found precisely enough in validation to be reported as seen."""
    commands: list[str] = field(default_factory=list)
    validation: dict[str, dict[str, int | float]] = field(default_factory=dict)


class MasksCard(Struct):
    format_version: int = FORMAT_VERSION
    kind: Literal["masks"] = "masks"
    preprocessing: Literal["uint8-rgb-box"] = "uint8-rgb-box"
    commands: list[str] = field(default_factory=list)
    validation: dict[str, dict[str, int | float]] = field(default_factory=dict)


class AssistantCard(Struct, kw_only=True):
    format_version: int = FORMAT_VERSION
    kind: Literal["assistant"] = "assistant"
    preprocessing: Literal["words-numbers-wordpiece"] = "words-numbers-wordpiece"
    labels: dict[str, list[str]]
    """Each head's labels, in the order of the network's outputs."""
    commands: list[str] = field(default_factory=list)
    validation: dict[str, dict[str, int | float]] = field(default_factory=dict)


Card = TypeVar("Card", bound=Struct)


def read_card(folder: Path, card: type[Card]) -> Card:
    path, kind = folder / "model.json", get_args(card.__annotations__["kind"])[0]
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] > FORMAT_VERSION:
            raise ModelError(f"{path}: has format version {fields['format_version']}. Upgrade shipsight to load it.")
        if fields.get("kind", kind) != kind:
            raise ModelError(f"{folder}: holds a {fields['kind']}, where a {kind} is needed. Name another folder.")
        return msgspec.convert(fields, card)
    except msgspec.ValidationError as error:
        raise ModelError(f"{path}: {error}. Correct that field.") from error
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ModelError(
            f"{folder}: has no readable model.json. Name a folder that `shipsight train {kind}` wrote."
        ) from error


def write_card(folder: Path, card: Struct) -> None:
    (folder / "model.json").write_bytes(msgspec.json.format(msgspec.json.encode(card)) + b"\n")
