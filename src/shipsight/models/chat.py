"""A language model behind an OpenAI-compatible URL. Nothing is sent anywhere else."""

import http.client
import json
import os
import time
import urllib.error
import urllib.request
from typing import Any, NotRequired, TypedDict
from urllib.parse import urlsplit

import msgspec

from shipsight.errors import ChatError

KEY_VARIABLE = "SHIPSIGHT_LLM_KEY"  # not OPENAI_API_KEY, which would then go to whichever server is named
ATTEMPTS, FIRST_PAUSE_SECONDS, TIMEOUT_SECONDS = 5, 0.5, 300
WORTH_RETRYING = (408, 409, 429, 500, 502, 503, 504)
LOOPBACK = ("localhost", "127.0.0.1", "::1")


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *_: Any) -> None:
        return None


class _ToolCall(TypedDict):
    id: NotRequired[str]
    type: NotRequired[str]
    function: dict[str, Any]


class _Message(msgspec.Struct):
    content: str | None = None
    tool_calls: list[_ToolCall] | None = None


class Chat:
    def __init__(self, url: str, model: str | None = None) -> None:
        """Without `model`, the server must offer exactly one."""
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ChatError(f"{url}: isn't an HTTP address. Write it like http://localhost:11434/v1.")
        self._url = url.rstrip("/").removesuffix("/chat/completions") + "/v1" * (not parts.path.strip("/"))
        proxies = urllib.request.ProxyHandler({} if parts.hostname in LOOPBACK else None)
        self._opener = urllib.request.build_opener(proxies, _NoRedirects)
        self.model = model or self._only_model()

    def ask(self, messages: list[dict[str, Any]]) -> str:
        return self._complete(messages=messages).content or ""

    def call_tools(self, messages: list[dict[str, Any]], tools: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """The calls that the model makes next, each with its `function`."""
        return [dict(one) for one in self._complete(messages=messages, tools=tools, temperature=0).tool_calls or ()]

    def _complete(self, **request: Any) -> _Message:
        reply = self._call("chat/completions", {"model": self.model} | request)
        try:
            return msgspec.convert(reply["choices"][0]["message"], _Message)
        except (LookupError, TypeError, msgspec.ValidationError):
            raise ChatError(f"{self._url}: didn't answer as an OpenAI-compatible server does. Check the URL.") from None

    def _only_model(self) -> str:
        reply = self._call("models")
        names = [one["id"] for one in reply.get("data") or []] if isinstance(reply, dict) else []
        if len(names) != 1:
            raise ChatError(f"{self._url}: offers {', '.join(names[:8]) or 'no models'}. Choose one with --llm-model.")
        return names[0]

    def _call(self, path: str, body: object = None) -> Any:
        headers = {"Content-Type": "application/json", "User-Agent": "shipsight"}
        if key := os.environ.get(KEY_VARIABLE):
            headers["Authorization"] = f"Bearer {key}"
        request = urllib.request.Request(f"{self._url}/{path}", json.dumps(body).encode() if body else None, headers)
        for attempt in range(ATTEMPTS):
            time.sleep(FIRST_PAUSE_SECONDS * (2**attempt - 1))
            try:
                with self._opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                    return json.load(response)
            except urllib.error.HTTPError as error:
                cause = f"HTTP {error.code}: {error.read(200).decode(errors='replace')}"
                if error.code not in WORTH_RETRYING:
                    break
            except (OSError, ValueError, http.client.HTTPException) as error:
                cause = str(getattr(error, "reason", error))
        raise ChatError(f"{self._url}: gave no answer ({cause}). Check the server, the model and {KEY_VARIABLE}.")
