"""Results and labels as one file each. None of them tells where the server keeps a scene."""

import shutil
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from shipsight.assistant.inventory import Inventory
from shipsight.classification.outputs import NON_SHIP
from shipsight.export.formats import WRITERS
from shipsight.export.heat import crop, margined
from shipsight.export.overlay import write_png
from shipsight.ships import Ships

SUFFIXES = {format: f".{format}" for format in WRITERS} | {"coco": ".json", "coco-rle": ".json"}
SUFFIXES |= {"voc": ".xml", "hrsc": ".xml"}
MAX_CHIP = 1024


def renamed(ships: Ships) -> Ships:
    """With the file's name in place of its path."""
    (image,), name = ships.images, ships.images[0].path.name
    image = replace(image, name=name, unseen=[record | {"image": name} for record in image.unseen])
    return replace(ships, images=(image,), image=np.full(len(ships), name, object))


def write_results(ships: Ships, format: str, folder: Path) -> Path:
    """A format of several files is zipped."""
    (out := folder / "results").mkdir()
    (image,), stem = ships.images, ships.images[0].path.stem
    if format not in WRITERS:  # labels name their image by its place beside them
        ships = replace(ships, images=(replace(image, source=out / image.name),))
    ships.save(out / f"{stem}{'-ships' * (format in WRITERS)}{SUFFIXES.get(format, '.txt')}", format)
    first, *others = (path for path in out.rglob("*") if path.is_file())
    return Path(shutil.make_archive(str(folder / f"{stem}-{format}"), "zip", out)) if others else first


def write_labels(inventory: Inventory, folder: Path) -> Path:
    """A zip for `shipsight train`: the image with every ship not rejected, and chips of the reviewed ones by type."""
    image, known = inventory.image, inventory.known
    labels = write_results(inventory.ships.unoutlined(0), "coco", folder)
    reviewed = inventory.typed(known[known.review != ""])
    with zipfile.ZipFile(path := folder / f"{image.path.stem}-labels.zip", "w", strict_timestamps=False) as archive:
        archive.write(labels, "labels.json")
        if image.path.is_file() and image.path.suffix.lower() != ".vrt":
            archive.write(image.path, image.name)
        for ship in reviewed[reviewed.cause != "radar"]:
            if type := NON_SHIP if ship.review[0] == "rejected" else ship.type[0]:
                box = margined(ship.hbb_xyxy[0], 0.05)
                write_png(
                    crop(inventory.scene, box, min(MAX_CHIP, int((box[2:] - box[:2]).max()))), folder / "chip.png"
                )
                archive.write(folder / "chip.png", f"types/{type}/{image.path.stem}-{ship.id[0]}.png")
    return path
