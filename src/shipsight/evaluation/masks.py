"""Masks against labelled outlines, given the true boxes."""

from collections.abc import Iterator

import numpy as np
import shapely

from shipsight import geometry
from shipsight.detection.outlines import Crop, Masker, cut, outlines
from shipsight.evaluation.detection import Boxes
from shipsight.geometry import Array
from shipsight.labels import Label, LabelledImage
from shipsight.scene import ReadOptions, open_scene


def measure_masks(masker: Masker, images: list[LabelledImage], boxes: Boxes, options: ReadOptions) -> dict[str, float]:
    """IoU is between polygons, and an empty mask scores 0. Ships that have only a box are left out."""
    outlined = [[label for label in image.labels if label.kind == "outline"] for image in images]

    def crops() -> Iterator[Crop]:
        for image, labels in zip(images, outlined, strict=True):
            with open_scene(image.require_file(), options) as scene:
                for label in labels:
                    yield cut(masker, scene, geometry.corners_to_obb(_box(label, boxes)[None])[0])

    truth = [label for labels in outlined for label in labels]
    shapes = {
        "iou": [*outlines(masker, crops())],
        "filled_obb_iou": [_box(label, "obb") for label in truth],
        "filled_hbb_iou": [_box(label, "hbb") for label in truth],
    }
    means = {name: round(float(np.mean([*map(_iou, found, truth)])), 3) for name, found in shapes.items()}
    return {"outlines": len(truth)} | means


def _box(label: Label, boxes: Boxes) -> Array:
    return label.corners if boxes == "obb" else geometry.hbb_to_corners(label.hbb[None])[0]


def _iou(points: Array, label: Label) -> float:
    if np.isnan(points).any():
        return 0
    found, true = (shapely.make_valid(shapely.polygons(one)) for one in (points, label.points))
    return float(found.intersection(true).area / max(found.union(true).area, 1e-9))
