"""IFShip's two-stage dialogue: the model judges the image and then names the type, with its history in view."""

from collections.abc import Sequence
from typing import NamedTuple

from shipsight.classification.knowledge import with_article
from shipsight.classification.outputs import NON_SHIP
from shipsight.instructions import dialogues, questions
from shipsight.instructions.llava import Round
from shipsight.instructions.principles import SUITABLE_QUESTION, TYPE_QUESTION, says
from shipsight.vlm.generation import Reply, Session
from shipsight.vlm.model import Vlm
from shipsight.vlm.projector import Visual
from shipsight.vlm.tape import Thread

REASONED = (dialogues.PRESENCE[0], dialogues.FEATURES[0], dialogues.CONDITIONS[0], SUITABLE_QUESTION, TYPE_QUESTION)
BARE = (SUITABLE_QUESTION, TYPE_QUESTION)
BATCH = 8  # more dialogues on one tape cost more in attention than they save


class Outcome(NamedTuple):
    rounds: list[Round]
    odds: dict[str, float]
    """The model's own probability of each type. What it named comes first, and then the rest, likeliest first."""
    objection: str | None
    """Its answer, if that declines the image."""
    parsed: bool
    """Whether each verdict was a yes or a no, and a suitable image was given a known type."""


def interview(vlm: Vlm, visual: Sequence[Visual]) -> list[Outcome]:
    """One dialogue about each image. It ends at the first no."""
    script, session = REASONED if vlm.card.reasons else BARE, vlm.session()
    images = session.show(visual)
    replies: list[list[Reply]] = [[] for _ in images]
    going = dict(enumerate(images))
    for question in script:
        answered = dict(zip(going, session.ask([*going.values()], [question] * len(going)), strict=True))
        for at, reply in answered.items():
            replies[at].append(reply)
        gate = question in (script[0], SUITABLE_QUESTION)
        going = {at: reply.thread for at, reply in answered.items() if not gate or says(reply.text, "yes")}
    return [_conclude(vlm, session, script, *one) for one in zip(images, replies, strict=True)]


def _conclude(vlm: Vlm, session: Session, script: Sequence[str], image: Thread, replies: list[Reply]) -> Outcome:
    spell, last = vlm.vocabulary.answer, replies[-1]
    names = {name: spell(f"{with_article(name)}.") for name in vlm.card.classes if name != NON_SHIP}
    mentions = (
        (name, last.thread[: len(last.asked) + at])
        for at in range(len(last.tokens) if len(replies) == len(script) else 0)
        for name, tokens in names.items()
        if last.tokens[at : at + len(tokens)] == tokens
    )
    named, before = next(mentions, None) or (None, session.lead(image, questions.ESSENTIAL["category"], "It is"))
    *ship, no_ship = session.weigh(replies[0].asked, [spell("Yes"), spell("No."), spell("No,")])
    odds = {
        name: sum(ship) * share for name, share in zip(names, session.weigh(before, [*names.values()]), strict=True)
    }
    if "no ship" in replies[0].text:
        named = NON_SHIP
    ranked = sorted((odds | {NON_SHIP: no_ship}).items(), key=lambda item: (item[0] != named, -item[1]))
    rounds = [Round(question, reply.text) for question, reply in zip(script, replies, strict=False)]
    declined = len(replies) < len(script)
    parsed = says(last.text, "no") if declined else named is not None
    return Outcome(rounds, dict(ranked), last.text if declined or not parsed else None, parsed)
