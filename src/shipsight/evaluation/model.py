"""Running a detector over labelled images."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

from shipsight.evaluation.detection import Pair
from shipsight.export.as_labels import as_labels
from shipsight.labels import LabelledImage, require_images
from shipsight.models.folder import SHIPPED_DETECTOR, SHIPPED_VLM, DetectorCard, read_card
from shipsight.models.vlm_card import VlmCard
from shipsight.pipeline import detect
from shipsight.pipeline.survey import Engine
from shipsight.scene import ReadOptions

AP_MIN_SCORE = 0.02


def default_min_score(engine: Engine, model: Path | None) -> float:
    if engine == "vlm":
        return read_card(model or SHIPPED_VLM, VlmCard).min_score
    return read_card(model or SHIPPED_DETECTOR, DetectorCard).thresholds.score


def predict(
    truth: list[LabelledImage],
    model: Path | None,
    options: ReadOptions,
    progress: Callable[[float], None] | None = None,
    engine: Engine = "fast",
) -> list[Pair]:
    require_images(truth)
    paths = [image.path for image in truth]
    ships = detect(paths, min_score=AP_MIN_SCORE, engine=engine, model=model, progress=progress, **asdict(options))
    found = {image.path: image.labels for image in as_labels(ships)}
    return [(found[image.path.absolute()], image.labels) for image in truth]
