"""From class folders, detection labels and lists of visible parts to chips."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from shipsight.classification.folders import read_class_folders
from shipsight.classification.framing import CHIP_SIDE, chip_frame
from shipsight.classification.outputs import View
from shipsight.geometry import Array
from shipsight.labels import LabelledImage, read_labels
from shipsight.scene import open_scene
from shipsight.scene.pyramid import Pyramid, as_rgb, halve

MIN_SHIP = {"overhead": 64, "side": 64, "radar": 16}  # pixels
MAX_SHIP_IN_BACKGROUND = 0.2  # of the crop's side


class ChipSet(Struct, forbid_unknown_fields=True):
    path: Path
    """Class folders, or a label file. Labels teach only the view: their ships, or for `none` what lies between."""
    view: View = "overhead"
    rename: dict[str, str] = {}
    weight: Annotated[float, Meta(gt=0)] | None = None
    """The set's share of the training strips. By default it is a fiftieth of its number of chips, and at least 3."""


@dataclass(frozen=True, eq=False)
class Chip:
    source: Path
    pyramid: Pyramid
    frame: Array
    view: View
    type: str | None
    parts: list[str] | None


def load_chips(one: ChipSet, parts: dict[Path, list[str]], rng: np.random.Generator) -> list[Chip]:
    def chip(source: Path, pixels: Array, kind: str | None) -> Chip:
        while max(pixels.shape) > CHIP_SIDE:
            pixels = halve(pixels)
        pixels = as_rgb(pixels)
        return Chip(source, Pyramid(pixels), chip_frame(pixels), one.view, kind, parts.get(source.resolve()))

    if one.path.is_dir():
        typed = one.view in ("overhead", "side")
        images = read_class_folders(one.path, one.rename)
        return [chip(path, _read(path), kind if typed else None) for path, kind in images]
    images_with_labels = read_labels(one.path)
    return [chip(image.path, crop, None) for image in images_with_labels for crop in _crops(image, one.view, rng)]


def _read(path: Path) -> Array:
    with open_scene(path) as scene:
        return scene.read()


def _crops(image: LabelledImage, view: View, rng: np.random.Generator) -> Iterator[Array]:
    pixels = _read(image.require_file())
    size = np.array(pixels.shape[1::-1])
    ships = np.array([label.hbb for label in image.labels]).reshape(-1, 4)
    lengths = (ships[:, 2:] - ships[:, :2]).max(axis=1)
    whole = np.array([0, 0, *size])
    if view == "none":
        side = np.minimum(size.min() * rng.uniform(0.3, 0.9, (2, 2)), size)
        corner = rng.random((2, 2)) * (size - side)
        boxes = [
            box
            for box in (whole, *np.hstack([corner, corner + side]))
            if not np.any(
                (np.minimum(ships[:, 2:], box[2:]) > np.maximum(ships[:, :2], box[:2])).all(axis=1)
                & (lengths > MAX_SHIP_IN_BACKGROUND * (box[2:] - box[:2]).max())
            )
        ]
    else:
        margin = lengths * rng.uniform(0, 0.6 if view == "radar" else 0.1, len(ships))
        boxes = list((ships + margin[:, None] * [-1, -1, 1, 1])[lengths >= MIN_SHIP[view]][:3])
        boxes += [whole] * (view == "radar")
    for box in boxes:
        left, top, right, bottom = np.clip(box, 0, np.tile(size, 2)).astype(int)
        if min(right - left, bottom - top) >= 8:
            yield pixels[top:bottom, left:right].copy()
