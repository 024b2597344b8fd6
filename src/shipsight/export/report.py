"""A report in one HTML file: each image's overview, and a table with a picture of each ship."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from shipsight import geometry
from shipsight.export.heat import crop, with_heat
from shipsight.export.summary import summarise
from shipsight.export.templating import jpeg_uri, render
from shipsight.geometry import Array
from shipsight.scene import Scene, open_scene
from shipsight.scene.nearby import visit
from shipsight.scene.scaled import overview
from shipsight.ships import UNSEEN_COLUMNS, Ships

OVERVIEW_SIDE, FEW_IMAGES, SMALL_OVERVIEW_SIDE = 2048, 8, 640
CHIP, MIN_REACH, BATCH = 128, 16, 64
ORDER = {"dark": 0, "no_coverage": 1, None: 2, "matched": 3}
HEADINGS = {
    "image": "Image",
    "id": "Id",
    "ais_status": "AIS",
    "score": "Score",
    "length_m": "Length, m",
    "width_m": "Width, m",
    "axis_deg": "Axis, °",
    "lon": "Longitude",
    "lat": "Latitude",
    "time": "Time",
    "on_land": "On land",
    "ambiguity": "Ambiguity",
    "mmsi": "MMSI",
    "ais_name": "Name",
    "ais_type": "Broadcast type",
    "ais_length_m": "Broadcast length, m",
    "ais_distance_m": "From AIS, m",
    "type": "Type",
    "size_class": "Size",
    "reason": "Why",
    "report_gap_s": "Nearest report, s",
}


def write(ships: Ships, draft: Path) -> None:
    side = OVERVIEW_SIDE if len(ships.images) <= FEW_IMAGES else SMALL_OVERVIEW_SIDE
    views = [_view(part, number, side) for number, part in enumerate(ships.by_image(), 1)]
    rows = sorted((row for view in views for row in view["rows"]), key=lambda row: ORDER[row.get("ais_status")])
    columns = [name for name in HEADINGS if any(row.get(name) not in (None, False) for row in rows)]
    hidden = {"image"} if len(views) == 1 else set()
    render(
        "report.html",
        draft,
        views=views,
        rows=rows,
        summary=summarise(ships),
        headings=HEADINGS,
        columns=[name for name in columns if name not in hidden],
        unseen=ships.unseen,
        unseen_columns=[name for name in UNSEEN_COLUMNS if name not in hidden],
    )


def _view(ships: Ships, number: int, side: int) -> dict[str, Any]:
    (image,) = ships.images
    rows, centres = ships.records(), ships.corners_xy.mean(axis=1).round(1).tolist()
    with open_scene(image.source, image.options) as scene:
        picture, _ = overview(scene, side)
        chips = visit(scene, ships.corners_xy, partial(_chips, ships), BATCH)
        for row, chip, centre in zip(rows, chips, centres, strict=True):
            row |= chip | {"anchor": f"ship-{number}-{row['id']}", "centre": centre}
        lonlat = np.array([(record["lon"], record["lat"]) for record in image.unseen]).reshape(-1, 2)
        unseen = scene.georef.to_pixels(lonlat).round(1).tolist() if scene.georef else []
    return {"image": image, "picture": jpeg_uri(picture), "rows": rows, "unseen": unseen}


def _chips(ships: Ships, scene: Scene, rows: Array) -> Iterator[dict[str, Any]]:
    corners = ships.corners_xy[rows]
    centres = corners.mean(axis=1)
    reaches = np.maximum(0.8 * np.ptp(corners, axis=1).max(axis=1, keepdims=True), MIN_REACH)
    boxes = np.hstack([centres - reaches, centres + reaches])
    outlines = (((corners - centres[:, None]) / reaches[:, None] + 1) * CHIP / 2).reshape(-1, 8).round(1).tolist()
    for box, obb, heat, outline in zip(
        boxes, geometry.corners_to_obb(corners), ships.heat[rows], outlines, strict=True
    ):
        pictures = [crop(scene, box, CHIP)]
        if heat.any():
            pictures.append(with_heat(pictures[0], box, geometry.hull_frame(obb), heat))
        yield {"pictures": list(map(jpeg_uri, pictures)), "outline": " ".join(map(str, outline))}
