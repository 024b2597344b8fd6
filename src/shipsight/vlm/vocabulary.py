"""Text to tokens and back."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import Any

import numpy as np

from shipsight.geometry import Array
from shipsight.models.vlm_card import Architecture
from shipsight.vlm.coordinates import SLOT_COUNT, SLOTS, coordinate_values

IMAGE = -1  # stands where a visual token goes
BOX = re.compile(r"( ?\[(?:(?:-?\d+\.\d+, ){3}|(?:-?\d+\.\d+, ){7})-?\d+\.\d+\])")


class Vocabulary:
    """The language model's own tokens, followed by any for coordinates. Those spell the codec's text exactly."""

    def __init__(self, tokenizer: Any, words: int, architecture: Architecture) -> None:
        self._tokenizer, self._words, self._prompt = tokenizer, words, architecture.prompt
        self._values = coordinate_values(step) if (step := architecture.coordinate_step) else None
        self.start, self.end = tokenizer.bos_token_id, tokenizer.eos_token_id

    def question(self, text: str) -> list[int]:
        return self._plain(self._prompt.replace("{}", text))

    def answer(self, text: str) -> list[int]:
        """Without the token that ends it."""
        if self._values is None:
            return self._plain(f" {text}")
        pieces = BOX.split(f" {text}")
        return [one for at, piece in enumerate(pieces) for one in (self._box if at % 2 else self._plain)(piece)]

    def text(self, tokens: Sequence[int]) -> str:
        return "".join(
            self._tokenizer.decode([*run], skip_special_tokens=True) if plain else "".join(map(self._spelt, run))
            for plain, run in groupby(tokens, lambda token: token < self._words)
        ).strip()

    def boxes(self, answer: Sequence[int]) -> list[Array]:
        """The (2, 2) or (4, 2) points of each box that a training answer gives in coordinate tokens."""
        if self._values is None or answer[0] < self._words:
            return []
        slots, values = np.divmod(
            np.array([one - self._words for one in answer if one >= self._words]), len(self._values)
        )
        starts = np.flatnonzero(np.isin(slots, [one.start for one in SLOTS.values()]))
        return np.split(self._values[values].reshape(-1, 2), starts[1:] // 2)

    def _plain(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, split_special_tokens=True))

    def _box(self, text: str) -> list[int]:
        assert self._values is not None
        numbers = np.array(text.strip(" []").split(","), float)
        slots = np.arange(SLOT_COUNT)[SLOTS["hbb" if len(numbers) == 4 else "obb"]]
        return (self._words + slots * len(self._values) + np.abs(numbers[:, None] - self._values).argmin(1)).tolist()

    def _spelt(self, token: int) -> str:
        assert self._values is not None
        slot, value = divmod(token - self._words, len(self._values))
        opens, closes = (
            any(slot == one.start for one in SLOTS.values()),
            any(slot + 1 == one.stop for one in SLOTS.values()),
        )
        return f"{' [' if opens else ', '}{self._values[value]:.3f}{']' * closes}"
