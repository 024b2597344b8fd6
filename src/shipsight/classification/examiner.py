"""IFShip's two stages: judge the image, and then name the type with reasons."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from shipsight.classification import judge, wording
from shipsight.classification.classifier import Classifier, Sight
from shipsight.classification.conditions import Conditions, measure_conditions
from shipsight.classification.evidence import heat_map, strongest_region
from shipsight.classification.knowledge import load_knowledge, size_class, spoken
from shipsight.classification.outputs import NON_SHIP
from shipsight.geometry import Array, hull_frame
from shipsight.scene import Scene
from shipsight.scene.pyramid import Pyramid
from shipsight.scene.scaled import surroundings
from shipsight.verdicts import SeenPart, Verdict

PART_CONFIDENCE = 0.5


class Size(NamedTuple):
    length_m: float
    width_m: float
    pixel_m: float


class Examiner:
    def __init__(self, model: Path, knowledge: Path | None) -> None:
        self.classifier, self.knowledge = Classifier(model), load_knowledge(knowledge)

    @property
    def types(self) -> set[str]:
        """All that the classifier or the knowledge base has a name for."""
        return {*self.knowledge.types, *self.classifier.card.classes}

    def look(self, pixels: Array, zoom: float = 1) -> tuple[Sight, Conditions]:
        """At a picture that one ship may fill. `zoom` is how far `pixels` have been shrunk from the image's own."""
        pyramid = Pyramid(pixels)
        sight = self.classifier.look_at_picture(pyramid)
        conditions = measure_conditions(pyramid, sight.frame, sight.viewpoint == "side", zoom=zoom)
        return sight._replace(frame=sight.frame / [zoom, zoom, zoom, zoom, 1]), conditions

    def of_picture(self, pixels: Array, zoom: float = 1, radar: bool = False) -> Verdict:
        return self._decide(*self.look(pixels, zoom), None, radar)

    def of_hull(self, scene: Scene, obb: Array, size: Size | None, guess: bool = False) -> Verdict:
        """For a detected ship. Unless a `guess` is wanted, the network is spared what can't be judged anyway."""
        objection = (
            judge.radar(True) if scene.is_surely_radar else judge.too_coarse(obb[2], size.pixel_m if size else None)
        )
        if objection and not guess:
            measured = f"the hull spans {obb[2]:.0f} px."
            return self._decline(Verdict(hull_frame(obb)), objection, measured, size, scene.is_surely_radar)
        frame = hull_frame(obb)
        pyramid, corner = surroundings(scene, obb[:2], 0.55 * frame[2])
        near = frame - [*corner, 0, 0, 0]
        sight = self.classifier.look(pyramid, near, "overhead")._replace(frame=frame)
        return self._decide(sight, measure_conditions(pyramid, near, False, located=True), size, scene.is_surely_radar)

    def _decide(self, sight: Sight, conditions: Conditions, size: Size | None, radar: bool) -> Verdict:
        knowledge, card = self.knowledge, self.classifier.card
        surprise = (
            {name: knowledge.length_surprise(name, size.length_m, size.pixel_m) for name in sight.logits}
            if size
            else {}
        )
        odds = self.classifier.probabilities(sight, surprise)
        (best, confidence), (runner_up, second) = [*odds.items()][:2]
        verdict = Verdict(sight.frame, best, confidence, runner_up, second, sight.viewpoint, conditions, odds=odds)
        verdict.parts = self.parts(sight, conditions) if best != NON_SHIP else []
        measured = wording.measured(conditions, filled=conditions.cut_off is None)
        looks_radar = radar or sight.views["radar"] > 0.5
        doubt = judge.object_to_odds(odds, card.min_confidence)
        objection = (
            judge.radar(radar)
            if looks_radar
            else judge.object_to_conditions(conditions, size.pixel_m if size else None)
        )
        if not objection or (best == NON_SHIP and objection.cause in ("hazy", "blurred") and sight.views["none"] > 0.9):
            objection = doubt
        if best != NON_SHIP and (not objection or objection is doubt):
            verdict.heat = heat_map(sight, best, odds)
            centre, reach = strongest_region(verdict.heat, sight.frame)
            verdict.evidence = (float(centre[0]), float(centre[1]), reach)
        if objection:
            return self._decline(verdict, objection, measured, size, looks_radar)
        verdict.size_class = size_class(size.length_m) if size else ""
        verdict.reason = self._explain(verdict, conditions, _with_size(measured, size), size)
        return verdict

    def parts(self, sight: Sight, conditions: Conditions) -> list[SeenPart]:
        """Those that the model finds reliably, and that the image could resolve."""
        return [
            SeenPart(name, sight.parts[name])
            for name in self.classifier.card.reliable_parts
            if sight.parts[name] >= PART_CONFIDENCE and self.knowledge.of_part(name).detail <= conditions.detail
        ]

    def _decline(
        self, verdict: Verdict, objection: judge.Objection, measured: str, size: Size | None, radar: bool
    ) -> Verdict:
        verdict.cause = objection.cause
        lines = [f"Not suitable: {objection.text}."]
        if objection.cause != "no_ship":
            lines.append(f"Measured: {_with_size(measured, size)}")
        if verdict.evidence:
            lines.append(f"Seen by the model: {self._seen(verdict)}")
        else:
            verdict.parts = []
        if size and objection.cause not in ("no_ship", "cut_off"):
            verdict.size_class = size_class(size.length_m)
            verdict.possible_types = self.knowledge.allowed(
                size.length_m, None if radar else size.width_m, size.pixel_m
            )
            lines.append(f"Typical of the type: {wording.hull_allows(verdict.size_class, verdict.possible_types)}")
        verdict.reason = " ".join(lines)
        return verdict

    def _seen(self, verdict: Verdict) -> str:
        x, y, reach = verdict.evidence or (np.nan,) * 3
        return (
            f"a ship from {'the side' if verdict.viewpoint == 'side' else 'above'}. "
            f"{wording.seen(verdict.parts, self.knowledge)} "
            f"Its evidence for {spoken(verdict.best_guess)} is strongest within {reach:.0f} px of ({x:.0f}, {y:.0f})."
        )

    def _explain(self, verdict: Verdict, conditions: Conditions, measured: str, size: Size | None) -> str:
        knowledge, name, found = self.knowledge, verdict.best_guess, [part.name for part in verdict.parts]
        typical = [
            wording.typical(name, found, self.classifier.card.reliable_parts, conditions.detail, knowledge),
            wording.typical_length(name, size.length_m, size.pixel_m, knowledge) if size else "",
            wording.difference(name, verdict.runner_up, knowledge),
        ]
        basis = "the model's view of the whole hull" + " and the measured length" * bool(size)
        return (
            f"Measured: {measured} Seen by the model: {self._seen(verdict)} "
            f"Typical of the type: {' '.join(filter(None, typical))} "
            f"Conclusion: {spoken(name)} ({wording.percent(verdict.confidence)}), from {basis}; "
            f"the runner-up is {judge.guess(verdict.runner_up)} ({wording.percent(verdict.runner_up_confidence)})."
        )


def _with_size(measured: str, size: Size | None) -> str:
    return f"{size.length_m:.0f} m by {size.width_m:.0f} m; {measured}" if size else measured
