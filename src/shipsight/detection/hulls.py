"""Detections in pixels, and merging those that are one ship."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from shipsight import geometry
from shipsight.geometry import Array

SAME_SHIP_IOU = 0.3
PART_COVER = 0.7


@dataclass(frozen=True)
class Hulls:
    obb: Array  # (N, 5)
    taper: Array  # (N, 4)
    score: Array  # (N,)

    def __getitem__(self, index: Any) -> "Hulls":
        return Hulls(self.obb[index], self.taper[index], self.score[index])

    def scaled(self, factor: float, shift: tuple[float, float] = (0, 0)) -> "Hulls":
        return Hulls(geometry.scale_obb(self.obb, factor, shift), self.taper, self.score)

    @staticmethod
    def join(parts: Sequence["Hulls"]) -> "Hulls":
        return Hulls(
            np.concatenate([np.empty((0, 5)), *(part.obb for part in parts)]),
            np.concatenate([np.empty((0, 4)), *(part.taper for part in parts)]),
            np.concatenate([np.empty(0), *(part.score for part in parts)]),
        )


def suppress(obb: Array, score: Array, max_iou: float, max_cover: float = np.inf) -> Array:
    """Indices, best first, of the boxes that don't repeat a better one or lie inside it.

    Overlap is measured on oriented boxes: the horizontal boxes of two thin ships moored side by side nearly coincide.
    """
    order = np.argsort(-score, kind="stable")
    if len(order) < 2:
        return order
    area = obb[order, 2] * obb[order, 3]
    better, worse, iou, cover = geometry.overlaps(geometry.obb_to_corners(obb[order]))
    clash = (iou > max_iou) | ((cover > max_cover) & (area[worse] < area[better]))
    kept = np.ones(len(order), bool)
    for winner, loser in sorted(zip(better[clash].tolist(), worse[clash].tolist(), strict=True)):
        if kept[winner]:
            kept[loser] = False
    return order[kept]


def merge(hulls: Hulls) -> Hulls:
    """One hull a ship, best first, from detections at several scales and on both sides of seams."""
    return hulls[suppress(hulls.obb, hulls.score, SAME_SHIP_IOU, PART_COVER)]
