import json

import pytest
from helpers import class_folders, drawn_ship

import shipsight
from shipsight.models.folder import SHIPPED_CLASSIFIER, ClassifierCard, read_card


@pytest.fixture
def folders(tmp_path):
    return class_folders(tmp_path / "mine", {"Ring Layer": "rings", "container_ship": "boxes"}, 8)


def test_a_new_type_is_added_and_the_old_ones_are_kept(cli, tmp_path, real_data):
    class_folders(tmp_path / "mine", {"Ring Layer": "rings"}, 8)
    cli("train", "classifier", "mine", "-o", "model")
    old, new = (read_card(folder, ClassifierCard) for folder in (SHIPPED_CLASSIFIER, tmp_path / "model"))
    assert new.classes == [*old.classes, "ring_layer"]
    verdicts = [shipsight.classify(drawn_ship("rings", seed), model=tmp_path / "model")[0] for seed in range(92, 100)]
    assert {verdict.best_guess for verdict in verdicts} == {"ring_layer"}
    assert sum(verdict.suitable for verdict in verdicts) >= 5
    chips = sorted((real_data / "classify/fgsc23/train").glob("*/*"))[::40]
    before, after = (shipsight.classify(chips, model=model) for model in (None, tmp_path / "model"))
    assert sum(a.best_guess == b.best_guess for a, b in zip(before, after, strict=True)) >= 0.94 * len(chips)


def test_all_layers_learn_only_the_given_types_and_parts(cli, folders, tmp_path):
    (tmp_path / "parts.csv").write_text(
        "image,visible\nmine/Ring Layer/0.png,rings bow\nmine/container_ship/0.png,bow\n"
    )
    cli("train", "classifier", folders, "-o", "model", "--layers", "all", "--minutes", "0.05", "--parts", "parts.csv")
    card = json.loads((tmp_path / "model" / "model.json").read_text())
    assert (card["classes"], card["parts"]) == (["container_ship", "ring_layer"], ["bow", "rings"])
    assert sorted(path.name for path in (tmp_path / "model").iterdir()) == [
        "memory.safetensors",
        "model.json",
        "network.onnx",
    ]
    assert shipsight.classify(drawn_ship("boxes", 99), model=tmp_path / "model")[0].best_guess == "container_ship"
    assert "would be overwritten" in cli("train", "classifier", folders, "-o", "model", ok=False).stderr


def test_images_outside_class_folders_are_explained(cli, folders):
    assert (
        "isn't in a type's folder" in cli("train", "classifier", folders / "container_ship", "-o", "m", ok=False).stderr
    )
