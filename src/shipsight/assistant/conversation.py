"""The assistant."""

from functools import cache
from pathlib import Path
from typing import Any

from shipsight.assistant.calls import MAX_QUESTION
from shipsight.assistant.frames import to_call
from shipsight.assistant.inventory import Inventory
from shipsight.assistant.reader import Reader
from shipsight.assistant.tools import Reply, Toolbox
from shipsight.assistant.words import plain
from shipsight.errors import QuestionError
from shipsight.geometry import Array
from shipsight.models.folder import SHIPPED_ASSISTANT
from shipsight.pipeline.run import PathLike, detect, list_inputs
from shipsight.ships import Ships


class Assistant:
    """A conversation about one image, or about `Ships` that were found in one.

    `llm` is the URL of an OpenAI-compatible server to choose the calls, and `assistant` a folder that replaces the
    shipped model for that. All other arguments are those of `detect`.
    """

    def __init__(
        self,
        image: PathLike | Array | Ships | Inventory,
        *,
        llm: str | None = None,
        llm_model: str | None = None,
        assistant: PathLike | None = None,
        **detection: Any,
    ) -> None:
        if llm:
            from shipsight.assistant.outside import OutsideModel
            from shipsight.models.chat import Chat

            chat = Chat(llm, llm_model)
        self._reader = None if llm else Reader(Path(assistant)) if assistant else _shipped_reader()
        self.tools = Toolbox(image if isinstance(image, Inventory) else take_inventory(image, **detection))
        self._outside = OutsideModel(chat, self.tools) if llm else None

    @property
    def ships(self) -> Ships:
        return self.tools.inventory.ships

    def ask(self, question: str) -> Reply:
        """Later questions can refer to the answer."""
        check_question(question)
        if self._outside:
            return self._outside.ask(question)
        assert self._reader is not None
        replies = []
        for frame in self._reader.read(question):
            again = frame.slots["tool"] == "again" and "among" not in frame.slots
            replies.append(self.tools.run(to_call(frame, self.tools.last), again))
        return self.tools.joined(replies)


def check_question(question: str) -> None:
    if not 0 < (length := len(plain(question))) <= MAX_QUESTION:
        raise QuestionError(f"the question has {length:,} characters. Ask one of 1 to {MAX_QUESTION}.")


def take_inventory(
    image: PathLike | Array | Ships,
    classify: bool = False,
    classifier: PathLike | None = None,
    knowledge: PathLike | None = None,
    **detection: Any,
) -> Inventory:
    if isinstance(image, str | Path) and len(found := list_inputs(image)) > 1:
        raise QuestionError(f"{image}: holds {len(found)} images, and the assistant talks about one. Name it.")
    ships = image if isinstance(image, Ships) else detect(image, **detection)
    inventory = Inventory(ships, None, Path(classifier) if classifier else None, Path(knowledge) if knowledge else None)
    if classify:
        inventory.typed(ships)
    return inventory


@cache
def _shipped_reader() -> Reader:
    return Reader(SHIPPED_ASSISTANT)
