"""COCO's run-length masks, which count pixels down each column. No mask of the whole image is ever built."""

from typing import Any

import cv2
import numpy as np
import shapely

from shipsight.geometry import CORNER_SIGNS, Array


def outline(mask: dict[str, Any]) -> Array:
    """The (K, 2) outline of a mask along its pixels' edges, or no points for an empty mask."""
    height = mask["size"][0]
    counts = mask["counts"]
    edges = np.cumsum(_unpack(counts) if isinstance(counts, str) else counts)
    ends, lengths = edges[1::2], np.diff(edges)[0::2]
    if not lengths.sum():
        return np.empty((0, 2))
    cells = np.column_stack(np.divmod(np.repeat(ends - lengths.cumsum(), lengths) + np.arange(lengths.sum()), height))
    origin = cells.min(axis=0)
    vertices = np.zeros((np.ptp(cells, axis=0) + 2)[::-1], np.uint8)
    for offset in CORNER_SIGNS > 0:
        x, y = (cells - origin + offset).T
        vertices[y, x] = 1
    contours, _ = cv2.findContours(vertices, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    points = np.concatenate(contours).reshape(-1, 2) + origin.astype(float)
    return points if len(contours) == 1 else convex_outline(points)


def convex_outline(points: Array) -> Array:
    """One outline around a ship that is drawn in several parts, as under a bridge or a crane."""
    return shapely.get_coordinates(shapely.convex_hull(shapely.multipoints(points)))[:-1]


def encode(points: Array, size: tuple[int, int]) -> dict[str, Any]:
    """The uncompressed mask of the pixels whose centres lie in a polygon."""
    width, height = size
    (x0, y0), (x1, y1) = points.T, np.roll(points, -1, axis=0).T
    columns = np.arange(max(int(x0.min()), 0), min(int(x0.max()) + 1, width))
    column, side = np.nonzero((x0 <= columns[:, None] + 0.5) != (x1 <= columns[:, None] + 0.5))
    x = columns[column]
    y = y0[side] + (x + 0.5 - x0[side]) * (y1 - y0)[side] / (x1 - x0)[side]
    crossings, times = np.unique(x * height + np.ceil(y - 0.5).clip(0, height).astype(int), return_counts=True)
    edges = crossings[times % 2 == 1].tolist()
    return {"size": [height, width], "counts": np.diff([0, *edges, width * height]).tolist()}


def _unpack(text: str) -> list[int]:
    """Counts are signed, five bits a character, and from the fourth on relative to the count two before."""
    counts: list[int] = []
    value = bits = 0
    for character in text:
        code = ord(character) - 48
        value, bits = value | (code & 31) << bits, bits + 5
        if not code & 32:
            value -= (1 << bits) if code & 16 else 0
            counts.append(value + (counts[-2] if len(counts) > 2 else 0))
            value = bits = 0
    return counts
