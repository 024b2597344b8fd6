import bz2
import csv
import gzip
import json
import zipfile
from datetime import datetime, timedelta
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pyogrio
import pytest
import pyzstd
import traffic
from products import NORTH_SEA, START, radar_lonlat, write_grd
from traffic import HEADER, write_rows

import shipsight
from shipsight.errors import SceneError, ShipsightError, TableError
from shipsight.maritime import tables
from shipsight.maritime.ais.reports import AisFile, Wanted
from shipsight.maritime.ais.tracks import tracks_at
from shipsight.scene.georef import moved, offset

EVERYTHING = [Wanted((2, 53, 4, 55), (START.timestamp() - 3600, START.timestamp() + 3600))]


@pytest.fixture(scope="module")
def product(generated, tmp_path_factory):
    return write_grd(tmp_path_factory.mktemp("product"), {"vv": generated.amplitude})


@pytest.fixture(scope="module")
def sent(generated):
    return traffic.broadcast(generated.obb, np.random.default_rng(0))


@pytest.fixture
def clean(sent, tmp_path):
    return write_rows(tmp_path / "clean.csv", sent[0])


def reports(path, order=None):
    rows = AisFile(path, order).read(EVERYTHING).rows
    return rows.with_columns(pl.col("name", "type").cast(pl.String)).rows()


def retimed(rows, layout):
    return [[row[0], datetime.fromisoformat(row[1]).strftime(layout), *row[2:]] for row in rows]


def test_ships_are_matched_or_dark(product, generated, sent, clean):
    ships = shipsight.detect(product, ais=clean)
    assert traffic.score(ships, generated.obb, sent[1]) == {"precision": 1, "recall": 1, "right MMSI": 1}
    record = ships[ships.ais_status == "matched"].records()[0]
    assert (record["ais_name"], record["ais_type"]) == (f"SHIP {record['mmsi']}", "cargo")
    assert record["ais_length_m"] == pytest.approx(record["length_m"], rel=0.3)
    assert record["ais_distance_m"] < 200
    assert ships[ships.ais_status == "dark"].records()[0]["mmsi"] is None


def test_dark_ships_are_found_in_simulated_traffic(tmp_path):
    for measures in traffic.trial(tmp_path, 5000, seed=0).values():
        assert min(measures.values()) >= 0.95


def test_a_ship_that_sails_away_from_the_radar_is_sought_earlier_on_its_track(product, tmp_path):
    ship = shipsight.detect(product)[0]
    rows = []
    for mmsi, side in ((211_000_001, 1), (211_000_002, -1)):
        ((lon, lat),) = radar_lonlat(ship.corners_xy.mean(axis=1) + np.array([0, side * 700 / 5]), NORTH_SEA, 5)
        rows.append([mmsi, f"{START:%FT%T}", lat, lon, 19.5, 79, "", "", ""])
    found = shipsight.detect(product, ais=write_rows(tmp_path / "ais.csv", rows))
    assert (found.mmsi[0], found.ais_distance_m[0]) == (211_000_001, pytest.approx(0, abs=15))


