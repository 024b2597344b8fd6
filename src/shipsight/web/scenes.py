"""The routes of the scenes that the server holds. The web app uses these alone."""

import secrets
import shutil
import tempfile
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
from fastapi import APIRouter, Body, Depends, HTTPException, Response
from fastapi import Path as InPath
from fastapi.responses import FileResponse
from pydantic import BaseModel, Field, FiniteFloat
from starlette.background import BackgroundTask

from shipsight import geometry
from shipsight.assistant import calls
from shipsight.assistant.conversation import Assistant
from shipsight.assistant.inventory import Inventory
from shipsight.assistant.tools import Toolbox
from shipsight.classification.outputs import NON_SHIP
from shipsight.export import FORMATS
from shipsight.export.heat import crop, margined, with_heat
from shipsight.export.templating import jpeg
from shipsight.ships import Ships
from shipsight.web.downloads import write_labels, write_results
from shipsight.web.library import Entry, Library
from shipsight.web.responses import Answer, Format, Held, JobStatus, Question, as_json
from shipsight.web.reviews import Reviews
from shipsight.web.tiles import TILE
from shipsight.web.uploads import MULTIPART, Search

CARD_SIDE, MIN_DRAWN, MAX_DRAWN, CONVERSATIONS = 320, 2, 4000, 500
Number = Annotated[int, InPath(ge=0, lt=1 << 24)]

router = APIRouter(prefix="/api/scenes", tags=["scenes"])


class SceneStatus(BaseModel):
    id: str
    name: str
    uploaded: bool
    ships: int | None
    job: JobStatus | None


class Review(BaseModel, extra="forbid"):
    review: Literal["accepted", "rejected", ""] = ""
    type: str | None = Field(None, description="In place of the classifier's.")


class Drawing(BaseModel, extra="forbid"):
    corners: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=4, max_length=4, description="In pixels.")


class Turn(BaseModel, extra="forbid"):
    question: Question
    conversation: str | None = Field(None, max_length=64, description="From the answer that this follows.")
    selected: int | None = Field(None, description='The ship that "it" means.')


async def _entry(id: str, library: Held) -> Entry:
    if entry := library.entries.get(id):
        return entry
    raise HTTPException(404, "there is no such scene. Choose from /api/scenes.")


Open = Annotated[Entry, Depends(_entry)]


async def _found(entry: Open, library: Held) -> tuple[Inventory, Reviews]:
    library.analyse(entry)
    if entry.job and entry.job.error and not entry.found:
        raise HTTPException(422, entry.job.error)
    if entry.found is None:
        raise HTTPException(409, "the scene is still being searched. Its job tells how far that is.")
    return entry.found


Found = Annotated[tuple[Inventory, Reviews], Depends(_found)]


@router.get("")
async def list_scenes(library: Held) -> list[SceneStatus]:
    return [SceneStatus(**entry.status()) for entry in [*library.entries.values()]]


@router.post("", status_code=202)
def add_scene(form: Annotated[Search, MULTIPART], library: Held) -> SceneStatus:
    """Keep an image, and begin to analyse it."""
    library.analyse(entry := library.upload(form))
    return SceneStatus(**entry.status())


@router.get("/{id}")
def open_scene(entry: Open, library: Held) -> dict[str, Any]:
    """Its state and size. This begins its analysis, if that is still to do."""
    size = entry.held.scene.extent[2:]
    library.analyse(entry)
    return entry.status() | {"size": size, "tile": TILE, "reading": entry.held.scene.describe(), "formats": FORMATS}


@router.delete("/{id}", status_code=204)
def remove_scene(entry: Open, library: Held) -> None:
    """Delete an upload, or stop showing a named scene. The reviews are kept."""
    library.remove(entry)


@router.get("/{id}/tiles/{level}/{column}/{row}", response_class=Response)
def tile(entry: Open, level: Annotated[int, InPath(ge=0, le=24)], column: Number, row: Number) -> Response:
    """A JPEG. Level 0 is at full resolution, and each further one at half the last."""
    if (pixels := entry.tiles.read(level, column, row)) is None:
        raise HTTPException(404, "that tile lies outside the scene.")
    return Response(jpeg(pixels, 90), headers={"Cache-Control": "private, max-age=3600"}, media_type="image/jpeg")


@router.get("/{id}/ships")
def list_ships(found: Found) -> Response:
    """All of them, the rejected too, with the types and outlines that are ready. A review may give any of `types`."""
    return as_json({"ships": found[0].known.records(True), "types": _types(found[0])})


