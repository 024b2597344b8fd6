"""Two short paths from the projector to the next token's logits. Neither paper has them.

What a small language model reads through its own attention arrives too faint to give a coordinate to the pixel. So its
last hidden state points at a cell, whose coordinate logits are copied, as in a pointer-generator (See et al. 2017).
Whether there is another ship, and which, is still the language model's choice.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from shipsight.vlm.coordinates import SLOT_COUNT, CoordinateTokens
from shipsight.vlm.projector import HIDDEN, Visual

POINTING_GAIN, WORDS_GAIN, ODDS_WEIGHT = 0.2, 0.1, 2


class Shortcuts(nn.Module):
    def __init__(self, cells: int, width: int) -> None:
        super().__init__()
        self.pointer, self.words = nn.Linear(width, cells), nn.Linear(HIDDEN, width, bias=False)
        nn.init.zeros_(self.pointer.weight)
        nn.init.zeros_(self.words.weight)

    def lean(self, hidden: Tensor, seen: Sequence[Visual]) -> Tensor:
        """The hidden states, moved towards the words that suit the picture as a whole."""
        return hidden + (WORDS_GAIN * self.words(torch.stack([one.gist for one in seen]))).to(hidden.dtype)

    def point(self, hidden: Tensor, seen: Sequence[Visual]) -> Tensor:
        """(N, cells) logits."""
        odds = torch.stack([one.odds for one in seen])
        return POINTING_GAIN * self.pointer(hidden.float()) + ODDS_WEIGHT * functional.logsigmoid(odds)

    def copy(self, hidden: Tensor, seen: Sequence[Visual], coordinates: CoordinateTokens) -> Tensor:
        """Log probabilities of the coordinate tokens, within each place of a box."""
        values = self.point(hidden, seen).softmax(1)[:, None] @ torch.stack([one.values for one in seen])
        return (values.view(len(hidden), SLOT_COUNT, -1) @ coordinates.code.T).log_softmax(2).flatten(1)