SAVED_AS = {
    "upper case": lambda text: text.replace(",".join(HEADER), ",".join(HEADER).upper()),
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "blank rows": lambda text: "\n" + text.replace("\n", "\n\n,,,,,,,,\n"),
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "separator hint": lambda text: "sep=;\n" + text.replace(",", ";"),
    "quotes": lambda text: "\n".join(",".join(f'"{cell}"' for cell in line.split(",")) for line in text.splitlines()),
    "no last line end": str.rstrip,
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_files_as_people_save_them_give_the_clean_result(clean, tmp_path, way, monkeypatch):
    monkeypatch.setattr(tables, "SAMPLE_BYTES", 300)
    monkeypatch.setattr(tables, "CHUNK_BYTES", 1000)
    (tmp_path / "saved.csv").write_bytes(SAVED_AS[way](clean.read_text()).encode())
    assert reports(tmp_path / "saved.csv") == reports(clean) != []
    assert AisFile(tmp_path / "saved.csv").read(EVERYTHING).unreadable == 0


@pytest.mark.parametrize("suffix", ["gz", "bz2", "zst", "zip"])
def test_compressed_files_are_read_and_cut_ones_refused(clean, tmp_path, suffix):
    path = tmp_path / f"ais.csv.{suffix}"
    if suffix == "zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(clean, "day/ais.csv")
            archive.writestr("__MACOSX/day/._ais.csv", "\0")
    else:
        path.write_bytes({"gz": gzip, "bz2": bz2, "zst": pyzstd}[suffix].compress(clean.read_bytes()))
    assert reports(path) == reports(clean)
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(TableError, match="truncated"):
        reports(path)


@pytest.mark.parametrize(
    ("layout", "order"),
    [
        ("%F %T", None),
        ("%FT%T.000Z", None),
        ("%F %T UTC", None),
        ("%FT%T+00:00", None),
        ("%Y/%m/%d %T", None),
        ("%Y%m%d_%T", None),
        ("%d.%m.%Y %T", "day-first"),
        ("%d/%m/%y %T", "day-first"),
        ("%m/%d/%Y %I:%M:%S %p", "month-first"),
    ],
)
def test_times_in_other_layouts(sent, clean, tmp_path, layout, order):
    assert reports(write_rows(tmp_path / "a.csv", retimed(sent[0], layout)), order) == reports(clean)


def test_zones_epochs_and_separate_dates(sent, clean, tmp_path):
    def times(rewrite):
        return [[row[0], *rewrite(datetime.fromisoformat(row[1] + "Z")), *row[2:]] for row in sent[0]]

    split = ("MMSI", "Date", "Time", *HEADER[2:])
    for rows, header in (
        (times(lambda time: [f"{time + timedelta(hours=2):%FT%T}+02:00"]), HEADER),
        (times(lambda time: [int(time.timestamp())]), HEADER),
        (times(lambda time: [int(time.timestamp() * 1000)]), HEADER),
        (times(lambda time: [f"{time:%F}", f"{time:%T}"]), split),
    ):
        assert reports(write_rows(tmp_path / "a.csv", rows, header)) == reports(clean)


def test_a_date_that_could_be_read_two_ways_gets_a_message(sent, clean, tmp_path):
    rows = retimed(sent[0], "%d/%m/%Y %T")
    with pytest.raises(TableError, match=r"05/03/2024 could be read two ways.*--ais-dates"):
        reports(write_rows(tmp_path / "a.csv", rows))
    assert reports(write_rows(tmp_path / "a.csv", [*rows, [1, "25/03/2024 00:00:00", *rows[0][2:]]])) == reports(clean)


def test_the_newer_marinecadastre_and_the_danish_layouts(sent, clean, tmp_path):
    newer = ("mmsi", "base_date_time", "longitude", "latitude", "sog", "cog", "vessel_name", "vessel_type", "length")
    rows = [[a, time, lon, lat, *rest] for a, time, lat, lon, *rest in retimed(sent[0], "%F %T")]
    assert reports(write_rows(tmp_path / "a.csv", rows, newer)) == reports(clean)
    danish = (
        "# Timestamp",
        "Type of mobile",
        "MMSI",
        "Latitude",
        "Longitude",
        "SOG",
        "COG",
        "Name",
        "Ship type",
        "Length",
    )
    rows = [[time, "Class A", mmsi, *rest] for mmsi, time, *rest in retimed(sent[0], "%d/%m/%Y %T")]
    others = [[rows[0][0], "Base Station", *rows[0][2:]], [*rows[0][:3], 91, 181, *rows[0][5:]]]
    assert reports(write_rows(tmp_path / "a.csv", rows + others, danish)) == reports(clean)


def test_real_marinecadastre_rows(real_data):
    scene, ais = (real_data / "scenes" / name for name in ("sentinel1_los_angeles.tif", "ais_marinecadastre.csv"))
    ships = shipsight.detect(scene, ais=ais, time="2021-10-01T01:50:00")
    assert set(ships[~ships.ambiguity].ais_status) == {"no_coverage"}
    assert not any(ships[ships.ambiguity].ais_status)
    assert "ROBYN J" in [one["ais_name"] for one in shipsight.detect(scene, ais=ais, time="2023-01-11T00:00").unseen]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "names no column"),
        (b"mmsi,time,name\n1,2,3\n", r"no column for lon .* lat"),
        ("mmsi,time,lon,lat\n".encode("utf-16"), "isn't UTF-8"),
        (b"mmsi,time,lon,lat\n1,noon,3,54\n", "'noon', can't be read"),
        (b"mmsi,time,lon,lat\n1,2024-03-05 17:00,3E,54N\n", "decimal degrees"),
    ],
)
def test_unusable_files_are_refused_before_the_search(tmp_path, content, cause):
    (tmp_path / "a.csv").write_bytes(content)
    with pytest.raises(TableError, match=cause):
        shipsight.detect("never-opened.tif", ais=tmp_path / "a.csv")


def test_the_time_is_needed_and_must_be_whole(scene_file, clean):
    with pytest.raises(SceneError, match="Add --time"):
        shipsight.detect(scene_file, ais=clean)
    with pytest.raises(ShipsightError, match="no time of day"):
        shipsight.detect(scene_file, ais=clean, time="2024-03-05")


