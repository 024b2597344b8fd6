"""The app, and the socket that it listens on."""

import re
import secrets
import socket
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from fastapi_offline import FastAPIOffline

from shipsight.errors import ChatError, QueueFull, ServerError, ShipsightError
from shipsight.web import api, scenes
from shipsight.web.guard import RETRY, Guard, is_loopback
from shipsight.web.jobs import for_client
from shipsight.web.library import Library
from shipsight.web.responses import as_json

TOKEN = re.compile(r"[\w.~-]{8,}", re.ASCII)


class Server:
    def __init__(
        self, library: Library, host: str, port: int, token: str | None, names: Sequence[str], max_upload_mb: int
    ) -> None:
        if token and not TOKEN.fullmatch(token):
            raise ServerError(
                "the token is too short, or has odd characters. Give 8 or more letters, digits or dashes."
            )
        token = token or (None if is_loopback(host) and not names else secrets.token_urlsafe(24))
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise ServerError(
                f"can't listen on {host}:{port} ({error.strerror}). Choose another --port or --host."
            ) from error
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms for an ACK
        shown = socket.gethostname() if host in ("0.0.0.0", "::", "") else host
        address = f"[{shown}]" if ":" in shown else shown
        self.url = f"http://{address}:{self._socket.getsockname()[1]}/{f'?token={token}' if token else ''}"
        self._jobs = library.jobs
        self._app = Guard(_app(library, max_upload_mb), token, [shown, *names], max_upload_mb, library.jobs.check_room)

    def run(self) -> None:
        config = uvicorn.Config(self._app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=2)
        try:
            with suppress(KeyboardInterrupt):
                uvicorn.Server(config).run([self._socket])
        finally:
            self._jobs.stop()


def _app(library: Library, max_upload_mb: int) -> FastAPI:
    app = FastAPIOffline(
        title="shipsight",
        version=version("shipsight"),
        description=f"Find ships in satellite images, and ask about them. An upload may have {max_upload_mb} MB.",
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        telemetry=dict.fromkeys(("tracing", "metrics", "logs", "operation_spans", "auto_configure"), False),
        exception_handlers={ShipsightError: _refuse, RequestValidationError: _refuse},
    )
    app.state.library = library
    app.include_router(api.router)
    app.include_router(scenes.router)

    @app.get("/api/limits", tags=["server"])
    async def limits() -> dict[str, int]:
        return {"max_upload_mb": max_upload_mb}

    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return app


async def _refuse(_request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        return as_json({"detail": " ".join(f"{one['loc'][-1]}: {one['msg']}." for one in error.errors())}, 422)
    if isinstance(error, QueueFull):
        return as_json({"detail": str(error)}, 503, RETRY)
    return as_json({"detail": for_client(error)}, 502 if isinstance(error, ChatError) else 422)
