"""A whole training run: outlines in, a model folder out."""

from functools import partial
from pathlib import Path

import numpy as np
import onnx
import torch
from torch.export import Dim

from shipsight.detection.outlines import SIDE, MaskHead
from shipsight.errors import TrainingError
from shipsight.evaluation.masks import measure_masks
from shipsight.files import staged
from shipsight.labels import keep_ships, read_labels, require_images
from shipsight.models.folder import MasksCard, read_card, write_card
from shipsight.scene import ReadOptions
from shipsight.training.detector import corpus
from shipsight.training.detector.export import load_weights, save_weights
from shipsight.training.loop import fit
from shipsight.training.masks.network import MaskNetwork
from shipsight.training.masks.task import MaskTask
from shipsight.training.settings import Settings, choose_device, claim_folder
from shipsight.training.to_onnx import to_onnx

RATE = 5e-3


def train_masks(
    labels: list[Path],
    images: Path | None,
    classes: list[str] | None,
    out: Path,
    settings: Settings,
    options: ReadOptions,
) -> MasksCard:
    checkpoint, device = claim_folder(out, settings.resume), choose_device(settings.device)
    torch.manual_seed(settings.seed)
    network, card = MaskNetwork(), read_card(settings.start, MasksCard) if settings.start else MasksCard()
    if settings.start:
        load_weights(network, settings.start)
    sets, held_out = [], {}
    for path in labels:
        labelled = keep_ships(read_labels(path, images), classes, path)
        outlined = [one for one in labelled if any(label.kind == "outline" for label in one.labels)]
        if not outlined:
            raise TrainingError(f"{path}: has no outlines to learn from. Name labels that have polygons.")
        require_images(outlined)
        training, held_out["/".join(path.parts[-2:])] = corpus.split(outlined, settings.validation_share)
        sets.append([sample for one in training for sample in corpus.load_samples(one, "upright", options)])
    fit(network, partial(MaskTask(sets).loss, network, device), RATE, settings, checkpoint, device)
    card.commands.append(settings.command)
    with staged(out) as draft:
        draft.mkdir()
        save_weights(network.cpu().eval(), draft)
        example = {"pixels": np.zeros((2, SIDE, SIDE, 3), np.uint8)}
        onnx.save(to_onnx(network, example, {0: Dim.DYNAMIC}), draft / "network.onnx")
        write_card(draft, card)
        head = MaskHead(draft)
        card.validation = {name: measure_masks(head, held, "obb", options) for name, held in held_out.items() if held}
        write_card(draft, card)
    checkpoint.unlink()
    return card
