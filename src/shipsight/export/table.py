"""CSV, one row a record."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from shipsight.ships import Record

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_records(path: Path, columns: Sequence[str], records: Iterable[Record]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_cell(column, record[column]) for column in columns] for record in records)


def _cell(column: str, value: object) -> object:
    """Text that a spreadsheet would run gains a prefix: for a path, one that leaves it the same path."""
    if isinstance(value, str) and value.startswith(FORMULA_STARTS):
        return ("./" if column == "image" else "'") + value
    return str(value).lower() if isinstance(value, bool) else value
