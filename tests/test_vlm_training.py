import json
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from helpers import class_folders
from PIL import Image
from tiny import write_base_models

import shipsight
from shipsight import geometry
from shipsight.cli import app
from shipsight.errors import LabelError, TrainingError
from shipsight.instructions import llava
from shipsight.instructions.codec import write_boxes
from shipsight.instructions.principles import SUITABLE_QUESTION, TYPE_QUESTION
from shipsight.instructions.unified import INSTRUCTIONS
from shipsight.scene.generated import generate_scene
from shipsight.training.vlm.corpus import InstructionSet, read_source
from shipsight.training.vlm.tiles import Tiler
from shipsight.vlm.encoders import Encoder


def record(image, rounds, **about):
    return {"image": image, "conversations": llava.conversations([llava.Round(*one) for one in rounds])} | about


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    root = tmp_path_factory.mktemp("vlm")
    write_base_models(root)
    class_folders(root / "chips", {"frigate": "boxes", "barge": "rings"}, 2)
    dialogues = [
        record(str(path), [(SUITABLE_QUESTION, "Yes."), (TYPE_QUESTION, f"It is a {kind}.")], label=kind)
        for kind in ("frigate", "barge")
        for path in sorted((root / "chips" / kind).iterdir())
    ]
    boxes = []
    for seed in range(3):
        scene = generate_scene(320, 256, ships=3, seed=seed)
        Image.fromarray(np.clip(scene.amplitude / 4, 1, 255).astype(np.uint8)).save(root / f"{seed}.png")
        corners = geometry.obb_to_corners(scene.obb)
        for kind, shapes in {"hbb": geometry.envelope(corners), "obb": corners}.items():
            boxes.append(
                record(f"{seed}.png", [(INSTRUCTIONS[kind][0], write_boxes(shapes, (320, 256), 3))], kind=kind)
            )
    llava.write_files({"dialogues": dialogues, "boxes": boxes}, root)
    (root / "captions.jsonl").write_text(json.dumps({"image": "0.png", "captions": ["Some sea ."]}))
    return root


def arguments(data, out, *files, minutes=0.02, start="base", validation=0):
    settings = ["--from", start, "--minutes", minutes, "--validation", validation, "--cache", data / "features"]
    words = ["train", "vlm", *(data / name for name in files), "-o", out, "--preset", data / "tiny.toml", *settings]
    return [*map(str, words)]


def train(*given, **settings):
    result = CliRunner().invoke(app, arguments(*given, **settings), catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_a_tiny_model_overfits_a_few_dialogues_and_can_be_continued(data, tmp_path, monkeypatch):
    train(data, tmp_path / "first", "dialogues.json", "captions.jsonl", minutes=0.25)
    verdicts = shipsight.classify(data / "chips", engine="vlm", model=tmp_path / "first")
    assert [one.type for one in verdicts] == ["barge", "barge", "frigate", "frigate"]
    assert verdicts[0].dialogue == [(SUITABLE_QUESTION, "Yes."), (TYPE_QUESTION, "It is a barge.")]

    with monkeypatch.context() as patch:
        patch.setattr(Encoder, "_see", lambda *_: pytest.fail("the cached features weren't used"))
        train(data, tmp_path / "second", "dialogues.json", start=tmp_path / "first")
    assert len(json.loads((tmp_path / "second" / "model.json").read_text())["commands"]) == 2
    assert shipsight.classify(data / "chips", engine="vlm", model=tmp_path / "second")[3].best_guess == "frigate"


def test_two_processes_train_together_and_a_killed_run_resumes(data, tmp_path):
    out, script = tmp_path / "model", tmp_path / "run.py"
    script.write_text(
        "import shipsight.training.settings as s; s.CHECKPOINT_SECONDS = 1; from shipsight.cli import main; main()"
    )
    launch = [sys.executable, "-m", "accelerate.commands.launch", "--num_processes", "2", "--multi_gpu"]
    command = [*launch, script, *arguments(data, out, "boxes.json", minutes=0.1, validation=0.3), "--device", "cpu"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as first:
        while not (out / "checkpoint.pt").exists():
            assert first.poll() is None, first.stderr.read()
            time.sleep(0.05)
        first.terminate()
    saved = torch.load(out / "checkpoint.pt")
    assert 0 < saved["seconds"] < 6
    second = subprocess.run([*command, "--resume"], capture_output=True, text=True, check=False)
    assert second.returncode == 0, second.stderr
    assert "2 processes" in second.stderr
    assert second.stderr.count("Model written") == 1
    assert {one.name for one in out.iterdir()} == {"adapter.safetensors", "backbone.onnx", "model.json"}


def test_a_tiles_boxes_lie_on_its_ships_in_every_pose(data):
    tiler = Tiler(read_source(InstructionSet(data / "boxes.json"), 0).examples, True, 128, 4)
    rng, contrasts = np.random.default_rng(0), []
    for tile in (tiler.draw(rng) for _ in range(60)):
        for corners in tile.corners[(np.abs(tile.corners - 0.5) < 0.49).all(axis=(1, 2))]:
            keel = geometry.obb_to_corners(geometry.corners_to_obb(corners[None]) * [1, 1, 0.6, 0.1, 1])[0]
            x, y = (keel * 128).astype(int).T
            contrasts.append(tile.pixels[y, x].mean() > 1.5 * np.percentile(tile.pixels[tile.pixels > 0], 25))
    assert len(contrasts) > 30
    assert np.mean(contrasts) > 0.9


@pytest.mark.parametrize(
    ("content", "error", "words"),
    [
        ("{", LabelError, "Expected LLaVA JSON"),
        ("[]", TrainingError, "no records"),
        (json.dumps([record("gone.png", [("a", "b")])]), TrainingError, "gone.png, which isn't there"),
        (json.dumps([record("a.png", [("a", "b")], format_version=9)]), LabelError, "Upgrade shipsight"),
    ],
)
def test_bad_instructions_are_refused_before_anything_is_written(data, tmp_path, content, error, words):
    (tmp_path / "bad.json").write_text(content)
    with pytest.raises(error, match=words):
        train(data, tmp_path / "model", tmp_path / "bad.json")
    assert not (tmp_path / "model").exists()
