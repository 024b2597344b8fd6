"""Questions about one picture."""

import os
from pathlib import Path

from shipsight.errors import ShipsightError
from shipsight.geometry import Array
from shipsight.instructions.llava import Round
from shipsight.instructions.questions import CAPTION_REQUEST
from shipsight.models.folder import SHIPPED_VLM, read_card
from shipsight.models.vlm_card import VlmCard
from shipsight.scene import ReadOptions
from shipsight.vlm.model import load_vlm
from shipsight.vlm.pictures import read_picture
from shipsight.vlm.pretrained import is_here

MAX_QUESTION = 500  # characters


def is_downloaded() -> bool:
    """Whether the shipped model's bases are on this machine."""
    architecture = read_card(SHIPPED_VLM, VlmCard).architecture
    return all(map(is_here, [architecture.language_model, *(one.name for one in architecture.encoders)]))


class Conversation:
    """The visual-language model's own words about an image, which is encoded once. Nothing in them is measured."""

    def __init__(
        self,
        image: str | os.PathLike[str] | Array,
        model: str | os.PathLike[str] | None = None,
        reading: ReadOptions | None = None,
    ) -> None:
        picture, vlm = read_picture(image, reading), load_vlm(Path(model or SHIPPED_VLM))
        self.history: list[Round] = []
        self._session = vlm.session()
        self._image = self._thread = self._session.show(vlm.see([picture]))[0]

    def ask(self, question: str, follow_up: bool = False) -> str:
        """A `follow_up` is answered with the rounds since the last fresh question in view."""
        question = " ".join(question.split())
        if not 0 < len(question) <= MAX_QUESTION:
            raise ShipsightError(f"the question has {len(question):,} characters. Ask one of 1 to {MAX_QUESTION}.")
        (reply,) = self._session.ask([self._thread if follow_up else self._image], [question])
        self._thread = reply.thread
        self.history.append(Round(question, reply.text))
        return reply.text

    def caption(self) -> str:
        return self.ask(CAPTION_REQUEST)
