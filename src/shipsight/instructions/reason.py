"""Building IFShip's data sets from class folders, in LLaVA's JSON."""

import hashlib
import json
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from shipsight.classification.examiner import Examiner
from shipsight.classification.folders import TypedImage
from shipsight.classification.framing import CHIP_SIDE
from shipsight.classification.knowledge import ShipType
from shipsight.errors import SceneError
from shipsight.export.overlay import save_png
from shipsight.instructions import descriptions, dialogues, llava, questions
from shipsight.instructions.degrade import WAYS, degrade
from shipsight.instructions.llava import Record, Round
from shipsight.instructions.principles import check
from shipsight.instructions.rewriting import Rejected, Writer
from shipsight.instructions.subjects import Subject, observe
from shipsight.models.chat import Chat
from shipsight.parallel import in_parallel
from shipsight.scene import open_scene
from shipsight.scene.scaled import overview

TRAINING_FILES, TEST_FILES = ("dialogues", "dialogues_no_reasoning"), ("captions", "vqa")
PROGRESS = ".progress.jsonl"

Records = dict[str, list[Record]]


@dataclass(frozen=True)
class Recipe:
    test: bool
    """Whether to build the caption and VQA test sets, in place of the dialogues."""
    degraded_share: float
    parts: dict[Path, list[str]]
    seed: int


class Builder:
    def __init__(self, examiner: Examiner, chat: Chat | None, recipe: Recipe, out: Path) -> None:
        self._examiner, self._knowledge, self._recipe, self._out = examiner, examiner.knowledge, recipe, out
        self._writer = Writer(chat, examiner.knowledge) if chat else None
        self._author = f"model-labelled by {chat.model}" if chat else "model-labelled by shipsight's templates"
        self._lock = threading.Lock()

    def build(self, images: Sequence[TypedImage], advance: Callable[[float], None] | None) -> Records:
        """Write the files, and return their records. What was paid for in a stopped run isn't asked for again."""
        for image in images:
            self._knowledge.types.setdefault(image.type, ShipType())
        progress = self._out / PROGRESS
        lines = progress.read_text(encoding="utf-8").split("\n") if progress.exists() else []
        done: dict[str, Records] = dict(json.loads(line) for line in lines if line.endswith("}]"))

        def one(image: TypedImage) -> list[Records]:
            try:
                made = [self._resumed(subject, done) for subject in self._subjects(image)]
            except SceneError as error:
                made = [{"rejected": [{"image": str(image.path), "cause": str(error)}]}]
            if advance:
                advance(1 / len(images))
            return made

        made = [records for part in in_parallel(one, images) for records in part]
        names = TEST_FILES if self._recipe.test else (*TRAINING_FILES, "descriptions")
        files = {
            name: [record for records in made for record in records.get(name, ())] for name in (*names, "rejected")
        }
        stems = {"rejected": "rejected_test"} if self._recipe.test else {}
        llava.write_files({stems.get(name, name): records for name, records in files.items()}, self._out)
        progress.unlink(missing_ok=True)
        return files

    def _subjects(self, image: TypedImage) -> list[Subject]:
        path = image.path.resolve()
        with open_scene(image.path) as scene:
            pixels = overview(scene, CHIP_SIDE)
        name = f"{image.type}-{llava.short_id(path, self._out)}"
        subject = observe(self._examiner, name, path, pixels, image.type, self._recipe.parts.get(path))
        rng = np.random.default_rng([self._recipe.seed, int(name[-12:], 16)])
        if not subject.is_ship or subject.objection or rng.random() >= self._recipe.degraded_share:
            return [subject]
        way = str(rng.choice(WAYS))
        spoilt, copy = degrade(pixels[0], way, rng), self._out / "degraded" / f"{name}-{way}.png"
        degraded = observe(self._examiner, copy.stem, copy.resolve(), (spoilt, 1), image.type, None)
        if not degraded.objection:
            return [subject]
        save_png(spoilt, copy)
        return [subject, degraded]

    def _resumed(self, subject: Subject, done: dict[str, Records]) -> Records:
        key = hashlib.sha256(ascii((subject, self._author, self._recipe.test, self._recipe.seed)).encode()).hexdigest()
        if key in done:
            return done[key]
        rng = Random(f"{self._recipe.seed} {subject.name}")
        try:
            records = self._test_records(subject, rng) if self._recipe.test else self._training_records(subject, rng)
        except Rejected as error:
            return {"rejected": [{"image": llava.relative(subject.path, self._out), "cause": str(error)}]}
        if self._writer:
            self._out.mkdir(parents=True, exist_ok=True)
            with self._lock, (self._out / PROGRESS).open("a", encoding="utf-8") as file:
                file.write("\n" + json.dumps([key, records]))
        return records

    def _training_records(self, subject: Subject, rng: Random) -> Records:
        knowledge = self._knowledge
        conditions = f"{descriptions.conditions(subject)} {descriptions.effect(subject, knowledge)}" * subject.is_ship
        if self._writer:
            conditions = self._writer.conditions(subject) if subject.is_ship else ""
            dialogue = self._writer.dialogue(subject, conditions)
        elif faults := check(dialogue := dialogues.reasoned(subject, knowledge, rng), subject, knowledge):
            raise Rejected("; ".join(faults))
        described = {"conditions": conditions, "features": descriptions.features(subject, knowledge)}
        return {
            "dialogues": [self._record(subject, dialogue)],
            "dialogues_no_reasoning": [self._record(subject, dialogues.bare(subject))],
            "descriptions": [self._about(subject) | described],
        }

    def _test_records(self, subject: Subject, rng: Random) -> Records:
        items = [questions.caption(subject, self._knowledge), *questions.vqa(subject, self._knowledge, rng)]
        caption, *asked = (
            self._record(subject, [Round(item.question, item.answer)])
            | {"id": f"{subject.name}-{item.kind}", "kind": item.kind, "facts": item.facts}
            for item in (self._writer.answers(subject, items) if self._writer else items)
        )
        return {"captions": [caption], "vqa": asked}

    def _record(self, subject: Subject, dialogue: list[Round]) -> Record:
        return self._about(subject) | {"conversations": llava.conversations(dialogue)}

    def _about(self, subject: Subject) -> Record:
        return {
            "id": subject.name,
            "image": llava.relative(subject.path, self._out),
            "label": subject.label,
            "suitable": subject.is_ship and not subject.objection,
            "text": self._author,
        }
