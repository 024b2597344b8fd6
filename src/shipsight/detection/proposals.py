"""Reading proposals off the dense network's maps. Training and detection both use this."""

from typing import Any

import numpy as np

from shipsight.geometry import Array, rotate

CELL = 4  # pixels to a side of one output cell
ALIGN = 32  # the network's input is a multiple of this
MAX_LENGTH = 144  # longer ships are left to a smaller copy of the image


def decode_cells(cell_xy: Any, raw: Any, xp: Any = np) -> Any:
    """(N, 5) box outputs at whole-number cells to OBBs. `xp` is numpy or torch.

    The outputs are an offset, a log size, and the log aspect as a vector at twice the angle. That form is
    continuous where the angle wraps and where a box is square.
    """
    centre = (cell_xy + 0.5 + raw[:, :2]) * CELL
    size = 16 * xp.exp(xp.clip(raw[:, 2], -3, 4))
    elongation = xp.exp(xp.clip(xp.sqrt(raw[:, 3] ** 2 + raw[:, 4] ** 2 + 1e-6), 0, 3.5) / 2)
    angle = xp.arctan2(raw[:, 4], raw[:, 3] + 1e-6) / 2
    return xp.stack([centre[:, 0], centre[:, 1], size * elongation, size / elongation, angle], 1)


def read_proposals(maps: Array, min_logit: float) -> tuple[Array, Array]:
    """(24, H/8, W/8) maps to OBBs and logits. Each map position holds 6 outputs for each of 2 x 2 cells.

    A cell yields to a stronger neighbour that points at the same hull. Plain peak picking would also silence the
    next boat in a marina.
    """
    _, rows, columns = maps.shape
    maps = maps.reshape(6, 4, rows, columns)
    part, row, column = np.unravel_index(np.flatnonzero(maps[0] > min_logit), maps.shape[1:])
    cell_xy = np.column_stack([2 * column + part % 2, 2 * row + part // 2])
    pitch = 2 * columns + 1
    keys = cell_xy[:, 1] * pitch + cell_xy[:, 0]
    order = np.argsort(keys)
    keys, raw = keys[order], maps[:, part, row, column].T[order].astype(np.float64)
    obb, logit = decode_cells(cell_xy[order], raw[:, 1:]), raw[:, 0]

    around = keys[:, None] + [-pitch - 1, -pitch, -pitch + 1, -1, 1, pitch - 1, pitch, pitch + 1]
    neighbour = np.minimum(np.searchsorted(keys, around), len(keys) - 1)
    weak, slot = np.nonzero((keys[neighbour] == around) & (logit[neighbour] > logit[:, None]))
    strong = obb[neighbour[weak, slot]]
    apart = np.abs(rotate(obb[weak, :2] - strong[:, :2], -strong[:, 4])) / strong[:, 2:4]
    keep = np.ones(len(obb), bool)
    keep[weak[apart.max(axis=1, initial=0) < 0.4]] = False
    return obb[keep], logit[keep]
