"""`shipsight describe`."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from shipsight.cli import options
from shipsight.cli.display import tell

if TYPE_CHECKING:
    from shipsight.scene import ReadOptions


@click.command()
@click.argument("image")
@click.argument("questions", metavar="[QUESTION]...", nargs=-1)
@options.model
@options.reading
def describe(image: str, questions: Sequence[str], model: Path | None, reading: "ReadOptions") -> None:
    """Have the visual-language model caption a picture, or answer questions about it, one to a line."""
    from shipsight.vlm.conversation import Conversation

    conversation = Conversation(image, model, reading)
    for answer in map(conversation.ask, questions) if questions else [conversation.caption()]:
        sys.stdout.write(" ".join(answer.split()) + "\n")
    tell("These are the model's own words. Nothing in them was measured.")
