"""Each ship's outline, from a mask of a crop that is turned to lie along its box."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Protocol

import cv2
import numpy as np
import shapely

from shipsight import geometry
from shipsight.geometry import Array
from shipsight.models.folder import MasksCard, read_card
from shipsight.models.runtime import Network
from shipsight.scene import Scene
from shipsight.scene.pyramid import as_rgb
from shipsight.scene.scaled import surroundings

POINTS, TRACE_SIDE = 48, 144
STEPS = np.arange(POINTS) / POINTS
SIDE, MARGIN, MARGIN_PIXELS = 48, 1.3, 4


class Crop(NamedTuple):
    pixels: Array  # (side, side, 3)
    frame: Array  # the OBB that it shows
    box: Array  # the prompt's length and width, as shares of the frame's


class Masker(Protocol):
    side: int
    batch: int

    def frame(self, obb: Array) -> Array:
        """The part of the image to show for a box."""

    def __call__(self, crops: list[Crop]) -> Array:
        """(N, H, W) logits."""


def head_frame(obb: Array) -> Array:
    return np.array([*obb[:2], *(obb[2:4] * MARGIN + MARGIN_PIXELS), obb[4]])


class MaskHead:
    """A small network that sees each box stretched to a square."""

    side, batch = SIDE, 64

    def __init__(self, folder: Path) -> None:
        read_card(folder, MasksCard)
        self._network = Network(folder / "network.onnx")

    def frame(self, obb: Array) -> Array:
        return head_frame(obb)

    def __call__(self, crops: list[Crop]) -> Array:
        return self._network(pixels=np.stack([crop.pixels for crop in crops]))[:, 0]


def cut(masker: Masker, scene: Scene, obb: Array) -> Crop:
    frame = masker.frame(obb)
    pyramid, corner = surroundings(scene, obb[:2].clip(0, scene.extent[2:]), float(np.hypot(*frame[2:4])) / 2)
    pixels = pyramid.view(frame - [*corner, 0, 0, 0], (masker.side, masker.side))
    return Crop(as_rgb(pixels), frame, obb[2:4] / frame[2:4])


def outlines(masker: Masker, crops: Iterable[Crop]) -> Iterator[Array]:
    """(POINTS, 2) in the image's pixels for each crop, which are NaN if its mask is empty."""
    crops = iter(crops)
    while batch := [*islice(crops, masker.batch)]:
        edges = [*map(_edge, masker(batch))]
        traced = np.array([edge is not None for edge in edges])
        points = np.full((len(batch), POINTS, 2), np.nan)
        points[traced] = _rings([edge for edge in edges if edge is not None])
        frames = np.array([crop.frame for crop in batch])[:, None]
        yield from frames[..., :2] + geometry.rotate(
            ((points + 0.5) / TRACE_SIDE - 0.5) * frames[..., 2:4], frames[..., 4]
        )


def _edge(logits: Array) -> Array | None:
    """The (K, 2) corners of the largest patch."""
    mask = (cv2.resize(logits, (TRACE_SIDE, TRACE_SIDE)) > 0).view(np.uint8)
    edge = max(cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0], key=cv2.contourArea, default=None)
    return edge[:, 0] if edge is not None and cv2.contourArea(edge) else None


def _rings(edges: list[Array]) -> Array:
    """Each edge at even steps, or its convex hull where those would cross."""
    points = np.reshape([*map(_spread, edges)], (-1, POINTS, 2))
    for at in np.flatnonzero(~shapely.is_valid(shapely.polygons(points))):
        points[at] = _spread(cv2.convexHull(edges[at])[:, 0])
    return points


def _spread(ring: Array) -> Array:
    closed = ring.take(np.arange(len(ring) + 1), axis=0, mode="wrap").astype(float).view(complex)[:, 0]
    along = np.zeros(len(closed))
    along[1:] = np.abs(closed[1:] - closed[:-1]).cumsum()
    return np.interp(STEPS * along[-1], along, closed).view(float).reshape(POINTS, 2)
