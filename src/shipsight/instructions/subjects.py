"""What is known of one image before anything is written about it."""

from dataclasses import dataclass
from pathlib import Path

from shipsight.classification import judge
from shipsight.classification.conditions import Conditions
from shipsight.classification.examiner import Examiner
from shipsight.classification.outputs import NON_SHIP
from shipsight.geometry import Array


@dataclass(frozen=True)
class Subject:
    name: str
    """Unique in the data set."""
    path: Path
    label: str
    viewpoint: str
    conditions: Conditions
    visible: list[str]
    """Parts, as listed for the image or else as the classifier finds them."""
    objection: judge.Objection | None
    """From the measured conditions alone, so that the classifier's mistakes aren't taught."""

    @property
    def is_ship(self) -> bool:
        return self.label != NON_SHIP


def observe(
    examiner: Examiner, name: str, path: Path, pixels: tuple[Array, float], label: str, listed: list[str] | None
) -> Subject:
    """`pixels` are as `overview` gives them."""
    sight, conditions = examiner.look(*pixels)
    objection = judge.object_to_conditions(conditions)
    found = [part.name for part in examiner.parts(sight, conditions)] if listed is None else listed
    knowledge = examiner.knowledge
    visible = [part for part in found if label != NON_SHIP and (not objection or knowledge.of_part(part).common)]
    return Subject(name, path, label, sight.viewpoint, conditions, visible, objection)
