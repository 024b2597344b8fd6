"""Ships from the model's own text. It is asked about fixed, overlapping tiles, at each halving of the image."""

import math
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np

from shipsight import geometry
from shipsight.detection.hulls import suppress
from shipsight.errors import SceneError
from shipsight.geometry import Array
from shipsight.instructions.codec import read_boxes
from shipsight.instructions.unified import INSTRUCTIONS
from shipsight.scene import Scene
from shipsight.scene.pyramid import as_rgb
from shipsight.scene.scaled import Scaled
from shipsight.scene.windows import Window
from shipsight.vlm.model import Vlm

BATCH, MAX_TILES = 12, 4000
OVERLAP, EDGE, COARSE_MIN_LENGTH = 0.25, 0.008, 0.11  # in shares of a tile
WHOLE_SIDE = 1024
SAME_SHIP_IOU, PART_COVER, PAIRED_IOU, AGREEING_IOU = 0.35, 0.75, 0.45, 0.5
MAX_ANSWER = {True: 8 * 16 + 1, False: 1024}  # by whether a coordinate is one token


class Boxes(NamedTuple):
    hbb: Array  # (N, 4)
    corners: Array  # (N, 4, 2), those of the HBB where the model gave no oriented box for the ship


class View(NamedTuple):
    image: Scaled
    window: Window
    min_length: float

    def pixels(self) -> Array:
        return as_rgb(self.image.read(self.window))

    def to_scene(self, points: Array) -> Array:
        return self.image.to_scene(points + self.window[:2])

    def holds_whole(self, hbb: Array) -> Array:
        """A box that touches a side with more of the image beyond it is left to another tile."""
        side = np.array([self.window.width, self.window.height])
        cut = (hbb[:, :2] < EDGE * side) & (np.array(self.window[:2]) > 0)
        cut |= (hbb[:, 2:] > (1 - EDGE) * side) & (np.array(self.window[2:]) < self.image.extent[2:])
        return np.asarray(~cut.any(axis=1) & ((hbb[:, 2:] - hbb[:, :2]).max(axis=1) >= self.min_length))


def find_boxes(
    vlm: Vlm,
    scene: Scene,
    zoom: Array | tuple[float, float] = (1, 1),
    advance: Callable[[float], None] = lambda _: None,
    wanted: Callable[[Array], bool] = lambda _: True,
    possible: Callable[[Array], Array] = lambda corners: np.ones(len(corners), bool),
) -> Boxes:
    """In the scene's pixels, as are the corners that `wanted` is given for a tile and `possible` for ships."""
    views = [
        view
        for view in _views(scene, np.array(zoom, float), vlm.card.architecture.tile)
        if wanted(view.image.to_scene(np.reshape(view.window, (2, 2))))
    ]
    if len(views) > MAX_TILES:
        raise SceneError(
            f"{scene.name}: needs {len(views):,} tiles, and the vlm engine takes {MAX_TILES:,}. "
            "Narrow it with --aoi, or use the fast engine."
        )
    found = [Boxes(np.empty((0, 4)), np.empty((0, 4, 2)))]
    for at in range(0, len(views), BATCH):
        found += _ask(vlm, views[at : at + BATCH])
        advance(len(views[at : at + BATCH]) / len(views))
    hbb, corners = map(np.concatenate, zip(*found, strict=True))
    hbb = hbb.clip(0, scene.extent[2:] * 2)
    kept = (hbb[:, 2:] > hbb[:, :2]).all(axis=1) & possible(corners)
    return _merge(Boxes(hbb[kept], corners[kept]))


def _views(scene: Scene, zoom: Array, tile: int | None) -> list[View]:
    if not tile:
        whole = Scaled(scene, zoom * min(1, WHOLE_SIDE / max(zoom * scene.extent[2:])))
        return [View(whole, whole.extent, 0)]
    views: list[View] = []
    while True:
        image, min_length = Scaled(scene, zoom), COARSE_MIN_LENGTH * tile * bool(views)
        spare = np.maximum(np.subtract(image.extent[2:], tile), 0)
        lefts, tops = (
            np.linspace(0, one, 1 + math.ceil(one / tile / (1 - OVERLAP)), dtype=int).tolist() for one in spare
        )
        views += [View(image, Window(x, y, x + tile, y + tile), min_length) for y, x in product(tops, lefts)]
        if not spare.any():
            return views
        zoom = zoom / 2


def _ask(vlm: Vlm, views: list[View]) -> list[Boxes]:
    """Each tile is asked for horizontal boxes, and for oriented ones if it has any."""
    shown = [(view, pixels) for view in views if (pixels := view.pixels()).any()]
    if not shown:
        return []
    architecture, session = vlm.card.architecture, vlm.session()
    limit, size = MAX_ANSWER[bool(architecture.coordinate_step)], shown[0][1].shape[1::-1]
    images = session.show(vlm.see([pixels for _, pixels in shown], tiles=bool(architecture.tile)))
    replies = session.ask(images, [INSTRUCTIONS["hbb"][0]] * len(images), limit)
    answers = (read_boxes(reply.text, "hbb", size) for reply in replies)
    held = [
        (view, image, whole)
        for (view, _), image, hbb in zip(shown, images, answers, strict=True)
        if len(whole := hbb[view.holds_whole(hbb)])
    ]
    replies = session.ask([image for _, image, _ in held], [INSTRUCTIONS["obb"][0]] * len(held), limit)
    return [
        Boxes(
            view.to_scene(hbb.reshape(-1, 2, 2)).reshape(-1, 4),
            view.to_scene(_paired(hbb, read_boxes(reply.text, "obb", size))),
        )
        for (view, _, hbb), reply in zip(held, replies, strict=True)
    ]


def _paired(hbb: Array, quadrilaterals: Array) -> Array:
    corners = geometry.hbb_to_corners(hbb)
    ship, other, iou, _ = geometry.overlaps(corners, geometry.hbb_to_corners(geometry.envelope(quadrilaterals)))
    for at in np.argsort(iou):
        if iou[at] > PAIRED_IOU:
            corners[ship[at]] = geometry.smallest_rectangle(quadrilaterals[other[at]])
    return corners


def _merge(boxes: Boxes) -> Boxes:
    """Of the boxes for one ship, keep the one that the others agree with most, and move its HBB to their mean."""
    upright = geometry.hbb_to_corners(boxes.hbb)
    support = np.zeros(len(upright))
    for shapes in (upright, boxes.corners):
        first, second, iou, _ = geometry.overlaps(shapes)
        np.add.at(support, np.concatenate([first, second]), np.tile(iou**2, 2))
    obb = geometry.corners_to_obb(upright)
    kept = suppress(obb, support + 0.01 * np.log(obb[:, 2]), SAME_SHIP_IOU, PART_COVER)
    ship, other, iou, _ = geometry.overlaps(upright[kept], upright)
    weight, totals = iou * (iou > AGREEING_IOU), np.zeros((len(kept), 4))
    np.add.at(totals, ship, weight[:, None] * boxes.hbb[other])
    return Boxes(totals / np.bincount(ship, weight, len(kept))[:, None], boxes.corners[kept])
