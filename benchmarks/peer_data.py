"""Write shipsight's training split as YOLO-OBB chips, so that a peer learns from the same ships at the same scale.

Box-only labels get the oriented boxes that shipsight's trainer estimates.
"""

import argparse
from pathlib import Path

import numpy as np

from shipsight import geometry
from shipsight.export.overlay import write_png
from shipsight.labels import Label, LabelledImage, read_labels, write_labels
from shipsight.scene import ReadOptions
from shipsight.scene.pyramid import as_rgb
from shipsight.training.detector import corpus
from shipsight.training.detector.recipe import DataSet, read_recipe

CHIP = 320


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recipe", type=Path)
    parser.add_argument("negatives", type=Path)
    parser.add_argument("--root", type=Path)
    parser.add_argument("--out", type=Path, required=True)
    args = parser.parse_args()
    rng, chips = np.random.default_rng(0), []
    for one in [*read_recipe(args.recipe, args.root), DataSet(labels=args.negatives)]:
        for image in corpus.split(read_labels(one.labels), 0.08)[0]:
            for sample in corpus.load_samples(image, one.boxes, ReadOptions()):
                size = np.array(sample.pixels.shape[1::-1])
                for _ in range(1 + len(sample.obb) // 4):
                    focus = rng.choice(sample.obb)[:2] + rng.uniform(-60, 60, 2) if len(sample.obb) else size / 2
                    corner = np.clip(focus - CHIP / 2, 0, np.maximum(size - CHIP, 0)).round()
                    path = args.out / "images" / "train" / f"{len(chips)}.png"
                    write_png(as_rgb(sample.pyramid.view((*corner + CHIP / 2, CHIP, CHIP, 0), (CHIP, CHIP))), path)
                    obb = geometry.scale_obb(sample.obb, 1, -corner)
                    inside = obb[((obb[:, :2] > 0) & (obb[:, :2] < CHIP)).all(axis=1)]
                    labels = [Label(corners, "obb") for corners in geometry.obb_to_corners(inside)]
                    chips.append(LabelledImage(path, (CHIP, CHIP), labels))
    write_labels(chips, args.out / "labels" / "train", "yolo-obb")
    (args.out / "few.txt").write_text("".join(f"{chip.path.resolve()}\n" for chip in chips[:: len(chips) // 32]))
    (args.out / "data.yaml").write_text(
        f"path: {args.out.resolve()}\ntrain: images/train\nval: few.txt\nnames: [ship]\n"
    )


if __name__ == "__main__":
    main()
