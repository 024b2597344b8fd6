"""Writing what `classify` found."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from shipsight import geometry
from shipsight.errors import OutputError
from shipsight.export.heat import crop, with_heat
from shipsight.export.overlay import write_png
from shipsight.export.table import write_records
from shipsight.export.templating import jpeg_uri, render
from shipsight.files import spare_inputs, staged
from shipsight.geometry import Array
from shipsight.scene import open_scene
from shipsight.verdicts import COLUMNS, Verdict, Verdicts

SUFFIXES = (".csv", ".json", ".html", ".png")
PICTURE, REPORT_PICTURE = 640, 240


def check_output(path: Path, inputs: Sequence[Path]) -> None:
    if path.suffix.lower() not in SUFFIXES or path.is_dir():
        raise OutputError(f"{path}: isn't a file in a known format. End the name in {', '.join(SUFFIXES)}.")
    if path.suffix.lower() == ".png" and len(inputs) != 1:
        raise OutputError(f"{path}: can hold one image, not {len(inputs)}. Name an .html file.")
    spare_inputs([path], inputs)


def save(verdicts: Verdicts, path: Path) -> None:
    check_output(path, [Path(verdict.image) for verdict in verdicts])
    suffix = path.suffix.lower()
    with staged(path) as draft:
        if suffix == ".csv":
            write_records(draft, COLUMNS, verdicts.records())
        elif suffix == ".json":
            draft.write_text(json.dumps([verdict.full_record() for verdict in verdicts]) + "\n", encoding="utf-8")
        elif suffix == ".png":
            write_png(plot(verdicts[0]), draft)
        else:
            rows = [verdict.record() | {"picture": jpeg_uri(plot(verdict, REPORT_PICTURE))} for verdict in verdicts]
            render("verdicts.html", draft, rows=rows)


def plot(verdict: Verdict, side: int = PICTURE) -> Array:
    if verdict.source is None:
        raise OutputError("this verdict has no image to draw on. Use one that classify gave.")
    with open_scene(*verdict.source) as scene:
        box = np.clip(geometry.envelope(geometry.obb_to_corners(verdict.frame[None]))[0], 0, scene.extent[2:] * 2)
        return with_heat(crop(scene, box, side), box, verdict.frame, verdict.heat)
