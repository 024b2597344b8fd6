"""Searching a scene of any size, a window to a core."""

import threading
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from shipsight.detection.detector import COARSE_LEVEL, Detector
from shipsight.detection.hulls import Hulls, merge
from shipsight.detection.proposals import ALIGN
from shipsight.geometry import Array
from shipsight.parallel import in_parallel
from shipsight.scene.pyramid import Pyramid
from shipsight.scene.scaled import Scaled
from shipsight.scene.windows import Window, grid

WINDOW = 2048
MARGIN = 256
OVERVIEW_LEVEL = 3  # ships too long for a window's margin are found in an overview, shrunk by 2 ** this
OVERVIEW_MIN_LENGTH = 320

_all_cores = threading.Lock()  # large scenes take turns, which bounds memory when a folder holds many


class Found(NamedTuple):
    hulls: Hulls
    impossible: int
    """The detections that were dropped for their size."""
    overview: Array
    """What was read, shrunk."""
    hbb: Array | None = None
    """In the scene's own pixels, from an engine that gives horizontal boxes apart from its hulls."""


def search(
    scene: Scaled,
    detector: Detector,
    min_score: float,
    advance: Callable[[float], None],
    window: int = WINDOW,
    wanted: Callable[[Window], bool] | None = None,
    possible: Callable[[Array], Array] | None = None,
) -> Found:
    """Every ship in the `wanted` windows, best first. `advance` is told of each further share of the work that is done.

    What isn't `possible` goes before the merge, where it would hide the ships inside it.
    """
    shrink = 2**OVERVIEW_LEVEL
    scan = partial(detector.scan, min_length=0, min_score=min_score)
    found, overview = _sweep(scene.read, scene.extent, scene.channels, scan, window, advance, wanted)
    if max(scene.extent) >= OVERVIEW_MIN_LENGTH:
        extent, scan = scene.extent.shrunk(OVERVIEW_LEVEL), partial(scan, min_length=OVERVIEW_MIN_LENGTH / shrink)
        large, _ = _sweep(lambda part: overview[part.slices()], extent, scene.channels, scan, window, lambda _: None)
        found += [hulls.scaled(shrink) for hulls in large]
    hulls = Hulls.join(found)
    inside = ((hulls.obb[:, :2] >= scene.margin) & (hulls.obb[:, :2] <= scene.extent[2:])).all(axis=1)
    hulls = hulls[inside & (hulls.score >= min_score)]
    kept = possible(hulls.obb) if possible else np.ones(len(hulls.score), bool)
    left, top = scene.margin >> OVERVIEW_LEVEL
    return Found(merge(hulls[kept]), 0 if kept.all() else len(merge(hulls[~kept]).score), overview[top:, left:])


def _sweep(
    read: Callable[[Window], Array],
    extent: Window,
    channels: int,
    scan: Callable[[Pyramid, Window], Hulls],
    size: int,
    advance: Callable[[float], None],
    wanted: Callable[[Window], bool] | None = None,
) -> tuple[list[Hulls], Array]:
    """Scan each window, and gather an overview from the same pixels so that the file is read once."""
    cores = grid(extent, size, ALIGN << COARSE_LEVEL)
    overview = np.zeros((*extent.shrunk(OVERVIEW_LEVEL)[:1:-1], channels), np.uint8)

    def visit(core: Window) -> Hulls:
        window = core.padded(MARGIN, extent)
        if wanted and not wanted(window):
            advance(1 / len(cores))
            return Hulls.join([])
        pyramid, inner = Pyramid(read(window)), core.within(window)
        overview[core.shrunk(OVERVIEW_LEVEL).slices()] = pyramid[OVERVIEW_LEVEL][inner.shrunk(OVERVIEW_LEVEL).slices()]
        blank = not pyramid[1].any()
        hulls = Hulls.join([]) if blank else scan(pyramid, inner)
        advance(1 / len(cores))
        return hulls.scaled(1, window[:2])

    if len(cores) == 1:
        return [visit(cores[0])], overview
    with _all_cores:
        return list(in_parallel(visit, cores)), overview
