"""IFShip's caption and VQA test sets. The paper's question library is a figure, so these are this project's own."""

from random import Random
from typing import NamedTuple

from shipsight.classification import wording
from shipsight.classification.knowledge import Knowledge, spoken, with_article
from shipsight.instructions import descriptions
from shipsight.instructions.subjects import Subject

CAPTION_REQUEST = "Describe this image: the ship and its type, what can be seen of it, and the imaging conditions."
ESSENTIAL = {
    "content": "What does this image show?",
    "category": "What type of ship is this?",
    "quality": "How good is the quality of this image?",
}
PRESENCE = "Is there a ship in this image?"
SECONDARY = {
    "weather": ("What is the weather like?", "Is the view clear or hazy?", "Does haze affect this image?"),
    "lighting": ("How is the image lit?", "Is the exposure good?", "Is the picture too dark or too bright?"),
    "viewpoint": ("From where was this taken?", "What is the viewing angle?", "Is this seen from above or the side?"),
    "size": ("How large is the ship in the picture?", "Is the ship small in the frame?", "How big does it appear?"),
    "family": ("Is the ship military or civilian?", "Is this a naval vessel?", "What is the ship's general role?"),
    "features": ("What can be seen on the ship?", "Which of its parts are visible?", "What features stand out?"),
    "ends": ("Can you see the bow and the stern?", "Are both ends visible?", "Which ends of the ship show?"),
    "aviation": (
        "Can you see a deck for aircraft?",
        "Is a landing area visible?",
        "Does it show a flight deck or helipad?",
    ),
    "suitability": (
        "Can its type be told from this?",
        "Is this good enough to classify?",
        "Could an analyst identify it?",
    ),
}
SECONDARY_ASKED = (2, 4)
UNKNOWN = "That can't be told from this image."


class Item(NamedTuple):
    kind: str
    question: str
    answer: str
    facts: dict[str, object]
    """What a right answer must agree with."""


def caption(subject: Subject, knowledge: Knowledge) -> Item:
    if not subject.is_ship:
        return Item("caption", CAPTION_REQUEST, "There is no ship in this image.", {"ships": 0})
    answers = _answers(subject, knowledge)
    kind = "a ship whose type can't be told" if subject.objection else with_article(subject.label)
    view = descriptions.VIEWS[subject.viewpoint]
    text = f"This is {view} of {kind}. {answers['features'][0]} {descriptions.conditions(subject)}"
    facts = {
        name: value
        for topic in ("content", "category", "quality", "weather")
        for name, value in answers[topic][1].items()
    }
    return Item("caption", CAPTION_REQUEST, text, facts)


def vqa(subject: Subject, knowledge: Knowledge, rng: Random) -> list[Item]:
    if not subject.is_ship:
        return [
            Item("content", ESSENTIAL["content"], "It shows a scene with no ship.", {"ships": 0}),
            Item("presence", PRESENCE, "No, there is no ship.", {"ships": 0}),
        ]
    answers = _answers(subject, knowledge)
    asked = ESSENTIAL | {
        kind: rng.choice(SECONDARY[kind]) for kind in rng.sample([*SECONDARY], rng.randint(*SECONDARY_ASKED))
    }
    return [Item(kind, question, *answers[kind]) for kind, question in asked.items()]


def _answers(subject: Subject, knowledge: Knowledge) -> dict[str, tuple[str, dict[str, object]]]:
    c, fit, view = subject.conditions, not subject.objection, descriptions.VIEWS[subject.viewpoint]
    family, size = knowledge.of_type(subject.label).family, descriptions.size_in_frame(subject)
    ends: list[str] = [part for part in ("bow", "stern") if part in subject.visible]
    decks: list[str] = [part for part in ("flight_deck", "helipad") if part in subject.visible]

    def shown(parts: list[str], otherwise: str) -> tuple[str, dict[str, object]]:
        return f"I can see the {wording.listed(map(spoken, parts))}." if parts else otherwise, {"parts": parts}

    return {
        "content": (f"It shows a ship, in {view}.", {"ships": 1}),
        "category": (
            f"It is {with_article(subject.label)}." if fit else UNKNOWN,
            {"type": subject.label if fit else None},
        ),
        "quality": (f"The image is {wording.sharpness(c)}.", {"sharpness": wording.sharpness(c)}),
        "weather": (f"The view is {wording.air(c)}.", {"air": wording.air(c)}),
        "lighting": (f"The image is {wording.exposure(c)}.", {"exposure": wording.exposure(c)}),
        "viewpoint": (f"It is {view}.", {"viewpoint": subject.viewpoint}),
        "size": (f"The ship is {size} in the picture.", {"size": size}),
        "family": (f"It is a {family} ship." if fit else UNKNOWN, {"family": family if fit else None}),
        "features": (descriptions.visible(subject, knowledge), {"parts": subject.visible}),
        "ends": shown(ends, "Neither end can be made out."),
        "aviation": shown(decks, "No deck for aircraft can be made out."),
        "suitability": (f"No, {subject.objection.text}." if subject.objection else "Yes, it can.", {"suitable": fit}),
    }
