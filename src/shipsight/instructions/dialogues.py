"""IFShip's step four without a language model: dialogues from the measurements and the knowledge base."""

from random import Random

from shipsight.classification import wording
from shipsight.classification.knowledge import Knowledge, with_article
from shipsight.instructions import descriptions
from shipsight.instructions.llava import Round
from shipsight.instructions.principles import SUITABLE_QUESTION, TYPE_QUESTION
from shipsight.instructions.subjects import Subject

PRESENCE = ("Is there a ship in this image?", "Does this picture show a ship?", "Can you see a vessel here?")
FEATURES = (
    "What features of the ship can you see?",
    "Which parts of the ship are visible?",
    "List its visible features.",
)
CONDITIONS = ("What are the imaging conditions?", "How good is the image quality?", "How clear is the picture?")
EFFECT = ("How does that affect what can be seen?", "What can be relied on, then?", "Does that hide anything?")
NO_SHIP = "No, there is no ship in this image."


def reasoned(subject: Subject, knowledge: Knowledge, rng: Random) -> list[Round]:
    if not subject.is_ship:
        return [Round(rng.choice([*PRESENCE, SUITABLE_QUESTION]), NO_SHIP)]
    presence = Round(rng.choice(PRESENCE), f"Yes, there is a ship, in {descriptions.VIEWS[subject.viewpoint]}.")
    weighing = Round(rng.choice(EFFECT), descriptions.effect(subject, knowledge))
    return [
        *[presence][: rng.randrange(2)],
        Round(rng.choice(FEATURES), descriptions.visible(subject, knowledge)),
        Round(rng.choice(CONDITIONS), descriptions.conditions(subject)),
        *[weighing][: rng.randrange(2)],
        Round(SUITABLE_QUESTION, _suitability(subject)),
        Round(TYPE_QUESTION, _conclusion(subject, knowledge)),
    ]


def bare(subject: Subject) -> list[Round]:
    """The same verdicts with no reasoning, for the paper's ablation."""
    if not subject.is_ship:
        return [Round(SUITABLE_QUESTION, NO_SHIP)]
    if subject.objection:
        return [Round(SUITABLE_QUESTION, "No.")]
    return [Round(SUITABLE_QUESTION, "Yes."), Round(TYPE_QUESTION, f"It is {with_article(subject.label)}.")]


def _suitability(subject: Subject) -> str:
    if subject.objection:
        return f"No, because {subject.objection.text}."
    return f"Yes. The image is {wording.sharpness(subject.conditions)}, and the ship's main features can be made out."


def _conclusion(subject: Subject, knowledge: Knowledge) -> str:
    if subject.objection:
        return "Its type can't be told from this image. A clearer or closer one is needed."
    kind = knowledge.of_type(subject.label)
    telling = [knowledge.of_part(part).text for part in kind.private if part in subject.visible]
    shown = f"It shows {wording.listed(telling)}. " if telling else ""
    conclusion = f"{shown}Its outline and layout are those of {with_article(subject.label)}."
    if rival := next(iter(kind.unlike), None):
        conclusion += f" Typically, beside {with_article(rival)}, {kind.unlike[rival]}."
    return conclusion
