"""The times in an AIS file, as Unix seconds."""

from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import polars as pl

from shipsight.errors import TableError

DateOrder = Literal["day-first", "month-first"]

YEAR_LAST = r"^\s*(\d{1,2})[/.-](\d{1,2})[/.-](\d{4}|\d{2})\b"
CLOCKS = ("%H:%M:%S%.f", "%H:%M:%S%.f%#z", "%H:%M", "%H:%M%#z", "%I:%M:%S %p", "%I:%M %p")
USUAL = ("%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dT%H:%M:%S%.fZ")
YEAR_LAST_DATES = {
    "day-first": ("%d/%m/%Y %H:%M:%S", "${3}-${2}-${1}"),
    "month-first": ("%m/%d/%Y %H:%M:%S", "${3}-${1}-${2}"),
}


def date_fields(times: pl.Expr) -> pl.Expr:
    """The distinct beginnings of the times, which is all that `date_order` needs."""
    return times.str.head(11).unique()


def date_order(path: Path, beginnings: Iterable[pl.Series]) -> DateOrder | None:
    """From the first date that can be read only one way. None if the dates begin with the year, or there are none."""
    doubtful, order = None, None
    for dates in beginnings:
        fields = dates.str.extract_groups(YEAR_LAST).struct.unnest().drop_nulls().cast(pl.Int32)
        if fields.is_empty() and dates.str.len_bytes().sum():
            return None
        for first, second, year in fields.rows():
            if max(first, second) > 12:
                return "day-first" if first > 12 else "month-first"
            order, doubtful = "day-first", doubtful if first == second else f"{first:02}/{second:02}/{year}"
    if doubtful:
        raise TableError(
            f"{path}: a date such as {doubtful} could be read two ways. Add --ais-dates day-first or month-first."
        )
    return "day-first" if order else None


def to_seconds(times: pl.Series, order: DateOrder | None) -> pl.Series:
    """Null where a time can't be read. The common layouts go first, and the rest see only what is left."""

    def read(text: pl.Series, layout: str) -> pl.Series:
        return text.str.to_datetime(layout, time_unit="ms", strict=False).dt.epoch("ms") / 1000

    seconds = pl.Series(dtype=pl.Float64).extend_constant(None, len(times))
    for layout in [YEAR_LAST_DATES[order][0]] if order else USUAL:
        seconds = seconds.fill_null(read(times, layout))
        seconds = seconds.set(seconds < 0, None)  # a year of two digits
        if seconds.null_count() == times.null_count():
            return seconds
    number = times.str.strip_chars().cast(pl.Float64, strict=False)
    epoch = number.zip_with(number < 1e11, number / 1000)
    seconds = seconds.fill_null(epoch.set((epoch < 5e8) | (epoch > 5e9), None))
    text = times.str.strip_chars().str.to_uppercase().str.replace(r"\s*(UTC|GMT|Z)$", "")
    if order:
        text = text.str.replace(YEAR_LAST, YEAR_LAST_DATES[order][1]).str.replace(r"^(\d\d)-", "20${1}-")
    text = text.str.replace(r"^(\d{4})[/.-]?(\d\d?)[/.-]?(\d\d?)[T_,\s]+", "${1}-${2}-${3} ")
    for clock in CLOCKS:
        if seconds.null_count() > times.null_count():
            seconds = seconds.fill_null(read(text, f"%Y-%m-%d {clock}"))
    return seconds
