"""A whole training run: instructions in, a model folder out."""

import logging
import shutil
from pathlib import Path

import numpy as np
import onnx
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import nn

from shipsight.errors import TrainingError
from shipsight.files import staged
from shipsight.instructions import dialogues
from shipsight.models.folder import SHIPPED_DETECTOR, read_card, write_card
from shipsight.models.vlm_card import VlmCard
from shipsight.training.detector.export import ANY_SIZE, load_weights
from shipsight.training.detector.networks import new_networks
from shipsight.training.settings import Settings, choose_device, claim_folder
from shipsight.training.to_onnx import to_onnx
from shipsight.training.vlm.cache import FeatureCache
from shipsight.training.vlm.corpus import InstructionSet, Source, read_source
from shipsight.training.vlm.loop import Objective, fit
from shipsight.training.vlm.packs import Packer
from shipsight.training.vlm.preset import Preset
from shipsight.training.vlm.priming import Primer
from shipsight.training.vlm.validation import to_be_typed, validate
from shipsight.vlm.drafts import Drafts
from shipsight.vlm.encoders import BACKBONE, Backbone, Features, load_encoders
from shipsight.vlm.model import load_adapter, save_adapter
from shipsight.vlm.network import Network, load_network
from shipsight.vlm.vocabulary import Vocabulary

STANDARD_PICTURES = 600

log = logging.getLogger(__name__)


def train_vlm(
    sets: list[InstructionSet], out: Path, settings: Settings, preset: Preset, cache: Path, compiled: bool
) -> VlmCard | None:
    """Of several processes, only the first writes the folder and returns its card."""
    checkpoint = claim_folder(out, settings.resume)
    sources = [read_source(one, settings.validation_share) for one in sets]
    card = _new_card(preset, sources, settings)
    architecture = card.architecture
    sharing = DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
    accelerator = Accelerator(cpu=choose_device(settings.device).type == "cpu", kwargs_handlers=[sharing])
    if accelerator.num_processes > 1 and accelerator.is_main_process:
        log.info("Training in %d processes.", accelerator.num_processes)
    torch.manual_seed(settings.seed)
    encoders = load_encoders(architecture, accelerator.device)
    network, vocabulary = load_network(architecture, encoders, accelerator.device)

    features = FeatureCache(cache, encoders)
    images = [*dict.fromkeys(one.image for source in sources for one in source.pictures)]
    wanted = images + [one.image for one in to_be_typed(sources)]
    features.fill(wanted[accelerator.process_index :: accelerator.num_processes], accelerator.num_processes == 1)
    if accelerator.is_main_process and architecture.backbone_scales and not settings.resume:
        write_backbone(settings.start, out)
    accelerator.wait_for_everyone()

    drafts = load_adapter(network, settings.start) if settings.start else Drafts([])
    if not settings.start:
        _standardise(
            network, Features.join([features[one] for one in images[:: len(images) // STANDARD_PICTURES + 1]], 0)
        )
    packer = Packer(sources, architecture, vocabulary, encoders, Backbone(out, architecture.backbone_scales), features)
    objective = Objective(network, Primer(packer, card.classes, architecture), packer, preset)
    for layer in network.language.model.layers if compiled else ():
        layer.compile(dynamic=False)
    fit(objective.to(accelerator.device), preset, settings, checkpoint, accelerator)
    accelerator.end_training()
    if not accelerator.is_main_process:
        return None

    with staged(out) as draft:
        draft.mkdir()
        if architecture.backbone_scales:
            shutil.copy(out / BACKBONE, draft)
        save_adapter(network, Drafts([*drafts.rows, *_learn_drafts(sources, vocabulary).rows]), draft)
        write_card(draft, card)
        card = validate(draft, sources, features, accelerator.device)
        write_card(draft, card)
    checkpoint.unlink()
    return card


def _new_card(preset: Preset, sources: list[Source], settings: Settings) -> VlmCard:
    if all(source.aligns for source in sources):
        raise TrainingError(f"{sources[0].about.path}: holds captions, which are for stage one. Add instruction files.")
    card = read_card(settings.start, VlmCard) if settings.start else VlmCard(architecture=preset.architecture)
    typed = [one for source in sources for one in source.examples if one.label]
    card.classes += sorted({one.label or "" for one in typed}.difference(card.classes))
    if 0 < card.architecture.type_slots < len(card.classes):
        raise TrainingError(
            f"the model would have {len(card.classes)} types, and has room for {card.architecture.type_slots}. "
            "Merge some, or train --from base with more type_slots in a --preset file."
        )
    asked = {one.question for example in typed for dialogue in example.dialogues for one in dialogue}
    card.reasons = card.reasons if settings.start else bool(asked.intersection(dialogues.FEATURES))
    card.commands.append(settings.command)
    return card


def write_backbone(start: Path | None, out: Path) -> None:
    with staged(out / BACKBONE) as draft:
        if start:
            shutil.copy(start / BACKBONE, draft)
            return
        networks = new_networks()
        load_weights(networks, SHIPPED_DETECTOR)
        dense = networks["dense"].eval()
        dense.head = nn.Identity()
        onnx.save(to_onnx(dense, {"pixels": np.zeros((2, 192, 192, 3), np.uint8)}, ANY_SIZE), draft)


def _standardise(network: Network, sample: Features) -> None:
    network.projector.cell_scale.fit(sample.grid)
    if network.projector.architecture.summary_tokens:
        network.projector.summary_scale.fit(sample.summary)


def _learn_drafts(sources: list[Source], vocabulary: Vocabulary) -> Drafts:
    examples = (example for source in sources for example in source.pictures)
    rounds = [
        one for example in examples for dialogue in example.dialogues for one in dialogue if "[" not in one.answer
    ]
    spelt = {one: (vocabulary.question(one[0]), [*vocabulary.answer(one[1]), vocabulary.end]) for one in set(rounds)}
    return Drafts.learn(spelt[one] for one in rounds)
