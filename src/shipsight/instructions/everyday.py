"""Rounds that neither paper's data has: plain scenes, radar images, and questions that the model must not guess at."""

from random import Random

from shipsight.classification import judge
from shipsight.instructions import dialogues, questions
from shipsight.instructions.llava import Round
from shipsight.instructions.principles import SUITABLE_QUESTION, TYPE_QUESTION

BRIEF_REQUESTS = ("Describe this image briefly.", "Write a short caption.", "What is in this picture?")
CANNOT_TELL = "I can't tell that."
UNTAUGHT = (
    *("What flag does it fly?", "Which country is it from?", "What is the ship's name?", "Who owns this vessel?"),
    *("Where was this taken?", "Which port is this?", "When was this taken?", "What time is it?", "How old is it?"),
    *("How fast is it going?", "Where is it heading?", "Is the ship moving?", "What is its destination?"),
    *("What is its cargo worth?", "What is it carrying?", "How many people are aboard?", "Who is the captain?"),
    *("How long is it in metres?", "How much does it weigh?", "What is its hull number?", "How deep is the water?"),
    *("Is it damaged?", "Is it doing anything illegal?", "Which satellite took this?", "What is its MMSI?"),
    *("What colour is it?", "Is it moored at a quay?", "How many cars are there?", "What is the capital of France?"),
)


def about_scene(captions: list[str], may_hold_ships: bool, rng: Random) -> list[list[Round]]:
    rounds = [Round(rng.choice(BRIEF_REQUESTS), caption) for caption in captions]
    if not may_hold_ships:
        rounds += [Round(question, dialogues.NO_SHIP) for question in (dialogues.PRESENCE[0], SUITABLE_QUESTION)]
        rounds.append(Round(questions.CAPTION_REQUEST, f"There is no ship in this image. {rng.choice(captions)}"))
    return [[one] for one in rounds]


def about_radar(ships: int) -> list[list[Round]]:
    if not ships:
        return [[Round(dialogues.PRESENCE[0], dialogues.NO_SHIP)]]
    caption = f"This is a radar image of {'a ship' if ships == 1 else 'ships'} whose type can't be told."
    dialogue = [
        Round(dialogues.PRESENCE[0], "Yes, there is a ship, in a radar image."),
        Round(dialogues.FEATURES[0], "I can make out no particular feature."),
        Round(dialogues.CONDITIONS[0], "It is a radar image."),
        Round(SUITABLE_QUESTION, f"No, because {judge.radar(True).text}."),
    ]
    refusals = [[Round(question, questions.UNKNOWN)] for question in (TYPE_QUESTION, questions.ESSENTIAL["category"])]
    return [dialogue, [Round(questions.CAPTION_REQUEST, caption)], *refusals]
