"""Matching AIS to every scene of a run, with one pass over each file."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import polars as pl

from shipsight.errors import TableError
from shipsight.maritime.ais.reports import AisFile, Reports
from shipsight.maritime.ais.status import mark, wanted
from shipsight.maritime.ais.times import DateOrder
from shipsight.pipeline.survey import Survey
from shipsight.ships import Ships

log = logging.getLogger(__name__)


class AisMatcher:
    def __init__(self, paths: Sequence[Path], order: DateOrder | None) -> None:
        if order not in (None, *get_args(DateOrder)):
            raise TableError(f"dates can't be {order!r}. Choose from {', '.join(get_args(DateOrder))}.")
        self._files = [AisFile(path, order) for path in paths]

    def __call__(self, surveys: Sequence[Survey]) -> list[Ships]:
        places = [wanted(ground) for _, ground in surveys if ground]
        parts = [file.read(places) for file in self._files]
        for file, part in zip(self._files, parts, strict=True):
            if part.unreadable:
                log.warning("%s: %d row(s) lack a readable MMSI, time or position", file.path, part.unreadable)
        moments = [moment for part in parts for moment in part.span or ()]
        span = (min(moments), max(moments)) if moments else None
        reports = Reports(pl.concat(part.rows for part in parts), span, sum(part.unreadable for part in parts))
        return [mark(ships, ground, reports) for ships, ground in surveys if ground]
