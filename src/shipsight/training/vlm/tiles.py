"""Fresh training tiles: images with boxes, cut at other places and scales, flipped, restyled and put side by side."""

import math
from typing import NamedTuple

import numpy as np

from shipsight.geometry import Array
from shipsight.instructions.codec import NO_SHIPS, BoxKind, write_boxes
from shipsight.instructions.llava import Round
from shipsight.instructions.unified import INSTRUCTIONS, counted_ships
from shipsight.scene import open_scene
from shipsight.scene.pyramid import Pyramid, as_rgb
from shipsight.training.detector.photometry import restyle
from shipsight.training.vlm.corpus import Example

MOSAIC_SHARE, AIMED_SHARE, PAPERS_SHARE, COUNT_SHARE = 0.45, 0.8, 0.85, 0.08
MIN_LENGTH, USUAL_LENGTH = 6, 0.4  # in pixels, and as a share of the piece
ATTEMPTS = 8


class Tile(NamedTuple):
    """Points are in shares of the side."""

    pixels: Array
    hbb: Array  # (N, 2, 2)
    corners: Array  # (N, 4, 2), NaN where the labels have no oriented boxes

    def boxes(self) -> dict[BoxKind, Array]:
        return {"hbb": self.hbb} if np.isnan(self.corners).any() else {"hbb": self.hbb, "obb": self.corners}


def cell_of(boxes: Array, grid: int) -> Array:
    """The visual token that the centre of each of (N, K, 2) boxes falls in."""
    return np.clip(boxes.mean(axis=1) * grid, 0, grid - 1).astype(int) @ [1, grid]


def in_reading_order(boxes: Array, grid: int) -> str:
    """The answer, with its ships in the order of the visual tokens, which is far easier to learn than by height."""
    order = np.argsort(cell_of(boxes, grid), kind="stable")
    return " ".join(write_boxes(boxes[[at]], (1, 1), 3) for at in order) or NO_SHIPS


def rounds_about(tile: Tile, grid: int, rng: np.random.Generator) -> list[Round]:
    def question(kind: str) -> str:
        return INSTRUCTIONS[kind][0] if rng.random() < PAPERS_SHARE else str(rng.choice(INSTRUCTIONS[kind]))

    asked = [kind for kind in tile.boxes() if kind == "hbb" or rng.random() < (0.7 if len(tile.hbb) else 0.1)]
    rounds = [Round(question(kind), in_reading_order(tile.boxes()[kind], grid)) for kind in asked]
    return rounds + [Round(question("count"), counted_ships(len(tile.hbb)))] * (rng.random() < COUNT_SHARE)


class Tiler:
    def __init__(self, examples: list[Example], radar: bool, side: int, grid: int) -> None:
        self._radar, self._side, self._grid = radar, side, grid
        self._images = [_load(example) for example in examples if "hbb" in example.boxes]
        interest = np.array([min(len(hbb) + 0.5, 6) ** 0.5 for _, hbb, _ in self._images])
        self._shares = interest / interest.sum()

    def draw(self, rng: np.random.Generator) -> Tile:
        """A visual token can tell of one ship, so a tile that has two in a cell is passed over."""
        for _ in range(ATTEMPTS):
            across = 2 if rng.random() < MOSAIC_SHARE else 1
            origins = np.array([(x, y) for y in range(across) for x in range(across)])
            pieces = [self._piece(self._side // across, rng) for _ in origins]
            rows = [np.hstack([one.pixels for one in pieces[at : at + across]]) for at in range(0, across**2, across)]
            hbb, corners = (
                np.concatenate([(one[part] + origin) / across for one, origin in zip(pieces, origins, strict=True)])
                for part in (1, 2)
            )
            tile = Tile(np.vstack(rows), hbb, corners)
            if len(set(cell_of(hbb, self._grid))) == len(hbb):
                break
        return tile

    def _piece(self, side: int, rng: np.random.Generator) -> Tile:
        pyramid, hbb, corners = self._images[rng.choice(len(self._images), p=self._shares)]
        size = np.array(pyramid[0].shape[1::-1])
        zoom = math.exp(rng.normal(0, 0.25))
        if len(hbb) and rng.random() < AIMED_SHARE:
            ship = hbb[rng.integers(len(hbb))]
            focus, length = ship.mean(axis=0), np.ptp(ship, axis=0).max()
            while length * zoom > 0.9 * side or rng.random() < (0.7 if length * zoom > USUAL_LENGTH * side else 0.12):
                zoom /= 2
            zoom = max(zoom, MIN_LENGTH / length)
        else:
            focus, zoom = rng.random(2) * size, zoom * rng.choice([1, 1, 0.5, 0.25])
        span = side / zoom
        centre = focus + rng.uniform(-0.45, 0.45, 2) * span
        if rng.random() < 0.8:
            centre = np.clip(centre, np.minimum(span / 2, size - span / 2), np.maximum(span / 2, size - span / 2))
        pixels = pyramid.view((*centre, span, span, 0), (side, side))
        hbb, corners = ((points - centre) / span + 0.5 for points in (hbb, corners))
        for _ in range(rng.integers(8)):  # a flip and a transposition in turn reach all eight poses
            if rng.random() < 0.5:
                pixels, hbb, corners = pixels[:, ::-1], hbb * [-1, 1] + [1, 0], corners * [-1, 1] + [1, 0]
            pixels, hbb, corners = pixels.transpose(1, 0, 2), hbb[..., ::-1], corners[..., ::-1]
        held = (np.abs(hbb.mean(axis=1) - 0.5) < 0.5).all(axis=1) & (np.ptp(hbb, axis=1).max(axis=1) * side > 3)
        styled = restyle(np.ascontiguousarray(pixels), self._radar, False, rng)
        return Tile(styled, np.sort(hbb[held], axis=1).clip(0, 1), corners[held])


def _load(example: Example) -> tuple[Pyramid, Array, Array]:
    with open_scene(example.image) as scene:
        pixels, size = as_rgb(scene.read(scene.extent)), scene.extent[2:]
    hbb = example.boxes["hbb"].reshape(-1, 2, 2)
    corners = np.full((len(hbb), 4, 2), np.nan)
    if len(hbb) and len(oriented := example.boxes.get("obb", corners[:0])):
        corners = oriented[np.linalg.norm(hbb.mean(axis=1)[:, None] - oriented.mean(axis=1), axis=2).argmin(axis=1)]
    return Pyramid(pixels), hbb * size, corners * size
