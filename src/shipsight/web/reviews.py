"""What people have said of a scene's ships. A review is tied to a place, so it outlives a change of detector."""

import json
import sqlite3
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import shapely

from shipsight import geometry
from shipsight.assistant.inventory import Inventory, own_type
from shipsight.errors import ServerError
from shipsight.geometry import Array

FORMAT_VERSION, SAME_SHIP_IOU = 1, 0.5
TABLE = """CREATE TABLE IF NOT EXISTS reviews (
    number INTEGER PRIMARY KEY AUTOINCREMENT, scene TEXT NOT NULL, corners TEXT NOT NULL, drawn INTEGER NOT NULL,
    review TEXT NOT NULL, type TEXT)"""


class ReviewFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self.opened() as database:
            if (found := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
                raise ServerError(f"{path}: has format version {found}. Upgrade shipsight to open it.")
            database.execute(TABLE)
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def opened(self) -> Iterator[sqlite3.Connection]:
        try:
            self._path.parent.mkdir(0o700, parents=True, exist_ok=True)
            with closing(sqlite3.connect(self._path)) as database, database:
                yield database
        except (OSError, sqlite3.Error) as error:
            raise ServerError(f"{self._path}: can't be read or written ({error}). Choose another --store.") from error


class Reviews:
    """Those of one scene, applied to its inventory. Each is on disk before it shows."""

    def __init__(self, file: ReviewFile, scene: str, inventory: Inventory, area: shapely.Geometry | None) -> None:
        """`area` is the part that was searched, in pixels, if that wasn't all."""
        self._file, self._scene, self._inventory, self._lock = file, scene, inventory, threading.Lock()
        self._rows: dict[int, list[int]] = defaultdict(list)  # several, if the image has been open twice at once
        self._drawn: set[int] = set()
        with file.opened() as database:
            query = "SELECT number, corners, drawn, review, type FROM reviews WHERE scene = ? ORDER BY number"
            rows = database.execute(query, [scene]).fetchall()
        corners, found = np.array([json.loads(row[1]) for row in rows]).reshape(-1, 4, 2), inventory.known
        reviewed, detected, iou, _ = geometry.overlaps(corners, found.corners_xy)
        matches = {reviewed[at]: int(found.id[detected[at]]) for at in np.argsort(iou) if iou[at] >= SAME_SHIP_IOU}
        inventory.amend(found.id, review="")
        for at, (number, _, drawn, review, type) in enumerate(rows):
            if at in matches and not drawn:
                self._rows[matches[at]].append(number)
                self._apply(matches[at], review, type)
            elif (drawn or review == "accepted") and (not area or shapely.contains_xy(area, *corners[at].mean(axis=0))):
                self._apply(self._draw(corners[at], number), review, type)

    def set(self, ship: int, review: str, type: str | None) -> None:
        """`review` is accepted, rejected or empty, and `type` is None to leave the classifier's."""
        review = review or ("accepted" if type else "")
        with self._lock:
            rows = self._rows[ship]
            with self._file.opened() as database:
                if ship not in self._drawn:  # a new row, since the last one counts
                    database.executemany("DELETE FROM reviews WHERE number = ?", zip(rows))
                    rows = [self._insert(database, self._inventory.by_id([ship]).corners_xy[0], False)]
                change = "UPDATE reviews SET review = ?, type = ?, drawn = ? WHERE number = ?"
                database.execute(change, [review, type, ship in self._drawn, rows[0]])
            self._rows[ship] = rows
            self._apply(ship, review, type)

    def add(self, corners: Array) -> int:
        with self._lock:
            with self._file.opened() as database:
                number = self._insert(database, corners, True)
            self._apply(ship := self._draw(corners, number), "", None)
        return ship

    def _insert(self, database: sqlite3.Connection, corners: Array, drawn: bool) -> int:
        values = [self._scene, json.dumps(corners.tolist()), drawn]
        return database.execute("INSERT INTO reviews VALUES (NULL, ?, ?, ?, '', NULL)", values).lastrowid or 0

    def _draw(self, corners: Array, number: int) -> int:
        ship = int(self._inventory.add(corners[None]).id[0])
        self._rows[ship] = [number]
        self._drawn.add(ship)
        return ship

    def _apply(self, ship: int, review: str, type: str | None) -> None:
        one = self._inventory.by_id([ship])
        self._inventory.amend(one.id, review="added" if ship in self._drawn and review != "rejected" else review)
        if type or one.reason[0]:
            one = self._inventory.typed(one)
            self._inventory.amend(one.id, type=type or own_type(one))
