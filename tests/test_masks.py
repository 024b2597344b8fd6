import csv
import json

import numpy as np
import pytest
import shapely
import transformers
from helpers import placed

import shipsight
from shipsight import geometry
from shipsight.detection.outlines import POINTS, cut, head_frame, outlines
from shipsight.labels import Label, LabelledImage, read_labels, write_labels
from shipsight.scene import open_scene
from shipsight.scene.generated import write_geotiff
from shipsight.vlm.sam import Sam


class Threshold:
    side, batch, frame = 96, 2, staticmethod(head_frame)

    def __call__(self, crops):
        return np.array([crop.pixels[..., 0] - 127.5 for crop in crops])


@pytest.fixture(scope="module")
def outlined(scene_file):
    return shipsight.detect(scene_file, masks=True)


def test_an_outline_is_traced_back_to_the_images_pixels_and_an_empty_mask_gives_none():
    image = np.zeros((100, 120), np.uint8)
    image[30:50, 20:90] = 255
    boxes = np.array([[55, 40, 74, 26, 0.1], [55, 40, 30, 80, np.pi / 2], [100, 90, 10, 5, 0]])
    with open_scene(image) as scene:
        *found, empty = outlines(Threshold(), (cut(Threshold(), scene, one) for one in boxes))
    np.testing.assert_allclose(geometry.envelope(np.array(found)), [[20, 30, 90, 50]] * 2, atol=0.8)
    assert np.isnan(empty).all()


def test_outlines_fit_the_hulls_better_than_the_boxes_and_change_nothing_else(outlined, ships, generated):
    assert outlined.records() == ships.records()
    hulls = geometry.hull_outline(generated.obb)
    masks, boxes = (
        np.sort(geometry.overlaps(one, hulls)[2])[-len(hulls) :].mean()
        for one in (outlined.outline_xy, ships.corners_xy)
    )
    assert masks > max(boxes, 0.7)
    assert shipsight.Ships.join([ships, outlined]).outlined.tolist() == [False] * len(ships) + [True] * len(ships)


def test_outlines_reach_the_vector_formats_coco_and_the_csv(outlined, tmp_path):
    for name in ("a.geojson", "a.gpkg", "a.shp", "a.kml", "a.json", "a.csv", "a.png", "a.txt"):
        outlined.save(tmp_path / name)
    shapes = shapely.get_parts(shapely.from_geojson((tmp_path / "a.geojson").read_text()))
    assert shapely.is_valid(shapes).all()
    assert (shapely.get_num_coordinates(shapes) == POINTS + 1).all()
    assert shapely.contains_xy(shapes, outlined.lonlat).all()
    coco, dota = (
        read_labels(tmp_path / name, outlined.images[0].path.parent)[0].labels for name in ("a.json", "a.txt")
    )
    np.testing.assert_allclose([label.points for label in coco], outlined.outline_xy, atol=0.01)
    np.testing.assert_allclose([label.points for label in dota], outlined.corners_xy, atol=0.1)
    with (tmp_path / "a.csv").open() as file:
        wkt = [row["outline"] for row in csv.DictReader(file)]
    np.testing.assert_allclose(shapely.bounds(shapely.from_wkt(wkt)), geometry.envelope(outlined.outline_xy), atol=0.01)


def test_no_ships_and_the_date_line(generated, outlined, tmp_path):
    write_geotiff(tmp_path / "empty.tif", np.full((64, 64), 90, np.uint16))
    x = outlined.corners_xy[0, :, 0].mean()
    write_geotiff(tmp_path / "line.tif", generated.amplitude, **placed(180 - x * 5 / 111_320, 0))
    found = shipsight.detect([tmp_path / "empty.tif", tmp_path / "line.tif"], masks=True, land=False)
    assert "MultiPolygon" in {feature["geometry"]["type"] for feature in found.__geo_interface__["features"]}


def test_sam_encodes_one_sheet_for_many_ships(scene_file, ships, tmp_path, monkeypatch):
    vision = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 1, "mlp_dim": 16, "window_size": 8}
    transformers.SamModel(transformers.SamConfig(vision_config=vision | {"global_attn_indexes": []})).save_pretrained(
        tmp_path
    )
    sheets, whole = [], Sam.__call__
    monkeypatch.setattr(Sam, "__call__", lambda self, crops: sheets.append(len(crops)) or whole(self, crops))
    assert shipsight.detect(scene_file, mask_model=tmp_path).outline_xy.shape == (len(ships), POINTS, 2)
    assert sheets == [len(ships)]


def test_training_writes_a_folder_that_eval_measures(cli, generated, scene_file, tmp_path):
    labels = [Label(one, "outline") for one in geometry.hull_outline(generated.obb)]
    write_labels([LabelledImage(scene_file, None, labels)], tmp_path / "hulls.json", "coco")
    cli("train", "masks", "hulls.json", "-o", "own", "--minutes", "0.05")
    measures = json.loads(cli("eval", "masks", "hulls.json", "--mask-model", "own", "--json").stdout)
    assert measures["outlines"] == len(labels)
    assert measures["iou"] > 0.8 > 0.6 > measures["filled_hbb_iou"]
    boxes = [Label.of_box(label.hbb, "ship") for label in labels]
    write_labels([LabelledImage(scene_file, None, boxes)], tmp_path / "boxes.json", "coco")
    for command in (["train", "masks", "-o", "other"], ["eval", "masks"]):
        assert "no outlines" in cli(*command, "boxes.json", ok=False).stderr
