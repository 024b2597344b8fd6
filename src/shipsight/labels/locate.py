"""Finding the image that a label file describes."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from shipsight.errors import LabelError, OutputError
from shipsight.scene import IMAGE_SUFFIXES

IMAGE_FOLDERS = ("images", "JPEGImages", "AllImages")


class ImageFinder:
    """Looks in the folder that the user named, or else where each format's usual layout keeps its images."""

    def __init__(self, labels: Path, images: Path | None = None) -> None:
        self.home = home = labels if labels.is_dir() else labels.parent
        self.images = images
        parent = Path(os.path.normpath(home / ".."))
        usual = [
            parent.parent / "images" / home.absolute().name,  # labels/train beside images/train
            parent / labels.stem.split("_")[-1],  # annotations/instances_train.json beside train/
            *(parent / name for name in IMAGE_FOLDERS),
        ]
        self._roots = [images] if images else [home, *usual]

    def find(self, name: str) -> Path:
        """The image with this path or file name. Where there is none, the path that it would have."""
        relative = Path(name.replace("\\", "/"))
        for root in self._roots:
            if (root / relative).is_file():
                return Path(os.path.normpath(root / relative))
        return self._nearest(relative.stem, self.home / relative) or self._roots[0] / relative

    def beside(self, label_file: Path) -> Path:
        """The image that shares a label file's stem. Where there is none, a path that it might have."""
        return self._nearest(label_file.stem, label_file) or self._roots[0] / f"{label_file.stem}.png"

    def unlabelled(self, label_files: Sequence[Path], labelled: set[Path]) -> list[Path]:
        """The images that have no label file because they show nothing.

        That holds in YOLO's own layouts, where labels lie with their images or `labels` mirrors `images`. Any other
        folder may hold another split's images, whose ships would then count as background.
        """
        mirrors = {
            Path(*("images" if part == "labels" else part for part in folder.resolve().parts))
            for folder in {file.parent for file in label_files}
        }
        others = sorted({path for paths in self._by_stem.values() for path in paths} - labelled)
        return [path for path in others if path.parent.resolve() in mirrors]

    def _nearest(self, stem: str, hint: Path) -> Path | None:
        def likeness(path: Path) -> tuple[int, bool]:
            return len(set(path.parent.parts) & set(hint.parent.parts)), path.suffix == hint.suffix

        found = sorted(self._by_stem.get(stem, []), key=likeness, reverse=True)
        if len(found) > 1 and likeness(found[0]) == likeness(found[1]):
            raise LabelError(f"{hint}: could describe {found[0]} or {found[1]}. Name the image folder with --images.")
        return found[0] if found else None

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        """The images under the first place that has any."""
        found = defaultdict(list)
        for root in self._roots:
            if self.images and self.images.is_file():
                return {root.stem: [root]}
            for path in sorted(root.rglob("*")):
                if path.suffix.lower() in IMAGE_SUFFIXES and not path.name.startswith("."):
                    found[path.stem].append(path)
            if found:
                break
        return found


def label_paths(images: Sequence[Path], out: Path, suffix: str) -> list[Path]:
    """Where each image's own file goes: `out` itself if it names a file, or else under it, in the images' layout."""
    if out.suffix.lower() in (".txt", ".xml", ".png"):
        if len(images) != 1:
            raise OutputError(f"{out.name}: can hold one image, not {len(images)}. Name a folder, and give --format.")
        return [out]
    images = [Path(os.path.normpath(image.absolute())) for image in images]
    root = os.path.commonpath([image.parent for image in images]) if images else ""
    owners: dict[Path, Path] = {}
    for image in images:
        path = out / image.relative_to(root).with_suffix(suffix)
        if path in owners:
            raise OutputError(f"{owners[path]} and {image} would share the file {path.name}. Rename one of them.")
        owners[path] = image
    return list(owners)
