"""The classifier's accuracy, what it declines, how faithful its explanations are, and its speed."""

import argparse
import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import torch

import shipsight
from shipsight import geometry
from shipsight.classification.classifier import MIRRORINGS
from shipsight.classification.examiner import Examiner
from shipsight.classification.folders import TypedImage, read_class_folders
from shipsight.classification.framing import chip_frame, cut
from shipsight.evaluation.classification import Outcomes, measures
from shipsight.labels import read_labels
from shipsight.models.folder import SHIPPED_CLASSIFIER
from shipsight.parallel import in_parallel
from shipsight.pipeline.pictures import examine_picture
from shipsight.scene import open_scene
from shipsight.scene.pyramid import Pyramid, as_rgb
from shipsight.training.classifier.export import read_weights
from shipsight.training.classifier.network import TypeNetwork
from shipsight.training.settings import is_held_out

sys.path.append(str(Path(__file__).parents[1] / "recipes"))
from ship_free import is_ship_free

VALIDATION_SHARE = 0.1
NEAR_MATCH = 0.9  # the correlation of two upright thumbnails


def read(path: Path) -> np.ndarray:
    with open_scene(path) as scene:
        return as_rgb(scene.read())


def resized(pixels: np.ndarray, enlarging: int) -> np.ndarray:
    size = np.maximum(np.array(pixels.shape[1::-1]) * 16 / max(pixels.shape), 1).round().astype(int).tolist()
    return cv2.resize(
        cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), pixels.shape[1::-1], interpolation=enlarging
    )


SPOILERS: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "shrunk to 16 px, enlarged smoothly": lambda pixels: resized(pixels, cv2.INTER_CUBIC),
    "shrunk to 16 px, enlarged in blocks": lambda pixels: resized(pixels, cv2.INTER_NEAREST),
    "blurred by 3% of the side": lambda pixels: cv2.GaussianBlur(pixels, (0, 0), 0.03 * max(pixels.shape)),
    "under 88% haze": lambda pixels: (0.12 * pixels + 0.88 * 215).astype(np.uint8),
    "at 8% of the light": lambda pixels: (0.08 * pixels).astype(np.uint8),
    "in heavy noise": lambda pixels: np.random.default_rng(0).normal(pixels, 120).clip(0, 255).astype(np.uint8),
}


