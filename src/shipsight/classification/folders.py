"""Images sorted into one folder for each type, and lists of the parts that they show."""

import csv
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from shipsight.errors import LabelError
from shipsight.labels.text import blame
from shipsight.scene import find_images

# Three of FGSC-23's folders aren't named for what they show. A set that has all three is taken to be that one.
FGSC23_NAMES = {"hovercraft": "tugboat", "landing_craft": "landing_ship", "tarawa_class": "amphibious_transport_dock"}


class TypedImage(NamedTuple):
    path: Path
    type: str


def type_name(text: str) -> str:
    """`Oil Tanker` and `oil-tanker` are `oil_tanker`."""
    return re.sub(r"[\s-]+", "_", text.strip().casefold())


def read_class_folders(root: Path, rename: Mapping[str, str] | None = None) -> list[TypedImage]:
    """Each image under `root`, with the type that its top folder names or that `rename` gives for that name."""
    if not root.is_dir():
        raise LabelError(f"{root}: isn't a folder. Name one that holds a folder of images for each type.")
    known = FGSC23_NAMES if all((root / name).is_dir() for name in FGSC23_NAMES) else {}
    names = known | {type_name(old): type_name(new) for old, new in (rename or {}).items()}
    images = []
    for path in map(Path, find_images(root)):
        if path.parent == root:
            raise LabelError(f"{path}: isn't in a type's folder. Name the folder that holds one folder for each type.")
        name = type_name(path.relative_to(root).parts[0])
        images.append(TypedImage(path, names.get(name, name)))
    return images


def read_parts(path: Path, root: Path | None) -> dict[Path, list[str]]:
    """The parts that each image shows. Its path is relative to `root`, or else to the list."""
    with blame(path, "a CSV with the columns image and visible"), path.open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, restval="")
        return {((root or path.parent) / row["image"]).resolve(): row["visible"].split() for row in rows}
