"""The six principles that a dialogue follows, and a checker for them.

The paper's text gives the last four. It only calls the first two fundamental, so their content is this project's.
"""

import re

from shipsight.classification.knowledge import Knowledge, spoken
from shipsight.instructions.llava import Round
from shipsight.instructions.subjects import Subject

SUITABLE_QUESTION = "Is the image suitable for the FGSC task?"
TYPE_QUESTION = "What is the fine-grained ship type of this ship and why?"
PRINCIPLES = (
    "Speak as someone who is looking at the image. Never mention a description, a label or these rules.",
    "Write 4 to 6 rounds that agree with each other and with the image. If there is no ship, write one, which says so.",
    "First sum up the features that can be seen. Claim no others.",
    "Then describe the imaging conditions.",
    f'Then weigh the features by those conditions, and answer "{SUITABLE_QUESTION}", beginning with Yes or No.',
    f'Last, answer "{TYPE_QUESTION}" from the reliable features. Name no type sooner, and none if it is unsuitable.',
)
LEAKS = re.compile(r"\b(descriptions?|label\w*|annotat\w+|ground truth|prompt|principles?|template)\b", re.IGNORECASE)
NEGATION = re.compile(
    r"\b(no|not|without|invisible|cannot|none|neither|nor|lacks?|usually|typically)\b|n't", re.IGNORECASE
)
STEPS = {3: r"feature|part|structure", 4: r"condition|quality|clar|clear|weather", 5: r"suitable", 6: r"\btype\b"}


def check(dialogue: list[Round], subject: Subject, knowledge: Knowledge) -> list[str]:
    """Every way in which the dialogue breaks a principle or contradicts what is known of the image."""
    faults = []
    if any(LEAKS.search(text) for one in dialogue for text in one):
        faults.append("principle 1: it mentions its sources")
    if not all(text.strip() for one in dialogue for text in one):
        faults.append("principle 2: a question or an answer is empty")
    if not subject.is_ship:
        if len(dialogue) != 1 or not says(dialogue[0].answer, "no") or knowledge.types_in(dialogue[0].answer):
            faults.append("principle 2: an image without a ship gets one round, whose answer begins with No")
        return faults
    if not 4 <= len(dialogue) <= 6:
        return [*faults, f"principle 2: it has {len(dialogue)} rounds"]
    rounds, after = {}, 0
    for number, topic in STEPS.items():
        later = [at for at in range(after, len(dialogue)) if re.search(topic, dialogue[at].question, re.IGNORECASE)]
        if not later:
            return [*faults, f"principle {number}: its question is missing or out of order"]
        rounds[number], after = later[0], later[0] + 1
    if not says(dialogue[rounds[5]].answer, "no" if subject.objection else "yes"):
        faults.append(f"principle 5: the image is {'not ' * bool(subject.objection)}suitable")
    if any(re.search(r"\bno (ship|vessel)\b", one.answer, re.IGNORECASE) for one in dialogue):
        faults.append("principle 2: there is a ship")
    if claimed := [
        part for one in dialogue for part in claimed_parts(one.answer, knowledge) if part not in subject.visible
    ]:
        faults.append(f"principle 3: the {spoken(claimed[0])} can't be seen")
    if any(knowledge.types_in(text) for one in dialogue[: rounds[6]] for text in one):
        faults.append("principle 6: a type is named before the last question")
    named = knowledge.types_in(" ".join(one.answer for one in dialogue[rounds[6] :]))
    if named[:1] != ([] if subject.objection else [subject.label]):
        faults.append(
            "principle 6: it contradicts the label" if not subject.objection else "principle 6: it names a type"
        )
    return faults


def claimed_parts(text: str, knowledge: Knowledge) -> list[str]:
    """The private features that a text says are there. A sentence that denies or generalises claims none."""
    asserted = " ".join(one for one in re.split(r"(?<=[.;!?])\s", text.lower()) if not NEGATION.search(one))
    for kind in knowledge.types_in(asserted):  # "aircraft carrier" claims no aircraft
        asserted = asserted.replace(spoken(kind), "")
    return [
        name
        for name, part in knowledge.parts.items()
        if not part.common and (part.text in asserted or re.search(rf"\b{re.escape(spoken(name))}\b", asserted))
    ]


def says(answer: str, word: str) -> bool:
    return bool(re.match(rf"\W*{word}\b", answer, re.IGNORECASE))
