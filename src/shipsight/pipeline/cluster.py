"""Surveying scenes on a Ray cluster, one task a scene."""

import logging
import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import chdir, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from shipsight.errors import ClusterError, SceneError
from shipsight.parallel import THREADS_VARIABLE
from shipsight.pipeline.survey import Plan, Survey, Surveyor

RETRIES = 3
CONNECT_SECONDS = 5


def survey_on_cluster(address: str, plan: Plan, names: Sequence[str]) -> Iterator[tuple[str, Survey | SceneError]]:
    """Each scene as it finishes. Ray runs a scene again if its worker dies."""
    with _connected(address) as ray:
        nodes = [int(cores) for node in ray.nodes() if node["Alive"] and (cores := node["Resources"].get("CPU", 0))]
        threads = max(1, min(sum(nodes) // len(names), *nodes, sum(nodes)))
        task = ray.remote(num_cpus=threads, max_retries=RETRIES)(_survey)
        running = {task.remote(plan, name, Path.cwd(), threads): name for name in names}
        try:
            while running:
                (done,), _ = ray.wait([*running])
                name = running.pop(done)
                try:
                    yield name, ray.get(done)
                except ray.exceptions.RayError as error:
                    cause = str(error).strip().splitlines()[-1]
                    yield name, SceneError(f"{name}: failed on the cluster ({cause}). Try it without --ray.")
        finally:
            for unfinished in running:
                ray.cancel(unfinished)


_surveyor: Surveyor | None = None  # a worker keeps its model between scenes


def _survey(plan: Plan, name: str, folder: Path, threads: int) -> Survey | SceneError:
    global _surveyor
    os.environ[THREADS_VARIABLE] = str(threads)
    with chdir(folder if folder.is_dir() else "."):
        if _surveyor is None or _surveyor.plan != plan:
            _surveyor = Surveyor(plan)
        try:
            return _surveyor(name, lambda _: None)
        except SceneError as error:
            return SceneError(str(error))


@contextmanager
def _connected(address: str) -> Iterator[Any]:
    if not find_spec("ray"):
        raise ClusterError('--ray needs the ray extra. In the checkout, run: pip install ".[ray]"')
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    import ray

    if ray.is_initialized():
        yield ray
        return
    try:
        if address not in ("auto", "local"):  # Ray itself would keep trying for minutes
            place = urlsplit(address if "//" in address else f"//{address}")
            socket.create_connection((place.hostname, place.port or 6379), CONNECT_SECONDS).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise ClusterError(
            f"{address}: no Ray cluster can be used there ({str(error).splitlines()[0]}). "
            "Start one with `ray start --head --disable-usage-stats`, and give the address that it prints."
        ) from error
    try:
        yield ray
    finally:
        ray.shutdown()
