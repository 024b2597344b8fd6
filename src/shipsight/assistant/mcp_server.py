"""The tools for other assistants, over the Model Context Protocol. Only files within the given folders are read."""

import asyncio
import glob
import json
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import msgspec
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from shipsight.assistant import calls
from shipsight.assistant.conversation import take_inventory
from shipsight.assistant.tools import Toolbox
from shipsight.errors import QuestionError, SceneError, ShipsightError
from shipsight.scene import find_images
from shipsight.scene.sources import whole_product
from shipsight.scene.vrt import vrt_sources

LIST_IMAGES, MOST_SHIPS, MOST_IMAGES, KEPT_SCENES = "list_images", 100, 500, 8
SCENE = {
    "image": {"type": "string", "description": f"An image or a Sentinel product, as {LIST_IMAGES} names it."},
    "ais": {"type": "string", "description": "A file of AIS reports to match."},
    "time": {"type": "string", "description": "When the image was taken, in ISO 8601, if it doesn't say."},
}
INSTRUCTIONS = (
    "Finds and measures ships in satellite images. The first call on an image analyses it, and later ones are quick. "
    f"A result lists at most {MOST_SHIPS} ships and gives their total; ships.skip reaches the rest."
)


class _Scene(msgspec.Struct):
    image: str
    ais: str | None = None
    time: str | None = None


class Folders:
    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = [root.resolve() for root in roots]

    def admit(self, name: str) -> Path:
        """A file's real path, if it and all that it draws on lie within the folders."""
        if "\0" in name:
            raise SceneError(f"{name!r}: isn't a path. Choose from {LIST_IMAGES}.")
        found = [path for root in self._roots if self._holds(path := (root / name).resolve()) and path.exists()]
        if not found:
            raise SceneError(f"{name}: isn't in {', '.join(map(str, self._roots))}. Choose from {LIST_IMAGES}.")
        path = found[0]
        files = {path, *(vrt_sources(path) if path.suffix.lower() == ".vrt" else ())}
        sidecars = [one for file in files for one in file.parent.glob(f"{glob.escape(file.stem)}.*")]
        product = whole_product(path)
        if not all(self._holds(one.resolve()) for one in (*files, *sidecars, *product.rglob("*"))):
            raise SceneError(f"{name}: draws on a file outside the folders that may be read. Choose another.")
        return path

    def images(self) -> list[str]:
        found: list[str] = []
        for root in self._roots:
            with suppress(SceneError):
                found += [name for name in find_images(root) if self._holds(Path(name).resolve())]
        return found

    def _holds(self, path: Path) -> bool:
        return any(path.is_relative_to(root) for root in self._roots)


def run_tool(folders: Folders, name: str, arguments: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    if name == LIST_IMAGES:
        images = folders.images()
        return f"There are {len(images)} images.", {"images": images[:MOST_IMAGES], "total": len(images)}
    call = calls.parse_call(name, {key: value for key, value in arguments.items() if key not in SCENE})
    try:
        scene = msgspec.convert(arguments, _Scene)
    except msgspec.ValidationError as error:
        raise QuestionError(f"{name}: {error}. Follow the tool's schema.") from None
    image, ais = folders.admit(scene.image), folders.admit(scene.ais) if scene.ais else None
    with _turn:
        stamps = tuple(path.stat().st_mtime_ns for path in (image, ais) if path)
        reply = _toolbox(image, ais, scene.time, stamps).run(call)
    return reply.answer, reply.record(MOST_SHIPS) | {"total": len(reply.ships)}


_turn = threading.Lock()


@lru_cache(KEPT_SCENES)
def _toolbox(image: Path, ais: Path | None, time: str | None, _stamps: tuple[int, ...]) -> Toolbox:
    return Toolbox(take_inventory(image, ais=ais, time=time))


def _tools() -> list[types.Tool]:
    schemas = {LIST_IMAGES: ("List the images that may be asked about.", {"type": "object", "properties": {}})}
    for name in calls.TOOLS:
        own = calls.schema(name)
        whole = own | {"properties": SCENE | own["properties"], "required": ["image", *own["required"]]}
        schemas[name] = own["description"], whole
    hints = types.ToolAnnotations(read_only_hint=True, open_world_hint=False)
    return [
        types.Tool(name=name, description=text, input_schema=schema, annotations=hints)
        for name, (text, schema) in schemas.items()
    ]


async def serve(folders: Folders) -> None:
    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=_tools())

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            answer, record = await asyncio.to_thread(run_tool, folders, params.name, params.arguments or {})
        except (ShipsightError, OSError) as error:
            return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True)
        texts = [types.TextContent(text=text) for text in (answer, json.dumps(record))]
        return types.CallToolResult(content=[*texts], structured_content=record)

    server: Server[Any] = Server(
        "shipsight",
        version=version("shipsight"),
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    server.middleware.clear()  # it holds only OpenTelemetry's
    async with stdio_server() as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())
