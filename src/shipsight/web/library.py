"""The scenes that the server holds: those named when it started, and uploads, which it keeps."""

import hashlib
import json
import shutil
import tempfile
import threading
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np

from shipsight.assistant.conversation import Assistant
from shipsight.assistant.inventory import Inventory
from shipsight.errors import SceneError
from shipsight.maritime.places import in_pixels, read_area
from shipsight.pipeline import detect
from shipsight.pipeline.with_ais import AisMatcher
from shipsight.scene import ReadOptions, open_scene
from shipsight.scene.acquisition import parse_time
from shipsight.scene.held import HeldScene
from shipsight.scene.sources import whole_product
from shipsight.ships import Ships
from shipsight.web.downloads import renamed
from shipsight.web.fingerprint import fingerprint, of_files
from shipsight.web.jobs import Job, Jobs
from shipsight.web.reviews import FORMAT_VERSION, ReviewFile, Reviews
from shipsight.web.tiles import Tiles
from shipsight.web.uploads import Search, kept_ais

SETTINGS = "settings.json"
SEARCH_SHARE, TYPES_SHARE, MASKS_SHARE = 0.4, 0.45, 0.15


class Entry:
    """One scene. Its ships show as soon as they are found, and their types and masks follow."""

    def __init__(self, id: str, path: Path, settings: dict[str, Any], upload: Path | None) -> None:
        """`settings` are for `detect`, and `upload` is the folder of an uploaded scene."""
        self.id, self.path, self.settings, self.upload = id, path, settings, upload
        self.held = HeldScene(path, ReadOptions(**{one.name: settings.get(one.name) for one in fields(ReadOptions)}))
        self.tiles = Tiles(self.held)
        self.job: Job | None = None
        self.found: tuple[Inventory, Reviews] | None = None

    def status(self) -> dict[str, Any]:
        ships, job = len(self.found[0].ships) if self.found else None, self.job and self.job.status()
        return {"id": self.id, "name": self.path.name, "uploaded": bool(self.upload), "ships": ships, "job": job}


class Library:
    def __init__(self, folder: Path, jobs: Jobs, models: dict[str, Any], asking: dict[str, Any]) -> None:
        """`models` are arguments of `detect`, and `asking` of `Assistant`."""
        self.folder, self.jobs, self.models, self.asking = folder.absolute(), jobs, models, asking
        self._reviews, self._lock = ReviewFile(self.folder / "reviews.sqlite"), threading.Lock()
        self.entries: dict[str, Entry] = {}
        for settings in sorted(self.folder.glob(f"uploads/[!.]*/{SETTINGS}"), key=lambda path: path.stat().st_mtime):
            self._add_upload(settings.parent)

    def load_models(self) -> None:
        """So that a wrong folder or URL is reported now, and the first question is quick."""
        inventory = self._inventory_of(detect(np.ones((64, 64), np.uint8), model=self.models["model"]), None)
        self.assistant(inventory)
        inventory.examiner.of_picture(np.ones((64, 64, 3), np.uint8))

    def add_named(self, path: Path, settings: dict[str, Any]) -> None:
        if not path.exists():
            raise SceneError(f"{path}: isn't there. Check the path.")
        _check(settings)
        path = whole_product(path.absolute())
        id = _id(path, path.stat().st_mtime_ns, settings)
        self.entries[id] = Entry(id, path, settings, None)

    def upload(self, form: Search) -> Entry:
        """The same files with the same settings are the same entry."""
        (uploads := self.folder / "uploads").mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=uploads) as scratch:
            image = form.keep(draft := Path(scratch, "upload"))
            _check(form.settings() | {"ais": kept_ais(draft)})
            with open_scene(image, ReadOptions(**form.reading())):  # what can't be read isn't kept
                (draft / SETTINGS).write_text(json.dumps({"format_version": FORMAT_VERSION, "detect": form.settings()}))
            id = _id(image.name, of_files(filter(Path.is_file, sorted(draft.rglob("*")))))
            with self._lock:
                if not (uploads / id).exists():
                    draft.rename(uploads / id)
                return self.entries.get(id) or self._add_upload(uploads / id)

    def remove(self, entry: Entry) -> None:
        """Its reviews stay, and return with the same image."""
        with self._lock:
            self.entries.pop(entry.id, None)
            if entry.job:
                entry.job.cancelled = True
            if entry.upload:
                shutil.rmtree(entry.upload, ignore_errors=True)

    def analyse(self, entry: Entry) -> None:
        with self._lock:
            if entry.job is None:
                entry.job = self.jobs.start(lambda job: self._analyse(entry, job))

    def assistant(self, inventory: Inventory) -> Assistant:
        return Assistant(inventory, **self.asking)

    def inventory(
        self, path: Path, settings: dict[str, Any], job: Job, share: float, held: HeldScene | None
    ) -> Inventory:
        ships = detect(path, model=self.models["model"], progress=lambda done: job.advance(share * done), **settings)
        return self._inventory_of(renamed(ships), held)

    def _inventory_of(self, ships: Ships, held: HeldScene | None) -> Inventory:
        return Inventory(ships, held, self.models["classifier"], self.models["knowledge"])

    def _analyse(self, entry: Entry, job: Job) -> None:
        inventory = self.inventory(entry.path, entry.settings, job, SEARCH_SHARE, entry.held)
        aoi, georef = entry.settings.get("aoi"), inventory.scene.georef
        area = in_pixels(read_area(aoi), georef) if aoi and georef else None
        entry.found = inventory, Reviews(self._reviews, fingerprint(entry.path), inventory, area)
        inventory.typed(inventory.known, lambda done: job.advance(TYPES_SHARE * done))
        inventory.outlined(inventory.known, lambda done: job.advance(MASKS_SHARE * done))

    def _add_upload(self, folder: Path) -> Entry:
        settings = json.loads((folder / SETTINGS).read_bytes())["detect"] | {"ais": kept_ais(folder)}
        entry = self.entries[folder.name] = Entry(folder.name, next(folder.glob("image/[!.]*")), settings, folder)
        return entry


def _id(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


def _check(settings: dict[str, Any]) -> None:
    if settings["time"]:
        parse_time(settings["time"])
    AisMatcher(settings["ais"], settings.get("ais_dates"))
