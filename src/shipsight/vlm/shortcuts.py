"""Two short paths from the projector to the next token's logits. Neither paper has them.

What a small language model reads through its own attention arrives too faint to give a coordinate to the pixel. So its
last hidden state points at a cell, whose coordinate logits are copied, as in a pointer-generator (See et al. 2017).
Whether there is another ship, and which, is still the language model's choice.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from shipsight.models.vlm_card import Architecture
from shipsight.vlm.coordinates import SLOT_COUNT, CoordinateTokens
from shipsight.vlm.projector import HIDDEN, Visual

POINTING_GAIN, WORDS_GAIN, TYPES_GAIN, ODDS_WEIGHT = 0.2, 0.1, 5, 2


class Shortcuts(nn.Module):
    def __init__(self, architecture: Architecture, width: int) -> None:
        super().__init__()
        self.pointer, self.words = nn.Linear(width, architecture.grid**2), nn.Linear(HIDDEN, width, bias=False)
        self.type_words = nn.Parameter(torch.zeros(architecture.type_slots, width))
        nn.init.zeros_(self.pointer.weight)
        nn.init.zeros_(self.words.weight)

    def lean(self, hidden: Tensor, seen: Sequence[Visual]) -> Tensor:
        """The hidden states, moved towards the words that suit the picture as a whole."""
        gist, types = torch.stack([one.gist for one in seen]), torch.stack([one.types for one in seen])
        return hidden + (WORDS_GAIN * self.words(gist) + TYPES_GAIN * types @ self.type_words).to(hidden.dtype)

    def point(self, hidden: Tensor, seen: Sequence[Visual]) -> Tensor:
        """(N, cells) logits."""
        return POINTING_GAIN * self.pointer(hidden.float()) + torch.stack([_filled(one) for one in seen])

    def choose(self, hidden: Tensor, seen: Sequence[Visual], last: list[int], coordinates: CoordinateTokens) -> Tensor:
        """(N,) cells. Within a box, the `last` coordinate token counts for the cell that it came from."""
        logits = self.point(hidden, seen)
        for row, (visual, number) in enumerate(zip(seen, last, strict=True)):
            if coordinates.left_after(number):
                logits[row] += _placed(visual.values, coordinates).flatten(1)[:, number]
        return logits.argmax(1)

    def copy(self, seen: Sequence[Visual], cells: Tensor, coordinates: CoordinateTokens) -> Tensor:
        """Log probabilities of the coordinate tokens, within each place of a box."""
        values = torch.stack([one.values[cell] for one, cell in zip(seen, cells.tolist(), strict=True)])
        return _placed(values, coordinates).flatten(1)


@torch.inference_mode()
def rest_of_box(visual: Visual, last: int, coordinates: CoordinateTokens) -> list[int]:
    """A draft of the tokens that follow `last` in its box, from the cell that is likeliest to have given it."""
    if not (left := coordinates.left_after(last)):
        return []
    placed, values = _placed(visual.values, coordinates), len(coordinates.code)
    best = placed[(placed.flatten(1)[:, last] + _filled(visual)).argmax()].argmax(1).tolist()
    return [slot * values + best[slot] for slot in range(last // values + 1, last // values + 1 + left)]


def _filled(visual: Visual) -> Tensor:
    return ODDS_WEIGHT * functional.logsigmoid(visual.odds)


def _placed(values: Tensor, coordinates: CoordinateTokens) -> Tensor:
    return (values.unflatten(1, (SLOT_COUNT, -1)) @ coordinates.code.T).log_softmax(2)
