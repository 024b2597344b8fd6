import json

import cv2
import numpy as np
import pyogrio
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pycocotools import mask as coco_mask

from shipsight import geometry
from shipsight.errors import LabelError
from shipsight.labels import WRITABLE, Label, LabelledImage, keep_ships, read_labels, rle, write_labels
from shipsight.scene.generated import CORNER, PIXEL_M, UTM_ZONE

SIZE = (400, 300)
OBB = np.array([[120, 100, 90, 20, 0.6], [300, 200, 60, 14, 2.4]])
inside = st.tuples(st.floats(80, 320), st.floats(80, 220), st.floats(30, 140), st.floats(8, 25), st.floats(0, 3.14))


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("images")
    for name in ("a.png", "b.png"):
        cv2.imwrite(str(folder / name), np.zeros(SIZE[::-1], np.uint8))
    return folder


def through(dataset, format, folder, pictures):
    out = folder / (format + ".json" * format.startswith("coco"))
    write_labels(dataset, out, format)
    return read_labels(out, pictures)


@pytest.mark.parametrize("second", WRITABLE)
@pytest.mark.parametrize("first", WRITABLE)
def test_any_two_formats_join(pictures, tmp_path, first, second):
    labels = [Label(corners, "obb", name) for corners, name in zip(geometry.obb_to_corners(OBB), "xy", strict=True)]
    dataset = [LabelledImage(pictures / "a.png", SIZE, labels), LabelledImage(pictures / "b.png", SIZE, [])]
    full, empty = through(through(dataset, first, tmp_path / "1", pictures), second, tmp_path / "2", pictures)
    assert (full.path, empty.path, empty.labels) == (pictures / "a.png", pictures / "b.png", [])
    tolerance = 2.5 if "coco-rle" in (first, second) else 0.02
    for before, after in zip(labels, full.labels, strict=True):
        assert after.name == before.name
        assert after.hbb == pytest.approx(before.hbb, abs=tolerance)


@pytest.mark.parametrize("format", ["coco", "dota", "yolo-obb", "yolo-polygon", "hrsc"])
@given(obb=inside)
def test_oriented_formats_keep_the_box(pictures, tmp_path_factory, format, obb):
    corners = geometry.obb_to_corners(np.array([obb]))
    dataset = [LabelledImage(pictures / "a.png", SIZE, [Label(corners[0], "obb")])]
    label = through(dataset, format, tmp_path_factory.mktemp("out"), pictures)[0].labels[0]
    assert geometry.paired_iou(corners, label.corners[None]) > 0.995


@given(inside)
def test_masks_agree_with_pycocotools(obb):
    outline = geometry.hull_outline(np.array([obb]))[0]
    packed = coco_mask.frPyObjects(rle.encode(outline, SIZE), *SIZE[::-1])
    assert coco_mask.area(packed) == pytest.approx(shapely.Polygon(outline).area, rel=0.12)
    x, y, width, height = coco_mask.toBbox(packed)
    points = rle.outline({"size": packed["size"], "counts": packed["counts"].decode()})
    assert geometry.envelope(points).tolist() == [x, y, x + width, y + height]


def test_coco_from_cvat_with_ids_from_zero(tmp_path):
    mask = {"size": [4, 4], "counts": [5, 2, 2, 2, 5]}
    coco = {
        "images": [{"id": 0, "file_name": "sub\\a.png", "width": 4, "height": 4}],
        "categories": [{"id": 0, "name": "boat"}],
        "annotations": [{"image_id": 0, "category_id": 0, "iscrowd": 1, "bbox": [1, 1, 2, 2], "segmentation": mask}],
    }
    (tmp_path / "cvat.json").write_text(json.dumps(coco), encoding="utf-8-sig")
    (image,) = read_labels(tmp_path / "cvat.json")
    assert image.path == tmp_path / "sub" / "a.png"
    assert [(one.name, one.difficult, one.hbb.tolist()) for one in image.labels] == [("boat", False, [1, 1, 3, 3])]


def test_dota_with_headers_and_other_classes(tmp_path):
    lines = ["imagesource:GoogleEarth", "gsd:0.14", "1 1 9 1 9 4 1 4 ship 1", "", "1 5 9 5 9 8 1 8 plane 0"]
    (tmp_path / "P1.txt").write_text("\r\n".join(lines), encoding="utf-8-sig")
    dataset = read_labels(tmp_path)
    with pytest.raises(LabelError, match="--classes ship"):
        keep_ships(dataset, None, tmp_path)
    with pytest.raises(LabelError, match="has no class boat"):
        keep_ships(dataset, ["boat"], tmp_path)
    assert [(one.name, one.difficult) for one in keep_ships(dataset, ["Ship"], tmp_path)[0].labels] == [("ship", True)]


