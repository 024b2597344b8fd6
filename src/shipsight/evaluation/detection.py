"""Average precision, precision, recall and F1 for horizontal and oriented boxes, with no cap on detections."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shipsight import geometry
from shipsight.geometry import Array
from shipsight.labels import Label

Boxes = Literal["hbb", "obb"]
Rule = Literal["voc12", "voc07", "coco"]
Pair = tuple[Sequence[Label], Sequence[Label]]  # one image's predictions and labels

COCO_IOUS = [round(0.5 + 0.05 * step, 2) for step in range(10)]
IOUS = [0.4, *COCO_IOUS]


@dataclass(frozen=True)
class Ranking:
    """Every prediction, best first, judged at one IoU."""

    score: Array
    hit: Array
    ships: int

    def curve(self) -> tuple[Array, Array]:
        """Recall and precision after each prediction."""
        found = self.hit.cumsum()
        return found / max(self.ships, 1), found / np.arange(1, len(found) + 1)

    def average_precision(self, rule: Rule = "voc12") -> float:
        """The area under the interpolated curve (voc12), or its mean at 11 (voc07) or 101 (coco) recalls."""
        recall, precision = self.curve()
        best = np.maximum.accumulate(precision[::-1])[::-1]
        if rule == "voc12":
            return float(best[self.hit].sum() / max(self.ships, 1))
        levels = np.linspace(0, 1, 11 if rule == "voc07" else 101)
        return float(np.append(best, 0)[np.searchsorted(recall, levels)].mean())

    def at(self, min_score: float) -> dict[str, float]:
        kept = self.hit[self.score >= min_score]
        found = int(kept.sum())
        return {
            "precision": found / max(len(kept), 1),
            "recall": found / max(self.ships, 1),
            "f1": 2 * found / max(len(kept) + self.ships, 1),
        }


def rank(pairs: Sequence[Pair], boxes: Boxes, ious: Sequence[float] = IOUS) -> dict[float, Ranking]:
    """Each prediction, best first, takes the free ship that it overlaps most.

    Difficult ships needn't be found, and a prediction that finds one counts neither way.
    """
    scores, outcomes = [np.empty(0)], [np.empty((len(ious), 0), int)]
    for predictions, labels in pairs:
        score = np.array([1.0 if one.score is None else one.score for one in predictions])
        found, ship, overlap, _ = geometry.overlaps(_corners(predictions, boxes), _corners(labels, boxes))
        difficult = np.array([label.difficult for label in labels], bool)[ship]
        order = np.lexsort((ship, -overlap, difficult, found, -score[found]))
        candidates = list(zip(*(column[order].tolist() for column in (found, ship, overlap, difficult)), strict=True))
        scores.append(score)
        outcomes.append(np.array([_match(candidates, len(score), iou) for iou in ious], int))
    score, outcome = np.concatenate(scores), np.concatenate(outcomes, axis=1)
    order = np.argsort(-score, kind="stable")
    ships = sum(not label.difficult for _, labels in pairs for label in labels)
    rows = zip(ious, outcome[:, order], strict=True)
    return {iou: Ranking(score[order][row >= 0], row[row >= 0] == 1, ships) for iou, row in rows}


def _match(candidates: list[tuple[int, int, float, bool]], count: int, iou: float) -> list[int]:
    """For each prediction: 1 for a hit, 0 for a false ship, -1 to leave it out."""
    outcome, taken = [0] * count, set()
    for found, ship, overlap, difficult in candidates:
        if overlap >= iou and not outcome[found] and ship not in taken:
            outcome[found] = -1 if difficult else 1
            if not difficult:
                taken.add(ship)
    return outcome


def _corners(labels: Sequence[Label], boxes: Boxes) -> Array:
    if boxes == "hbb":
        return geometry.hbb_to_corners(np.reshape([label.hbb for label in labels], (-1, 4)))
    return np.reshape([label.corners for label in labels], (-1, 4, 2))


def summarise(rankings: dict[float, Ranking], min_score: float, rule: Rule = "voc12") -> dict[str, float]:
    """The headline measures in percent. Precision, recall and F1 are at IoU 0.5 and `min_score`."""
    shares = {f"ap{round(100 * iou)}": rankings[iou].average_precision(rule) for iou in (0.4, 0.5, 0.6)}
    shares["ap50_95"] = float(np.mean([rankings[iou].average_precision(rule) for iou in COCO_IOUS]))
    return {name: round(100 * share, 2) for name, share in (shares | rankings[0.5].at(min_score)).items()}
