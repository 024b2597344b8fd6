"""LLaVA's JSON, which all the instruction data is written in."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from shipsight.errors import LabelError
from shipsight.files import staged
from shipsight.labels.text import blame

FORMAT_VERSION = 1

Record = dict[str, Any]


class Round(NamedTuple):
    question: str
    answer: str


def relative(image: Path, out: Path) -> str:
    return Path(os.path.relpath(image.resolve(), out.resolve())).as_posix()


def short_id(image: Path, out: Path) -> str:
    """Twelve hexadecimal digits that stay the same while the image and the data set keep their places."""
    return hashlib.sha256(os.fsencode(relative(image, out))).hexdigest()[:12]


def conversations(dialogue: Sequence[Round]) -> list[dict[str, str]]:
    turns = [{"from": who, "value": text} for one in dialogue for who, text in zip(("human", "gpt"), one, strict=True)]
    turns[0]["value"] = f"<image>\n{turns[0]['value']}"
    return turns


def write_files(files: Mapping[str, Sequence[Record]], out: Path) -> None:
    with staged(out) as draft:
        draft.mkdir()
        for name, records in files.items():
            stamped = [record | {"format_version": FORMAT_VERSION} for record in records]
            (draft / f"{name}.json").write_text(json.dumps(stamped, indent=1) + "\n", encoding="utf-8")


def read_records(path: Path) -> list[Record]:
    """Each with its `image` as a whole path, and its conversation as `rounds`."""
    with blame(path, "LLaVA JSON, as `shipsight data instruct` and `shipsight data reason` write"):
        records = json.loads(path.read_bytes())
        for record in records:
            if record.get("format_version", 0) > FORMAT_VERSION:
                raise LabelError(
                    f"{path}: has format version {record['format_version']}. Upgrade shipsight to read it."
                )
            texts = [turn["value"].replace("<image>", "").strip() for turn in record["conversations"]]
            if not texts or len(texts) % 2:
                raise ValueError(f"{record['image']} lacks a question or an answer")
            record["rounds"] = [*map(Round, texts[::2], texts[1::2])]
            record["image"] = (path.parent / record["image"]).resolve()
        return list(records)
