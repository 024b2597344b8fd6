"""Label formats in and out."""

from shipsight.labels.dataset import Label, LabelledImage, keep_ships, require_images
from shipsight.labels.formats import BY_SUFFIX, WRITABLE, read_labels, write_labels
from shipsight.labels.locate import label_paths

__all__ = [
    "BY_SUFFIX",
    "WRITABLE",
    "Label",
    "LabelledImage",
    "keep_ships",
    "label_paths",
    "read_labels",
    "require_images",
    "write_labels",
]
