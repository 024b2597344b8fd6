"""The two networks at work on one piece of an image."""

import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from shipsight import geometry
from shipsight.detection.crops import cut_views, decode_refinement
from shipsight.detection.hulls import Hulls, suppress
from shipsight.detection.proposals import ALIGN, read_proposals
from shipsight.geometry import Array
from shipsight.models.folder import DetectorCard, read_card
from shipsight.models.runtime import Network
from shipsight.scene.pyramid import Pyramid
from shipsight.scene.windows import Window

COARSE_LEVEL = 2  # the dense network also looks at the image shrunk by 2 ** this
COARSE_MIN_LENGTH = 56
HALO = ALIGN
SEAM_SLACK = 8  # two windows may place one ship on each other's side of their seam
SPECK_PENALTY = (8, 18), (0.9, 0)  # lengths, and the further logit that each needs: weak specks are not ships
FAINT_CEILING = 0.99
PROPOSAL_IOU = 0.5
BATCH = 32
DENSE_SHARE, SECOND_SHARE = 0.3, 0.4  # of the final logit; the first look has the rest
MIN_LOGIT, SECOND_LOOK_LOGIT = -3.9, -1.1  # scores of 0.02 and 0.25


def _logit(score: float) -> float:
    return math.log(score / (1 - score))


class Detector:
    def __init__(self, folder: Path) -> None:
        self.card = read_card(folder, DetectorCard)
        self._dense = {1: Network(folder / "dense_grey.onnx"), 3: Network(folder / "dense_rgb.onnx")}
        self._refiner = Network(folder / "refiner.onnx")

    def scan(self, pyramid: Pyramid, core: Window, min_length: float, min_score: float) -> Hulls:
        """The ships whose centres lie in `core`. The rest of the image is their context.

        Faint proposals are many and are seldom ships. Their scores are scaled to lie under the default threshold,
        so they need a look only when `min_score` is lower than that.
        """
        limits = self.card.thresholds
        floor = _logit(limits.faint_proposal if min_score < limits.score else limits.proposal)
        height, width, _ = pyramid[0].shape
        near = core.padded(HALO, Window(0, 0, width, height))
        fine, fine_logit = self._propose(pyramid[0][near.slices()], floor)
        coarse, coarse_logit = self._propose(pyramid[COARSE_LEVEL], floor)
        coarse = geometry.scale_obb(coarse, 2**COARSE_LEVEL)
        large = coarse[:, 2] >= COARSE_MIN_LENGTH
        obb = np.concatenate([geometry.scale_obb(fine, 1, near[:2]), coarse[large]])
        logit = np.concatenate([fine_logit, coarse_logit[large]])
        promise = logit - np.interp(obb[:, 2], *SPECK_PENALTY)

        slack = SEAM_SLACK + 0.1 * obb[:, 2:3]
        owned = ((obb[:, :2] >= core[:2] - slack) & (obb[:, :2] < core[2:] + slack)).all(axis=1)
        chosen = np.flatnonzero(owned & (obb[:, 2] >= min_length) & (promise > floor))
        chosen = chosen[suppress(obb[chosen], promise[chosen], PROPOSAL_IOU)]
        is_firm = promise[chosen] > _logit(limits.proposal)
        firm, faint = (self._refine(pyramid, obb[tier], logit[tier]) for tier in (chosen[is_firm], chosen[~is_firm]))
        return Hulls.join([firm, replace(faint, score=faint.score * FAINT_CEILING * limits.score)])

    def _propose(self, pixels: Array, min_logit: float) -> tuple[Array, Array]:
        height, width, channels = pixels.shape
        padded = cv2.copyMakeBorder(pixels, 0, -height % ALIGN, 0, -width % ALIGN, cv2.BORDER_CONSTANT)
        return read_proposals(
            self._dense[channels](pixels=padded.reshape(1, *padded.shape[:2], channels))[0], min_logit
        )

    def _refine(self, pyramid: Pyramid, proposals: Array, dense_logit: Array) -> Hulls:
        """Look at every proposal, then again at those that may be ships: from the corrected box and the other end."""
        if not len(proposals):
            return Hulls.join([])
        first, obb, taper = self._look(pyramid, proposals)
        logit = DENSE_SHARE * dense_logit + (1 - DENSE_SHARE) * first
        kept = np.flatnonzero(logit > MIN_LOGIT)
        kept = kept[suppress(obb[kept], logit[kept], PROPOSAL_IOU)]
        again = kept[logit[kept] > SECOND_LOOK_LOGIT]
        turned = geometry.lengthwise(obb[again])
        turned[:, 4] += np.pi * (np.cos(turned[:, 4] - proposals[again, 4]) > 0)
        second, obb[again], taper[again] = self._look(pyramid, turned)
        logit[again] += SECOND_SHARE * (second - first[again])
        return Hulls(obb, taper, (1 + np.tanh(logit / 2)) / 2)[kept]

    def _look(self, pyramid: Pyramid, obb: Array) -> tuple[Array, Array, Array]:
        raw = [self._refiner(**cut_views(pyramid, obb[at : at + BATCH])) for at in range(0, len(obb), BATCH)]
        return decode_refinement(obb, np.concatenate([np.empty((0, 10)), *raw]))
