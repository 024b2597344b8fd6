"""Giving each of a scene's ships a verdict."""

from dataclasses import replace

import numpy as np

from shipsight import geometry
from shipsight.classification.examiner import Examiner, Size
from shipsight.scene import Scene
from shipsight.scene.nearby import visit
from shipsight.ships import Ships
from shipsight.verdicts import HEAT_SHAPE, Verdict


def examine_ship(examiner: Examiner, scene: Scene, ships: Ships, row: int, guess: bool = False) -> Verdict:
    size = None
    if scene.georef and ships.length_m[row] > 0:
        size = Size(float(ships.length_m[row]), float(ships.width_m[row]), float(scene.georef.pixel_m.max()))
    return examiner.of_hull(scene, geometry.corners_to_obb(ships.corners_xy[row : row + 1])[0], size, guess)


def with_types(examiner: Examiner, scene: Scene, ships: Ships) -> Ships:
    verdicts = visit(scene, ships.corners_xy, lambda near, rows: [examine_ship(examiner, near, ships, rows[0])], 1)
    texts = ("type", "best_guess", "runner_up", "cause", "size_class", "reason")
    details = {name: np.array([getattr(verdict, name) or "" for verdict in verdicts], object) for name in texts}
    details["possible_types"] = np.array([" ".join(verdict.possible_types) for verdict in verdicts], object)
    details["confidence"] = np.array([verdict.confidence for verdict in verdicts], float).round(4)
    heat = np.array([verdict.heat for verdict in verdicts], np.uint8).reshape(-1, *HEAT_SHAPE)
    return replace(ships, heat=heat, details=ships.details | details)
