"""COCO JSON: boxes, polygons and run-length masks."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from shipsight import geometry
from shipsight.labels import rle
from shipsight.labels.dataset import Label, LabelledImage, class_names
from shipsight.labels.locate import ImageFinder
from shipsight.labels.text import blame


def read(path: Path, finder: ImageFinder) -> list[LabelledImage]:
    with blame(path, "COCO JSON with images and annotations"):
        return _parse(json.loads(path.read_bytes()), finder)


def _parse(coco: Any, finder: ImageFinder) -> list[LabelledImage]:
    if not isinstance(coco, dict):
        raise ValueError("this is a list of results, with no images; `shipsight eval detect` reads it as predictions")
    names = categories(coco)
    images = {}
    for entry in coco["images"]:
        size = (int(entry["width"]), int(entry["height"])) if entry.get("width") else None
        images[entry["id"]] = LabelledImage(finder.find(entry["file_name"]), size, [])
    for entry in coco.get("annotations", []):
        if entry["image_id"] not in images:
            raise ValueError(f"an annotation refers to image {entry['image_id']!r}, which isn't listed")
        images[entry["image_id"]].labels.append(parse_annotation(entry, names))
    return list(images.values())


def categories(coco: dict[str, Any]) -> dict[Any, str]:
    return {category["id"]: category["name"] for category in coco.get("categories", [])}


def parse_annotation(entry: dict[str, Any], names: dict[Any, str]) -> Label:
    category = entry.get("category_id", "ship")
    name = names.get(category, str(category))
    shape, attributes = entry.get("segmentation"), entry.get("attributes") or {}
    difficult, score = bool(entry.get("difficult")), float(entry["score"]) if "score" in entry else None
    if isinstance(shape, dict):  # CVAT marks a single ship's mask as a crowd, so `iscrowd` means nothing here
        points = rle.outline(shape)
    else:
        points = np.array([value for part in shape or [] for value in part], float).reshape(-1, 2)
        if len(shape or []) > 1:
            points = rle.convex_outline(points)
    hbb = None
    if entry.get("bbox") or not len(points):
        x, y, width, height = entry["bbox"]
        hbb = np.array([x, y, x + width, y + height], float)
        if not len(points):
            return Label.of_box(hbb, name, difficult, score)
    if len(points) == 4:
        return Label(points, "obb", name, difficult, score, hbb, attributes)
    return Label(points, "outline", name, difficult, score, attributes=attributes)


def write(images: list[LabelledImage], draft: Path, home: Path, masks: bool = False) -> None:
    """`home` is the folder that the file will stand in: image paths are relative to it."""
    numbers = {name: number for number, name in enumerate(class_names(images) or ["ship"], 1)}
    entries: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, image in enumerate(images, 1):
        width, height = image.known_size()
        file_name = Path(os.path.relpath(image.path, home)).as_posix()
        entries.append({"id": image_id, "file_name": file_name, "width": width, "height": height})
        for label in image.labels:
            ids = {"id": len(annotations) + 1, "image_id": image_id, "category_id": numbers[label.name]}
            annotations.append(ids | _annotation(label, (width, height) if masks else None))
    listed = [{"id": number, "name": name} for name, number in numbers.items()]
    coco = {"info": {}, "images": entries, "annotations": annotations, "categories": listed}
    draft.write_text(json.dumps(coco), encoding="utf-8")


def _annotation(label: Label, mask_size: tuple[int, int] | None) -> dict[str, Any]:
    left, top, right, bottom = label.hbb.tolist()
    entry: dict[str, Any] = {
        "bbox": [round(value, 3) for value in (left, top, right - left, bottom - top)],
        "area": round(geometry.area(label.points), 3),
        "iscrowd": 0,
        "segmentation": [],
    }
    if label.kind != "box":
        polygon = [label.points.round(3).ravel().tolist()]
        entry["segmentation"] = rle.encode(label.points, mask_size) if mask_size else polygon
    if label.difficult:
        entry["difficult"] = 1
    if label.score is not None:
        entry["score"] = label.score
    if label.attributes:
        entry["attributes"] = label.attributes
    return entry