@router.post("/{id}/ships", status_code=201)
def add_ship(found: Found, drawing: Drawing) -> Response:
    inventory, reviews = found
    corners = np.array(drawing.corners)
    if (np.abs(corners) < 1e7).all():
        corners = geometry.smallest_rectangle(corners)
        obb = geometry.corners_to_obb(corners[None])[0]
        if (
            (obb[:2] >= 0) & (obb[:2] <= inventory.image.size) & (obb[2:4] >= MIN_DRAWN) & (obb[2:4] <= MAX_DRAWN)
        ).all():
            return as_json(_full(inventory, reviews.add(corners)), 201)
    raise HTTPException(
        422, f"a ship must lie in the scene, and have sides of {MIN_DRAWN} to {MAX_DRAWN} px. Draw it again."
    )


@router.get("/{id}/ships/{ship}")
def one_ship(found: Found, ship: int) -> Response:
    return as_json(_full(found[0], ship))


@router.put("/{id}/ships/{ship}/review")
def review_ship(found: Found, ship: int, review: Review) -> Response:
    """Accept, reject or retype a ship. An empty review undoes that."""
    inventory, reviews = found
    _ship(inventory, ship)
    if review.type and review.type not in _types(inventory):
        raise HTTPException(422, f"there is no such type. Choose from {', '.join(_types(inventory))}.")
    reviews.set(ship, review.review, review.type)
    return as_json(_full(inventory, ship))


@router.get("/{id}/ships/{ship}/picture", response_class=Response)
def ship_picture(found: Found, ship: int, heat: bool = False) -> Response:
    """A JPEG, with the classifier's heat map over it if `heat` is set."""
    one = _ship(found[0], ship)
    box = margined(one.hbb_xyxy[0], 0.25, square=True)
    pixels = crop(found[0].scene, box, CARD_SIDE)
    if heat:
        frame = geometry.hull_frame(geometry.corners_to_obb(one.corners_xy)[0])
        pixels = with_heat(pixels, box, frame, found[0].typed(one).heat[0])
    return Response(jpeg(pixels, 90), media_type="image/jpeg")


@router.post("/{id}/ask", response_model=Answer)
def ask_scene(found: Found, turn: Turn, library: Held) -> Response:
    conversation = turn.conversation or secrets.token_urlsafe(12)
    assistant = _assistant(library, found[0], conversation)
    if turn.selected is not None:
        assistant.tools.focus = _ship(found[0], turn.selected).id.tolist()
    return as_json(assistant.ask(turn.question).record() | {"conversation": conversation})


@router.get("/{id}/download", response_class=FileResponse)
def download(found: Found, format: Format = "geojson") -> Response:
    """The ships that aren't rejected, with their types and masks. A format of several files comes as a zip."""
    inventory = found[0]
    return _send(lambda folder: write_results(inventory.outlined(inventory.typed(inventory.ships)), format, folder))


@router.get("/{id}/labels", response_class=FileResponse)
def labels(found: Found) -> Response:
    """The reviewed scene as a zip for `shipsight train`."""
    return _send(lambda folder: write_labels(found[0], folder))


def _offer(name: str) -> None:
    def call_tool(found: Found, arguments: Annotated[dict[str, Any], Body()]) -> Response:
        return as_json(Toolbox(found[0]).run(calls.parse_call(name, arguments)).record())

    schema = calls.schema(name)
    body = {"requestBody": {"content": {"application/json": {"schema": schema}}}}
    route = router.post(
        f"/{{id}}/tools/{name}", name=name, description=schema["description"], response_model=Answer, openapi_extra=body
    )
    route(call_tool)


for _name in calls.TOOLS:
    _offer(_name)


@lru_cache(CONVERSATIONS)
def _assistant(library: Library, inventory: Inventory, _conversation: str) -> Assistant:
    return library.assistant(inventory)


def _ship(inventory: Inventory, ship: int) -> Ships:
    if ship not in inventory.known.id.tolist():
        raise HTTPException(404, f"there is no ship #{ship}.")
    return inventory.by_id([ship])


def _full(inventory: Inventory, ship: int) -> dict[str, Any]:
    one = inventory.outlined(inventory.typed(_ship(inventory, ship)))
    return one.records(True)[0] | {"has_heat": bool(one.heat.any())}


def _types(inventory: Inventory) -> list[str]:
    return sorted(inventory.examiner.types - {NON_SHIP})


def _send(write: Callable[[Path], Path]) -> Response:
    folder = Path(tempfile.mkdtemp(prefix="shipsight-"))
    try:
        path = write(folder)
    except BaseException:
        shutil.rmtree(folder)
        raise
    tidy = BackgroundTask(shutil.rmtree, folder)
    return FileResponse(path, filename=path.name, media_type="application/octet-stream", background=tidy)
