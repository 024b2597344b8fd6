"""A picture of precision-recall curves."""

import cv2
import numpy as np

from shipsight.evaluation.detection import Ranking
from shipsight.geometry import Array

LEFT, TOP, SIDE = 80, 50, 520
INK, GRID = (40, 40, 40), (225, 225, 225)
COLOURS = ((0, 114, 178), (213, 94, 0))


def draw_curves(rankings: dict[str, Ranking], title: str) -> Array:
    """(H, W, 3) RGB pixels, one line for each named ranking."""
    canvas = np.full((TOP + SIDE + 70, LEFT + SIDE + 30, 3), 255, np.uint8)

    def text(words: str, x: float, y: float, colour: tuple[int, int, int] = INK) -> None:
        cv2.putText(canvas, words, (round(x), round(y)), cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, 1, cv2.LINE_AA)

    def line(recall: Array | list[float], precision: Array | list[float], colour: tuple[int, ...], width: int) -> None:
        points = np.column_stack([recall, np.subtract(1, precision)]) * SIDE + [LEFT, TOP]
        cv2.polylines(canvas, [(points * 16).round().astype(np.int32)], False, colour, width, cv2.LINE_AA, shift=4)

    for tick in np.linspace(0, 1, 6).tolist():
        line([tick, tick], [0, 1], GRID, 1)
        line([0, 1], [tick, tick], GRID, 1)
        text(f"{tick:.1f}", LEFT + tick * SIDE - 10, TOP + SIDE + 22)
        text(f"{tick:.1f}", LEFT - 32, TOP + (1 - tick) * SIDE + 5)
    text("recall", LEFT + SIDE / 2 - 20, TOP + SIDE + 50)
    text("precision", 6, TOP + SIDE / 2 + 5)
    text(title, LEFT, TOP - 20)
    for row, ((name, ranking), colour) in enumerate(zip(rankings.items(), COLOURS, strict=False)):
        line(*ranking.curve(), colour, 2)
        text(name, LEFT + 20, TOP + SIDE - 45 + 24 * row, colour)
    return canvas
