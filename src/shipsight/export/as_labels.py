"""Detections in the form that the label writers take."""

from shipsight.labels import Label, LabelledImage
from shipsight.ships import PIXEL_COLUMNS, Ships

CARRIED_ELSEWHERE = {"image", "score", *PIXEL_COLUMNS}


def as_labels(ships: Ships) -> list[LabelledImage]:
    return [LabelledImage(part.images[0].path, part.images[0].size, _labels(part)) for part in ships.by_image()]


def _labels(ships: Ships) -> list[Label]:
    labels = []
    for record, corners, hbb in zip(ships.records(), ships.corners_xy, ships.hbb_xyxy, strict=True):
        extra = {key: value for key, value in record.items() if key not in CARRIED_ELSEWHERE and value is not None}
        labels.append(Label(corners, "obb", score=record["score"], tight_hbb=hbb, attributes=extra))
    return labels
