"""From the frozen encoders' features to visual tokens (Popeye, equation 5)."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from shipsight.models.vlm_card import Architecture
from shipsight.vlm.coordinates import CODE_WIDTH, SLOT_COUNT, WAVES, waves
from shipsight.vlm.encoders import BACKBONE_WIDTH, Features

HIDDEN = 256
LOUDER = 2.0  # the summary, and a cell that attends to something, stand out from the other cells
TYPE_GAIN = 30  # one type at a time learns, where every feature of the gist does


class Visual(NamedTuple):
    """One image, as the language model gets it. What the model has no part for is empty."""

    tokens: Tensor  # (T, D)
    odds: Tensor  # (cells,)
    values: Tensor  # (cells, CODE_WIDTH)
    gist: Tensor  # (HIDDEN,)
    types: Tensor  # (type slots,) probabilities


class Standardise(nn.Module):
    """To mean 0 and variance 1 on the training pictures. What wasn't seen becomes the mean."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def fit(self, features: Tensor) -> None:
        spread, mean = torch.std_mean(features.flatten(0, -2).float(), 0, correction=0)
        self.mean.copy_(mean)
        self.spread.copy_(spread + 0.01 * spread.mean() + 1e-4)

    def forward(self, features: Tensor) -> Tensor:
        return ((features.to(self.mean) - self.mean) / self.spread).nan_to_num()


class CellPooling(nn.Module):
    """Attention pooling of the backbone's fine maps into each cell of the grid.

    Averaging would lose where in its cell a feature lay, so the result is rotated by the place that was attended to,
    as rotary position codes are. A cell may also attend to nothing.
    """

    def __init__(self, scales: int, grid: int) -> None:
        super().__init__()
        self.grid = grid
        self.keys = nn.ModuleList(
            nn.Sequential(nn.Linear(BACKBONE_WIDTH, 16), nn.ReLU(), nn.Linear(16, 1)) for _ in range(scales)
        )
        layers = [nn.Linear(scales * BACKBONE_WIDTH + 2, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, HIDDEN), nn.GELU()]
        self.value = nn.Sequential(*layers, nn.Linear(HIDDEN, HIDDEN), nn.GELU(), nn.Linear(HIDDEN, CODE_WIDTH))

    def forward(self, maps: list[Tensor]) -> tuple[Tensor, Tensor]:
        """(B, cells) log odds of attending at all, and (B, cells, CODE_WIDTH) values."""
        parts = [self._by_cell(one.float()) for one in maps]  # (B, cells, K, C) each
        places = torch.cat([self._by_cell(_centres(one)) for one in maps], 2)  # (1, cells, all K, 2)
        logits = torch.cat([key(part)[..., 0] for key, part in zip(self.keys, parts, strict=True)], 2) - 6
        weights = logits.softmax(2)[..., None, :]
        shares = weights.split([part.shape[2] for part in parts], 3)
        place = (weights @ places)[:, :, 0]
        pooled = [(share @ part)[:, :, 0] for share, part in zip(shares, parts, strict=True)]
        value = self.value(torch.cat([*pooled, 4 * place - 2], 2)).unflatten(2, (SLOT_COUNT // 2, 2, WAVES, 2))
        return logits.logsumexp(2), torch.view_as_real(torch.view_as_complex(value) * waves(place)[:, :, None]).flatten(
            2
        )

    def _by_cell(self, maps: Tensor) -> Tensor:
        blocks = maps.unflatten(2, (self.grid, -1)).unflatten(4, (self.grid, -1))
        return blocks.permute(0, 2, 4, 3, 5, 1).flatten(3, 4).flatten(1, 2)


def _centres(maps: Tensor) -> Tensor:
    steps = (torch.arange(maps.shape[-1], device=maps.device) + 0.5) / maps.shape[-1]
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"))[None]


def _loud(inputs: int, outputs: int) -> nn.Linear:
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.normal_(layer.weight, std=LOUDER / inputs**0.5)
    return layer


class Projector(nn.Module):
    def __init__(self, architecture: Architecture, grid_width: int, summary_width: int, width: int) -> None:
        super().__init__()
        self.architecture, self.tokens = architecture, architecture.visual_tokens
        second = [nn.GELU(), nn.Linear(width, width)] if architecture.projector == "mlp" else []
        self.cells = nn.Sequential(nn.Linear(grid_width, width), *second)
        self.cell_scale = Standardise(grid_width)
        self.places = nn.Parameter(0.3 * torch.randn(architecture.grid**2, width))
        if architecture.backbone_scales:
            self.pooling = CellPooling(len(architecture.backbone_scales), architecture.grid)
            self.pooled_out = _loud(CODE_WIDTH + 1, width)
        if architecture.summary_tokens:
            self.summary_scale = Standardise(summary_width)
            self.gist = nn.Sequential(nn.Dropout(0.3), nn.Linear(summary_width, HIDDEN), nn.GELU())
            self.gist_out = _loud(HIDDEN, architecture.summary_tokens * width)
            self.types = nn.Linear(HIDDEN, architecture.type_slots)
            self.types_out = nn.Parameter(torch.zeros(architecture.type_slots, architecture.summary_tokens * width))

    def summarise(self, summary: Tensor) -> Tensor:
        return functional.layer_norm(self.gist(self.summary_scale(summary)), [HIDDEN])

    def forward(self, features: Features, maps: list[Tensor]) -> list[Visual]:
        tokens = self.cells(self.cell_scale(features.grid)) + self.places  # (B, cells, D)
        odds = values = gist = types = tokens.new_empty(len(tokens), 0)
        if maps:
            odds, values = self.pooling([one.to(tokens.device) for one in maps])
            flagged = functional.pad(functional.rms_norm(values, [CODE_WIDTH]), (0, 1), value=6.0)
            tokens = tokens + self.pooled_out(odds.sigmoid()[..., None] * flagged)
        if self.architecture.summary_tokens:
            gist = self.summarise(features.summary)
            types = self.types(gist).softmax(1).detach()
            summary = self.gist_out(gist) + TYPE_GAIN * types @ self.types_out
            tokens = torch.cat([tokens, summary.unflatten(1, (self.architecture.summary_tokens, -1))], 1)
        return [*map(Visual, self.architecture.loudness * tokens, odds, values, gist, types)]
