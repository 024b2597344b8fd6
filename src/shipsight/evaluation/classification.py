"""Accuracy, and IFShip's reliability score, for a classifier that may decline."""

import csv
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from shipsight.classification.folders import TypedImage, type_name
from shipsight.classification.outputs import NON_SHIP
from shipsight.errors import LabelError
from shipsight.geometry import Array
from shipsight.labels.text import blame

GAMMA = 0.6


class Outcomes(NamedTuple):
    truth: Array
    guess: Array
    confidence: Array
    suitable: Array

    @property
    def right(self) -> Array:
        return self.truth == self.guess

    @classmethod
    def of(cls, truth: Sequence[str], records: Sequence[dict[str, Any]]) -> "Outcomes":
        guess, confidence, suitable = (
            [one[key] for one in records] for key in ("best_guess", "confidence", "suitable")
        )
        return cls(np.array(truth), np.array(guess), np.array(confidence, float), np.array(suitable, bool))


def reliability(confidence: Array, right: Array) -> Array:
    """IFShip's equation 3, for each image: from -1 when sure and wrong to 1 when sure and right."""
    return confidence * np.log(confidence / GAMMA + 1) / np.log(1 / GAMMA + 1) * np.where(right, 1, -1)


def measures(outcomes: Outcomes, rows: Array | slice = slice(None)) -> dict[str, float | None]:
    """In percent, and None where there is nothing to average.

    As in the paper, "all" gives every image a confidence of 1, and "judged" gives 0 to those that were declined.
    Saying that there is no ship is a judgement, and counts in "judged".
    """
    truth, guess, confidence, suitable = (column[rows] for column in outcomes)
    right, judged = truth == guess, suitable | (guess == NON_SHIP)
    shares = {
        "accuracy_all": right,
        "accuracy_judged": right[judged],
        "accuracy_suitable": right[suitable],
        "ships_accepted": suitable[truth != NON_SHIP],
        "reliability_all": reliability(np.ones(len(right)), right),
        "reliability_judged": reliability(judged.astype(float), right),
        "reliability_confidence": reliability(confidence, right),
    }
    return {"images": len(right)} | {
        name: 100 * float(one.mean()) if len(one) else None for name, one in shares.items()
    }


def by_class(outcomes: Outcomes) -> dict[str, dict[str, float | None]]:
    return {str(name): measures(outcomes, outcomes.truth == name) for name in np.unique(outcomes.truth)}


def confusion(outcomes: Outcomes) -> tuple[list[str], Array]:
    """The types, and how often each row's type was taken for each column's."""
    names, codes = np.unique([outcomes.truth, outcomes.guess], return_inverse=True)
    counts = np.zeros((len(names), len(names)), int)
    np.add.at(counts, tuple(codes.reshape(2, -1)), 1)
    return names.tolist(), counts


def coverage_curve(outcomes: Outcomes) -> tuple[Array, Array]:
    """The share of the images that are answered, surest first, and the accuracy on those."""
    answered = np.arange(1, len(outcomes.truth) + 1)
    return answered / len(answered), np.cumsum(
        outcomes.right[np.argsort(-outcomes.confidence, kind="stable")]
    ) / answered


def read_verdicts(path: Path, images: Sequence[TypedImage]) -> list[dict[str, Any]]:
    """Each image's row of a `classify` CSV, found by its folder and name."""
    expected = "the comma-separated columns image, suitable, best_guess and confidence"
    with blame(path, expected), path.open(newline="", encoding="utf-8-sig") as file:
        rows = {
            Path(row["image"].replace("\\", "/")).parts[-2:]: {
                "best_guess": type_name(row["best_guess"]),
                "confidence": float(row["confidence"]),
                "suitable": bool(("false", "true").index(row["suitable"].strip().lower())),
            }
            for row in csv.DictReader(file)
            if any(row.values())
        }
    if missing := [image.path for image in images if image.path.parts[-2:] not in rows]:
        raise LabelError(f"{path}: has no row for {missing[0]}, one of {len(missing)} such images. Classify them all.")
    return [rows[image.path.parts[-2:]] for image in images]
