"""From pictures of ships to `Verdicts`."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import shapely

from shipsight.classification.examiner import Examiner
from shipsight.classification.framing import CHIP_SIDE
from shipsight.classification.outputs import NON_SHIP
from shipsight.detection.search import search
from shipsight.errors import SceneError, ShipsightError
from shipsight.geometry import Array
from shipsight.models.folder import SHIPPED_CLASSIFIER
from shipsight.parallel import in_parallel
from shipsight.pipeline.batch import turn_to_unpack, unless_failed
from shipsight.pipeline.measure import measure
from shipsight.pipeline.run import PathLike, Paths, list_inputs, model_folder
from shipsight.pipeline.scale import choose_view
from shipsight.pipeline.survey import Engine, shipped_detector
from shipsight.pipeline.typed import examine_ship
from shipsight.scene import ReadOptions, Scene, open_scene
from shipsight.scene.scaled import overview
from shipsight.scene.stretch import Sensor, Units
from shipsight.ships import SearchedImage, source_of
from shipsight.verdicts import Verdict, Verdicts

SURE_SCORE = 0.8
LOOSE_SHARE = 0.7  # of the frame's length: a shorter hull doesn't fill the picture


def classify(
    source: Paths | Array,
    *,
    engine: Engine = "fast",
    model: PathLike | None = None,
    knowledge: PathLike | None = None,
    sensor: Sensor | None = None,
    bands: Sequence[int] | None = None,
    units: Units | None = None,
    stretch: Sequence[float] | None = None,
    nodata: float | None = None,
    progress: Callable[[float], None] | None = None,
) -> Verdicts:
    """Judge a picture of a ship, a folder, a list of either, or an array, and name the type where that can be done.

    `knowledge` is a file of further types. The other arguments, and `PartialFailure`, are as for `detect`.
    """
    options = ReadOptions(sensor, bands, units, stretch, nodata)
    items: Sequence[str | Array] = [source] if isinstance(source, np.ndarray) else list_inputs(source)
    folder, advance = model_folder(engine, model, SHIPPED_CLASSIFIER), progress or (lambda _: None)
    if engine == "vlm":
        if knowledge:
            raise ShipsightError("the vlm engine knows what it was trained on, and reads no --knowledge. Leave it out.")
        from shipsight.pipeline.by_vlm import classify_by_dialogue

        outcomes = classify_by_dialogue(items, folder, options, advance)
    else:
        outcomes = _examine_all(items, Examiner(folder, Path(knowledge) if knowledge else None), options, advance)
    verdicts = [outcome for outcome in outcomes if isinstance(outcome, Verdict)]
    return unless_failed(outcomes, Verdicts(verdicts) if verdicts else None)


def _examine_all(
    items: Sequence[str | Array], examiner: Examiner, options: ReadOptions, advance: Callable[[float], None]
) -> list[Verdict | SceneError]:
    def one(item: str | Array) -> Verdict | SceneError:
        try:
            with turn_to_unpack(item), open_scene(item, options) as scene:
                verdict = examine_picture(examiner, scene)
                verdict.image, verdict.source = scene.name, (source_of(item), options)
                return verdict
        except SceneError as error:
            return error
        finally:
            advance(1 / len(items))

    return list(in_parallel(one, items))


def examine_picture(examiner: Examiner, scene: Scene) -> Verdict:
    """A picture is first taken to be filled by its ship. Failing that, the detector looks for a smaller one."""
    whole = examiner.of_picture(*overview(scene, CHIP_SIDE), radar=scene.is_surely_radar)
    if (whole.suitable and not scene.georef) or whole.viewpoint == "side" or whole.cause == "too_small":
        return whole
    view, image = choose_view(scene), SearchedImage(scene.name, scene.extent[2:], "", False, Path(), ReadOptions())
    ships = measure(
        search(view, shipped_detector(), SURE_SCORE, lambda _: None).hulls, image, scene.georef, view.to_scene
    )
    lengths = np.linalg.norm(ships.corners_xy[:, 1] - ships.corners_xy[:, 0], axis=1)
    central = shapely.contains_xy(shapely.polygons(ships.corners_xy), *whole.frame[:2])
    loose = lengths < LOOSE_SHARE * whole.frame[2]
    eligible = (central | (whole.best_guess == NON_SHIP) | (lengths > whole.frame[2] / 3)) & (
        loose | bool(scene.georef)
    )
    if not eligible.any() or lengths[eligible].max() < lengths.max():
        return whole
    verdict = examine_ship(examiner, scene, ships, int(lengths.argmax()), guess=True)
    if not verdict.suitable and (whole.suitable or verdict.best_guess == NON_SHIP or whole.cause == "radar"):
        return whole
    if len(ships) > 1:
        verdict.reason = f"This is about the longest of {len(ships)} ships in the image. {verdict.reason}"
    return verdict
