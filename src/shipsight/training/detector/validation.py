"""Scoring a new model on the images that were held out, and choosing its default threshold there."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from shipsight.evaluation.detection import Ranking, rank
from shipsight.evaluation.model import predict
from shipsight.labels import LabelledImage
from shipsight.models.folder import DetectorCard, write_card
from shipsight.scene import ReadOptions
from shipsight.training.detector.recipe import Boxes

MIN_SHIPS_TO_CALIBRATE = 100
MAX_FALSE_RATE = 1 / 20  # false ships an image
THRESHOLDS = np.arange(20, 81, 5) / 100


class HeldOut(NamedTuple):
    name: str
    images: list[LabelledImage]
    boxes: Boxes


def validate(card: DetectorCard, model: Path, held_out: list[HeldOut], options: ReadOptions) -> None:
    """Record each set's measures in `card`, and set its threshold.

    That is the one with the best F1 over all sets, among those that keep the ship-free sets quiet if any does.
    """
    rankings, first = _rank(model, held_out, options), card.thresholds.score
    ships = sum(ranking.ships for ranking in rankings.values())
    if ships >= MIN_SHIPS_TO_CALIBRATE:
        scores, hits = zip(*((ranking.score, ranking.hit) for ranking in rankings.values()), strict=True)
        pooled = Ranking(np.concatenate(scores), np.concatenate(hits), ships)
        negatives = [(rankings[one.name], len(one.images)) for one in held_out if not rankings[one.name].ships]

        def merit(threshold: float) -> tuple[bool, float]:
            quiet = all((false.score >= threshold).sum() <= MAX_FALSE_RATE * count for false, count in negatives)
            return quiet, pooled.at(threshold)["f1"]

        card.thresholds.score = float(max(THRESHOLDS, key=merit))
    if card.thresholds.score != first:  # the faint proposals' scores are scaled by the threshold
        write_card(model, card)
        rankings = _rank(model, held_out, options)
    card.validation = {name: _measures(ranking, card.thresholds.score) for name, ranking in rankings.items()}


def _rank(model: Path, held_out: list[HeldOut], options: ReadOptions) -> dict[str, Ranking]:
    rankings = {}
    for name, images, boxes in held_out:
        unoriented = boxes == "tight" and all(label.is_box for image in images for label in image.labels)
        rankings[name] = rank(predict(images, model, options), "hbb" if unoriented else "obb", [0.5])[0.5]
    return rankings


def _measures(ranking: Ranking, threshold: float) -> dict[str, float]:
    counts = {"ships": ranking.ships, "false_ships": int((~ranking.hit[ranking.score >= threshold]).sum())}
    shares = {"ap50": ranking.average_precision(), "f1": ranking.at(threshold)["f1"]} if ranking.ships else {}
    return counts | {name: round(100 * share, 1) for name, share in shares.items()}
