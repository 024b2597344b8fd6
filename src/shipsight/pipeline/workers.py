"""Surveying in other processes. A small image is mostly Python's own work, which threads can't share."""

import multiprocessing
import os
import signal
from collections.abc import Iterator, Sequence
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path

from shipsight.errors import SceneError
from shipsight.parallel import THREADS_VARIABLE, cores
from shipsight.pipeline.survey import Plan, Survey, Surveyor
from shipsight.scene.sources import IMAGE_SUFFIXES

SMALL_BYTES = 2 << 20
MIN_IMAGES, IMAGES_A_WORKER = 200, 40  # fewer don't repay the workers' start
CHUNK = 8
IDLE_SECONDS = 10  # after which the workers of a killed run leave

_surveyor: Surveyor | None = None  # a worker keeps its model between scenes


def survey_in_worker(plan: Plan, folder: Path, threads: int, name: str) -> Survey | SceneError:
    global _surveyor
    os.environ[THREADS_VARIABLE] = str(threads)
    with chdir(folder if folder.is_dir() else "."):
        if _surveyor is None or _surveyor.plan != plan:
            _surveyor = Surveyor(plan)
        try:
            return _surveyor(name, lambda _: None)
        except SceneError as error:
            return SceneError(str(error))


def survey_small_images(plan: Plan, names: Sequence[str]) -> Iterator[tuple[str, Survey | SceneError]]:
    """Those of `names` that are better searched in a process for each core, which is none unless they are many."""
    heavy = plan.engine == "vlm" or plan.mask_model  # each worker would load a model of gigabytes
    if heavy or cores() == 1 or multiprocessing.current_process().daemon:
        return
    small = [name for name in names if _is_small(Path(name))]
    if len(small) < MIN_IMAGES:
        return
    import loky  # unlike multiprocessing's, its workers don't run the caller's script again

    workers, work = min(cores(), len(small) // IMAGES_A_WORKER), partial(survey_in_worker, plan, Path.cwd(), 1)
    quiet = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
    pool = loky.ProcessPoolExecutor(workers, timeout=IDLE_SECONDS, env={"OPENBLAS_NUM_THREADS": "1"}, **quiet)
    with pool, suppress(loky.BrokenProcessPool):  # what is then left stays with the caller
        yield from zip(small, pool.map(work, small, chunksize=CHUNK), strict=True)


def _is_small(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and path.is_file() and path.stat().st_size <= SMALL_BYTES
