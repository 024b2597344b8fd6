"""From inputs to `Ships`."""

import os
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TypeAlias

import numpy as np

from shipsight.detection.detector import Detector
from shipsight.detection.search import in_parallel, search
from shipsight.errors import SceneError, ShipsightError
from shipsight.geometry import Array
from shipsight.models.folder import SHIPPED_DETECTOR
from shipsight.pipeline.measure import measure
from shipsight.scene import ReadOptions, find_images, open_scene
from shipsight.scene.stretch import Sensor, Units
from shipsight.ships import SearchedImage, Ships

PathLike: TypeAlias = str | os.PathLike[str]


def list_inputs(source: PathLike | Iterable[PathLike]) -> list[str]:
    """Every image that the paths name or hold, once each."""
    paths = [source] if isinstance(source, str | os.PathLike) else list(source)
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise SceneError("there is nothing to search. Pass a path, a list of paths or one NumPy array.")
    return list(dict.fromkeys(name for path in paths for name in find_images(path)))


def detect(
    source: PathLike | Iterable[PathLike] | Array,
    *,
    min_score: float | None = None,
    model: PathLike | None = None,
    sensor: Sensor | None = None,
    bands: Sequence[int] | None = None,
    units: Units | None = None,
    stretch: Sequence[float] | None = None,
    nodata: float | None = None,
    progress: Callable[[float], None] | None = None,
) -> Ships:
    """Find the ships in an image file, a folder, a list of either, or an array of grey or RGB pixels.

    `min_score` defaults to the model's own threshold. `sensor`, `bands` (counted from 1), `units`, `stretch` (black
    and white, in the file's values) and `nodata` override what is worked out from each file. `progress` is called,
    from any thread, with each further share of the work that is done.
    """
    if min_score is not None and not 0 <= min_score <= 1:
        raise ShipsightError(f"a score of {min_score} can't be reached. Give a minimum from 0 to 1.")
    options = ReadOptions(sensor, bands, units, stretch, nodata)
    inputs: Sequence[str | Array] = [source] if isinstance(source, np.ndarray) else list_inputs(source)
    detector = _load(Path(model or SHIPPED_DETECTOR))
    least = detector.card.thresholds.score if min_score is None else min_score

    def advance(share: float) -> None:
        if progress:
            progress(share / len(inputs))

    def one(item: str | Array) -> Ships:
        with open_scene(item, options) as scene:
            hulls = search(scene, detector, least, advance)
            origin = Path(item).absolute() if isinstance(item, str) else item
            image = SearchedImage(scene.name, scene.extent[2:], scene.describe(), bool(scene.georef), origin, options)
            return measure(hulls, image, scene.georef)

    return Ships.join(list(in_parallel(one, inputs)))


def _load(folder: Path) -> Detector:
    return _shipped() if folder == SHIPPED_DETECTOR else Detector(folder)


@cache
def _shipped() -> Detector:
    return Detector(SHIPPED_DETECTOR)
