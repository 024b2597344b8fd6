"""What to train the detector on."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

Boxes = Literal["tight", "upright", "loose"]


class DataSet(Struct, forbid_unknown_fields=True):
    labels: Path
    images: Path | None = None
    classes: list[str] | None = None
    boxes: Boxes = "tight"
    """What a horizontal box means: it hugs a ship at any angle, hugs one that lies upright, or only marks one."""
    validate: bool = True
    """False for labels that are good enough to learn from, but not to be scored against."""
    weight: Annotated[float, Meta(gt=0)] | None = None
    """The set's share of the training crops. By default it is half the root of its number of images."""
