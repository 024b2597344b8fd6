"""Telling label formats apart, and one way to read or write any of them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from shipsight.errors import LabelError, OutputError
from shipsight.files import staged
from shipsight.labels import coco, dota, vector, xml, yolo
from shipsight.labels.dataset import LabelledImage
from shipsight.labels.locate import ImageFinder
from shipsight.labels.text import split_lines

_PER_IMAGE_WRITERS: dict[str, Callable[[list[LabelledImage], Path], None]] = {
    "dota": dota.write,
    "yolo": partial(yolo.write, kind="box"),
    "yolo-obb": partial(yolo.write, kind="obb"),
    "yolo-polygon": partial(yolo.write, kind="outline"),
    "voc": partial(xml.write, document=xml.voc_document),
    "hrsc": partial(xml.write, document=xml.hrsc_document),
}
WRITABLE = ("coco", "coco-rle", *_PER_IMAGE_WRITERS)
BY_SUFFIX = {".json": "coco", ".txt": "dota", ".xml": "voc"}
READABLE = "COCO .json, DOTA or YOLO .txt, VOC or HRSC2016 .xml, .geojson or .gpkg"

_NOT_LABELS = ("readme", "license", "classes.txt", "train.txt", "val.txt", "valid.txt", "test.txt", "trainval.txt")


def read_labels(source: Path, images: Path | None = None) -> list[LabelledImage]:
    """Read a label file, a YOLO data.yaml, or a folder of label files. `images` says where the images are."""
    for path in filter(None, (source, images)):
        if not path.exists():
            raise LabelError(f"{path}: doesn't exist. Check the path.")
    finder, suffix = ImageFinder(source, images), source.suffix.lower()
    whole_folder = source.is_dir() or suffix in (".yaml", ".yml")
    if not whole_folder and suffix == ".json":
        return coco.read(source, finder)
    if not whole_folder and suffix in (".geojson", ".gpkg"):
        return vector.read(source, finder)
    files = _label_files(finder.home) if whole_folder else [source]
    if xml_files := [file for file in files if file.suffix.lower() == ".xml"]:
        return [xml.read(file, finder) for file in xml_files]
    text_files = [file for file in files if file.suffix.lower() == ".txt"]
    if not text_files:
        single = [str(file) for file in files if file.suffix.lower() in (".json", ".geojson", ".gpkg")]
        if single:
            raise LabelError(f"{source}: is a folder, and these labels are one file. Name one, such as {single[0]}.")
        raise LabelError(f"{source}: holds no labels. Looked for {READABLE}.")
    first = next((lines[0][1] for lines in map(split_lines, text_files) if lines), None)
    if first is None or dota.is_dota(first):
        return [dota.read(file, finder) for file in text_files]
    classes = yolo.find_names(source)
    labelled = [yolo.read(file, finder, classes) for file in text_files]
    empty = finder.unlabelled(text_files, {image.path for image in labelled}) if whole_folder else []
    return labelled + [LabelledImage(path, None, []) for path in empty]


def _label_files(folder: Path) -> list[Path]:
    return [
        path
        for path in sorted(folder.rglob("*.*"))
        if not path.name.lower().startswith((".", *_NOT_LABELS))
        and not path.name.lower().endswith(".aux.xml")
        and "ImageSets" not in path.parts
    ]


def write_labels(images: list[LabelledImage], out: Path, format: str | None = None) -> None:
    """Write atomically. `out` is one file for COCO; otherwise it is a folder, or one file for one image."""
    format = format or BY_SUFFIX.get(out.suffix.lower())
    if format not in WRITABLE:
        raise OutputError(f"{out}: the format isn't known. Give --format as one of {', '.join(WRITABLE)}.")
    with staged(out) as draft:
        if format in _PER_IMAGE_WRITERS:
            if not images:
                draft.mkdir()
            _PER_IMAGE_WRITERS[format](images, draft)
        else:
            coco.write(images, draft, out.parent, masks=format == "coco-rle")
