"""Pascal VOC and HRSC2016 XML, one file an image."""

from collections.abc import Callable, Mapping
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from shipsight import geometry
from shipsight.labels.dataset import Label, LabelledImage
from shipsight.labels.locate import ImageFinder, label_paths
from shipsight.labels.text import blame, write_text

VOC_BOX = ("xmin", "ymin", "xmax", "ymax")
HRSC_BOX = tuple(f"box_{side}" for side in VOC_BOX)
HRSC_OBB = ("mbox_cx", "mbox_cy", "mbox_w", "mbox_h", "mbox_ang")
HRSC_SHIP = "100000001"  # the root of HRSC2016's classes, all of which are ships


def read(file: Path, finder: ImageFinder) -> LabelledImage:
    with blame(file, "Pascal VOC or HRSC2016 XML"):
        root = ElementTree.parse(file).getroot()
        image = finder.beside(file)
        if root.tag == "HRSC_Image":
            labels = [_hrsc_label(entry) for entry in root.iter("HRSC_Object")]
            stated, name = (root.findtext("Img_SizeWidth"), root.findtext("Img_SizeHeight")), None
            if root.findtext("Img_FileFmt"):
                name = f"{file.stem}.{root.findtext('Img_FileFmt')}"
        elif root.tag == "annotation":
            labels = [_voc_label(entry) for entry in root.findall("object")]
            stated, name = (root.findtext("size/width"), root.findtext("size/height")), root.findtext("filename")
        else:
            raise ValueError(f"its root is <{root.tag}>")
        width, height = (int(float(value or 0)) for value in stated)
        if name and not image.is_file():
            image = finder.find(name.strip())
        return LabelledImage(image, (width, height) if width and height else None, labels)


def _numbers(entry: Element, tags: tuple[str, ...], prefix: str = "") -> list[float]:
    texts = {tag: entry.findtext(prefix + tag) for tag in tags}
    if missing := [tag for tag, text in texts.items() if not text]:
        raise ValueError(f"an object has no <{missing[0]}>")
    return [float(text or "") for text in texts.values()]


def _flags(entry: Element) -> tuple[bool, float | None]:
    score = entry.findtext("score")
    return (entry.findtext("difficult") or "").strip().lower() in ("1", "true"), float(score) if score else None


def _voc_label(entry: Element) -> Label:
    return Label.of_box(_numbers(entry, VOC_BOX, "bndbox/"), (entry.findtext("name") or "ship").strip(), *_flags(entry))


def _hrsc_label(entry: Element) -> Label:
    corners = geometry.obb_to_corners(np.array([_numbers(entry, HRSC_OBB)]))[0]
    hbb = np.array(_numbers(entry, HRSC_BOX)) if entry.findtext(HRSC_BOX[0]) else None
    kind = (entry.findtext("Class_ID") or HRSC_SHIP).strip()
    if _is_hrsc_class(kind):
        return Label(corners, "obb", "ship", *_flags(entry), hbb, {"Class_ID": kind})
    return Label(corners, "obb", kind, *_flags(entry), hbb)


def _is_hrsc_class(kind: str) -> bool:
    return len(kind) == len(HRSC_SHIP) and kind.startswith(HRSC_SHIP[:-2])


def write(images: list[LabelledImage], draft: Path, document: Callable[[LabelledImage], Element]) -> None:
    for image, path in zip(images, label_paths([image.path for image in images], draft, ".xml"), strict=True):
        root = document(image)
        ElementTree.indent(root)
        write_text(path, ElementTree.tostring(root, encoding="unicode") + "\n")


def voc_document(image: LabelledImage) -> Element:
    width, height = image.known_size()
    root = _fill(Element("annotation"), {"filename": image.path.name})
    _fill(SubElement(root, "size"), {"width": width, "height": height, "depth": 3})
    for label in image.labels:
        fields = {"name": label.name, "pose": "Unspecified", "truncated": 0} | _common(label)
        entry = _fill(SubElement(root, "object"), fields)
        _fill(SubElement(entry, "bndbox"), dict(zip(VOC_BOX, label.hbb.round(2), strict=True)))
    return root


def hrsc_document(image: LabelledImage) -> Element:
    width, height = image.known_size()
    header = {"Img_FileName": image.path.stem, "Img_FileFmt": image.path.suffix[1:]}
    root = _fill(Element("HRSC_Image"), header | {"Img_SizeWidth": width, "Img_SizeHeight": height})
    objects = SubElement(root, "HRSC_Objects")
    for number, label in enumerate(image.labels, 1):
        obb = geometry.corners_to_obb(label.corners[None])[0]
        obb[4] = (obb[4] + np.pi / 2) % np.pi - np.pi / 2
        kind = label.attributes.get("Class_ID", HRSC_SHIP if label.name == "ship" else label.name)
        boxes = dict(zip(HRSC_BOX + HRSC_OBB, [*label.hbb.round(2), *obb.round(6)], strict=True))
        _fill(SubElement(objects, "HRSC_Object"), {"Object_ID": number, "Class_ID": kind} | _common(label) | boxes)
    return root


def _common(label: Label) -> dict[str, object]:
    return {"difficult": int(label.difficult)} | ({} if label.score is None else {"score": label.score})


def _fill(parent: Element, fields: Mapping[str, object]) -> Element:
    for tag, value in fields.items():
        SubElement(parent, tag).text = str(value)
    return parent
