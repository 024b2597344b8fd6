"""Instruction files and captions, gathered by image."""

import json
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from random import Random
from typing import Annotated

from msgspec import Meta, Struct

from shipsight.classification.outputs import NON_SHIP
from shipsight.errors import TrainingError
from shipsight.geometry import Array
from shipsight.instructions import everyday, llava
from shipsight.instructions.codec import NUMBERS, BoxKind, read_boxes
from shipsight.instructions.llava import Round
from shipsight.labels.text import blame
from shipsight.training.settings import is_held_out

SHIP_WORDS = re.compile(r"boat|ship|vessel|harbou?r|yacht|canoe|kayak|ferry|raft|river|beach", re.IGNORECASE)


class InstructionSet(Struct, forbid_unknown_fields=True):
    path: Path
    """LLaVA records or, for stage one, a .jsonl of captions."""
    weight: Annotated[float, Meta(gt=0)] = 1
    """Its share of the tokens."""
    pictures: Annotated[int, Meta(ge=1)] | None = None
    """The most images that are encoded whole. Tiles are cut from all."""
    radar: bool = False


@dataclass
class Example:
    image: Path
    dialogues: list[list[Round]] = field(default_factory=list)
    label: str | None = None
    """Only where the image can show it."""
    boxes: dict[BoxKind, Array] = field(default_factory=dict)
    """In shares of the image's sides."""


@dataclass
class Source:
    about: InstructionSet
    examples: list[Example]
    held_out: list[Example]

    @property
    def name(self) -> str:
        return "/".join(self.about.path.parts[-2:])

    @property
    def aligns(self) -> bool:
        return self.about.path.suffix == ".jsonl"

    @property
    def pictures(self) -> list[Example]:
        return self.examples[: self.about.pictures]


def read_source(about: InstructionSet, validation_share: float) -> Source:
    examples = _captions(about.path) if about.path.suffix == ".jsonl" else _instructions(about)
    if missing := next((one.image for one in examples if not one.image.is_file()), None):
        raise TrainingError(f"{about.path}: names {missing}, which isn't there. Build the data set again.")
    Random(0).shuffle(examples)
    held = [one for one in examples if is_held_out(one.image, validation_share)]
    kept = [one for one in examples if not is_held_out(one.image, validation_share)]
    if not kept:
        raise TrainingError(f"{about.path}: has no records to train on. Add some, or lower --validation.")
    return Source(about, kept, held)


def _instructions(about: InstructionSet) -> list[Example]:
    examples: dict[Path, Example] = {}
    for record in llava.read_records(about.path):
        example = examples.setdefault(record["image"], Example(record["image"]))
        example.dialogues.append(record["rounds"])
        if record.get("suitable", True) or record.get("label") == NON_SHIP:
            example.label = record.get("label")
        if (kind := record.get("kind")) in NUMBERS:
            example.boxes[kind] = read_boxes(record["rounds"][0].answer, kind, (1, 1))
    for example in examples.values() if about.radar else ():
        if "hbb" in example.boxes:
            example.dialogues += everyday.about_radar(len(example.boxes["hbb"]))
    return [*examples.values()]


def _captions(path: Path) -> list[Example]:
    by_image: dict[Path, list[str]] = defaultdict(list)
    with blame(path, "JSON lines, each with an image and its captions"):
        for row in map(json.loads, filter(str.strip, path.read_text(encoding="utf-8-sig").split("\n"))):
            if row.get("split", "train") == "train":
                by_image[(path.parent / row["image"]).resolve()] += [one.replace(" .", ".") for one in row["captions"]]
    rng = Random(0)
    return [
        Example(image, everyday.about_scene(captions, bool(SHIP_WORDS.search(" ".join(captions))), rng))
        for image, captions in by_image.items()
    ]
