"""Reading label files, with every fault reported against its file and line."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from shipsight.errors import LabelError

Row = TypeVar("Row")


@contextmanager
def blame(place: Path | str, expected: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LabelError(f"{place}: can't be opened ({error.strerror}). Check the path.") from error
    except UnicodeError as error:
        raise LabelError(f"{place}: isn't UTF-8 text. Save it as UTF-8.") from error
    except (ValueError, LookupError, TypeError, AttributeError, SyntaxError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error).rstrip(".")
        raise LabelError(f"{place}: {cause}. Expected {expected}.") from error


def split_lines(path: Path) -> list[tuple[int, list[str]]]:
    """The number and the words of each line that is neither blank nor a comment."""
    with blame(path, "text"):
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    return [(number, words) for number, line in enumerate(lines, 1) if (words := line.split()) and words[0][0] != "#"]


def parse_lines(path: Path, parse: Callable[[list[str]], Row | None], expected: str) -> list[Row]:
    rows = []
    for number, words in split_lines(path):
        with blame(f"{path}, line {number}", expected):
            if (row := parse(words)) is not None:
                rows.append(row)
    return rows


def write_text(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
