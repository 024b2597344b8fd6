"""Whether free text agrees with a known fact. It takes everyday synonyms, so that no model needs our wording."""

import re
from typing import Any

from shipsight.classification.knowledge import Knowledge, spoken
from shipsight.instructions.principles import NEGATION, says

SHIP = r"ships?|boats?|vessels?|warships?|watercraft"
SHARP = r"sharp|crisp|detailed|high[- ](quality|resolution)|good|excellent|(image|picture|photo) is (very )?clear"
UNSHARP = r"soft|blurr\w+|fuzzy|grainy|pixelated|poor|low[- ](quality|resolution)|unclear"
WORDS = {
    "sharpness": {"sharp": SHARP, "fairly sharp": SHARP, "soft": UNSHARP, "blurred": UNSHARP},
    "air": {"clear": r"clear|sunny|cloudless", "hazy": r"haz[ey]|fog\w*|mist\w*|overcast|cloudy"},
    "exposure": {
        "dark": r"dark|dim\w*|underexposed|night",
        "overexposed": r"overexposed|too bright|washed out",
        "well exposed": r"well[- ](exposed|lit)|good|daylight|sunlight|natural light\w*|balanced",
    },
    "viewpoint": {"overhead": r"overhead|above|aerial|satellite|top|bird\W?s", "side": r"side|sea level|eye level"},
    "size": {"small": r"small|tiny", "of medium size": r"medium|moderate\w*", "large": r"large|big|huge"},
    "family": {"military": r"military|naval|navy|warship", "civilian": r"civilian|commercial|merchant|cargo"},
}
PART_WORDS = {"superstructure": "island", "helicopter deck": "helipad"}


def agrees(answer: str, fact: str, truth: Any, knowledge: Knowledge) -> bool:
    """A fact that the answer is silent on counts against it, unless the truth is that there is nothing to tell."""
    clauses = [one for one in re.split(r"[.,;!?]|\b(?:but|whose)\b", answer.lower()) if one.strip()]
    asserted = " . ".join(one for one in clauses if not NEGATION.search(one))
    if not clauses:
        return False
    if fact == "ships":
        seen = says(answer, "yes") or _has(SHIP, asserted) or bool(knowledge.types_in(asserted))
        return seen == bool(truth)
    if fact == "type":
        return knowledge.types_in(asserted)[:1] == ([truth] if truth else [])
    if fact == "suitable":
        return says(answer, "yes" if truth else "no")
    if fact == "parts":
        return _parts_in(asserted, knowledge) == set(truth)
    return {words for words in WORDS[fact].values() if _has(words, asserted)} == (
        {WORDS[fact][truth]} if truth else set()
    )


def _parts_in(text: str, knowledge: Knowledge) -> set[str]:
    """The longest phrase wins, so that "an A-frame at the stern" isn't also the stern."""
    phrases = {
        one.lower(): name for name, part in knowledge.parts.items() for one in (part.text, spoken(name))
    } | PART_WORDS
    pattern = "|".join(map(re.escape, sorted(phrases, key=len, reverse=True)))
    return {phrases[found] for found in re.findall(rf"\b({pattern})\b", text)}


def _has(words: str, text: str) -> bool:
    return bool(re.search(rf"\b({words})\b", text))
