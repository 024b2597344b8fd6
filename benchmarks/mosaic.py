"""The benchmark scene: a uint16 GeoTIFF tiled from labelled SAR images, so that every window has content."""

import argparse
import itertools
from pathlib import Path

import numpy as np
from rasterio import Affine

from shipsight.labels import Label, LabelledImage, read_labels, write_labels
from shipsight.scene import open_scene
from shipsight.scene.generated import write_geotiff

GAIN = 257
# At 1.25 m every ship has a possible length. The scene straddles the Dutch coast, so the land filter has work to do.
TRANSFORM = Affine(1.25, 0, 555_000, 0, -1.25, 5_775_000)


def tile_images(labels: Path, width: int, height: int) -> tuple[np.ndarray, list[Label]]:
    """(H, W, C) pixels and their ships. Images of like height share a row, and none is cut."""
    tiles = []
    for image in read_labels(labels):
        with open_scene(image.path) as scene:
            tiles.append((scene.read(), image.labels))
    if np.median([np.ptp(pixels, axis=2).mean() for pixels, _ in tiles]) < 1:
        tiles = [(pixels[..., :1].copy(), shapes) for pixels, shapes in tiles]
    tiles.sort(key=lambda tile: -len(tile[0]))
    # Gaps hold the calmest image's sea, so no part of the scene is blank.
    sea = min((pixels for pixels, _ in tiles if np.median(pixels) > 10), key=lambda pixels: pixels[:96, :96].max())
    canvas = np.pad(sea[:96, :96], ((0, height - 96), (0, width - 96), (0, 0)), "symmetric")
    ships, x, y, row_height = [], 0, 0, 0
    for pixels, shapes in itertools.cycle(tiles):
        tall, wide, _ = pixels.shape
        if x + wide > width:
            x, y, row_height = 0, y + row_height, 0
        if y + tall > height:
            break
        canvas[y : y + tall, x : x + wide] = pixels
        ships += [Label(shape.points + np.array([x, y]), shape.kind) for shape in shapes]
        x, row_height = x + wide, max(row_height, tall)
    return canvas, ships


def build_mosaic(labels: Path, out: Path, width: int, height: int) -> None:
    """Write `out` and, beside it, its ships as COCO."""
    canvas, ships = tile_images(labels, width, height)
    write_geotiff(out, canvas * np.uint16(GAIN), transform=TRANSFORM, tiled=True, blockxsize=512, blockysize=512)
    write_labels([LabelledImage(out, (width, height), ships)], out.with_suffix(".json"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in (("labels", Path), ("out", Path), ("width", int), ("height", int)):
        parser.add_argument(name, type=kind)
    build_mosaic(**vars(parser.parse_args()))
