"""A whole training run: class folders in, a model folder out."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
import torch
from msgspec.structs import replace

from shipsight.classification.outputs import VIEWS, pool
from shipsight.errors import TrainingError
from shipsight.files import staged
from shipsight.models.folder import ClassifierCard, read_card, write_card
from shipsight.training.classifier import rehearsal
from shipsight.training.classifier.corpus import Chip, ChipSet, load_chips
from shipsight.training.classifier.export import export_network, load_pretrained, read_weights
from shipsight.training.classifier.network import TypeNetwork
from shipsight.training.classifier.task import Task, splice
from shipsight.training.classifier.validation import validate
from shipsight.training.loop import fit
from shipsight.training.settings import Settings, choose_device, claim_folder, is_held_out

log = logging.getLogger(__name__)

BATCH, RATE = 32, 1.2e-3


def train_classifier(
    sets: list[ChipSet], parts: dict[Path, list[str]], out: Path, settings: Settings, head_only: bool
) -> ClassifierCard:
    """With `head_only`, the starting model keeps its types and gains the data's. Otherwise it has the data's alone."""
    checkpoint = claim_folder(out, settings.resume)
    device = choose_device(settings.device)
    torch.manual_seed(settings.seed)
    rng = np.random.default_rng(settings.seed)
    old = read_card(settings.start, ClassifierCard) if settings.start else ClassifierCard()
    training, held_out = _load(sets, parts, settings.validation_share, rng)
    card = _new_card(old, [chip for chips, _ in training for chip in chips], head_only)
    if len(card.classes) < 2:
        raise TrainingError(f"{sets[0].path}: has fewer than two types to tell apart. Add a folder for each type.")
    network, task = _new_network(card, old, settings.start), Task(training, card)
    earlier = [rehearsal.read_memory(settings.start, len(card.classes))] if head_only and settings.start else []
    if earlier:
        rehearsal.fit_head(network, task, earlier[0], rng)
    else:
        fit(network, partial(_batch_loss, network, task, device), RATE, settings, checkpoint, device)
    card.commands.append(settings.command)
    with staged(out) as draft:
        draft.mkdir()
        export_network(network, draft)
        rehearsal.write_memory(rehearsal.join(*earlier, rehearsal.memorise(network, task, rng)), draft)
        write_card(draft, card)
        validate(card, draft, held_out, calibrate=not head_only)
        write_card(draft, card)
    checkpoint.unlink(missing_ok=True)
    return card


def _batch_loss(network: TypeNetwork, task: Task, device: torch.device, rng: np.random.Generator) -> torch.Tensor:
    pixels, targets = task.draw(BATCH, rng)
    splice(pixels, targets, rng)
    return task.loss(pool(network(pixels.to(device)), len(task.card.classes), torch), targets)


def _load(
    sets: list[ChipSet], parts: dict[Path, list[str]], share: float, rng: np.random.Generator
) -> tuple[list[tuple[list[Chip], float]], list[Chip]]:
    training, held_out = [], []
    for one in sets:
        chips = load_chips(one, parts, rng)
        taught = {chip.type for chip in chips if not is_held_out(chip.source, share)}
        held = {chip for chip in chips if chip.type in taught and is_held_out(chip.source, share)}
        log.info("%s: %d chips to train on, %d to validate on", one.path, len(chips) - len(held), len(held))
        if not chips:
            raise TrainingError(f"{one.path}: has no ships large enough to learn from. Leave it out.")
        training.append(([chip for chip in chips if chip not in held], one.weight or max(3, len(chips) / 50)))
        held_out += [chip for chip in chips if chip in held]
    return training, held_out


def _new_card(old: ClassifierCard, chips: list[Chip], head_only: bool) -> ClassifierCard:
    base = old if head_only else ClassifierCard(parts=sorted({part for chip in chips for part in chip.parts or ()}))
    views = {
        view: sorted({chip.type for chip in chips if chip.type and chip.view == view} | {*base.views.get(view, ())})
        for view in ("overhead", "side")
    }
    added = sorted({kind for kinds in views.values() for kind in kinds} - {*base.classes})
    known = {view: kinds for view, kinds in views.items() if kinds}
    return replace(base, classes=base.classes + added, views=known, commands=[*old.commands])


def _new_network(card: ClassifierCard, old: ClassifierCard, start: Path | None) -> TypeNetwork:
    def outputs(one: ClassifierCard) -> list[tuple[int, str]]:
        return [(group, name) for group, names in enumerate((VIEWS, one.classes, one.parts)) for name in names]

    network = TypeNetwork(len(outputs(card)))
    torch.nn.init.zeros_(network.head.weight)
    if start is None:
        load_pretrained(network)
        return network
    weights = read_weights(start)
    for name, fresh in network.head.state_dict(prefix="head.").items():
        rows = dict(zip(outputs(old), weights[name], strict=True))
        weights[name] = torch.stack([rows.get(output, row) for output, row in zip(outputs(card), fresh, strict=True)])
    network.load_state_dict(weights, strict=False)
    return network
