"""Measuring a finished model on the held-out images, and setting its thresholds and its scorer's calibration."""

from pathlib import Path

import numpy as np
import torch

from shipsight import geometry
from shipsight.evaluation.classification import Outcomes, measures
from shipsight.evaluation.detection import rank
from shipsight.geometry import Array
from shipsight.labels import Label
from shipsight.models.vlm_card import VlmCard
from shipsight.scene import open_scene
from shipsight.training.vlm.cache import FeatureCache
from shipsight.training.vlm.corpus import Example, Source
from shipsight.vlm.detection import find_boxes
from shipsight.vlm.dialogue import BATCH, interview
from shipsight.vlm.encoders import Features
from shipsight.vlm.model import Vlm
from shipsight.vlm.pictures import read_picture
from shipsight.vlm.scorer import Scorer

MAX_PICTURES, MAX_SCENES, MAX_SCENE_PIXELS = 200, 24, 8e6  # the last two for each data set
MIN_TO_FIT = 30
WANTED_ACCURACY, MAX_DECLINED, MAX_THRESHOLD = 0.94, 0.22, 0.9
REPORTED = {"images": "images", "accuracy": "accuracy_all", "accepted": "ships_accepted"}
REPORTED |= {"when_accepted": "accuracy_suitable", "parsed": "parsed"}


def to_be_typed(sources: list[Source]) -> list[Example]:
    return [*{one.image: one for source in sources for one in source.held_out if one.label}.values()][:MAX_PICTURES]


def validate(folder: Path, sources: list[Source], features: FeatureCache, device: torch.device) -> VlmCard:
    vlm = Vlm(folder, device)
    vlm.card.validation = {}
    if typed := to_be_typed(sources):
        _classify(vlm, typed, features)
    if boxed := [source for source in sources if any("hbb" in one.boxes for one in source.held_out)]:
        _detect(vlm, boxed)
    return vlm.card


def _classify(vlm: Vlm, examples: list[Example], features: FeatureCache) -> None:
    outcomes = []
    for at in range(0, len(examples), BATCH):
        images = [one.image for one in examples[at : at + BATCH]]
        known = Features.join([features[image] for image in images], 0)
        outcomes += interview(vlm, vlm.see([*map(read_picture, images)], features=known))
    guess, confidence = map(np.array, zip(*(next(iter(one.odds.items())) for one in outcomes), strict=True))
    truth = np.array([one.label for one in examples])
    right, willing = guess == truth, np.array([not one.objection for one in outcomes])
    if willing.sum() >= MIN_TO_FIT:
        order = np.flatnonzero(willing)[np.argsort(-confidence[willing])]
        enough = np.flatnonzero(np.cumsum(right[order]) >= WANTED_ACCURACY * np.arange(1, len(order) + 1))
        last = max(enough.max(initial=0), round((1 - MAX_DECLINED) * len(order)))
        vlm.card.min_confidence = round(min(MAX_THRESHOLD, float(confidence[order[last]])), 4)
    accepted = willing & (confidence >= vlm.card.min_confidence)
    measured = measures(Outcomes(truth, guess, confidence, accepted))
    measured["parsed"] = 100 * float(np.mean([one.parsed for one in outcomes]))
    vlm.card.validation["dialogues"] = {
        name: round(value, 1) for name, key in REPORTED.items() if (value := measured[key]) is not None
    }


def _detect(vlm: Vlm, sources: list[Source]) -> None:
    scorer = Scorer(vlm)
    runs = {source.name: _search(vlm, scorer, source.held_out) for source in sources}
    searched = [one for run in runs.values() for one in run]
    similarities = np.concatenate([one for _, one, _ in searched])
    hit = np.concatenate([_hits(found, truth) for found, _, truth in searched])
    if len(hit) >= MIN_TO_FIT:
        scorer.calibrate(similarities, hit)
        vlm.card.calibration = scorer.weights
    for name, run in runs.items():
        pairs = [(_labels(found, one @ [*scorer.weights.values()]), _labels(truth)) for found, one, truth in run]
        ranking = rank(pairs, "hbb", [0.5])[0.5]
        shares = {"ap50": ranking.average_precision()} | ranking.at(-np.inf)
        vlm.card.validation[name] = {"images": len(run)} | {key: round(100 * one, 1) for key, one in shares.items()}


def _search(vlm: Vlm, scorer: Scorer, examples: list[Example]) -> list[tuple[Array, Array, Array]]:
    """For each image: the boxes found, their similarities, and the true boxes."""
    searched, pixels = [], 0
    for example in [one for one in examples if "hbb" in one.boxes][:MAX_SCENES]:
        with open_scene(example.image) as scene:
            found = find_boxes(vlm, scene).hbb
            searched.append((found, scorer.similarities(scene, found), example.boxes["hbb"] * (scene.extent[2:] * 2)))
            if (pixels := pixels + scene.extent.width * scene.extent.height) > MAX_SCENE_PIXELS:
                break
    return searched


def _hits(found: Array, truth: Array) -> Array:
    rows, _, iou, _ = geometry.overlaps(geometry.hbb_to_corners(found), geometry.hbb_to_corners(truth))
    return np.isin(np.arange(len(found)), rows[iou >= 0.5])


def _labels(hbb: Array, scores: Array | None = None) -> list[Label]:
    return [Label.of_box(box, "ship", score=None if scores is None else scores[at]) for at, box in enumerate(hbb)]
