"""Popeye's unified labelling: any detection labels as image, instruction and answer."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random

import numpy as np

from shipsight import geometry
from shipsight.export.overlay import save_png
from shipsight.instructions import llava
from shipsight.instructions.codec import write_boxes
from shipsight.instructions.llava import Record, Round
from shipsight.labels import LabelledImage
from shipsight.parallel import in_parallel
from shipsight.scene import ReadOptions, open_scene
from shipsight.scene.pyramid import as_rgb
from shipsight.scene.windows import Window, grid

INSTRUCTIONS = {  # the paper's own come first
    "hbb": (
        "Please detect all ships using the horizontal bounding box.",
        "Give a horizontal box for every ship in this image.",
        "Where are the ships? Use axis-aligned boxes.",
        "Find each vessel, and mark it with an upright bounding box.",
    ),
    "obb": (
        "Please detect all ships using the oriented bounding box.",
        "Give an oriented box for every ship in this image.",
        "Where are the ships? Use rotated boxes.",
        "Find each vessel, and give the four corners of a box along its hull.",
    ),
    "count": ("How many ships are there?", "Count the ships in this image.", "What is the number of vessels here?"),
}
PAPERS_SHARE = 0.5
PLAIN_SUFFIXES = (".jpg", ".jpeg", ".png", ".bmp")
EMPTY_TILES_A_TILE = 0.25  # for each tile of a scene that has ships


@dataclass(frozen=True)
class Recipe:
    tile: int
    digits: int
    upright: bool
    """Whether a ship with only a horizontal box lies along an axis, so that this is its oriented box too."""
    seed: int
    reading: ReadOptions


def build_instructions(images: Sequence[LabelledImage], recipe: Recipe, out: Path) -> list[Record]:
    """Write them to `out`, and return them."""
    made = in_parallel(lambda image: list(_records(image, recipe, out)), images)
    records = [record for part in made for record in part]
    llava.write_files({"instructions": records}, out)
    return records


def counted_ships(count: int) -> str:
    return "There is 1 ship." if count == 1 else f"There are {count or 'no'} ships."


def _records(image: LabelledImage, recipe: Recipe, out: Path) -> Iterator[Record]:
    """An image that isn't a small 8-bit picture is written out as the tiles that the detector's reader would see."""
    name = llava.short_id(image.require_file(), out)
    rng = Random(f"{recipe.seed} {name}")
    hbb = np.array([label.hbb for label in image.labels]).reshape(-1, 2, 2)
    corners = np.array([label.corners for label in image.labels]).reshape(-1, 4, 2)
    oriented = np.array([recipe.upright or not label.is_box for label in image.labels], bool)
    with open_scene(image.path, recipe.reading) as scene:
        tiles = {tile: _within(hbb.mean(axis=1), tile, scene.extent) for tile in grid(scene.extent, recipe.tile, 1)}
        plain = len(tiles) == 1 and image.path.suffix.lower() in PLAIN_SUFFIXES and scene.stretch.white == 255
        held = [tile for tile, rows in tiles.items() if rows.any()]
        touched = geometry.hbb_to_corners(hbb.reshape(-1, 4))
        empty = [
            tile for tile, rows in tiles.items() if not _within(touched, tile, scene.extent).any() and not rows.any()
        ]
        for tile in held + rng.sample(empty, min(len(empty), max(1, round(EMPTY_TILES_A_TILE * len(held))))):
            stem = name if len(tiles) == 1 else f"{name}-{tile.left}-{tile.top}"
            path = image.path if plain else out / "tiles" / f"{stem}.png"
            if not plain:
                save_png(as_rgb(scene.read(tile)), path)
            rows, size = tiles[tile], (tile.width, tile.height)
            count = int(rows.sum())
            answers = {
                "hbb": write_boxes(np.clip(hbb[rows] - tile[:2], 0, size).reshape(-1, 4), size, recipe.digits),
                "obb": write_boxes(corners[rows] - tile[:2], size, recipe.digits) if oriented[rows].all() else "",
                "count": counted_ships(count),
            }
            for kind, answer in answers.items():
                papers, *others = INSTRUCTIONS[kind]
                question = papers if rng.random() < PAPERS_SHARE else rng.choice(others)
                about = {"id": f"{stem}-{kind}", "image": llava.relative(path, out), "kind": kind, "ships": count}
                if answer:
                    yield about | {"conversations": llava.conversations([Round(question, answer)])}


def _within(points: np.ndarray, tile: Window, extent: Window) -> np.ndarray:
    points = np.clip(points, 0, np.subtract(extent[2:], 0.5))
    return np.asarray(((points >= tile[:2]) & (points < tile[2:])).all(axis=-1))
