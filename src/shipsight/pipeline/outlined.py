"""Adding outlines to ships."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from shipsight import geometry
from shipsight.detection.outlines import POINTS, Masker, MaskHead, cut, outlines
from shipsight.geometry import Array
from shipsight.models.folder import SHIPPED_MASKS
from shipsight.scene import Scene
from shipsight.scene.nearby import visit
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

    def trace(near: Scene, rows: Array) -> Iterator[Array]:
        return outlines(masker, (cut(masker, near, one) for one in obb[rows]))

    points = np.reshape(visit(scene, ships.corners_xy, trace, masker.batch), (-1, POINTS, 2)).clip(0, scene.extent[2:])
    lonlat, traced = np.full_like(points, np.nan), np.isfinite(points[:, 0, 0])
    if scene.georef:
        lonlat[traced] = scene.georef.to_lonlat(points[traced])
    return replace(ships, outline_xy=points, outline_lonlat=lonlat)
