"""Detections in the form that the label writers take."""

from shipsight.labels import Label, LabelledImage
from shipsight.ships import PIXEL_COLUMNS, Ships

CARRIED_ELSEWHERE = {"image", "score", *PIXEL_COLUMNS}


def as_labels(ships: Ships, outlines: bool = False) -> list[LabelledImage]:
    """With `outlines`, a ship that has one is given by it, and not by its oriented box."""
    parts = ships.by_image()
    return [LabelledImage(part.images[0].path, part.images[0].size, _labels(part, outlines)) for part in parts]


def _labels(ships: Ships, outlines: bool) -> list[Label]:
    labels, shapes = [], ships.shapes_xy if outlines else ships.corners_xy
    further = [column for column in ships.columns if column not in CARRIED_ELSEWHERE]
    for record, points, hbb in zip(ships.records(), shapes, ships.hbb_xyxy, strict=True):
        extra = {column: record[column] for column in further if record[column] is not None}
        labels.append(
            Label(
                points, "obb" if len(points) == 4 else "outline", score=record["score"], tight_hbb=hbb, attributes=extra
            )
        )
    return labels