def test_a_roboflow_export_mixes_shapes_and_omits_empty_files(tmp_path):
    for split in ("train", "valid"):
        (tmp_path / split / "labels").mkdir(parents=True)
        (tmp_path / split / "images").mkdir()
        for name in ("a.jpg", "b.jpg"):
            cv2.imwrite(str(tmp_path / split / "images" / name), np.zeros((100, 200), np.uint8))
        (tmp_path / split / "labels" / "a.txt").write_text("1 0.5 0.5 0.2 0.1\n0 0.1 0.1 0.3 0.1 0.2 0.4\n")
    (tmp_path / "data.yaml").write_text("names: [buoy, ship]\n")
    (tmp_path / "README.roboflow.txt").write_text("Exported today\n")
    assert len(read_labels(tmp_path / "data.yaml")) == 4
    full, empty = read_labels(tmp_path / "valid" / "labels")
    assert full.path == tmp_path / "valid" / "images" / "a.jpg"
    assert [(label.name, label.kind) for label in full.labels] == [("ship", "box"), ("buoy", "outline")]
    assert (full.labels[0].hbb.tolist(), empty.labels) == ([80, 45, 120, 55], [])


def test_yolo_labels_for_one_split_do_not_claim_the_other_images(pictures, tmp_path):
    (tmp_path / "a.txt").write_text("0 0.5 0.5 0.2 0.1\n")
    assert [image.path.name for image in read_labels(tmp_path, pictures)] == ["a.png"]


def test_a_box_stays_a_box_through_a_format_of_corners(pictures, tmp_path):
    labels = [Label.of_box([10, 20, 50, 70], "ship"), Label(geometry.obb_to_corners(OBB)[0], "obb")]
    (image,) = through([LabelledImage(pictures / "a.png", SIZE, labels)], "dota", tmp_path, pictures)
    assert [label.is_box for label in image.labels] == [True, False]


def test_hrsc_angles_turn_clockwise_on_screen(tmp_path):
    fields = {"Class_ID": 100000007, "mbox_cx": 50, "mbox_cy": 50, "mbox_w": 40, "mbox_h": 2, "mbox_ang": 0.7854}
    body = "".join(f"<{tag}>{value}</{tag}>" for tag, value in fields.items())
    (tmp_path / "1.xml").write_text(
        f"<HRSC_Image><HRSC_Objects><HRSC_Object>{body}</HRSC_Object></HRSC_Objects></HRSC_Image>"
    )
    (label,) = read_labels(tmp_path)[0].labels
    assert label.name == "ship"
    assert shapely.Polygon(label.corners).contains(shapely.Point(62, 62))


@pytest.mark.parametrize(("name", "driver"), [("drawn.gpkg", "GPKG"), ("drawn.geojson", "GeoJSON")])
def test_outlines_drawn_in_a_gis_land_on_their_pixels(scene_file, tmp_path, name, driver):
    outlines = geometry.hull_outline(OBB)
    shapes = shapely.to_wkb(shapely.polygons(outlines * [PIXEL_M, -PIXEL_M] + CORNER))
    classes = [np.array(["ship", "barge"], object)]
    pyogrio.raw.write(tmp_path / name, shapes, classes, ["Class"], driver=driver, geometry_type="Polygon", crs=UTM_ZONE)
    (image,) = read_labels(tmp_path / name, scene_file)
    assert [label.name for label in image.labels] == ["ship", "barge"]
    assert np.array([label.hbb for label in image.labels]) == pytest.approx(geometry.envelope(outlines), abs=0.01)
    with pytest.raises(LabelError, match="--images"):
        read_labels(tmp_path / name)


def test_detections_come_back_as_labels(ships, scene_file, tmp_path):
    ships.save(tmp_path / "ships.geojson")
    (image,) = read_labels(tmp_path / "ships.geojson", scene_file)
    assert geometry.paired_iou(np.array([label.corners for label in image.labels]), ships.corners_xy).min() > 0.99


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.json", "{", "Expected COCO"),
        ("a.json", "{}", "'images' is missing"),
        ("a.txt", "1 1 9 1 9 4 1 4 ship 0\n1 2 3", "line 2"),
        ("a.txt", "1 1 9 1 9 nan 1 4 ship 0", "finite"),
        ("a.txt", "0 120 80 30 10", "aren't shares"),
        ("a.xml", "<annotation><object>", "Expected Pascal VOC"),
        ("a.xml", "<annotation><object/></annotation>", "no <xmin>"),
        ("a.doc", "", "holds no labels"),
    ],
)
def test_bad_labels_are_named_with_their_cause(pictures, tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)
    with pytest.raises(LabelError, match=f"{name}.*{cause}"):
        read_labels(tmp_path / name, pictures)
