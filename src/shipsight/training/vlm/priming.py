"""Teaching the projector alone, before the language model reads it.

A step through the language model costs about fifty of these. Linear read-outs predict each answer from the visual
tokens: its words and type from the summary, and a ship's coordinates from its cell.
"""

import re
from collections import Counter, deque
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from shipsight.instructions.codec import in_popeyes_order
from shipsight.models.vlm_card import Architecture
from shipsight.training.vlm.corpus import Example
from shipsight.training.vlm.packs import Packer
from shipsight.training.vlm.tiles import Tile, cell_of
from shipsight.vlm.coordinates import SLOT_COUNT, coordinate_values, sinusoids
from shipsight.vlm.projector import HIDDEN, Projector

PICTURES, TILES, FRESH_TILES, BANK = 96, 40, 5, 3000
MIN_PICTURES_A_WORD, WORD_WEIGHT, SMOOTHING = 8, 0.06, 0.1
STEP = 0.004


class Banked(NamedTuple):
    maps: list[Tensor]
    filled: Tensor  # (cells,)
    coordinates: Tensor  # (cells, 12), NaN where unknown


class Primer(nn.Module):
    def __init__(self, packer: Packer, classes: list[str], architecture: Architecture) -> None:
        super().__init__()
        self._packer = packer
        self._bank: deque[Banked] = deque(maxlen=BANK)
        examples = [example for source in packer.sources for example in source.pictures if architecture.summary_tokens]
        said = {example.image: set[str]() for example in examples}
        for example in examples:
            said[example.image] |= _words(example)
        counts = Counter(word for words in said.values() for word in words)
        common = sorted(word for word, count in counts.items() if count >= MIN_PICTURES_A_WORD)
        labels = {example.image: example.label for example in examples if example.label}
        self._summaries = torch.cat([packer.cache[image].summary for image in said]) if said else torch.empty(0)
        self._said = torch.tensor([[True, *(word in words for word in common)] for words in said.values()])
        slots = classes + [""] * (architecture.type_slots - len(classes))
        self._labels = torch.tensor([[labels.get(image) == name for name in slots] for image in said])
        self.words, self.has_types = nn.Linear(HIDDEN, len(common) + 1), bool(labels)
        self._has_tiles = bool(packer.tilers and architecture.backbone_scales)
        self.has_work = self._has_tiles or bool(said)
        if said:
            self.words.bias.data = self._said.float().mean(0).logit(0.001)

    def forward(self, projector: Projector, rng: np.random.Generator) -> dict[str, Tensor]:
        losses = self.pictures(projector, rng) if len(self._summaries) else {}
        if self._has_tiles:
            losses |= self._tiles(projector, rng)
        return losses

    def pictures(self, projector: Projector, rng: np.random.Generator) -> dict[str, Tensor]:
        """Each is blended with another (mixup), which keeps confidence in step with accuracy."""
        rows = torch.from_numpy(rng.integers(len(self._summaries), size=PICTURES))
        share = torch.rand(PICTURES, 1) / 2
        summaries, said, labels = (
            table[rows].float().lerp(table[rows.roll(1)].float(), share).to(projector.places.device)
            for table in (self._summaries, self._said, self._labels)
        )
        gist = functional.dropout(projector.summarise(summaries), 0.3)
        words = functional.binary_cross_entropy_with_logits(self.words(gist), said, reduction="sum")
        smoothed = labels + SMOOTHING * labels.mean(1, keepdim=True)
        types = -(smoothed * projector.types(gist).log_softmax(1)).sum()
        return {"words": WORD_WEIGHT * words / PICTURES, "types": types / PICTURES}

    def _tiles(self, projector: Projector, rng: np.random.Generator) -> dict[str, Tensor]:
        tilers, grid = [*self._packer.tilers.values()], projector.architecture.grid
        tiles = [tilers[rng.integers(len(tilers))].draw(rng) for _ in range(FRESH_TILES)]
        maps = self._packer.backbone([tile.pixels for tile in tiles])
        self._bank += (Banked([one[at].half() for one in maps], *_targets(tile, grid)) for at, tile in enumerate(tiles))
        batch, device = [self._bank[at] for at in rng.integers(len(self._bank), size=TILES)], projector.places.device
        odds, values = projector.pooling(
            [torch.stack(scale).to(device) for scale in zip(*(one.maps for one in batch), strict=True)]
        )
        filled, wanted = (torch.stack(part).to(device) for part in [*zip(*batch, strict=True)][1:])
        steps = torch.tensor(coordinate_values(STEP), dtype=torch.float32, device=device)
        known = wanted[filled].isfinite()
        logits = values[filled].unflatten(1, (SLOT_COUNT, -1))[known] @ sinusoids(steps).T
        placing = functional.cross_entropy(
            logits, torch.bucketize(wanted[filled][known] - STEP / 2, steps[:-1]), reduction="sum"
        )
        finding = functional.binary_cross_entropy_with_logits(odds, filled.float(), reduction="sum")
        return {"ships": finding / TILES, "coordinates": placing / known.sum().clamp(min=1)}


def _words(example: Example) -> set[str]:
    text = " ".join(one.answer for dialogue in example.dialogues for one in dialogue).lower()
    return set(re.findall(r"[a-z]+", text)) | set(re.findall(r"\bis [a-z]+", text))


def _targets(tile: Tile, grid: int) -> tuple[Tensor, Tensor]:
    coordinates = np.full((grid**2, SLOT_COUNT), np.nan, np.float32)
    rows = np.concatenate([tile.hbb, in_popeyes_order(tile.corners)], axis=1)
    coordinates[cell_of(tile.hbb, grid)] = rows.reshape(-1, SLOT_COUNT)
    return torch.from_numpy(np.isfinite(coordinates[:, 0])), torch.from_numpy(coordinates)