@pytest.mark.parametrize("fault", ["another day", "another sea", "no rows"])
def test_without_coverage_no_ship_is_dark(cli, product, sent, tmp_path, fault):
    rows = {
        "another day": retimed(sent[0], "%Y-%m-06T%T"),
        "another sea": [[*row[:2], row[2] - 20, *row[3:]] for row in sent[0]],
        "no rows": [],
    }
    result = cli("detect", product, "--ais", write_rows(tmp_path / "a.csv", rows[fault]), "-o", "out.csv")
    assert "The AIS doesn't cover the scene" in result.stderr
    assert {row["ais_status"] for row in csv.DictReader((tmp_path / "out.csv").open())} == {"no_coverage"}


@pytest.mark.parametrize("speeds", [True, False])
@pytest.mark.parametrize("wild", range(6))
def test_one_wild_fix_does_not_move_a_track(wild, speeds):
    seconds = np.array([-700.0, -400, -100, 200, 500, 800])
    path = seconds[:, None] * [5, 0]
    path[wild] += [1500, 4000]
    lon, lat = moved(np.array(NORTH_SEA), path).T
    motion = {"sog": 5 * 3600 / 1852, "cog": 90.0} if speeds else {"sog": None, "cog": None}
    rows = pl.DataFrame(
        {"mmsi": 1, "seconds": seconds, "lon": lon, "lat": lat, "name": "", "type": "", "length": 9.0} | motion
    )
    tracks = tracks_at(rows.cast({"sog": float, "cog": float}), 0, np.array(NORTH_SEA))
    assert offset(np.array(NORTH_SEA), tracks.lonlat)[0] == pytest.approx([0, 0], abs=10)
    assert tracks.velocity[0] == pytest.approx([5, 0], abs=0.1)


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts, self.links = [], [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self.links += [value for name, value in attributes if name in ("href", "src")]

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.mark.parametrize("name", ["=1+1", "<script>alert(1)</script>"])
def test_names_stay_text_and_unseen_broadcasts_stay_apart_in_every_output(product, sent, tmp_path, name):
    ((lon, lat),) = radar_lonlat([[760, 300]], NORTH_SEA, 5)
    rows = [
        [*row[:6], name, *row[7:]] for row in [*sent[0], [211_000_009, f"{START:%FT%T}", lat, lon, 0, 0, "", 37, 9]]
    ]
    ships = shipsight.detect(product, ais=write_rows(tmp_path / "ais.csv", rows))
    assert [record["mmsi"] for record in ships.unseen] == [211_000_009]
    for suffix in ("csv", "geojson", "gpkg", "shp", "kml", "html"):
        ships.save(tmp_path / f"out.{suffix}")

    for file, count in (("out.csv", len(ships)), ("out.unseen_ais.csv", 1)):
        cells = [row["ais_name"] for row in csv.DictReader((tmp_path / file).open())]
        assert (len(cells), {*cells} - {""}) == (count, {"'=1+1" if name == "=1+1" else name})
    for file, layer, count in (
        *((f"out.{suffix}", None, len(ships)) for suffix in ("geojson", "shp")),
        *((f"out.unseen_ais.{suffix}", None, 1) for suffix in ("geojson", "shp")),
        ("out.gpkg", "ships", len(ships)),
        ("out.gpkg", "unseen_ais", 1),
    ):
        _, _, shapes, (names,) = pyogrio.raw.read(tmp_path / file, layer=layer, columns=["ais_name"])
        assert (len(shapes), {*names} - {None}) == (count, {name})
    assert json.loads((tmp_path / "out.geojson").read_text())["features"][0]["properties"]["on_land"] is False

    folders = ElementTree.parse(tmp_path / "out.kml").findall(".//{*}Folder")
    assert [len(folder.findall("{*}Placemark")) for folder in folders] == [len(ships), 1]
    assert name in Page(folders[1].findtext(".//{*}description")).texts

    page = Page((tmp_path / "out.html").read_text())
    assert name in page.texts
    assert [tag for tag, _ in page.tags].count("script") == 1
    assert all(link.startswith(("data:", "#")) for link in page.links)
    assert [row["class"] for tag, row in page.tags if tag == "tr" and row] == ["dark"] * 2 + ["matched"] * 8


def test_an_empty_sea_leaves_every_broadcast_unseen(sent, clean, tmp_path):
    ships = shipsight.detect(write_grd(tmp_path, {"vv": np.full((600, 800), 90, np.uint16)}), ais=clean)
    assert (len(ships), {record["mmsi"] for record in ships.unseen}) == (0, {*sent[1]} - {0})
    for suffix in ("csv", "gpkg", "shp", "kml", "html"):
        ships.save(tmp_path / f"out.{suffix}")
    assert pyogrio.read_info(tmp_path / "out.gpkg", layer="unseen_ais")["features"] == len(ships.unseen)
