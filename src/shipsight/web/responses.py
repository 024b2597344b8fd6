"""What the routes share: the library, and the forms of their replies."""

from typing import Annotated, Any, Literal
from urllib.parse import quote

import msgspec
from fastapi import Depends, Request, Response
from pydantic import BaseModel, Field

from shipsight.assistant.calls import MAX_QUESTION
from shipsight.export import FORMATS
from shipsight.web.library import Library


async def _library(request: Request) -> Library:
    return request.app.state.library


Held = Annotated[Library, Depends(_library)]
Format = Annotated[str, Field(pattern=f"^({'|'.join(FORMATS)})$")]
Question = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION)]
Ship = Annotated[dict[str, Any], Field(description="The CSV's columns.")]


class JobStatus(BaseModel):
    id: str
    state: Literal["waiting", "running", "done", "failed"]
    progress: float
    error: str | None


class Answer(BaseModel):
    answer: str
    ships: list[Ship]
    number: float | None
    calls: list[dict[str, Any]]
    conversation: str | None = None


def as_json(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """FastAPI's own encoder takes a second over thousands of ships."""
    return Response(msgspec.json.encode(content), status, headers, "application/json")


def as_download(name: str, content: bytes) -> Response:
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return Response(content, headers=headers, media_type="application/octet-stream")
