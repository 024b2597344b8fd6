"""Coordinates as single tokens, whose embeddings are sinusoids of their values so that near values start alike."""

import math

import numpy as np
import torch
from torch import Tensor, nn

from shipsight.geometry import Array
from shipsight.instructions.codec import BoxKind

SLOTS: dict[BoxKind, slice] = {"hbb": slice(0, 4), "obb": slice(4, 12)}  # each place in a box has its own tokens
SLOT_COUNT, WAVES = 12, 8
CODE_WIDTH = SLOT_COUNT * WAVES * 2
OVERHANG = 0.2
SLOT_GAIN = 12.0  # which place of a box comes next must be learnt first
OUTPUT_GAIN = 0.1  # the language model's last hidden state is large


def coordinate_values(step: float) -> Array:
    return (np.arange(-round(OVERHANG / step), round((1 + OVERHANG) / step) + 1) * step).round(3) + 0.0


def waves(values: Tensor) -> Tensor:
    """(...) shares of an image's side to (..., WAVES) points on the unit circle."""
    cycles = 0.6 * 1.75 ** torch.arange(WAVES, device=values.device)
    return torch.exp(2j * math.pi * values[..., None] * cycles)


def sinusoids(values: Tensor) -> Tensor:
    return torch.view_as_real(waves(values)).flatten(-2)


class CoordinateTokens(nn.Module):
    """The rows that these tokens add to the language model's two embedding tables, in factored form."""

    code: Tensor
    table: Tensor

    def __init__(self, step: float, width: int) -> None:
        super().__init__()
        code = sinusoids(torch.tensor(coordinate_values(step), dtype=torch.float32))
        block = nn.functional.pad(code, (0, 1), value=SLOT_GAIN)
        self.register_buffer("code", code, persistent=False)
        self.register_buffer("table", torch.block_diag(*[block] * SLOT_COUNT), persistent=False)
        self.read = nn.Linear(self.table.shape[1], width, bias=False)
        self.write = nn.Linear(width, self.table.shape[1], bias=False)
        nn.init.normal_(self.read.weight, std=0.2)
        nn.init.zeros_(self.write.weight)

    def left_after(self, number: int) -> int:
        """How many more coordinates the box of this token has. A word's number is negative."""
        slot = number // len(self.code)
        return next((box.stop - 1 - slot for box in SLOTS.values() if box.start <= slot < box.stop), 0)

    def embed(self, numbers: Tensor) -> Tensor:
        return self.read(self.table[numbers])

    def logits(self, hidden: Tensor) -> Tensor:
        return self.write(OUTPUT_GAIN * hidden.float()) @ self.table.T
