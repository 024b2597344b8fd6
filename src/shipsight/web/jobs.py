"""Work that takes longer than a request should: a queue of limited length, with progress."""

import logging
import re
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, Literal

from shipsight.errors import QueueFull, ShipsightError

WORKERS, KEPT = 2, 200  # two, so that a small image needn't wait for a large one
FOLDERS = re.compile(r"(?<![\w:/])(?:[A-Z]:)?[/\\](?:[^/\\:,'\"]+[/\\])+")

log = logging.getLogger(__name__)


@dataclass(eq=False)
class Job:
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    progress: float = 0
    error: str | None = None
    result: Any = None
    cancelled: bool = False
    future: "Future[None]" = field(init=False)

    def advance(self, share: float) -> None:
        if self.cancelled:
            raise CancelledError
        self.progress = min(1, self.progress + share)

    def status(self) -> dict[str, Any]:
        return {"id": self.id, "state": self.state, "progress": round(self.progress, 3), "error": self.error}


class Jobs:
    def __init__(self, limit: int) -> None:
        self._limit, self._pool, self._lock = limit, ThreadPoolExecutor(WORKERS), threading.Lock()
        self.by_id: dict[str, Job] = {}

    def check_room(self) -> None:
        if sum(job.state in ("waiting", "running") for job in [*self.by_id.values()]) >= self._limit:
            raise QueueFull(f"the queue is full, with {self._limit} unfinished jobs. Try again shortly.")

    def start(self, work: Callable[[Job], Any]) -> Job:
        with self._lock:
            self.check_room()
            for old in [job for job in self.by_id.values() if job.future.done()][:-KEPT]:
                del self.by_id[old.id]
            job = Job()
            job.future = self._pool.submit(_run, job, work)
            self.by_id[job.id] = job
        return job

    def stop(self) -> None:
        for job in [*self.by_id.values()]:
            job.cancelled = True
        self._pool.shutdown()


def for_client(error: Exception) -> str:
    """The message, with files named without their folders."""
    return FOLDERS.sub("", str(error))


def _run(job: Job, work: Callable[[Job], Any]) -> None:
    job.state = "running"
    try:
        job.advance(0)
        job.result = work(job)
        job.progress = 1
    except ShipsightError as error:
        job.error = for_client(error)
    except CancelledError:
        job.error = "the job was stopped."
    except Exception:
        log.exception("A job failed.")
        job.error = "the job failed for a reason that the server's log gives."
    job.state = "failed" if job.error else "done"
