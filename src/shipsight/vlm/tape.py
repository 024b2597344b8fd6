"""Many conversations as one sequence, in which each token sees only those that it follows.

So nothing is padded, and several questions share one image's tokens. Training and generation both use this.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

Thread = tuple[int, ...]  # the places on the tape of one conversation's tokens


class Stretch(NamedTuple):
    tokens: Tensor  # (N,)
    positions: Tensor  # (N,) each within its own conversation
    sees: Tensor  # (N, the whole tape)


class Tape:
    def __init__(self) -> None:
        self.tokens: list[int] = []
        self.taken = 0
        self._runs: list[tuple[Thread, int]] = []

    def add(self, tokens: Sequence[int], after: Thread = ()) -> Thread:
        start = len(self.tokens)
        self.tokens += tokens
        self._runs.append((after, len(tokens)))
        return (*after, *range(start, len(self.tokens)))

    def take(self) -> Stretch:
        """All that was added since the last call."""
        sees, row = np.zeros((len(self.tokens) - self.taken, len(self.tokens)), bool), 0
        for after, length in self._runs:
            rows, start = sees[row : row + length], self.taken + row
            rows[:, after] = True
            rows[:, start : start + length] = np.tri(length)
            row += length
        tokens = torch.tensor(self.tokens[self.taken :])
        self.taken, self._runs = len(self.tokens), []
        return Stretch(tokens, torch.from_numpy(sees.sum(axis=1) - 1), torch.from_numpy(sees))
