"""One scene's ships. Their types and outlines are worked out when first asked for, and kept."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np

from shipsight import geometry
from shipsight.classification.examiner import Examiner
from shipsight.detection.hulls import Hulls
from shipsight.detection.outlines import POINTS, Masker
from shipsight.errors import QuestionError
from shipsight.geometry import Array
from shipsight.models.folder import SHIPPED_CLASSIFIER
from shipsight.pipeline.measure import measure
from shipsight.pipeline.outlined import load_masker, with_outlines
from shipsight.pipeline.pictures import examine_picture
from shipsight.pipeline.typed import examine_ship, with_types
from shipsight.scene import Scene
from shipsight.scene.held import HeldScene
from shipsight.ships import Ships
from shipsight.verdicts import Verdict

CHUNK = 128  # ships to work on before others get a turn
WORTH_TELLING = 300

log = logging.getLogger(__name__)


class Inventory:
    """Safe from any thread."""

    def __init__(
        self, ships: Ships, held: HeldScene | None = None, classifier: Path | None = None, knowledge: Path | None = None
    ) -> None:
        if len(ships.images) != 1:
            raise QuestionError(f"the assistant talks about one image, and was given {len(ships.images)}. Name one.")
        self.image, self.known = ships.images[0], ships[np.argsort(ships.id)]
        self._held = held or HeldScene(self.image.source, self.image.options)
        self._models = classifier or SHIPPED_CLASSIFIER, knowledge
        self._traced: set[int] = set(ships.id.tolist() if ships.outline_xy.shape[1] else ())
        self._lock = threading.Lock()

    @property
    def ships(self) -> Ships:
        """All but those that a review has rejected."""
        known = self.known
        return known[known.review != "rejected"]

    @property
    def scene(self) -> Scene:
        return self._held.scene

    @cached_property
    def examiner(self) -> Examiner:
        return Examiner(*self._models)

    @cached_property
    def picture(self) -> Verdict:
        """What `classify` says of the whole image."""
        return examine_picture(self.examiner, self.scene)

    @cached_property
    def _masker(self) -> Masker:
        return load_masker(None)

    def by_id(self, ids: Array | list[int]) -> Ships:
        known = self.known
        return known[np.searchsorted(known.id, ids)]

    def verdict(self, ship: Ships) -> Verdict:
        return examine_ship(self.examiner, self.scene, ship, 0)

    def typed(self, ships: Ships, advance: Callable[[float], None] = lambda _: None) -> Ships:
        missing = self.by_id(ships.id).reason == ""
        if missing.sum() > WORTH_TELLING:
            log.info("Classifying %d ships.", missing.sum())
        for part in _chunks(ships[missing], advance):
            found = with_types(self.examiner, self.scene, replace(part, details={}))
            with self._lock:
                found = found[self.by_id(found.id).reason == ""]  # another thread's may have been reviewed since
                self._write(found.id, {"heat": found.heat} | found.details)
        return self.by_id(ships.id)

    def outlined(self, ships: Ships, advance: Callable[[float], None] = lambda _: None) -> Ships:
        for part in _chunks(ships[np.array([one not in self._traced for one in ships.id.tolist()], bool)], advance):
            found = with_outlines(self._masker, self.scene, part)
            with self._lock:
                if not self.known.outline_xy.shape[1]:
                    self.known = self.known.unoutlined(POINTS)
                self._write(found.id, {"outline_xy": found.outline_xy, "outline_lonlat": found.outline_lonlat})
                self._traced.update(found.id.tolist())
        return self.by_id(ships.id)

    def amend(self, ids: Array, **columns: Array | str) -> None:
        with self._lock:
            self._write(ids, columns)

    def add(self, corners: Array) -> Ships:
        """Ships that someone has drawn, with the next ids."""
        hulls = Hulls(geometry.corners_to_obb(corners), np.ones((len(corners), 4)), np.ones(len(corners)))
        drawn = measure(hulls, self.image, self.scene.georef)
        with self._lock:
            drawn = replace(drawn, id=drawn.id + self.known.id.max(initial=0), images=())
            self.known = Ships.join([self.known, drawn])
        return self.by_id(drawn.id)

    def _write(self, ids: Array, columns: Mapping[str, Array | str]) -> None:
        """Into copies, since readers hold no lock."""
        rows, changed = np.searchsorted(self.known.id, ids), {}
        for name, values in columns.items():
            changed[name] = getattr(self.known, name).copy()
            changed[name][rows] = values
        arrays = {name: changed.pop(name) for name in ("heat", "outline_xy", "outline_lonlat") if name in changed}
        self.known = replace(self.known, details=self.known.details | changed, **arrays)


def own_type(ship: Ships) -> str:
    """The type that the classifier gave one ship, whatever a review has put in its place."""
    return "" if ship.cause[0] else ship.best_guess[0]


def _chunks(ships: Ships, advance: Callable[[float], None]) -> Iterator[Ships]:
    downwards = np.argsort(ships.corners_xy[:, 0, 1], kind="stable")  # as a file is best read
    for at in range(0, len(ships), CHUNK):
        yield (part := ships[downwards[at : at + CHUNK]])
        advance(len(part) / len(ships))
