"""What every request must pass: its Host, its Origin, any token, and a limit on its size."""

import ipaddress
import secrets
from collections.abc import Callable, Collection
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shipsight.errors import QueueFull

COOKIE, MAX_JSON_BYTES, RETRY = "shipsight", 1 << 16, {"Retry-After": "5"}
POLICY = "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
DOCS_POLICY = f"{POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


def is_loopback(host: str) -> bool:
    return host == "localhost" or ((address := _address(host)) is not None and address.is_loopback)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


class Guard:
    def __init__(
        self,
        app: ASGIApp,
        token: str | None,
        names: Collection[str],
        max_upload_mb: int,
        check_room: Callable[[], None],
    ) -> None:
        self._app, self._token, self._names = app, token, {name.lower() for name in names}
        self._max_upload_mb, self._check_room = max_upload_mb, check_room

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, received = Request(scope), 0
        upload = request.headers.get("content-type", "").lower().startswith("multipart/")

        async def counted() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            self._check_size(received, upload)
            return message

        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("Content-Security-Policy", DOCS_POLICY if scope["path"] == "/docs" else POLICY)
                headers.setdefault("Cache-Control", "no-cache")
                headers.update({"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"})
            await send(message)

        try:
            self._check_source(request)
            handler = self._sign_in(request) or self._app
            self._check_size(int(request.headers.get("content-length", 0)), upload)
            if upload:
                self._check_room()
        except HTTPException as error:
            handler = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
        except QueueFull as error:
            handler = JSONResponse({"detail": str(error)}, 503, RETRY)
        await handler(scope, counted, stamped)

    def _check_source(self, request: Request) -> None:
        """A foreign Host is how a web page reaches a local server through DNS, and an address can't be rebound."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            name = ""
        if "@" in host or not (is_loopback(name) or name in self._names or (self._token and _address(name))):
            raise HTTPException(403, "this server doesn't go by that name. Add it with --allow-host.")
        followed_link = request.headers.get("sec-fetch-dest") == "document" and request.url.path in ("/", "/docs")
        foreign = request.headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not followed_link
        if foreign or (origin and origin.lower() not in (f"http://{host}", f"https://{host}")):
            raise HTTPException(403, "requests from other sites are refused.")

    def _sign_in(self, request: Request) -> Response | None:
        """The link that the server prints trades its token for a cookie."""
        token = self._token
        if token is None:
            return None

        def is_right(given: str) -> bool:
            return secrets.compare_digest(given.encode(), token.encode())

        if request.url.path == "/" and is_right(request.query_params.get("token", "")):
            response = RedirectResponse("/", 303)
            response.set_cookie(COOKIE, token, httponly=True, samesite="lax")
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not (is_right(bearer) or is_right(request.cookies.get(COOKIE, ""))):
            advice = "a token is needed. Open the link that the server printed, or send Authorization: Bearer TOKEN."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})
        return None

    def _check_size(self, size: int, upload: bool) -> None:
        if upload and size > self._max_upload_mb << 20:
            raise HTTPException(413, f"the upload is over the limit of {self._max_upload_mb} MB. Raise --max-upload.")
        if not upload and size > MAX_JSON_BYTES:
            raise HTTPException(
                413, f"the request is over the limit of {MAX_JSON_BYTES >> 10} KB. Send files as a form."
            )
