"""The vlm engine behind `detect` and `classify`."""

import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from shipsight import geometry
from shipsight.classification import judge
from shipsight.classification.framing import CHIP_SIDE
from shipsight.detection.hulls import Hulls, merge
from shipsight.detection.search import Found
from shipsight.errors import SceneError
from shipsight.geometry import Array
from shipsight.pipeline.scale import Limits
from shipsight.scene import ReadOptions, Scene, open_scene
from shipsight.scene.scaled import overview
from shipsight.ships import source_of
from shipsight.verdicts import Cause, Verdict
from shipsight.vlm.detection import find_boxes
from shipsight.vlm.dialogue import BATCH, Outcome, interview
from shipsight.vlm.model import load_vlm
from shipsight.vlm.scorer import Scorer

OVERVIEW_SIDE = 2048
CAUSES: dict[str, Cause] = {
    "no ship": "no_ship",
    "radar": "radar",
    "too small": "too_small",
    "blurred": "blurred",
    "too dark": "exposure",
    "overexposed": "exposure",
    "hazy": "hazy",
}


class VlmSearch:
    def __init__(self, model: Path, scorer: str | None) -> None:
        self._vlm = load_vlm(model)
        self._scorer = Scorer(self._vlm, scorer)
        self.min_score = self._vlm.card.min_score
        self._turn = threading.Lock()  # one scene keeps every core busy

    def __call__(self, scene: Scene, limits: Limits, min_score: float, advance: Callable[[float], None]) -> Found:
        """As `search` gives them, in the pixels of the view."""
        view, impossible = limits.view, 0

        def hulls_of(corners: Array, score: Array) -> Hulls:
            return Hulls(geometry.corners_to_obb(corners * view.zoom + view.margin), np.ones((len(score), 4)), score)

        def possible(corners: Array) -> Array:
            nonlocal impossible
            hulls = hulls_of(corners, np.ones(len(corners)))
            kept = limits.allows(hulls.obb)
            impossible = len(merge(hulls[~kept]).score)
            return kept

        with self._turn:
            boxes = find_boxes(self._vlm, scene, view.zoom, advance, limits.wants, possible)
            score = self._scorer(scene, boxes.hbb)
        kept = np.argsort(-score, kind="stable")[: (score >= min_score).sum()]
        hulls = hulls_of(boxes.corners, score)[kept]
        return Found(hulls, impossible, overview(scene, OVERVIEW_SIDE)[0], boxes.hbb[kept])


def classify_by_dialogue(
    items: Sequence[str | Array], model: Path, options: ReadOptions, advance: Callable[[float], None]
) -> list[Verdict | SceneError]:
    vlm = load_vlm(model)
    results: list[Verdict | SceneError] = []
    waiting: list[tuple[Verdict, Array, bool]] = []
    for number, item in enumerate(items, 1):
        try:
            with open_scene(item, options) as scene:
                width, height = scene.extent[2:]
                frame = np.array([width / 2, height / 2, width, height, 0])
                verdict = Verdict(frame, image=scene.name, source=(source_of(item), options))
                waiting.append((verdict, overview(scene, CHIP_SIDE)[0], scene.is_surely_radar))
                results.append(verdict)
        except SceneError as error:
            results.append(error)
        if waiting and (len(waiting) == BATCH or number == len(items)):
            outcomes = interview(vlm, vlm.see([pixels for _, pixels, _ in waiting]))
            for (verdict, _, radar), outcome in zip(waiting, outcomes, strict=True):
                _fill(verdict, outcome, radar, vlm.card.min_confidence)
            waiting = []
        advance(1 / len(items))
    return results


def _fill(verdict: Verdict, outcome: Outcome, radar: bool, min_confidence: float) -> None:
    ranked = [*outcome.odds.items(), ("", 0.0)]
    (verdict.best_guess, verdict.confidence), (verdict.runner_up, verdict.runner_up_confidence) = ranked[:2]
    verdict.dialogue = [*outcome.rounds]
    verdict.reason = f"The model says: {' '.join(answer for _, answer in outcome.rounds)}"
    if not outcome.parsed:
        objection = judge.Objection("unreadable", "its answers give no verdict")
    elif outcome.objection:
        verdict.cause = next((cause for words, cause in CAUSES.items() if words in outcome.objection), "unclear")
        return
    elif doubt := judge.radar(True) if radar else judge.object_to_odds(dict(ranked), min_confidence):
        objection = doubt
    else:
        return
    verdict.cause, verdict.reason = objection.cause, f"Not suitable: {objection.text}. {verdict.reason}"
