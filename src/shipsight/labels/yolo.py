"""YOLO text files: a class number, then a centre box, four corners or a polygon, all in 0-1."""

from collections.abc import Sequence
from itertools import cycle
from pathlib import Path

import numpy as np

from shipsight.labels.dataset import Kind, Label, LabelledImage, class_names
from shipsight.labels.locate import ImageFinder, label_paths
from shipsight.labels.text import blame, parse_lines, write_text

NAME_FILES = ("data.yaml", "data.yml", "dataset.yaml", "classes.txt", "obj.names")
EXPECTED = "YOLO's class number, then cx cy w h or x y pairs, in 0-1"


def find_names(source: Path) -> dict[int, str]:
    """Class names from `source` if it is a YAML file, or else from the usual files at it or just above it."""
    folders = [source.resolve(), *source.resolve().parents[:3]]
    files = [source] * (source.suffix in (".yaml", ".yml")) + [at / name for at in folders for name in NAME_FILES]
    for file in filter(Path.is_file, files):
        with blame(file, "a list of class names"):
            text = file.read_text(encoding="utf-8-sig")
            names = _yaml_names(text) if file.suffix in (".yaml", ".yml") else text.strip().splitlines()
            pairs = names.items() if isinstance(names, dict) else enumerate(names)
            return {int(number): str(name).strip() for number, name in pairs}
    return {}


def _yaml_names(text: str) -> list[str] | dict[int, str]:
    import yaml

    try:
        return yaml.safe_load(text)["names"]
    except yaml.YAMLError as error:
        raise ValueError("this isn't valid YAML") from error


def read(file: Path, finder: ImageFinder, names: dict[int, str]) -> LabelledImage:
    image = finder.beside(file)
    size = LabelledImage(image, None, []).known_size()
    return LabelledImage(image, size, parse_lines(file, lambda words: _label(words, size, names), EXPECTED))


def _label(words: list[str], size: tuple[int, int], names: dict[int, str]) -> Label:
    number, *values = map(float, words)
    score = values.pop() if len(values) % 2 else None  # predictions end in their confidence
    if len(values) < 4 or number != int(number):
        raise ValueError("the line is too short, or has no class")
    if not -1 < min(values) <= max(values) < 2:
        raise ValueError("the coordinates aren't shares of the image")
    name = names.get(int(number), str(int(number)))
    pixels = [value * side for value, side in zip(values, cycle(size))]
    if len(pixels) == 4:
        x, y, width, height = pixels
        return Label.of_box([x - width / 2, y - height / 2, x + width / 2, y + height / 2], name, score=score)
    return Label.of_polygon(np.array(pixels).reshape(-1, 2), name, score)


def write(images: list[LabelledImage], draft: Path, kind: Kind) -> None:
    names = class_names(images) or ["ship"]
    paths = label_paths([image.path for image in images], draft, ".txt")
    for image, path in zip(images, paths, strict=True):
        size = image.known_size()
        write_text(path, "".join(_line(label, names, size, kind) for label in image.labels))
    if paths != [draft]:
        write_text(draft / "classes.txt", "".join(f"{name}\n" for name in names))


def _line(label: Label, names: Sequence[str], size: tuple[int, int], kind: Kind) -> str:
    shape = label.hbb if kind == "box" else label.corners if kind == "obb" else label.points
    shares = [min(max(value / side, 0), 1) for value, side in zip(shape.ravel().tolist(), cycle(size))]
    if kind == "box":
        left, top, right, bottom = shares
        shares = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
    return f"{names.index(label.name)} {' '.join(f'{value:.7f}' for value in shares)}\n"
