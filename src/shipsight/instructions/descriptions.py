"""IFShip's steps two and three: the imaging conditions in a paragraph, and the features in its templates."""

from shipsight.classification import wording
from shipsight.classification.knowledge import Knowledge, spoken, with_article
from shipsight.instructions.subjects import Subject

COMMON_PARTS = {"military": ("bow", "stern", "island", "radome", "antenna_tower"), "civilian": ("bow", "stern")}
VIEWS = {"overhead": "an overhead view", "side": "a side view"}
SIZES = {"small": 80, "of medium size": 180, "large": float("inf")}  # the hull's pixels that end each


def size_in_frame(subject: Subject) -> str:
    return next(word for word, end in SIZES.items() if subject.conditions.hull_px < end)


def conditions(subject: Subject) -> str:
    c = subject.conditions
    return (
        f"The image is {wording.sharpness(c)} and {wording.exposure(c)}, and the view is {wording.air(c)}. "
        f"The ship is {size_in_frame(subject)} in the picture."
    )


def effect(subject: Subject, knowledge: Knowledge) -> str:
    if subject.objection:
        return f"No fine feature can be relied on, because {subject.objection.text}."
    lost = [part.text for part in knowledge.parts.values() if part.detail > subject.conditions.detail]
    if not lost:
        return "There is enough detail for both large and small features to be relied on."
    return (
        f"The outline and large features can be relied on, but not small ones such as {wording.listed(lost[:2], 'or')}."
    )


def features(subject: Subject, knowledge: Knowledge) -> str:
    """The paper's templates, with "image" for its "drone image"."""
    if not subject.is_ship:
        return f"This is an image without a ship, taken from {VIEWS[subject.viewpoint]}."
    family = knowledge.of_type(subject.label).family
    sentences = [f"This is an image of {with_article(subject.label)}, taken from {VIEWS[subject.viewpoint]}."]
    for part in COMMON_PARTS.get(family, ()):
        sentences.append(f"Its {spoken(part)} is {'visible' if part in subject.visible else 'invisible'}.")
    private = [knowledge.of_part(part).text for part in subject.visible if not knowledge.of_part(part).common]
    if family == "military" and private:
        sentences.append(f"It has {wording.listed(private)}.")
    return " ".join(sentences)


def visible(subject: Subject, knowledge: Knowledge) -> str:
    texts = [knowledge.of_part(part).text for part in subject.visible]
    return f"I can make out {wording.listed(texts)}." if texts else "I can make out no particular feature."
