"""A whole training run: labels in, a model folder out."""

import logging
from pathlib import Path

import numpy as np
import torch

from shipsight.errors import TrainingError
from shipsight.files import staged
from shipsight.labels import keep_ships, read_labels, require_images
from shipsight.models.folder import DetectorCard, read_card, write_card
from shipsight.scene import ReadOptions
from shipsight.training.detector import corpus
from shipsight.training.detector.export import export_networks, load_weights
from shipsight.training.detector.harbours import compose_harbours
from shipsight.training.detector.loop import fit
from shipsight.training.detector.networks import new_networks
from shipsight.training.detector.recipe import DataSet
from shipsight.training.detector.samples import Sampler, Source
from shipsight.training.detector.sidelobes import compose_sidelobes
from shipsight.training.detector.validation import HeldOut, validate
from shipsight.training.detector.wakes import compose_traffic
from shipsight.training.settings import Settings, choose_device, claim_folder

log = logging.getLogger(__name__)

HARBOUR_SHARE, MAX_HARBOURS = 0.14, 1200
TRAFFIC_SHARE, MAX_TRAFFIC = 0.09, 1500
SIDELOBE_SHARE, MAX_SIDELOBES = 0.025, 300


def train_detector(sets: list[DataSet], out: Path, settings: Settings, options: ReadOptions) -> DetectorCard:
    checkpoint = claim_folder(out, settings.resume)
    device = choose_device(settings.device)
    torch.manual_seed(settings.seed)
    networks = new_networks()
    card = read_card(settings.start, DetectorCard) if settings.start else DetectorCard()
    if settings.start:
        load_weights(networks, settings.start)
    sources, held_out = _load(sets, settings, options)
    sampler = Sampler(sources)
    fit(
        networks,
        sampler,
        seconds=settings.minutes * 60,
        rate=settings.rate,
        checkpoint=checkpoint,
        device=device,
        seed=settings.seed,
        report=log.info,
    )
    card.commands.append(settings.command)
    with staged(out) as draft:
        draft.mkdir()
        export_networks(networks, sampler, draft)
        write_card(draft, card)
        validate(card, draft, held_out, options)
        write_card(draft, card)
    checkpoint.unlink()
    return card


def _load(sets: list[DataSet], settings: Settings, options: ReadOptions) -> tuple[list[Source], list[HeldOut]]:
    sources, held_out = [], []
    for one in sets:
        images = keep_ships(read_labels(one.labels, one.images), one.classes, one.labels)
        require_images(images)
        training, held = corpus.split(images, settings.validation_share * one.validate)
        log.info("%s: %d images to train on, %d to validate on", one.labels, len(training), len(held))
        samples = [sample for image in training for sample in corpus.load_samples(image, one.boxes, options)]
        if samples:
            sources.append(Source(samples, one.weight or len(samples) ** 0.5 / 2))
        if held and one.boxes != "loose":
            held_out.append(HeldOut("/".join(one.labels.parts[-2:]), held, one.boxes))
    samples = [sample for source in sources for sample in source.samples]
    if not any(len(sample.obb) for sample in samples):
        raise TrainingError(f"{sets[0].labels}: has no ships to learn from. Check the labels and --classes.")
    rng = np.random.default_rng(settings.seed)
    total = sum(source.weight for source in sources)
    composites = [
        Source(compose_harbours(samples, min(len(samples), MAX_HARBOURS), rng), HARBOUR_SHARE * total, 0.15),
        Source(compose_traffic(samples, min(len(samples), MAX_TRAFFIC), rng), TRAFFIC_SHARE * total),
        Source(compose_sidelobes(samples, MAX_SIDELOBES, rng), SIDELOBE_SHARE * total, 0.3),
    ]
    sources += [source for source in composites if source.samples]
    return sources, held_out
