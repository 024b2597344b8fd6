"""The assistant's own model: a small text encoder that labels a question, and so can only choose among valid calls."""

from itertools import groupby, pairwise
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from shipsight.assistant.frames import SPLIT, TYPE_ROLES, WORD_HEADS, WORD_ROLES, Frame, Number
from shipsight.assistant.words import Spelling, Word, plain, split_words
from shipsight.errors import ModelError
from shipsight.geometry import Array
from shipsight.models.folder import AssistantCard, read_card
from shipsight.models.runtime import Network

SPELLING = "spelling.json"
MIN_PART, MAX_PARTS = 2, 4  # words in one of several questions, and such questions


def columns(labels: dict[str, list[str]]) -> dict[str, slice]:
    """Where each head lies in the network's output. A head's first label is "", for none."""
    ends = np.cumsum([0, *map(len, labels.values())]).tolist()
    return {head: slice(*span) for head, span in zip(labels, pairwise(ends), strict=True)}


def pooled(logits: Any, xp: Any = np) -> Any:
    """(..., pieces, labels) to the whole question's logits: a soft maximum, since one word can decide a label."""
    peak = xp.amax(logits, -2)
    return peak + xp.log(xp.exp(logits - peak[..., None, :]).sum(-2))


class Reader:
    def __init__(self, folder: Path) -> None:
        self._labels = read_card(folder, AssistantCard).labels
        self._columns, self._network = columns(self._labels), Network(folder / "network.onnx")
        try:
            self._spelling = msgspec.json.decode((folder / SPELLING).read_bytes(), type=Spelling)
        except (OSError, msgspec.DecodeError) as error:
            raise ModelError(f"{folder / SPELLING}: is missing or damaged. Copy the model folder again.") from error

    def read(self, question: str) -> list[Frame]:
        """One frame for each question that the text asks."""
        text = " ".join(question.split())
        words = split_words(self._spelling.mend(plain(question)))
        whole, each = self._logits(words)
        starts = [0]
        for at, row in enumerate(each[: len(words) - MIN_PART + 1]):
            if self._best("role", row) == SPLIT and at - starts[-1] >= MIN_PART and len(starts) < MAX_PARTS:
                starts.append(at)
        if len(starts) == 1:
            return [self._frame(words, whole, each, text)]
        parts = [words[start:end] for start, end in pairwise([*starts, len(words)])]
        return [self._frame(part, *self._logits(part), text) for part in parts]

    def _logits(self, words: list[Word]) -> tuple[Array, Array]:
        tokens, firsts = self._spelling.encode(words)
        logits = self._network(tokens=np.array([tokens]))[0]
        return pooled(logits), logits[firsts]

    def _best(self, head: str, logits: Array, optional: bool = True) -> str:
        first = int(not optional)
        return self._labels[head][first + logits[self._columns[head]][first:].argmax()]

    def _frame(self, words: list[Word], whole: Array, each: Array, text: str) -> Frame:
        slots = {head: self._best(head, whole, head != "tool") for head in self._labels if head not in WORD_HEADS}
        roles = [self._best("role", row) for row in each]
        types = []
        for is_type, run in groupby(range(len(words)), lambda at: roles[at] in TYPE_ROLES):
            if is_type:
                places = [*run]
                types.append((roles[places[0]], self._best("kind", each[places].sum(0), False)))
        numbers = [
            Number(word.value, role, self._best("test", row, False), self._best("unit", row))
            for word, role, row in zip(words, roles, each, strict=True)
            if word.value is not None and role
        ]
        said = [word.text if word.value is None else f"{word.value:g}" for word in words]
        tagged = {
            name: " ".join(one for one, role in zip(said, roles, strict=True) if role == name) for name in WORD_ROLES
        }
        return Frame({head: value for head, value in slots.items() if value}, types, numbers, text, tagged)
