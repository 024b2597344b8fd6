"""Pictures of images with their ships or labels drawn on them."""

from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np

from shipsight.errors import OutputError
from shipsight.files import staged
from shipsight.geometry import Array
from shipsight.labels import LabelledImage, label_paths
from shipsight.scene import ReadOptions, Scene, open_scene
from shipsight.scene.scaled import overview
from shipsight.ships import Ships

MAX_SIDE = 4096
MAX_CAPTIONS = 100
SMALLEST_BOX = 7  # a ship that would be drawn smaller gets a ring
COLOUR = (255, 214, 0)


def picture_paths(images: Sequence[Path], out: Path) -> list[Path]:
    return label_paths(images, out, ".png")


def plot(ships: Ships) -> Array:
    if len(ships.images) != 1:
        raise OutputError(f"these ships come from {len(ships.images)} images. Plot each of ships.by_image().")
    with open_scene(ships.images[0].source, ships.images[0].options) as scene:
        return _draw(
            scene,
            ships.shapes_xy,
            [f"{number} {kind}" for number, kind in zip(ships.id, ships.type, strict=True)],
        )


def write(ships: Ships, draft: Path) -> None:
    paths = picture_paths([image.path for image in ships.images], draft)
    for part, path in zip(ships.by_image(), paths, strict=True):
        write_png(plot(part), path)


def write_labelled(images: list[LabelledImage], draft: Path, options: ReadOptions) -> None:
    for image, path in zip(images, picture_paths([image.path for image in images], draft), strict=True):
        with open_scene(image.path, options) as scene:
            shapes, names = [label.points for label in image.labels], [label.name for label in image.labels]
            write_png(_draw(scene, shapes, names), path)


def write_png(rgb: Array, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(".png", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR))[1].tobytes())


def save_png(rgb: Array, path: Path) -> None:
    """Atomically."""
    with staged(path) as draft:
        write_png(rgb, draft)


def _draw(scene: Scene, shapes: list[Array], captions: list[str]) -> Array:
    canvas, zoom = overview(scene, MAX_SIDE)
    for shape, caption in zip(shapes, captions, strict=True):
        points = shape * zoom - 0.5
        if np.ptp(points, axis=0).max() < SMALLEST_BOX:
            cv2.circle(canvas, points.mean(axis=0).round().astype(int).tolist(), SMALLEST_BOX, COLOUR, 1, cv2.LINE_AA)
        else:
            cv2.polylines(canvas, [(points * 16).round().astype(np.int32)], True, COLOUR, 1, cv2.LINE_AA, shift=4)
        if len(shapes) <= MAX_CAPTIONS:
            x, y = points[points[:, 1].argmin()].astype(int).tolist()
            cv2.putText(canvas, caption, (x + 4, max(y - 5, 10)), cv2.FONT_HERSHEY_SIMPLEX, 0.4, COLOUR, 1, cv2.LINE_AA)
    return canvas
