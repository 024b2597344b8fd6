"""Knowing a scene again by its content. Stored reviews depend on these staying as they are."""

import hashlib
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from shipsight.scene.safe import Safe
from shipsight.scene.vrt import vrt_sources


def fingerprint(path: Path) -> str:
    """A product's is of its images alone, so it is the same zipped or not, and whatever else its folder gains."""
    if path.is_dir() or path.suffix.lower() == ".zip":
        with closing(Safe(path)) as safe:
            sums = sorted(map(safe.checksum, safe.find(r"(measurement|IMG_DATA)/.*\.(tiff?|jp2)")))
        return hashlib.sha256(" ".join(map(str, sums)).encode()).hexdigest()
    return of_files([path, *sorted(vrt_sources(path) if path.suffix.lower() == ".vrt" else ())])


def of_files(paths: Iterable[Path]) -> str:
    digests = hashlib.sha256()
    for path in paths:
        with path.open("rb") as content:
            digests.update(hashlib.file_digest(content, "sha256").digest())
    return digests.hexdigest()
