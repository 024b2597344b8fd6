"""The tools that classify, compare and describe, and that say what can't be told."""

from itertools import permutations

import numpy as np
import shapely

from shipsight.assistant import calls, phrases
from shipsight.assistant.calls import Selection
from shipsight.assistant.inventory import own_type
from shipsight.assistant.listing import MAX_PICTURE, Result, each_line
from shipsight.assistant.quantities import CannotTell, unit_for, values
from shipsight.assistant.selection import Chooser
from shipsight.classification import wording
from shipsight.classification.knowledge import Knowledge, spoken, with_article
from shipsight.errors import ModelError
from shipsight.export.heat import crop, margined
from shipsight.export.summary import summarise
from shipsight.geometry import Array
from shipsight.scene.scaled import overview
from shipsight.ships import Ships
from shipsight.verdicts import Verdict

MAX_CAPTIONED, VLM_SIDE = 2048, 448  # pixels along the longer side
EXPLAINED, TYPED_TO_DESCRIBE = 3, 100
REASONS = {
    "flag": "an image from above doesn't show a flag or a country",
    "owner": "an image doesn't show who owns or runs a ship or its cargo, or how it is registered",
    "cargo": "an image shows a ship's type at most, and not what it carries",
    "people": "people don't show at this scale, and no list of them comes with the image",
    "motion": "one image is one moment, so it gives no speed, and doesn't show whether a ship is moving",
    "voyage": "one image is one moment, so it doesn't show where a ship has been or will go",
    "build": "an image gives a ship's length and width, and not its weight, draught, age, worth or equipment",
    "intent": "an image doesn't show what a crew intends, or whether it keeps the law",
    "surroundings": "I measure only ships, and not the water, the weather or what else is in view",
    "unrelated": "I answer only questions about the ships in this image. Ask me to count, find, measure, outline or "
    "classify them, to compare two types, or to describe the view",
}


def decline(call: calls.Decline, _chooser: Chooser) -> Result:
    if call.condition == "or":
        raise CannotTell('I join conditions only with "and". Ask about each in turn')
    if call.condition:
        raise CannotTell(f'"{call.condition}" is nothing that I measure, so I have no way to choose ships by it')
    raise CannotTell(REASONS[call.topic])


def classify(call: calls.Classify, chooser: Chooser) -> Result:
    inventory, selection = chooser.inventory, call.ships
    this_one = selection == Selection(among="previous") and chooser.previous is None
    alone = not selection.ids and phrases.only_names(selection) and len(inventory.ships) <= 1
    if (this_one or alone) and not any(inventory.known.review):
        return _of_picture(call, chooser)
    chosen = chooser.choose(selection)
    ships = inventory.typed(chosen.ships)

    def tell(ship: Ships) -> str:
        if len(ships) > EXPLAINED:
            return _named(ship.type[0], ship.confidence[0], ship.cause[0], _is_retyped(ship))
        verdict = inventory.verdict(ship)
        verdict.best_guess, verdict.cause = ship.type[0] or ship.best_guess[0], None if ship.type[0] else ship.cause[0]
        verdict.reason, verdict.confidence = ship.reason[0], ship.confidence[0]
        return _explain(call, chooser, verdict, ship.length_m[0], _is_retyped(ship))

    return Result("\n".join([each_line(chosen._replace(ships=ships), tell), *chosen.notes]), ships)


def _is_retyped(ship: Ships) -> bool:
    return bool(ship.type[0] != own_type(ship))


def _of_picture(call: calls.Classify, chooser: Chooser) -> Result:
    """As `shipsight classify` judges it."""
    inventory = chooser.inventory
    if max(inventory.image.size) > MAX_PICTURE:
        raise CannotTell("I don't know which ship you mean. Name it by its id")
    verdict, ships = inventory.picture, inventory.ships
    meant = ships[shapely.contains_xy(shapely.polygons(ships.corners_xy), *verdict.frame[:2])][:1]
    text = _explain(call, chooser, verdict, meant.length_m[0] if len(meant) else np.nan, False)
    return Result(text[0].upper() + text[1:], meant)


def _named(name: str, confidence: float, cause: str, retyped: bool) -> str:
    if not name:
        return f"I can't tell its type ({spoken(cause)})"
    return f"{with_article(name)} ({'as set in review' if retyped else wording.percent(confidence)})"


def _explain(call: calls.Classify, chooser: Chooser, verdict: Verdict, length_m: float, retyped: bool) -> str:
    knowledge, conditions = chooser.inventory.examiner.knowledge, verdict.conditions
    if conditions and call.aspect in ("conditions", "suitability"):
        measured = wording.measured(conditions, filled=conditions.cut_off is None)
        if call.aspect == "conditions":
            return f"seen from {'the side' if verdict.viewpoint == 'side' else 'above'}, {measured}"
        if verdict.suitable:
            return f"yes, it is suitable for fine-grained classification: {measured}"
    if not verdict.suitable:
        return ("no. " if call.aspect == "suitability" else "I can't tell its type. ") + verdict.reason
    named = f"it is {_named(verdict.type, verdict.confidence, '', retyped)}"
    if call.aspect == "features":
        return f"{named}. {wording.seen(verdict.parts, knowledge).replace('It', 'The classifier', 1)}"
    if not call.against or verdict.type in chooser.members(call.against):
        agreed = f", which is {with_article(phrases.kind(call.against))}" if call.against in phrases.ADJECTIVES else ""
        return f"{named}{agreed}. {'The classifier said: ' * retyped}{verdict.reason}"
    rival = with_article(phrases.kind(call.against))
    return f"{named}, and not {rival}. {_why_not(call.against, chooser, verdict, length_m)}"