class Benchmark:
    def __init__(self, data: Path, validation: bool) -> None:
        self.data, self.validation, self.split = data, validation, "train" if validation else "test"
        self.examiner = Examiner(SHIPPED_CLASSIFIER, None)
        self.chips = self.typed("fgsc23")
        self.verdicts = shipsight.classify([chip.path for chip in self.chips])
        self.ships = [
            (chip, verdict) for chip, verdict in zip(self.chips, self.verdicts, strict=True) if chip.type != "non_ship"
        ]

    def used(self, path: Path) -> bool:
        return not self.validation or is_held_out(path, VALIDATION_SHARE)

    def typed(self, name: str) -> list[TypedImage]:
        return [one for one in read_class_folders(self.data / "classify" / name / self.split) if self.used(one.path)]

    def judge(self, pictures: Iterable[np.ndarray]) -> list:
        def one(pixels: np.ndarray) -> object:
            with open_scene(pixels) as scene:
                return examine_picture(self.examiner, scene)

        return list(in_parallel(one, list(pictures)))

    def accuracy(self) -> None:
        outcomes = Outcomes.of([chip.type for chip in self.chips], self.verdicts.records())
        show("fgsc23", measures(outcomes))
        bins = np.minimum(outcomes.confidence * 10, 9).astype(int)
        print(
            f"calibration error {np.abs(np.bincount(bins, outcomes.right - outcomes.confidence)).sum() / len(bins):.1%}"
        )
        trained = [one for one in read_class_folders(self.data / "classify/fgsc23/train") if one not in self.chips]
        theirs, ours = (np.array([thumbnail(one.path) for one in group]) for group in (trained, self.chips))
        mirrored = (ours[:, ::y, ::x].reshape(len(ours), -1) for y in (1, -1) for x in (1, -1))
        nearest = np.max([one @ theirs.reshape(len(theirs), -1).T for one in mirrored], axis=(0, 2))
        show("without near matches", measures(outcomes, nearest < NEAR_MATCH))
        sides = self.typed("side_view")
        records = shipsight.classify([one.path for one in sides]).records()
        show("side_view", measures(Outcomes.of([one.type for one in sides], records)))

    def open_water(self) -> None:
        """Each chip is set in water of its own corners' colour. The detection over its middle is its ship."""

        def one(chip: TypedImage) -> str | None:
            pixels = read(chip.path)
            (height, width, _), margin = pixels.shape, max(pixels.shape) // 2 + 32
            colour = min((pixels[y, x] for y in (2, -3) for x in (2, -3)), key=lambda corner: int(corner.sum()))
            water = np.random.default_rng(0).normal(colour, 2, (height + 2 * margin, width + 2 * margin, 3))
            water = water.clip(1, 255).astype(np.uint8)
            water[margin:-margin, margin:-margin] = pixels
            found = shipsight.detect(water, classify=True)
            apart = np.hypot(*(found.corners_xy.mean(axis=1) - np.array(water.shape[1::-1]) / 2).T)
            return found.best_guess[apart.argmin()] if (apart < max(height, width) / 4).any() else None

        guesses = list(in_parallel(one, [chip for chip, _ in self.ships]))
        rows = [
            (guess == chip.type, alone.best_guess == chip.type)
            for guess, (chip, alone) in zip(guesses, self.ships, strict=True)
            if guess is not None
        ]
        (in_water, as_chips), share = np.mean(rows, axis=0), len(rows) / len(guesses)
        print(f"in open water: {share:.1%} detected; of those {in_water:.1%} right, against {as_chips:.1%} as chips")

    def declined(self) -> None:
        sets = {}
        for name in ("ucm", "flickr"):
            folder = self.data / "caption" / name
            rows = map(json.loads, (folder / "captions.jsonl").read_text(encoding="utf-8").splitlines())
            paths = [folder / row["image"] for row in rows if row["split"] == self.split and is_ship_free(row)]
            sets[name] = [read(path) for path in paths if self.used(path)]
        radar = [
            image for image in read_labels(self.data / "detect/ssdd" / f"{self.split}.json") if self.used(image.path)
        ]
        sets["SAR images"] = [read(image.path) for image in radar]
        boxes = [(image.labels[0].hbb + np.array([-8, -8, 8, 8])).clip(0).astype(int) for image in radar]
        sets["SAR ships"] = [
            pixels[y0:y1, x0:x1] for pixels, (x0, y0, x1, y1) in zip(sets["SAR images"], boxes, strict=True)
        ]
        sets |= {name: [spoil(read(chip.path)) for chip, _ in self.ships[::3]] for name, spoil in SPOILERS.items()}
        for name, pictures in sets.items():
            causes = Counter(verdict.cause for verdict in self.judge(pictures))
            print(f"{name}: {1 - causes[None] / len(pictures):.1%} of {len(pictures)} declined", causes.most_common(3))

    def faithfulness(self) -> None:
        """The square that the explanation names, or one elsewhere on the keel, is filled with the mean colour."""

        def drops(pair: tuple) -> list[float]:
            (chip, verdict), classifier = pair, self.examiner.classifier
            pixels, frame, (*centre, reach) = read(chip.path), verdict.frame, verdict.evidence
            keel = frame[:2] + geometry.rotate(np.linspace([-0.33, 0], [0.33, 0], 21) * frame[2], frame[4])
            others = keel[np.hypot(*(keel - centre).T) >= 2 * reach]
            lost = []
            for place in (centre, np.random.default_rng(len(pixels) * pixels.shape[1]).choice(others)):
                square = geometry.obb_to_corners(np.array([[*place, 2 * reach, 2 * reach, frame[4]]]))[0]
                hidden = cv2.fillConvexPoly(
                    pixels.copy(), square.round().astype(np.int32), pixels.mean(axis=(0, 1)).tolist()
                )
                odds = classifier.probabilities(classifier.look(Pyramid(hidden), frame, verdict.viewpoint))
                lost.append(verdict.confidence - odds[verdict.type])
            return lost

        pointed, elsewhere = np.mean(
            list(in_parallel(drops, [pair for pair in self.ships if pair[1].suitable])), axis=0
        )
        print(f"confidence lost: {pointed:.3f} where it points, and {elsewhere:.3f} elsewhere")

    def speed(self) -> None:
        """From files to explanations, and again with the same network run by eager PyTorch in the same threads."""
        weights = read_weights(SHIPPED_CLASSIFIER)
        network = TypeNetwork(len(weights["head.bias"])).eval()
        network.load_state_dict(weights, strict=False)
        paths = [chip.path for chip in self.chips]

        def rate() -> float:
            start = time.perf_counter()
            shipsight.classify(paths)
            return len(paths) / (time.perf_counter() - start)

        def eager(pixels: np.ndarray) -> np.ndarray:
            with torch.inference_mode():
                return network(torch.from_numpy(pixels)).numpy()

        ours, strips = rate(), np.array([cut(Pyramid(x), chip_frame(x)) for x in map(read, paths[:192])])
        start = time.perf_counter()
        for batch in np.array_split(strips, 24):
            eager(batch)
        batched = len(strips) / len(MIRRORINGS["overhead"]) / (time.perf_counter() - start)
        torch.set_num_threads(1)
        with mock.patch("shipsight.classification.classifier.Network", lambda _: eager):
            theirs = rate()
        print(
            f"ships a second: {ours:.0f}; with PyTorch {theirs:.0f}; PyTorch's network alone, in batches, {batched:.0f}"
        )


def thumbnail(path: Path) -> np.ndarray:
    pixels = read(path)
    grey = cv2.resize(
        cut(Pyramid(pixels), chip_frame(pixels))[28:-28, 24:-24].mean(axis=2), (52, 10), interpolation=cv2.INTER_AREA
    )
    return (grey - grey.mean()) / max(np.linalg.norm(grey - grey.mean()), 1e-6)


def show(title: str, row: dict) -> None:
    print(f"{title}:", ", ".join(f"{name} {round(value, 1):g}" for name, value in row.items() if value is not None))


def main() -> None:
    parts = ("accuracy", "open_water", "declined", "faithfulness", "speed")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--validation", action="store_true", help="use the held-out part of train, in place of test")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    args = parser.parse_args()
    benchmark = Benchmark(args.data, args.validation)
    for part in args.only:
        getattr(benchmark, part)()


if __name__ == "__main__":
    main()
