import csv
import json
from xml.etree import ElementTree

import cv2
import numpy as np
import pyogrio
import pytest
from helpers import f1

import shipsight
from shipsight.errors import OutputError
from shipsight.export import FORMATS
from shipsight.export.formats import WRITERS
from shipsight.files import staged
from shipsight.labels import read_labels

NAMES = {format: f"out.{format}" for format in WRITERS} | {"coco": "out.json", "coco-rle": "out.json"}


@pytest.mark.parametrize("count", [0, 1, 5])
@pytest.mark.parametrize("format", FORMATS)
def test_every_format_holds_any_number_of_ships(ships, scene_file, tmp_path, format, count):
    out = tmp_path / NAMES.get(format, "out")
    ships[:count].save(out, format)
    if format == "png":
        picture = cv2.imread(str(out))
        assert picture.shape == (600, 800, 3)
        assert (np.ptp(picture, axis=2) > 100).any() == (count > 0)
    elif format == "html":
        assert out.read_text().count("data:image/jpeg") == 1 + count
    elif format == "kml":
        assert len(ElementTree.parse(out).findall(".//{*}Polygon")) == count
    elif format in WRITERS:
        assert pyogrio.read_info(out)["features"] == count
    else:
        (image,) = read_labels(out, scene_file.parent)
        assert len(image.labels) == count
        if count and format in ("yolo", "voc"):
            assert np.array([label.hbb for label in image.labels]) == pytest.approx(ships.hbb_xyxy[:count], abs=0.01)
        elif count:
            assert f1(np.array([label.corners for label in image.labels]), ships.corners_xy[:count], 0.8) == 1
    assert {path.stem for path in tmp_path.iterdir()} == {"out"}


def test_without_georeferencing_map_fields_are_empty(grey, tmp_path):
    ships = shipsight.detect(grey)
    ships.save(tmp_path / "out.csv")
    ships.save(tmp_path / "out.geojson")
    header, first, *_ = (tmp_path / "out.csv").read_text().splitlines()
    assert header == "image,id,score,x1,y1,x2,y2,x3,y3,x4,y4,xmin,ymin,xmax,ymax,lon,lat,length_m,width_m,axis_deg"
    assert first.endswith(",,,,,")
    feature = json.loads((tmp_path / "out.geojson").read_text())["features"][0]
    assert (feature["geometry"], feature["properties"]["lon"]) == (None, None)


def test_a_file_name_is_not_a_spreadsheet_formula(grey, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("=1+1,x.png", grey)
    shipsight.detect("=1+1,x.png").save("out.csv")
    assert next(csv.DictReader((tmp_path / "out.csv").read_text().splitlines()))["image"] == "./=1+1,x.png"


def test_a_failed_write_leaves_the_earlier_file(tmp_path):
    target = tmp_path / "out.csv"
    target.write_text("earlier")
    with pytest.raises(OutputError, match="No space"), staged(target) as draft:
        draft.write_text("half")
        raise OSError(28, "No space left on device")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_writing_into_a_folder_keeps_what_else_it_holds(ships, tmp_path):
    (tmp_path / "notes.md").write_text("mine")
    ships.save(tmp_path, "dota")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["notes.md", "scene.txt"]


def test_images_of_one_name_keep_their_own_files(grey, tmp_path):
    for name in ("a/x.png", "b/x.png"):
        (tmp_path / "in" / name).parent.mkdir(parents=True)
        cv2.imwrite(str(tmp_path / "in" / name), grey[:100, :100])
    shipsight.detect(tmp_path / "in").save(tmp_path / "out", "voc")
    images = read_labels(tmp_path / "out", tmp_path / "in")
    assert [image.path.parent.name for image in images] == ["a", "b"]
