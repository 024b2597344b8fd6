"""Finished scenes on disk, so that a stopped run needn't search them again."""

import hashlib
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from shipsight.errors import OutputError, SceneError
from shipsight.maritime.ground import Ground
from shipsight.pipeline.survey import Plan, Survey
from shipsight.scene.vrt import vrt_sources
from shipsight.ships import ARRAYS, SearchedImage, Ships, source_of


class Entry(msgspec.Struct):
    image: dict[str, Any]
    arrays: dict[str, np.ndarray]
    details: dict[str, np.ndarray]
    ground: Ground | None


class Journal:
    """An entry counts only for the same release, plan and unchanged files. It holds data alone, never code."""

    def __init__(self, path: Path, plan: Plan) -> None:
        self._path, self._plan, self._lock = path, plan, threading.Lock()
        settings = [getattr(plan, one.name) for one in fields(plan)]
        stamps = [_stamp(value) for value in settings if isinstance(value, Path)]
        self._context = version("shipsight"), repr(replace(plan, area=None)), plan.area and plan.area.wkb, stamps
        self._keys: dict[str, bytes] = {}
        with self._using():
            path.parent.mkdir(parents=True, exist_ok=True)
            self._store = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
            self._store.execute("PRAGMA synchronous = OFF")
            self._store.execute("CREATE TABLE IF NOT EXISTS scenes (key BLOB PRIMARY KEY, entry BLOB)")

    def recall(self, name: str) -> Survey | None:
        with self._using():
            row = self._store.execute("SELECT entry FROM scenes WHERE key = ?", [self._key(name)]).fetchone()
        if row is None:
            return None
        entry = msgspec.msgpack.decode(row[0], type=Entry, dec_hook=_unpack)
        about: dict[str, Any] = entry.image | {
            "size": tuple(entry.image["size"]),
            "source": source_of(name),
            "unseen": (),
        }
        image = SearchedImage(name=name, options=self._plan.reading, **about)
        names = np.full(len(entry.arrays["id"]), name, object)
        return Survey(Ships((image,), names, details=entry.details, **entry.arrays), entry.ground)

    def record(self, name: str, survey: Survey) -> None:
        ships, ground = survey
        about = {key: value for key, value in vars(ships.images[0]).items() if key not in ("name", "source", "options")}
        arrays = {column: getattr(ships, column) for column in ARRAYS if column != "image"}
        entry = msgspec.msgpack.encode(Entry(about, arrays, ships.details, ground), enc_hook=_pack)
        with self._using():
            self._store.execute("INSERT OR REPLACE INTO scenes VALUES (?, ?)", [self._key(name), entry])

    def close(self) -> None:
        self._store.close()

    def _key(self, name: str) -> bytes:
        """Of the files as they were before the search, in case they change during it."""
        if name not in self._keys:
            self._keys[name] = hashlib.sha256(ascii((self._context, _stamp(Path(name)))).encode()).digest()
        return self._keys[name]

    @contextmanager
    def _using(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except (OSError, sqlite3.Error) as error:
            raise OutputError(
                f"{self._path}: can't keep the run's progress ({error}). Delete it, or move -o."
            ) from error


def _stamp(path: Path) -> list[tuple[str, int, int]]:
    """The size and time of each file that reading `path` may involve."""
    files = [path, Path(f"{path}.aux.xml"), *map(path.with_suffix, (".tfw", ".jgw", ".pgw", ".wld", ".RPB"))]
    if path.is_dir():
        files = sorted(path.rglob("*"))
    elif path.suffix.lower() == ".vrt" and path.exists():
        with suppress(SceneError):  # the search will report it, as one bad file
            files += sorted(vrt_sources(path))
    return [(str(one.absolute()), one.stat().st_size, one.stat().st_mtime_ns) for one in files if one.is_file()]


def _pack(array: np.ndarray) -> tuple[str, tuple[int, ...], Any]:
    return array.dtype.str, array.shape, array.tolist() if array.dtype == object else array.tobytes()


def _unpack(_: type, packed: Any) -> np.ndarray:
    kind, shape, values = packed
    return (np.array(values, object) if isinstance(values, list) else np.frombuffer(values, kind).copy()).reshape(shape)
