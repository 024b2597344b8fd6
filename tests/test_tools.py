"""The tools against plain arithmetic on the CSV's rows."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from harbour import harbour
from helpers import placed
from hypothesis import given
from hypothesis import strategies as st
from rasterio import Affine

import shipsight
from shipsight.assistant import calls
from shipsight.assistant.inventory import Inventory
from shipsight.assistant.tools import Toolbox
from shipsight.errors import QuestionError
from shipsight.scene.generated import write_geotiff
from shipsight.scene.georef import span


@pytest.fixture(scope="module")
def inventory(tmp_path_factory):
    return Inventory(harbour(tmp_path_factory.mktemp("harbour")))


@pytest.fixture(scope="module")
def rows(inventory):
    return [
        row | {"x": (row["x1"] + row["x3"]) / 2, "y": (row["y1"] + row["y3"]) / 2} for row in inventory.ships.records()
    ]


def run(inventory, name, **arguments):
    return Toolbox(inventory).run(calls.parse_call(name, arguments))


def bound(quantity, test, value, unit=None):
    return {"bounds": [{"quantity": quantity, "test": test, "value": value, "unit": unit}]}


@pytest.mark.parametrize(
    ("selection", "wanted"),
    [
        ({}, lambda row: True),
        (bound("length", "over", 150), lambda row: row["length_m"] > 150),
        (bound("length", "at_least", 132.1), lambda row: row["length_m"] >= 132.1),
        (bound("length", "under", 500, "ft"), lambda row: row["length_m"] < 152.4),
        (bound("width", "at_most", 6, "px"), lambda row: row["width_m"] <= 30),
        (bound("lat", "over", 52.09), lambda row: row["lat"] > 52.09),
        (
            {"place": "top_left", "ais": "dark"},
            lambda row: row["x"] < 1000 and row["y"] < 800 and row["ais_status"] == "dark",
        ),
        ({"place": "south"}, lambda row: row["y"] > 800),
        ({"place": "centre"}, lambda row: 500 < row["x"] < 1500 and 400 < row["y"] < 1200),
        ({"types": ["tanker", "barge"]}, lambda row: row["type"] in ("oil_tanker", "barge")),
        (
            {"types": ["military"], "except_types": ["frigate"]},
            lambda row: row["type"] in ("destroyer", "submarine", "aircraft_carrier"),
        ),
        ({"types": ["untyped"]}, lambda row: row["type"] is None),
        ({"place": "left", "part": "third"}, lambda row: row["x"] < 2000 / 3),
        ({"lying": "east_west"}, lambda row: 45 <= row["axis_deg"] <= 135),
        ({"size": "above_mean"}, lambda row: row["length_m"] >= 160),
        ({"size": "large"}, lambda row: row["length_m"] >= 150),
        ({"other": {"ids": [1]}, "relation": "longer"}, lambda row: row["length_m"] > 132.1),
        (
            {"other": {"ids": [1]}, "relation": "same_type"},
            lambda row: row["type"] == "container_ship" and row["id"] != 1,
        ),
    ],
)
def test_a_selection_is_the_rows_that_meet_it(inventory, rows, selection, wanted):
    reply, ids = run(inventory, "count_ships", ships=selection), [row["id"] for row in rows if wanted(row)]
    assert ids and reply.ships.id.tolist() == ids and reply.answer.startswith(f"I count {len(ids)} ")


def test_distances_are_geodesic_and_never_to_the_ship_itself(inventory):
    ships = inventory.ships
    metres = span(ships.lonlat[:, None], ships.lonlat[None])[0] + np.diag([np.inf] * len(ships))
    near = run(inventory, "find_ships", ships={"other": {}} | bound("distance", "under", 0.5, "km"))
    assert near.ships.id.tolist() == ships.id[metres.min(axis=1) < 500].tolist() != []
    second = run(inventory, "find_ships", ships={"other": {"ids": [3]}, "order": "nearest", "skip": 1, "limit": 1})
    assert second.ships.id.tolist() == [metres[2].argsort()[1] + 1]
    apart = run(inventory, "measure_ships", ships={"ids": [3, 7]}, quantity="distance", unit="nmi")
    assert apart.number == pytest.approx(metres[2, 6] / 1852) and apart.ships.id.tolist() == [3, 7]
    for point in (ships.lonlat[4], ships.lonlat[4, ::-1]):
        assert run(
            inventory, "find_ships", ships={"lonlat": point.tolist(), "order": "nearest", "limit": 1}
        ).ships.id == [5]


@pytest.mark.parametrize("by", ["type", "ais", "size", "place"])
def test_a_tallys_parts_add_up_to_its_selection(inventory, by):
    answer = run(inventory, "tally_ships", by=by, ships={"place": "north", "order": "longest", "limit": 9}).answer
    assert sum(map(int, re.findall(r"(?:: |, | and )(\d+) [a-z]", answer.partition(". ")[0]))) == 9


def test_north_is_on_the_map_and_top_in_the_picture(generated, tmp_path):
    write_geotiff(
        tmp_path / "turned.tif", generated.amplitude, **placed(179.999, 0) | {"transform": Affine(-5, 0, 2000, 0, 5, 0)}
    )
    inventory = Inventory(shipsight.detect(tmp_path / "turned.tif"))
    for compass, side in (("north", "bottom"), ("east", "left")):
        first, second = (
            run(inventory, "count_ships", ships={"place": place}).ships.id.tolist() for place in (compass, side)
        )
        assert first == second != []


def test_what_the_image_lacks_is_declined_with_the_reason(grey, ships):
    plain, radar = Inventory(shipsight.detect(grey)), Inventory(ships)
    for inventory, selection, reason in [
        (plain, bound("length", "over", 100, "m"), "no georeferencing"),
        (plain, {"ais": "dark"}, "no AIS"),
        (plain, {"ids": [99]}, "no ship #99"),
        (radar, {"types": ["oil_tanker"]}, "radar"),
        (radar, {"types": ["icebreaker"]}, "hasn't learnt"),
    ]:
        reply = run(inventory, "count_ships", ships=selection)
        assert reply.answer.startswith("I can't tell") and reason in reply.answer and not len(reply.ships)
    assert "px long. I can't tell metres" in run(plain, "measure_ships", ships={"ids": [1]}, quantity="length").answer
    assert "I took north to be up" in run(plain, "count_ships", ships={"place": "north"}).answer


def test_types_and_masks_made_on_demand_are_those_of_detect(scene_file, ships):
    whole, inventory = shipsight.detect(scene_file, classify=True, masks=True), Inventory(ships)
    outline = run(inventory, "locate_ships", ships={"ids": [2]}, shape="mask").record()["ships"][0]["outline"]
    assert np.allclose(outline, whole.outline_xy[1], atol=0.02) and inventory.ships.outlined.sum() == 1
    assert inventory.typed(inventory.ships).records() == whole.records()


def from_schema(schema):
    if "anyOf" in schema:
        return st.one_of(*map(from_schema, schema["anyOf"]))
    if "enum" in schema:
        return st.sampled_from(schema["enum"])
    if schema["type"] == "object":
        parts = {name: from_schema(one) for name, one in schema["properties"].items()}
        chosen = st.lists(st.sampled_from([*parts]), max_size=3).map(lambda names: [*names, *schema["required"]])
        return chosen.flatmap(lambda names: st.fixed_dictionaries({name: parts[name] for name in names}))
    if schema["type"] == "array":
        return st.lists(from_schema(schema["items"]), min_size=schema.get("minItems", 0), max_size=2)
    names = st.sampled_from(["frigate", "military", "untyped", "cargo", "unicorn", ""])
    plain = {"integer": st.integers(1, 4), "number": st.floats(-200, 400), "string": names}
    return (plain | {"boolean": st.just(False), "null": st.none()})[schema["type"]]


@pytest.fixture(scope="module")
def inventories(inventory, grey):
    plain = shipsight.detect(grey)
    return [inventory, Inventory(plain), Inventory(plain[:1]), Inventory(replace(inventory.ships[:0], details={}))]


@pytest.mark.parametrize("name", sorted(calls.TOOLS.keys() - {"look_at_picture"}))
@given(data=st.data())
def test_any_call_that_fits_the_schema_gets_an_answer(inventories, name, data):
    arguments = data.draw(from_schema(calls.schema(name)))
    for inventory in inventories:
        record = run(inventory, name, **arguments).record()
        assert record["answer"].endswith(".") and " nan" not in record["answer"]
        json.dumps(record, allow_nan=False)


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [("sink", {}, "no tool"), ("count_ships", {"ships": {"colour": "red"}}, "colour"), ("find_ships", [], "object")],
)
def test_a_malformed_call_is_explained(name, arguments, cause):
    with pytest.raises(QuestionError, match=cause):
        calls.parse_call(name, arguments)
