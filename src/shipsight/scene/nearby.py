"""Visiting many small places in a scene, in the order in which a file is best read."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from shipsight import geometry
from shipsight.geometry import Array
from shipsight.parallel import in_parallel
from shipsight.scene.scene import Scene
from shipsight.scene.windows import Window

BAND, MARGIN = 512, 64
PIXELS_A_READ = 200**2  # these take as long as starting one more read does

Result = TypeVar("Result")


def visit(scene: Scene, corners: Array, work: Callable[[Scene, Array], Iterable[Result]], batch: int) -> list[Result]:
    """One result for each of (N, 4, 2) boxes. `work` is given the rows of up to `batch` that lie together."""
    x, y = corners.mean(axis=1).T
    order = np.lexsort([x, y // BAND])

    def visit_batch(rows: Array) -> list[Result]:
        reach = geometry.envelope(corners[rows].reshape(-1, 2)).clip(0, scene.extent[2:] * 2)
        window = Window(*reach.astype(int).tolist()).padded(MARGIN, scene.extent)
        crowded = len(rows) > 1 and window.width * window.height < PIXELS_A_READ * len(rows)
        return [*work(scene.holding(window) if crowded else scene, rows)]

    batches = in_parallel(visit_batch, [order[at : at + batch] for at in range(0, len(order), batch)])
    results = [result for part in batches for result in part]
    return [results[place] for place in np.argsort(order)]
