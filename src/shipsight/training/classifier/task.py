"""What the network is asked: batches of strips, their targets, and the loss."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from shipsight.classification.outputs import VIEWS
from shipsight.models.folder import ClassifierCard
from shipsight.training.classifier.corpus import Chip
from shipsight.training.classifier.strips import Strip, render

SMOOTHING, SPLICED_SHARE = 0.08, 0.45
PARTS_BOOST = 2  # how much oftener a chip with labelled parts is drawn
VIEW_WEIGHT, PARTS_WEIGHT = 0.5, 0.35


class Targets(NamedTuple):
    view: Tensor  # (N,)
    type: Tensor  # (N, types) probabilities; all zero where the type isn't taught
    parts: Tensor  # (N, parts) 0, 1, or NaN where they aren't labelled


class Task:
    def __init__(self, sets: list[tuple[list[Chip], float]], card: ClassifierCard) -> None:
        self.card = card
        self.chips = [chip for chips, _ in sets for chip in chips]
        odds = np.concatenate([_odds(chips) * weight for chips, weight in sets])
        self._odds = odds / odds.sum()
        self._allowed = torch.tensor([[kind in card.views.get(view, ()) for kind in card.classes] for view in VIEWS])

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Tensor, Targets]:
        chips = [self.chips[index] for index in rng.choice(len(self.chips), count, p=self._odds)]
        return self.batch(chips, [render(chip, rng) for chip in chips])

    def batch(self, chips: list[Chip], strips: list[Strip]) -> tuple[Tensor, Targets]:
        view = torch.tensor([VIEWS.index(chip.view) for chip in chips])
        kind = torch.zeros(len(chips), len(self.card.classes))
        parts = torch.full((len(chips), len(self.card.parts)), torch.nan)
        for row, (chip, strip) in enumerate(zip(chips, strips, strict=True)):
            if strip.typed and chip.type:
                doubt = 1 if strip.ruined else SMOOTHING
                kind[row] = doubt * self._allowed[view[row]] / self._allowed[view[row]].sum()
                kind[row, self.card.classes.index(chip.type)] += 1 - doubt
                if strip.ruined or chip.parts is not None:
                    visible = [] if strip.ruined else chip.parts or []
                    parts[row] = torch.tensor([part in visible for part in self.card.parts])
        return torch.from_numpy(np.stack([strip.pixels for strip in strips])), Targets(view, kind, parts)

    def loss(self, logits: tuple[Tensor, Tensor, Tensor | None], targets: Targets) -> Tensor:
        views, kinds, parts = logits
        view, kind, visible = (target.to(views.device) for target in targets)
        kinds = kinds.masked_fill(~self._allowed.to(views.device)[view], -1e4)
        loss = F.cross_entropy(kinds, kind) + VIEW_WEIGHT * F.cross_entropy(views, view, label_smoothing=0.01)
        if parts is None:
            return loss
        errors = F.binary_cross_entropy_with_logits(parts, visible.nan_to_num(), reduction="none")
        return loss + PARTS_WEIGHT * (errors * visible.isfinite()).sum() / len(view)


def splice(pixels: Tensor, targets: Targets, rng: np.random.Generator) -> None:
    """Give some hulls a stretch of another, and that share of its type (CutMix, Yun et al. 2019).

    The network must then read a type from any stretch of a hull, and not from the one feature that tells it soonest.
    """
    rows = torch.nonzero((targets.view == VIEWS.index("overhead")) & (targets.type.amax(1) > 0.5))[:, 0]
    donors, kinds, length = pixels[rows.roll(1)], targets.type[rows.roll(1)], pixels.shape[2]
    for row, donor, kind in zip(rows.tolist(), donors, kinds, strict=True):
        if rng.random() < SPLICED_SHARE and targets.parts[row].isnan().all():
            share = rng.uniform(0.2, 0.5)
            start = int(rng.uniform(0.04, 0.96 - share) * length)
            stretch = slice(start, start + int(share * length))
            pixels[row, :, stretch] = donor[:, stretch]
            targets.type[row].lerp_(kind, share)


def _odds(chips: list[Chip]) -> np.ndarray:
    """Rare types are drawn somewhat oftener than their numbers alone would have it."""
    counts = Counter(chip.type for chip in chips)
    odds = np.array([counts[chip.type] ** -0.15 * (1 if chip.parts is None else PARTS_BOOST) for chip in chips])
    return odds / odds.sum()
