"""From labelled images to training samples, through the same reader and stretch that detection uses."""

from collections.abc import Iterator

import numpy as np

from shipsight import geometry
from shipsight.geometry import Array
from shipsight.labels import Label, LabelledImage
from shipsight.scene import ReadOptions, open_scene
from shipsight.scene.pyramid import Pyramid
from shipsight.scene.windows import grid
from shipsight.training.detector.orient import orient_loose, orient_tight
from shipsight.training.detector.recipe import Boxes
from shipsight.training.detector.samples import Sample, Trust
from shipsight.training.settings import is_held_out

PIECE, PIECE_MARGIN = 2560, 256
MIN_IMAGES_TO_SPLIT = 12


def split(images: list[LabelledImage], share: float) -> tuple[list[LabelledImage], list[LabelledImage]]:
    """Training and validation parts."""
    if len(images) < MIN_IMAGES_TO_SPLIT:
        return images, []
    held = [is_held_out(image.path, share) for image in images]
    return [i for i, h in zip(images, held, strict=True) if not h], [i for i, h in zip(images, held, strict=True) if h]


def load_samples(image: LabelledImage, boxes: Boxes, options: ReadOptions) -> Iterator[Sample]:
    """One sample for an image or, for a large scene, one for each piece that holds a label."""
    labels = [label for label in image.labels if np.ptp(label.points, axis=0).min() > 0]
    with open_scene(image.path, options) as scene:
        for core in grid(scene.extent, PIECE, 1):
            window = core.padded(PIECE_MARGIN, scene.extent)
            inside = [
                label for label in labels if (label.hbb[2:] > window[:2]).all() and (label.hbb[:2] < window[2:]).all()
            ]
            if labels and not inside:
                continue
            pixels = scene.read(window)
            pyramid = Pyramid(pixels)
            ships = [_ship(label, np.array(window[:2]), boxes, pyramid) for label in inside]
            obb = np.reshape([ship[0] for ship in ships], (-1, 5))
            obb[:, 2:4] = np.maximum(obb[:, 2:4], 1.5)
            trust = np.array([ship[1] for ship in ships], int)
            yield Sample(pixels, scene.sensor == "sar", obb, trust, [ship[2] for ship in ships])


def _ship(label: Label, origin: Array, boxes: Boxes, pyramid: Pyramid) -> tuple[Array, Trust, Array]:
    points = label.points - origin
    if label.is_box and boxes == "tight":
        return orient_tight(pyramid, geometry.envelope(points)), Trust.HBB, points
    if label.is_box and boxes == "loose":
        return orient_loose(pyramid, geometry.envelope(points)), Trust.POSITION, points
    obb = geometry.corners_to_obb(label.corners[None] - origin)[0]
    return obb, Trust.OUTLINE if label.kind == "outline" else Trust.OBB, points
