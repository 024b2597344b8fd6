"""From inputs to `Ships`."""

import os
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from shipsight.errors import SceneError, ShipsightError
from shipsight.geometry import Array
from shipsight.maritime.land import SHIPPED_LAND
from shipsight.maritime.places import Area, read_area
from shipsight.models.folder import SHIPPED_CLASSIFIER, SHIPPED_DETECTOR, SHIPPED_VLM
from shipsight.pipeline.batch import survey_all, unless_failed
from shipsight.pipeline.survey import Engine, Plan, Survey, Surveyor
from shipsight.scene import ReadOptions, find_images
from shipsight.scene.acquisition import parse_time
from shipsight.scene.stretch import Sensor, Units
from shipsight.ships import Ships

if TYPE_CHECKING:
    from shipsight.maritime.ais.times import DateOrder

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Iterable[PathLike]


def list_inputs(source: Paths) -> list[str]:
    """Every image and product that the paths name or hold, once each."""
    paths = _listed(source)
    if not paths or not all(isinstance(path, str | os.PathLike) for path in paths):
        raise SceneError("there is nothing to search. Pass a path, a list of paths or one NumPy array.")
    return list(dict.fromkeys(name for path in paths for name in find_images(path)))


def _listed(paths: Paths) -> list[PathLike]:
    return [paths] if isinstance(paths, str | os.PathLike) else list(paths)


def model_folder(engine: Engine, given: PathLike | None, fast: Path) -> Path:
    shipped = {"fast": fast, "vlm": SHIPPED_VLM}
    if engine not in shipped:
        raise ShipsightError(f"there is no engine {engine!r}. Choose fast or vlm.")
    return Path(given or shipped[engine])


def detect(
    source: Paths | Array,
    *,
    min_score: float | None = None,
    engine: Engine = "fast",
    model: PathLike | None = None,
    scorer: PathLike | None = None,
    masks: bool = False,
    mask_model: PathLike | None = None,
    sensor: Sensor | None = None,
    bands: Sequence[int] | None = None,
    units: Units | None = None,
    stretch: Sequence[float] | None = None,
    nodata: float | None = None,
    classify: bool = False,
    classifier: PathLike | None = None,
    knowledge: PathLike | None = None,
    aoi: Area | None = None,
    land: PathLike | bool = True,
    structures: PathLike | None = None,
    ais: Paths | None = None,
    ais_dates: "DateOrder | None" = None,
    time: str | datetime | None = None,
    resume: PathLike | None = None,
    ray: str | None = None,
    progress: Callable[[float], None] | None = None,
) -> Ships:
    """Find the ships in an image, a product, a folder, a list of those, or an array of grey or RGB pixels.

    `min_score` defaults to the model's own threshold. `sensor`, `bands` (counted from 1), `units`, `stretch` (black
    and white, in the file's values), `nodata` and `time` override what is worked out from each file.

    With `engine="vlm"`, the visual-language model writes the boxes, and `scorer` may name another CLIP-family model
    to score them. `masks` adds outlines, by the shipped network unless `mask_model` is "sam" or a folder.

    `classify` names each ship's type, with the shipped classifier and knowledge unless others are given.

    `aoi` is (west, south, east, north), a shape or a GIS file. `land` is a mask of your own, or False for none.
    `structures` lists fixed things to leave out. `ais` is one or more files of reports to match.

    `resume` names a file that keeps finished scenes for a later call, and `ray` a cluster to use. If only some
    inputs can be read, `PartialFailure` is raised at the end, with their ships. `progress` is called, from any thread,
    with each further share of the work that is done.
    """
    if min_score is not None and not 0 <= min_score <= 1:
        raise ShipsightError(f"a score of {min_score} can't be reached. Give a minimum from 0 to 1.")
    if scorer and engine != "vlm":
        raise ShipsightError("--scorer scores the boxes of the visual-language model. Add --engine vlm.")
    names = ["array"] if isinstance(source, np.ndarray) else list_inputs(source)
    ais_files = [Path(path) for path in _listed(ais or [])]
    plan = Plan(
        reading=ReadOptions(sensor, bands, units, stretch, nodata),
        model=model_folder(engine, model, SHIPPED_DETECTOR),
        min_score=min_score,
        area=None if aoi is None else read_area(aoi),
        land=SHIPPED_LAND if land is True else Path(land) if land else None,
        structures=Path(structures) if structures else None,
        time=parse_time(time) if time else None,
        for_ais=bool(ais_files),
        classifier=Path(classifier or SHIPPED_CLASSIFIER) if classify or classifier or knowledge else None,
        knowledge=Path(knowledge) if knowledge else None,
        engine=engine,
        scorer=os.fspath(scorer) if scorer else None,
        masks=masks or bool(mask_model),
        mask_model=os.fspath(mask_model) if mask_model else None,
    )
    surveyor, match_ais = Surveyor(plan), None
    if ais_files:
        from shipsight.pipeline.with_ais import AisMatcher

        match_ais = AisMatcher(ais_files, ais_dates)

    def advance(share: float) -> None:
        if progress:
            progress(share / len(names))

    outcomes: Sequence[Survey | SceneError]
    if isinstance(source, np.ndarray):
        outcomes = [surveyor(source, advance)]
    else:
        outcomes = survey_all(surveyor, names, advance, Path(resume) if resume else None, ray)
    surveys = [outcome for outcome in outcomes if isinstance(outcome, Survey)]
    ships = Ships.join(match_ais(surveys) if match_ais else [one.ships for one in surveys]) if surveys else None
    return unless_failed(outcomes, ships)
