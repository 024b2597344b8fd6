"""A report in one HTML file: each image's overview, and a table with a picture of each ship."""

import base64
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from shipsight.export.summary import summarise
from shipsight.export.templating import render
from shipsight.geometry import Array
from shipsight.scene import Scene, open_scene
from shipsight.scene.pyramid import as_rgb
from shipsight.scene.scaled import overview, surroundings
from shipsight.ships import UNSEEN_COLUMNS, Ships

OVERVIEW_SIDE, FEW_IMAGES, SMALL_OVERVIEW_SIDE = 2048, 8, 640
CHIP, MIN_REACH = 128, 16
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
    rows, centres = ships.records(), ships.corners_xy.mean(axis=1)
    with open_scene(image.source, image.options) as scene:
        picture, _ = overview(scene, side)
        for at in np.argsort(centres[:, 1]):  # from the top down, as a file is best read
            rows[at] |= _chip(scene, ships.corners_xy[at]) | {"anchor": f"ship-{number}-{rows[at]['id']}"}
            rows[at]["centre"] = centres[at].round(1).tolist()
        lonlat = np.array([(record["lon"], record["lat"]) for record in image.unseen]).reshape(-1, 2)
        unseen = scene.georef.to_pixels(lonlat).round(1).tolist() if scene.georef else []
    return {"image": image, "picture": _jpeg(picture), "rows": rows, "unseen": unseen}


def _chip(scene: Scene, corners: Array) -> dict[str, str]:
    centre, reach = corners.mean(axis=0), max(0.8 * np.ptp(corners, axis=0).max(), MIN_REACH)
    pyramid, corner = surroundings(scene, centre, reach)
    pixels = as_rgb(pyramid.view([*(centre - corner), 2 * reach, 2 * reach, 0], (CHIP, CHIP)))
    outline = ((corners - centre) / reach + 1) * CHIP / 2
    return {"picture": _jpeg(pixels), "outline": " ".join(f"{value:.1f}" for value in outline.ravel())}


def _jpeg(rgb: Array) -> str:
    _, encoded = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, 82])
    return "data:image/jpeg;base64," + base64.b64encode(encoded.tobytes()).decode()
