"""Boxes as text, in Popeye's form. Training and detection must both go through this."""

import re
from typing import Literal

import numpy as np
import shapely

from shipsight.geometry import Array

BoxKind = Literal["hbb", "obb"]
NUMBERS: dict[BoxKind, int] = {"hbb": 4, "obb": 8}
NO_SHIPS = "There are no ships."
OVERSHOOT = 0.5  # an oriented box's corner may lie beyond the image, but not this far


def write_boxes(boxes: Array, size: tuple[int, int], digits: int) -> str:
    """(N, 4) HBBs or (N, 4, 2) corners, as shares of the image's width and height, from the top down."""
    if not len(boxes):
        return NO_SHIPS
    points = boxes.reshape(len(boxes), -1, 2)
    shares = (in_popeyes_order(points) if points.shape[1] == 4 else points) / size
    rows = (shares.round(digits) + 0.0).reshape(len(boxes), -1)  # the sum turns -0.0 into 0.0
    order = np.lexsort(shares.mean(axis=1).T)
    return " ".join(f"[{', '.join(f'{value:.{digits}f}' for value in row)}]" for row in rows[order])


def read_boxes(text: str, kind: BoxKind, size: tuple[int, int]) -> Array:
    """Every whole, possible box of this kind in a model's answer, once each. Whatever else it holds is passed over."""
    groups = (re.findall(r"-?\d*\.?\d+", group) for group in re.findall(r"\[([^][]*)\]", text))
    rows = dict.fromkeys(tuple(map(float, numbers)) for numbers in groups if len(numbers) == NUMBERS[kind])
    shares = np.array([*rows]).reshape(-1, NUMBERS[kind] // 2, 2)
    points = shares[(np.abs(shares - 0.5) <= 0.5 + OVERSHOOT).all(axis=(1, 2))] * size
    if kind == "hbb":
        points = np.clip(np.sort(points, axis=1), 0, size)
        return points[(points[:, 1] > points[:, 0]).all(axis=1)].reshape(-1, 4)
    corners = in_popeyes_order(points)
    return corners[shapely.area(shapely.polygons(corners)) > 0]


def in_popeyes_order(corners: Array) -> Array:
    """The corner nearest the origin, and then the others by rising angle, which is clockwise on screen."""
    around = corners - corners.mean(axis=1, keepdims=True)
    ring = np.take_along_axis(corners, np.arctan2(around[..., 1], around[..., 0]).argsort(axis=1)[..., None], axis=1)
    first = np.linalg.norm(ring, axis=2).argmin(axis=1)
    return np.take_along_axis(ring, ((first[:, None] + np.arange(4)) % 4)[..., None], axis=1)
