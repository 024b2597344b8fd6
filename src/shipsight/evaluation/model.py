"""Running a detector over labelled images."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from shipsight.evaluation.detection import Pair
from shipsight.export.as_labels import as_labels
from shipsight.labels import LabelledImage, require_images
from shipsight.pipeline import detect
from shipsight.scene import ReadOptions

AP_MIN_SCORE = 0.02


def predict(
    truth: list[LabelledImage],
    model: Path | None,
    options: ReadOptions,
    progress: Callable[[float], None] | None = None,
) -> list[Pair]:
    require_images(truth)
    paths = [image.path for image in truth]
    ships = detect(paths, min_score=AP_MIN_SCORE, model=model, progress=progress, **asdict(options))
    found = {image.path: image.labels for image in as_labels(ships)}
    return [(found[image.path.absolute()], image.labels) for image in truth]
