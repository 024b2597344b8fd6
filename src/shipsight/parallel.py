"""Sharing work among the cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

THREADS_VARIABLE = "SHIPSIGHT_THREADS"

Item = TypeVar("Item")
Result = TypeVar("Result")


def in_parallel(work: Callable[[Item], Result], items: Sequence[Item]) -> Iterator[Result]:
    """Results in order, one thread to a core. An error or an interrupt drops the work that hasn't begun."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    if len(items) == 1:
        yield work(items[0])
        return
    pool = ThreadPoolExecutor(int(os.environ.get(THREADS_VARIABLE, 0)) or cores)
    try:
        yield from pool.map(work, items)
    finally:
        pool.shutdown(cancel_futures=True)
