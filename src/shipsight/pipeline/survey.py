"""One scene, from its file to its ships: open, search, measure, sift, classify."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
import shapely

from shipsight import geometry
from shipsight.detection.detector import Detector
from shipsight.detection.search import Found, search
from shipsight.errors import SceneError
from shipsight.geometry import Array
from shipsight.maritime.afloat import looks_afloat
from shipsight.maritime.ambiguities import find_ambiguities
from shipsight.maritime.coverage import Coverage
from shipsight.maritime.ground import Ground
from shipsight.maritime.land import SHIPPED_LAND, is_inland, open_land
from shipsight.maritime.places import in_pixels
from shipsight.maritime.structures import Structures
from shipsight.models.folder import SHIPPED_DETECTOR
from shipsight.pipeline.measure import measure
from shipsight.pipeline.scale import Limits, choose_view
from shipsight.scene import ReadOptions, Scene, open_scene
from shipsight.scene.georef import Georef
from shipsight.scene.windows import Window
from shipsight.ships import SearchedImage, Ships, iso_time, source_of

if TYPE_CHECKING:
    from shipsight.pipeline.by_vlm import VlmSearch

Engine = Literal["fast", "vlm"]
INLAND_M, OWN_MASK_INLAND_M = 2000, 200


@dataclass(frozen=True)
class Plan:
    """Everything that decides a scene's ships, apart from the scene."""

    reading: ReadOptions
    model: Path
    min_score: float | None
    area: shapely.Geometry | None
    land: Path | None
    structures: Path | None
    time: datetime | None
    for_ais: bool
    classifier: Path | None
    knowledge: Path | None
    engine: Engine = "fast"
    scorer: str | None = None
    masks: bool = False
    mask_model: str | None = None


class Survey(NamedTuple):
    ships: Ships
    ground: Ground | None
    """Kept where AIS is to be matched."""


class FastSearch:
    def __init__(self, model: Path) -> None:
        self._detector = shipped_detector() if model == SHIPPED_DETECTOR else Detector(model)
        self.min_score = self._detector.card.thresholds.score

    def __call__(self, scene: Scene, limits: Limits, min_score: float, advance: Callable[[float], None]) -> Found:
        def wanted(window: Window) -> bool:
            return limits.wants(limits.view.to_scene(np.reshape(window, (2, 2))))

        return search(limits.view, self._detector, min_score, advance, wanted=wanted, possible=limits.allows)


class Surveyor:
    """A plan with its model and maps loaded. Safe from any thread."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._search: FastSearch | VlmSearch
        if plan.engine == "vlm":
            from shipsight.pipeline import by_vlm

            self._search = by_vlm.VlmSearch(plan.model, plan.scorer)
        else:
            self._search = FastSearch(plan.model)
        self._own_land = open_land(plan.land) if plan.land and plan.land != SHIPPED_LAND else None
        self._structures = Structures(plan.structures) if plan.structures else None
        self._additions: list[Callable[[Scene, Ships], Ships]] = []
        if plan.classifier:  # loaded on demand, since start-up is most of a small image's time
            from shipsight.classification.examiner import Examiner
            from shipsight.pipeline.typed import with_types

            self._additions.append(partial(with_types, Examiner(plan.classifier, plan.knowledge)))
        if plan.masks:
            from shipsight.pipeline.outlined import load_masker, with_outlines

            self._additions.append(partial(with_outlines, load_masker(plan.mask_model)))

    def __call__(self, item: str | Array, advance: Callable[[float], None]) -> Survey:
        plan = self.plan
        with open_scene(item, plan.reading) as scene:
            georef, size = scene.georef, scene.extent[2:]
            self._check(scene)
            acquisition = scene.acquisition.at(plan.time)
            area = in_pixels(plan.area, georef) if plan.area and georef else None
            view = choose_view(scene)
            min_score = self._search.min_score if plan.min_score is None else plan.min_score
            found = self._search(scene, Limits(view, georef, area), min_score, advance)
            image = SearchedImage(scene.name, size, scene.describe(), bool(georef), source_of(item), plan.reading)
            ships, ground = measure(found.hulls, image, georef, view.to_scene, found.hbb), None
            if georef:
                coverage = Coverage.of(found.overview, size, area)
                ships = self._sift(ships, scene, georef, coverage, area, found.impossible)
                ground = Ground(georef, acquisition, scene.sensor, coverage) if plan.for_ais else None
            if acquisition.start:
                seconds = acquisition.seconds(ships.corners_xy[..., 1].mean(axis=1))
                ships.details["time"] = np.array([iso_time(one) for one in seconds], object)
            for add in self._additions:
                ships = add(scene, ships)
            return Survey(ships, ground)

    def _check(self, scene: Scene) -> None:
        plan = self.plan
        needs = {"--aoi": plan.area, "--ais": plan.for_ais, "--land": self._own_land, "--structures": plan.structures}
        if not scene.georef and (flag := next((flag for flag, given in needs.items() if given), None)):
            raise SceneError(f"{scene.name}: has no georeferencing, which {flag} needs. Give a georeferenced file.")
        if plan.for_ais and not (plan.time or scene.acquisition.start):
            raise SceneError(f"{scene.name}: doesn't say when it was taken, which --ais needs. Add --time, in UTC.")

    def _sift(
        self,
        ships: Ships,
        scene: Scene,
        georef: Georef,
        coverage: Coverage,
        area: shapely.Geometry | None,
        impossible: int,
    ) -> Ships:
        """Flag what is doubtful, and drop what is no ship or wasn't asked for."""
        obb = geometry.corners_to_obb(ships.corners_xy)
        land = self._own_land or (open_land(self.plan.land) if self.plan.land else None)
        if scene.sensor == "sar":
            ships.details["ambiguity"] = find_ambiguities(scene, obb)
        dropped = {} if area is None else {"outside the area": ~shapely.intersects_xy(area, obb[:, :2])}
        if land:
            ashore = ships.details["on_land"] = land.contains(ships.lonlat)
            inland = dropped["inland"] = ashore.copy()
            inland[ashore] = is_inland(land, ships.lonlat[ashore], OWN_MASK_INLAND_M if self._own_land else INLAND_M)
            if not self._own_land:
                for at in sorted(np.flatnonzero(inland), key=lambda at: obb[at, 1]):  # as a file is best read
                    inland[at] = not looks_afloat(scene, obb[at], ships.score[at])
        if self._structures:
            dropped["fixed structure"] = self._structures.explain(ships.lonlat, georef)
        kept, removed = np.ones(len(ships), bool), {"impossible size": impossible}
        for reason, rows in dropped.items():
            removed[reason] = int((kept & rows).sum())
            kept &= ~rows
        searched, water = coverage.square_km(georef, land)
        image = replace(ships.images[0], searched_km2=searched, water_km2=water, removed=removed)
        return replace(ships[kept], images=(image,), id=ships.id[: kept.sum()])


@cache
def shipped_detector() -> Detector:
    return Detector(SHIPPED_DETECTOR)
