"""Pictures of curves and of a confusion matrix, as (H, W, 3) RGB pixels."""

import cv2
import numpy as np

from shipsight.geometry import Array

LEFT, TOP, SIDE = 100, 50, 520
NAME_ROOM, CELL = 240, 34
INK, GRID, PAPER = (40, 40, 40), (225, 225, 225), (255, 255, 255)
COLOURS = ((0, 114, 178), (213, 94, 0))


def _text(canvas: Array, words: str, x: float, y: float, colour: tuple[int, ...] = INK, size: float = 0.5) -> None:
    cv2.putText(canvas, words, (round(x), round(y)), cv2.FONT_HERSHEY_SIMPLEX, size, colour, 1, cv2.LINE_AA)


def draw_curves(curves: dict[str, tuple[Array, Array]], title: str, axes: tuple[str, str], floor: float = 0) -> Array:
    """One line for each named pair of x and y. x runs from 0 to 1, and y from `floor` to 1."""
    canvas = np.full((TOP + SIDE + 70, LEFT + SIDE + 30, 3), 255, np.uint8)

    def line(x: Array | list[float], y: Array | list[float], colour: tuple[int, ...], width: int) -> None:
        points = np.column_stack([x, np.minimum(np.subtract(1, y) / (1 - floor), 1)]) * SIDE + [LEFT, TOP]
        cv2.polylines(canvas, [(points * 16).round().astype(np.int32)], False, colour, width, cv2.LINE_AA, shift=4)

    for tick in np.linspace(0, 1, 6).tolist():
        level = floor + tick * (1 - floor)
        line([tick, tick], [floor, 1], GRID, 1)
        line([0, 1], [level, level], GRID, 1)
        _text(canvas, f"{tick:.1f}", LEFT + tick * SIDE - 10, TOP + SIDE + 22)
        _text(canvas, f"{level:.2f}", LEFT - 40, TOP + (1 - tick) * SIDE + 5)
    _text(canvas, axes[0], LEFT + SIDE / 2 - 4 * len(axes[0]), TOP + SIDE + 50)
    _text(canvas, axes[1], 6, TOP + SIDE / 2 + 5)
    _text(canvas, title, LEFT, TOP - 20)
    for row, ((name, curve), colour) in enumerate(zip(curves.items(), COLOURS, strict=False)):
        line(*curve, colour, 2)
        _text(canvas, name, LEFT + 20, TOP + SIDE - 45 + 24 * row, colour)
    return canvas


def draw_confusion(names: list[str], counts: Array) -> Array:
    """Each cell is shaded by its share of its row."""
    labels = np.full((len(names) * CELL, NAME_ROOM, 3), 255, np.uint8)
    for row, name in enumerate(names):
        _text(labels, name, 8, (row + 0.65) * CELL)
    shares = np.sqrt(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))[..., None]
    ink = np.where(np.eye(len(names), dtype=bool)[..., None], *COLOURS)
    cells = (255 - shares * (255 - ink)).astype(np.uint8).repeat(CELL, 0).repeat(CELL, 1)
    cells[::CELL], cells[:, ::CELL] = GRID, GRID
    for row, column in np.argwhere(counts).tolist():
        words, colour = str(counts[row, column]), PAPER if shares[row, column] > 0.6 else INK
        _text(cells, words, (column + 0.5) * CELL - 4 * len(words), (row + 0.65) * CELL, colour, 0.45)
    corner = np.full((NAME_ROOM, NAME_ROOM, 3), 255, np.uint8)
    _text(corner, "rows: the true type", 8, NAME_ROOM - 40)
    _text(corner, "columns: the best guess", 8, NAME_ROOM - 18)
    return np.vstack([np.hstack([corner, np.rot90(labels)]), np.hstack([labels, cells])])
