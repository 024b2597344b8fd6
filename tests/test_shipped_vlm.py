"""The shipped adapter on the real base models, which are downloaded."""

import csv

import numpy as np
from helpers import f1

import shipsight
from shipsight import geometry


def test_it_writes_the_boxes_of_a_generated_scenes_ships(scene_file, generated):
    ships, truth = shipsight.detect(scene_file, engine="vlm", masks=True), geometry.obb_to_corners(generated.obb)
    assert f1(geometry.hbb_to_corners(ships.hbb_xyxy), geometry.hbb_to_corners(geometry.envelope(truth))) > 0.75
    assert f1(ships.corners_xy, truth) > 0.55
    assert ((ships.score > 0) & (ships.score < 1)).all()
    assert np.isfinite(ships.outline_lonlat[ships.score > 0.5]).all()


def test_it_types_real_ships_and_declines_what_it_should(real_data, cli, tmp_path):
    kinds = ["aircraft_carrier", "container_ship", "submarine", "oil_tanker"]
    chips = [path for kind in kinds for path in sorted((real_data / "classify/fgsc23/test" / kind).iterdir())[:2]]
    others = [min(real_data.glob(pattern)) for pattern in ("detect/ssdd/**/*.jpg", "caption/flickr/images/*")]
    cli("classify", *chips, *others, "--engine", "vlm", "-o", "types.csv")
    with (tmp_path / "types.csv").open() as file:
        *typed, radar, photograph = csv.DictReader(file)
    assert sum(row["best_guess"] == path.parent.name for row, path in zip(typed, chips, strict=True)) >= 6
    assert (radar["cause"], photograph["cause"]) == ("radar", "no_ship")
    conversation = shipsight.Conversation(chips[0])
    assert "aircraft carrier" in conversation.caption()
    assert "can't" in conversation.ask("Which flag is this ship flying?")
