"""Many scenes: each is searched once, and one that can't be read doesn't stop the rest."""

import logging
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext
from pathlib import Path
from typing import TypeVar

from shipsight.errors import PartialFailure, SceneError
from shipsight.parallel import in_parallel
from shipsight.pipeline.survey import Survey, Surveyor

log = logging.getLogger(__name__)
_unpacking = threading.Semaphore(2)

Result = TypeVar("Result")


def turn_to_unpack(item: object) -> AbstractContextManager[object]:
    """Two zips at a time, so that many cores don't fill the temporary folder."""
    return _unpacking if isinstance(item, str) and item.lower().endswith(".zip") else nullcontext()


def survey_all(
    surveyor: Surveyor, names: Sequence[str], advance: Callable[[float], None], resume: Path | None, ray: str | None
) -> list[Survey | SceneError]:
    """In the order of `names`. `advance` is told of shares that come to 1 for each scene."""
    outcomes: dict[str, Survey | SceneError] = {}
    with ExitStack() as stack:
        journal = None
        if resume:
            from shipsight.pipeline.journal import Journal

            journal = stack.enter_context(closing(Journal(resume, surveyor.plan)))
            outcomes |= {name: survey for name in names if (survey := journal.recall(name))}
        if outcomes:
            log.info("Resuming: %d of %d images are already done", len(outcomes), len(names))
            advance(len(outcomes))

        def finish(name: str, outcome: Survey | SceneError) -> None:
            outcomes[name] = outcome
            if journal and isinstance(outcome, Survey):
                journal.record(name, outcome)

        def here(name: str) -> None:
            try:
                with turn_to_unpack(name):
                    finish(name, surveyor(name, advance))
            except SceneError as error:
                finish(name, error)

        left = [name for name in names if name not in outcomes]
        if ray and left:
            from shipsight.pipeline.cluster import survey_on_cluster

            for name, outcome in survey_on_cluster(ray, surveyor.plan, left):
                finish(name, outcome)
                advance(1)
        else:
            list(in_parallel(here, left))
    return [outcomes[name] for name in names]


def unless_failed(outcomes: Sequence[object], result: Result | None) -> Result:
    """`result`, which is None if every outcome is an error."""
    failures = [outcome for outcome in outcomes if isinstance(outcome, SceneError)]
    if failures and len(outcomes) == 1:
        raise failures[0]
    if failures or result is None:
        raise PartialFailure([str(failure) for failure in failures], result)
    return result
