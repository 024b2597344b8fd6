"""DOTA text files: eight pixel coordinates, a class and a difficult flag on each line."""

from pathlib import Path

import numpy as np

from shipsight.labels.dataset import Label, LabelledImage
from shipsight.labels.locate import ImageFinder, label_paths
from shipsight.labels.text import parse_lines, write_text

HEADERS = ("imagesource:", "gsd:", "acquisition")


def is_dota(words: list[str]) -> bool:
    """YOLO lines hold numbers alone, and none after the first is much over 1."""
    try:
        return np.array(words, float)[1:].max(initial=0) > 2 and len(words) == 10
    except ValueError:
        return words[0].startswith(HEADERS) or len(words) in (9, 10)


def read(file: Path, finder: ImageFinder) -> LabelledImage:
    labels = parse_lines(file, _label, "DOTA's x1 y1 x2 y2 x3 y3 x4 y4 class difficult")
    return LabelledImage(finder.beside(file), None, labels)


def _label(words: list[str]) -> Label | None:
    if words[0].startswith(HEADERS):
        return None
    if len(words) not in (9, 10):
        raise ValueError(f"the line has {len(words)} fields")
    difficult = len(words) == 10 and int(words[9]) > 0
    return Label(np.array(words[:8], float).reshape(4, 2), "obb", words[8], difficult)


def write(images: list[LabelledImage], draft: Path) -> None:
    for image, path in zip(images, label_paths([image.path for image in images], draft, ".txt"), strict=True):
        write_text(path, "".join(map(_line, image.labels)))


def _line(label: Label) -> str:
    corners = " ".join(f"{value:.2f}" for value in label.corners.ravel().tolist())
    return f"{corners} {'-'.join(label.name.split())} {int(label.difficult)}\n"
