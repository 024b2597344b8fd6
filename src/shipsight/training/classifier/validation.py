"""Scoring a new model on the chips that were held out, and calibrating it there."""

from pathlib import Path

import numpy as np

from shipsight.classification.classifier import Sight, softmax
from shipsight.classification.examiner import PART_CONFIDENCE, Examiner
from shipsight.classification.outputs import NON_SHIP
from shipsight.models.folder import ClassifierCard
from shipsight.parallel import in_parallel
from shipsight.training.classifier.corpus import Chip
from shipsight.verdicts import Verdict

MIN_TO_CALIBRATE = 50
TEMPERATURES = np.geomspace(0.3, 3, 41)
CONFIDENCES = np.arange(50, 99) / 100
MIN_ACCEPTED, ENOUGH_ACCURACY = 0.83, 0.99
MIN_PART_CALLS, MIN_PART_PRECISION = 3, 0.75


def validate(card: ClassifierCard, model: Path, chips: list[Chip], calibrate: bool) -> None:
    """Record the measures in `card`. With `calibrate`, first choose its temperatures, threshold and reliable parts."""
    examiner = Examiner(model, None)
    examiner.classifier.card = card
    typed = [chip for chip in chips if chip.type]
    sights = list(in_parallel(lambda chip: examiner.classifier.look_at_picture(chip.pyramid), typed))
    parts = {f"part: {name}": row for name in card.parts if (row := _part_measures(name, typed, sights))}
    if calibrate:
        card.temperature = {view: _temperature(view, typed, sights) for view in card.views}
        trusted = {
            name
            for name, row in parts.items()
            if row["calls"] >= MIN_PART_CALLS and row["precision"] >= 100 * MIN_PART_PRECISION
        }
        card.reliable_parts = [name for name in card.parts if f"part: {name}" in trusted]
        card.min_confidence = float(CONFIDENCES[0])
    verdicts = list(in_parallel(lambda chip: examiner.of_picture(chip.pyramid[0]), chips))
    by_view = {
        view: [pair for pair in zip(chips, verdicts, strict=True) if pair[0].view == view and pair[0].type]
        for view in card.views
    }
    if calibrate:
        card.min_confidence = _threshold(max(by_view.values(), key=len))
    card.validation = {view: _type_measures(pairs, card.min_confidence) for view, pairs in by_view.items() if pairs}
    for view in ("none", "radar"):
        if held := [verdict for chip, verdict in zip(chips, verdicts, strict=True) if chip.view == view]:
            declined = np.mean([not _accepted(verdict, card.min_confidence) for verdict in held])
            card.validation[view] = {"chips": len(held), "declined": round(100 * float(declined), 1)}
    card.validation |= parts


def _accepted(verdict: Verdict, least: float) -> bool:
    return verdict.suitable and verdict.confidence >= least


def _temperature(view: str, chips: list[Chip], sights: list[Sight]) -> float:
    """The one that gives the true types the highest likelihood."""
    pairs = [
        (chip.type or "", sight)
        for chip, sight in zip(chips, sights, strict=True)
        if chip.view == sight.viewpoint == view
    ]
    if len(pairs) < MIN_TO_CALIBRATE:
        return 1
    logits = np.array([[*sight.logits.values()] for _, sight in pairs])
    truth = np.array([[name == kind for name in sight.logits] for kind, sight in pairs])
    return round(float(max(TEMPERATURES, key=lambda one: np.log(softmax(logits / one)[truth]).sum())), 3)


def _threshold(pairs: list[tuple[Chip, Verdict]]) -> float:
    """The lowest that makes the accepted chips accurate enough, or else the highest that still accepts enough."""
    if len(pairs) < MIN_TO_CALIBRATE:
        return ClassifierCard().min_confidence
    chosen = CONFIDENCES[0]
    for least in CONFIDENCES:
        measures = _type_measures(pairs, least)
        if measures["accepted"] < 100 * MIN_ACCEPTED:
            break
        chosen = least
        if measures["when_accepted"] >= 100 * ENOUGH_ACCURACY:
            break
    return float(chosen)


def _type_measures(pairs: list[tuple[Chip, Verdict]], least: float) -> dict[str, float]:
    right = np.array([verdict.best_guess == chip.type for chip, verdict in pairs])
    accepted = np.array([_accepted(verdict, least) for _, verdict in pairs])
    ship = np.array([chip.type != NON_SHIP for chip, _ in pairs])
    shares = {
        "accuracy": right.mean(),
        "accepted": accepted[ship].sum() / max(ship.sum(), 1),
        "when_accepted": right[accepted].sum() / max(accepted.sum(), 1),
    }
    return {"chips": len(pairs)} | {name: round(100 * float(share), 1) for name, share in shares.items()}


def _part_measures(name: str, chips: list[Chip], sights: list[Sight]) -> dict[str, float]:
    pairs = [
        (name in chip.parts, sight.parts[name] >= PART_CONFIDENCE)
        for chip, sight in zip(chips, sights, strict=True)
        if chip.parts is not None
    ]
    if not pairs:
        return {}
    visible, called = np.array(pairs).T
    hits = (visible & called).sum()
    shares = {
        "accuracy": (visible == called).mean(),
        "precision": hits / max(called.sum(), 1),
        "recall": hits / max(visible.sum(), 1),
    }
    counts = {"chips": len(pairs), "visible": int(visible.sum()), "calls": int(called.sum())}
    return counts | {measure: round(100 * float(share), 1) for measure, share in shares.items()}