def _why_not(against: str, chooser: Chooser, verdict: Verdict, length_m: float) -> str:
    examiner, members = chooser.inventory.examiner, chooser.members(against)
    knowledge, card, rival = examiner.knowledge, examiner.classifier.card, members[0]
    sentences = []
    if not rival:
        return verdict.reason
    if not {*members} & {*card.classes}:
        sentences.append("The classifier hasn't learnt that type, so it can't rule it out.")
    elif verdict.odds:
        share = sum(verdict.odds.get(name, 0) for name in members)
        sentences.append(f"The classifier gives that {wording.percent(share)}.")
    if len(members) == 1 and verdict.conditions:
        found = [part.name for part in verdict.parts]
        usual = wording.typical(rival, found, card.reliable_parts, verdict.conditions.detail, knowledge)
        sentences.append(usual[0].upper() + usual[1:])
    if len(members) == 1 and (georef := chooser.inventory.scene.georef) and length_m > 0:
        sentences.append(wording.typical_length(rival, length_m, float(georef.pixel_m.max()), knowledge))
    return " ".join(filter(None, [*sentences, wording.difference(verdict.type, rival, knowledge)]))


def compare(call: calls.Compare, chooser: Chooser) -> Result:
    knowledge = chooser.inventory.examiner.knowledge
    groups = {name: sorted(chooser.members(name)) for name in call.types}
    names = [members[0] for members in groups.values() if len(members) == 1]
    if unknown := [name for name in names if name not in knowledge.types]:
        raise CannotTell(f"the knowledge base has no entry for {phrases.plural(spoken(unknown[0]) or 'untyped ship')}")
    lines = [_typical(name, knowledge) for name in names]
    lines += [
        f"{name.capitalize()} ships are {wording.listed(phrases.plural(spoken(one)) for one in members)}."
        for name, members in groups.items()
        if len(members) > 1
    ]
    lines += [
        f"Set {with_article(name)} beside {with_article(other)}: {text}."
        for name, other in permutations(names, 2)
        if (text := knowledge.of_type(name).unlike.get(other))
    ]
    lines.append("That is what is typical, and not something measured in this image.")
    return Result("\n".join(lines), chooser.inventory.ships[:0])


def _typical(name: str, knowledge: Knowledge) -> str:
    kind = knowledge.of_type(name)
    traits = [f"is {kind.family}"]
    traits += ["is usually {:g} to {:g} m long".format(*kind.length_m)] if kind.length_m else []
    traits += ["is {:g} to {:g} times as long as it is wide".format(*kind.ratio)] if kind.ratio else []
    parts = [knowledge.of_part(part).text for part in kind.private]
    traits += [f"has {wording.listed(parts)}"] if parts else []
    return f"{with_article(name).capitalize()} {wording.listed(traits)}."


def describe(call: calls.Describe, chooser: Chooser) -> Result:
    inventory = chooser.inventory
    image, ships, scene = inventory.image, inventory.ships, inventory.scene
    lines = [f"I count {phrases.counted(len(ships))} in this image of {image.size[0]} by {image.size[1]} px."]
    if len(ships):
        lengths, unit = values(ships, "length"), unit_for(ships, None)
        longest, median = (phrases.amount(one, unit) for one in (np.nanmax(lengths), np.nanmedian(lengths)))
        lines.append(f"The longest is #{ships.id[np.nanargmax(lengths)]}, at {longest}, and the median is {median}.")
    lines.append(f"It was read as {image.reading}.")
    if georef := scene.georef:
        lines.append(
            f"Its centre is at {phrases.position(*georef.centre)}, and a pixel is {georef.pixel_m.max():.3g} m."
        )
    taken = next(filter(None, ships.time), None) or (scene.acquisition.start and scene.acquisition.start.isoformat())
    lines.append(f"It was taken at {taken}." if taken else "The file doesn't say when it was taken.")
    if len(ships) <= TYPED_TO_DESCRIBE:
        ships = inventory.typed(ships)
    lines += summarise(ships, types=all(ships.reason))
    if call.caption and max(image.size) <= MAX_CAPTIONED:
        try:
            lines.append(_ask_vlm(overview(scene, VLM_SIDE)[0], None))
        except CannotTell as error:
            lines.append(f"There is no caption, since {error}.")
    return Result(" ".join(lines), ships, len(ships))


def look(call: calls.Look, chooser: Chooser) -> Result:
    inventory, named = chooser.inventory, call.ships != Selection()
    ships = chooser.choose(call.ships).ships if named else inventory.ships[:0]
    if len(ships) == 1:
        chip = crop(inventory.scene, margined(ships.hbb_xyxy[0], 0.05), VLM_SIDE)
        return Result(f"#{ships.id[0]}: {_ask_vlm(chip, call.question)}", ships)
    if max(inventory.image.size) > MAX_CAPTIONED or (named and len(inventory.ships) > 1):
        raise CannotTell("I measure no such thing, and the visual-language model can look at only one ship at a time")
    return Result(_ask_vlm(overview(inventory.scene, VLM_SIDE)[0], call.question), ships[:0])


def _ask_vlm(picture: Array, question: str | None) -> str:
    """The assistant never downloads, so this needs base models that are here already."""
    try:
        from shipsight.vlm.conversation import Conversation, is_downloaded
    except ModelError:
        raise CannotTell("that takes the visual-language model, which needs the vlm extra") from None
    if not is_downloaded():
        raise CannotTell("that takes the visual-language model. Run `shipsight describe` once, to download it")
    talk = Conversation(picture)
    words = talk.ask(question) if question else talk.caption()
    return f'The visual-language model says, without measuring: "{words}"'
