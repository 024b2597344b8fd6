"""Adding outlines to ships."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from shipsight import geometry
from shipsight.detection.outlines import POINTS, Masker, MaskHead, cut, outlines
from shipsight.geometry import Array
from shipsight.models.folder import SHIPPED_MASKS
from shipsight.parallel import in_parallel
from shipsight.scene import Scene
from shipsight.ships import Ships

SAM = "facebook/sam-vit-base"


def load_masker(model: str | None) -> Masker:
    """`model` is "sam", a SAM's name or folder, or a folder that `shipsight train masks` wrote."""
    folder = Path(model or SHIPPED_MASKS)
    if not model or not (model == "sam" or model.startswith("facebook/sam-") or (folder / "config.json").exists()):
        return MaskHead(folder)
    from shipsight.vlm.sam import Sam

    return Sam(SAM if model == "sam" else model)


def with_outlines(masker: Masker, scene: Scene, ships: Ships) -> Ships:
    obb = geometry.corners_to_obb(ships.corners_xy)
    order = np.argsort(obb[:, 1], kind="stable")  # as a file is best read
    points = np.empty((len(ships), POINTS, 2))

    def trace(rows: Array) -> None:
        points[rows] = [*outlines(masker, (cut(masker, scene, one) for one in obb[rows]))]

    list(in_parallel(trace, [order[at : at + masker.batch] for at in range(0, len(order), masker.batch)]))
    points = points.clip(0, scene.extent[2:])
    lonlat, traced = np.full_like(points, np.nan), np.isfinite(points[:, 0, 0])
    if scene.georef:
        lonlat[traced] = scene.georef.to_lonlat(points[traced])
    return replace(ships, outline_xy=points, outline_lonlat=lonlat)
