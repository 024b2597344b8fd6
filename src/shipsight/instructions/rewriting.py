"""Having a vision model write the descriptions and dialogues, as the paper had GPT-4 do."""

import json
import re
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from shipsight.classification.framing import CHIP_SIDE
from shipsight.classification.knowledge import Knowledge
from shipsight.export.templating import jpeg_uri
from shipsight.instructions import descriptions
from shipsight.instructions.llava import Round
from shipsight.instructions.principles import PRINCIPLES, check
from shipsight.instructions.questions import Item
from shipsight.instructions.subjects import Subject
from shipsight.models.chat import Chat
from shipsight.scene import open_scene
from shipsight.scene.scaled import overview

TRIES = 3
CONDITIONS_REQUEST = (
    "In one paragraph, describe this picture's clarity, its weather, the size of the ship in it, "
    "and how these affect what can be seen on the ship. Don't name the ship's type."
)

Reply = TypeVar("Reply")


class Rejected(Exception):
    """Every try broke a rule."""


class Writer:
    def __init__(self, chat: Chat, knowledge: Knowledge) -> None:
        self._chat, self._knowledge = chat, knowledge

    def conditions(self, subject: Subject) -> str:
        return self._chat.ask([_with_image(subject, CONDITIONS_REQUEST)]).strip()

    def dialogue(self, subject: Subject, conditions: str) -> list[Round]:
        rules = "\n".join(f"{number}. {rule}" for number, rule in enumerate(PRINCIPLES, 1))
        request = (
            f"Write a dialogue about this image that reasons its way to the ship's type.\n\n{self._facts(subject)}\n"
            f"Conditions, as described: {conditions}\n\nRules:\n{rules}\n\n"
            'Reply with JSON alone: [{"question": "...", "answer": "..."}, ...]'
        )

        def read(found: Any) -> list[Round]:
            return [Round(one["question"], one["answer"]) for one in msgspec.convert(found, list[dict[str, str]])]

        return self._insist(subject, request, read, lambda rounds: check(rounds, subject, self._knowledge))

    def answers(self, subject: Subject, items: list[Item]) -> list[Item]:
        questions = "\n".join(f"{number}. {item.question}" for number, item in enumerate(items, 1))
        request = (
            f"Answer each of these from the image.\n{questions}\n\n{self._facts(subject)}\n\n"
            "Reply with JSON alone: a list of one string for each."
        )

        def read(found: Any) -> list[Item]:
            texts = msgspec.convert(found, list[str])
            return [item._replace(answer=text) for item, text in zip(items, texts, strict=True)]

        def faults(answered: list[Item]) -> list[str]:
            named = [(self._knowledge.types_in(item.answer)[:1], item) for item in answered]
            label = [subject.label] if subject.is_ship and not subject.objection else []
            return [
                f"{item.kind} contradicts the label"
                for kinds, item in named
                if kinds != label and (kinds or "type" in item.facts)
            ]

        return self._insist(subject, request, read, faults)

    def _facts(self, subject: Subject) -> str:
        knowledge = self._knowledge
        if not subject.is_ship:
            return f"Features: {descriptions.features(subject, knowledge)}"
        return (
            f"Features: {descriptions.features(subject, knowledge)} {descriptions.visible(subject, knowledge)}\n"
            f"Conditions, as measured: {descriptions.conditions(subject)} {descriptions.effect(subject, knowledge)}\n"
            f"The image is {'not ' * bool(subject.objection)}suitable for fine-grained classification.\n"
            f"Typical of the type: {msgspec.json.encode(knowledge.of_type(subject.label)).decode()}"
        )

    def _insist(
        self, subject: Subject, request: str, read: Callable[[Any], Reply], faults_of: Callable[[Reply], list[str]]
    ) -> Reply:
        """Ask, and ask again with what was wrong."""
        messages = [_with_image(subject, request)]
        for _ in range(TRIES):
            text = self._chat.ask(messages)
            try:
                reply = read(json.loads(re.sub(r"^[^[]*|[^]]*$", "", text)))
                if not (faults := faults_of(reply)):
                    return reply
            except (ValueError, KeyError, msgspec.ValidationError):
                faults = ["it isn't JSON of the form asked for"]
            correction = f"That can't be used: {'; '.join(faults)}. Write it again."
            messages += [{"role": "assistant", "content": text}, {"role": "user", "content": correction}]
        raise Rejected("; ".join(faults))


def _with_image(subject: Subject, text: str) -> dict[str, Any]:
    with open_scene(subject.path) as scene:
        picture = {"type": "image_url", "image_url": {"url": jpeg_uri(overview(scene, CHIP_SIDE)[0])}}
    return {"role": "user", "content": [picture, {"type": "text", "text": text}]}
