"""Teaching the last layer new types or images, without the data that the model first learnt from.

A model folder keeps the mean features of a few chips of each type and view. Rehearsing those beside the user's chips
keeps what the model knew.
"""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from shipsight.classification.outputs import VIEWS
from shipsight.errors import ModelError
from shipsight.training.classifier.network import TypeNetwork
from shipsight.training.classifier.strips import render
from shipsight.training.classifier.task import Targets, Task

MEMORY = "memory.safetensors"
KEPT = {True: 20, False: 60}  # strips of each type, and of each view without one
STRIPS_A_CHIP, MAX_STRIPS = 8, 6400
STEPS, RATE, ANCHOR = 300, 2e-3, 0.001


class Memory(NamedTuple):
    features: Tensor  # (N, 1536)
    view: Tensor  # (N,)
    type: Tensor  # (N, types)


def read_memory(folder: Path, types: int) -> Memory:
    """With its types padded to `types`, since new ones come last."""
    try:
        stored = load_file(folder / MEMORY)
    except (OSError, SafetensorError) as error:
        raise ModelError(f"{folder / MEMORY}: is missing or damaged. Copy the model folder again.") from error
    padded = torch.nn.functional.pad(stored["type"].float(), (0, types - stored["type"].shape[1]))
    return Memory(stored["features"].float(), stored["view"], padded)


def write_memory(memory: Memory, folder: Path) -> None:
    stored = {"features": memory.features.half(), "view": memory.view, "type": memory.type.half()}
    (folder / MEMORY).write_bytes(save(stored))


def join(*memories: Memory) -> Memory:
    return Memory(*(torch.cat(columns) for columns in zip(*memories, strict=True)))


def memorise(network: TypeNetwork, task: Task, rng: np.random.Generator) -> Memory:
    groups = defaultdict(list)
    for chip in task.chips:
        groups[chip.view, chip.type].append(chip)
    memories = []
    for (_, kind), chips in groups.items():
        chosen = [chips[index] for index in np.resize(rng.permutation(len(chips)), KEPT[kind is not None])]
        memories.append(_summarise(network, *task.batch(chosen, [render(chip, rng) for chip in chosen])))
    return join(*memories)


def fit_head(network: TypeNetwork, task: Task, memory: Memory, rng: np.random.Generator) -> None:
    """The parts' rows, and every other layer, stay as they are."""
    batches = range(0, min(STRIPS_A_CHIP * len(task.chips), MAX_STRIPS), 32)
    fresh = join(*(_summarise(network, *task.draw(32, rng)) for _ in batches))
    rows = len(VIEWS) + len(task.card.classes)
    old = network.head.weight.detach().clone()
    optimiser = torch.optim.Adam(network.head.parameters(), RATE)
    share = min(0.5, len(fresh.view) / len(memory.view))

    def loss(part: Memory) -> Tensor:
        logits = network.head(torch.nn.functional.dropout(part.features, 0.3))
        targets = Targets(part.view, part.type, torch.empty(0))
        return task.loss((logits[:, : len(VIEWS)], logits[:, len(VIEWS) : rows], None), targets)

    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = RATE * (1 - step / STEPS)
        optimiser.zero_grad()
        drift = (network.head.weight - old).square().sum()
        (share * loss(fresh) + (1 - share) * loss(memory) + ANCHOR * drift).backward()
        optimiser.step()


@torch.no_grad()
def _summarise(network: TypeNetwork, pixels: Tensor, targets: Targets) -> Memory:
    return Memory(network.cpu().eval().summary(pixels), targets.view, targets.type)
