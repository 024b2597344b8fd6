"""`shipsight ask`, `shipsight chat` and `shipsight mcp`."""

import json
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shipsight.cli import options
from shipsight.cli.display import counted, progress_bar, tell
from shipsight.errors import ChatError, QuestionError, SceneError

if TYPE_CHECKING:
    from shipsight.assistant.conversation import Assistant
    from shipsight.scene import ReadOptions

_shared = options.together(options.asking, options.min_score, options.model, options.analysis, options.reading)


@click.command()
@click.argument("image")
@click.argument("question")
@options.as_json
@_shared
def ask(image: str, question: str, as_json: bool, **given: Any) -> None:
    """Answer a question about the ships in an image. Every number in the answer is measured."""
    from shipsight.assistant.conversation import check_question

    check_question(question)
    reply = _open(image, **given).ask(question)
    sys.stdout.write((json.dumps(reply.record()) if as_json else reply.answer) + "\n")


@click.command()
@click.argument("image")
@options.as_json
@_shared
def chat(image: str, as_json: bool, **given: Any) -> None:
    """Answer questions about an image, one to a line. A question can refer to the last answer."""
    assistant, typing = _open(image, **given), sys.stdin.isatty()
    tell(f"{counted(len(assistant.ships), 'ship')} in {image}. Ask about them, or type quit.")
    if not typing:
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")  # type: ignore[union-attr]
    with suppress(ImportError):  # Windows has no line editor
        import readline  # noqa: F401
    with suppress(EOFError, KeyboardInterrupt):
        while (question := input("> " * typing).strip()).lower() not in ("quit", "exit"):
            try:
                if question:
                    reply = assistant.ask(question)
                    click.echo(json.dumps(reply.record()) if as_json else reply.answer)
            except (QuestionError, ChatError) as error:
                tell(f"error: {error}")


def _open(image: str, reading: "ReadOptions", **given: Any) -> "Assistant":
    from shipsight.assistant.conversation import Assistant

    with progress_bar("Searching") as advance:
        return Assistant(image, progress=advance, **asdict(reading), **given)


@click.command()
@click.argument(
    "folders", metavar="[FOLDER]...", type=click.Path(exists=True, file_okay=False, path_type=Path), nargs=-1
)
def mcp(folders: Sequence[Path]) -> None:
    """Offer the assistant's tools over MCP on stdio. Only the folders given, or else the working one, are read."""
    import asyncio

    from shipsight.assistant.mcp_server import Folders, serve

    if not folders and Path.home().is_relative_to(Path.cwd()):
        raise SceneError(f"{Path.cwd()}: would lay open all of your files. Name the folders that hold your images.")
    asyncio.run(serve(Folders(folders or [Path.cwd()])))
