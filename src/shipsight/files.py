"""Atomic writes: a reader sees the earlier output or the new one, never a part of either."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from shipsight.errors import OutputError


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """Yield a scratch path to write a file or a folder at, and move it to `target` once the block succeeds.

    Files written beside it move too, as a Shapefile's do. A folder joins one that exists file by file,
    so whatever else the user keeps there stays.
    """
    try:
        destination = target.resolve()
        destination.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".shipsight-", dir=destination.parent) as scratch:
            draft = Path(scratch, destination.name)
            yield draft
            _move(Path(scratch), destination.parent)
    except OSError as error:
        raise OutputError(f"{target}: can't be written ({error.strerror}). Choose another place.") from error


def spare_inputs(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    if clash := {target.resolve() for target in targets} & {one.resolve() for one in inputs}:
        raise OutputError(f"{clash.pop()}: is an input, and would be overwritten. Choose another output.")


def _move(draft: Path, destination: Path) -> None:
    if draft.is_dir() and destination.is_dir():
        for child in list(draft.iterdir()):
            _move(child, destination / child.name)
    else:
        draft.replace(destination)
