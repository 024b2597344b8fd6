"""Box the ships in class folders of chips with the shipped detector, to give its successor more kinds of ship.

A chip is known to be filled by one ship, so a detection that fills it is believed at any score. The chip is left
out if there is none, or if anything else in it is in doubt. The result is model-labelled.
"""

import argparse
from pathlib import Path

import numpy as np

import shipsight
from shipsight.labels import Label, LabelledImage, write_labels
from shipsight.scene import open_scene

MIN_FILL = 0.7  # of the chip's longer side
DOUBTFUL = 0.35, 0.6


def labelled(ships: shipsight.Ships) -> LabelledImage | None:
    image = ships.images[0]
    spans = (ships.hbb_xyxy[:, 2:] - ships.hbb_xyxy[:, :2]).max(axis=1)
    filling = np.flatnonzero(spans > MIN_FILL * max(image.size))
    believed = ships.score >= DOUBTFUL[1]
    believed[filling[:1]] = True
    with open_scene(image.path, image.options) as scene:
        mistaken = scene.sensor == "sar"  # a grey chip, which would be pasted among radar ships
    if mistaken or not len(filling) or (ships.score[~believed] > DOUBTFUL[0]).any():
        return None
    return LabelledImage(image.path, image.size, [Label(corners, "obb") for corners in ships.corners_xy[believed]])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder of chips for each type")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    folders = sorted(folder for folder in args.folder.iterdir() if folder.name != "non_ship")
    chips = shipsight.detect(folders, min_score=0.1).by_image()
    images = [image for image in map(labelled, chips) if image]
    write_labels(images, args.out)
    print(f"{len(images)} of {len(chips)} chips labelled in {args.out}")


if __name__ == "__main__":
    main()
