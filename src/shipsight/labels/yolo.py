"""YOLO text files: a class number, then a centre box, four corners or a polygon, all in 0-1."""

from collections.abc import Sequence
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
    name, points = names.get(int(number), str(int(number))), np.reshape(values, (-1, 2)) * size
    if len(points) == 2:
        return Label.of_box([*(points[0] - points[1] / 2), *(points[0] + points[1] / 2)], name, score=score)
    return Label.of_polygon(points, name, score)


def write(images: list[LabelledImage], draft: Path, kind: Kind) -> None:
    names = class_names(images) or ["ship"]
    paths = label_paths([image.path for image in images], draft, ".txt")
    for image, path in zip(images, paths, strict=True):
        size = image.known_size()
        write_text(path, "".join(_line(label, names, size, kind) for label in image.labels))
    if paths != [draft]:
        write_text(draft / "classes.txt", "".join(f"{name}\n" for name in names))


def _line(label: Label, names: Sequence[str], size: tuple[int, int], kind: Kind) -> str:
    shape = {"box": label.hbb.reshape(2, 2), "obb": label.corners, "outline": label.points}[kind]
    points = np.clip(shape / size, 0, 1)
    if kind == "box":
        points = np.array([points.mean(axis=0), points[1] - points[0]])
    return f"{names.index(label.name)} {' '.join(f'{value:.7f}' for value in points.ravel().tolist())}\n"
