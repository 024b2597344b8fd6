import json

import cv2
import numpy as np
import pytest
import torch
from helpers import f1

import shipsight
from shipsight import geometry
from shipsight.detection.proposals import read_proposals
from shipsight.labels import Label, LabelledImage, write_labels
from shipsight.models.folder import SHIPPED_DETECTOR
from shipsight.models.runtime import Network
from shipsight.scene import ReadOptions
from shipsight.scene.generated import generate_scene, write_geotiff
from shipsight.scene.pyramid import Pyramid
from shipsight.training.detector.corpus import load_samples
from shipsight.training.detector.dense_task import Crop, cell_targets
from shipsight.training.detector.export import load_weights
from shipsight.training.detector.harbours import compose_harbours
from shipsight.training.detector.loop import fit
from shipsight.training.detector.losses import gaussian_distance
from shipsight.training.detector.networks import new_networks
from shipsight.training.detector.orient import orient_tight
from shipsight.training.detector.samples import Sample, Sampler, Source, Trust
from shipsight.training.detector.wakes import compose_traffic


@pytest.fixture(scope="module")
def sample(generated, scene_file):
    labels = [Label(outline, "outline") for outline in geometry.hull_outline(generated.obb)]
    return next(load_samples(LabelledImage(scene_file, None, labels), "tight", ReadOptions()))


def test_a_horizontal_box_gives_up_its_ships_angle(generated, grey):
    boxes = geometry.envelope(geometry.hull_outline(generated.obb))
    estimates = np.array([orient_tight(Pyramid(grey[..., None]), box) for box in boxes])
    assert f1(geometry.obb_to_corners(estimates), geometry.obb_to_corners(generated.obb), iou=0.6) == 1


@pytest.mark.parametrize("mirror", [1, -1])
def test_a_crop_moves_labels_with_its_pixels(sample, mirror):
    ship = sample.obb[[sample.obb[:, 2].argmax()]]
    crop = Crop(sample, ship[0, :2] + 15, 1.2, 0.9, mirror, 160)
    core = geometry.obb_to_corners(crop.into(ship) * [1, 1, 0.8, 0.4, 1])[0]
    inside = cv2.fillConvexPoly(np.zeros((160, 160), np.uint8), core.astype(np.int32), 1)
    assert crop.pixels()[inside > 0].mean() > 200
    assert crop.out_of(crop.into(ship)) == pytest.approx(ship)


def test_perfect_maps_decode_to_boats_five_pixels_apart():
    boats = np.array([[20.3 + 5 * berth, 31, 18, 4.5, np.pi / 2] for berth in range(6)])
    heat, owner, _ = cell_targets(boats, 64)
    cells = np.stack(np.meshgrid(np.arange(16), np.arange(16))) + 0.5
    box = [np.full((16, 16), value) for value in (np.log(9 / 16), -np.log(4), 0)]
    outputs = np.stack([np.where(owner >= 0, heat, -9), *(boats[owner, :2].transpose(2, 0, 1) / 4 - cells), *box])
    found, _ = read_proposals(torch.pixel_unshuffle(torch.tensor(outputs), 2).numpy(), 0)
    _, matched, iou, _ = geometry.overlaps(geometry.obb_to_corners(found), geometry.obb_to_corners(boats))
    assert set(matched[iou > 0.99]) == set(range(6))
    assert (iou > 0.99).sum() == len(found)


def test_the_box_loss_grows_with_the_error_and_ignores_a_half_turn():
    truth = torch.tensor([[0.0, 0, 40, 8, 0.5]])
    losses = [gaussian_distance(truth + torch.tensor([0, 0, 0, 0, turn]), truth) for turn in (torch.pi, 0.1, 0.4)]
    assert losses[0] < 0.02 < losses[1] < losses[2]


def test_composite_harbours_label_what_they_paste(sample):
    harbours = compose_harbours([sample], 4, np.random.default_rng(0))
    assert harbours
    for harbour in harbours:
        for obb in harbour.obb[len(sample.obb) :]:
            assert harbour.pyramid.view(obb * [1, 1, 0.7, 0.4, 1], (8, 2)).mean() > 150


def test_composite_traffic_labels_hulls_and_not_their_wakes():
    pixels, obb = np.full((400, 400, 3), (20, 50, 60), np.uint8), np.array([[200, 200, 120, 30, 0.4]])
    outline = geometry.hull_outline(obb)[0]
    cv2.fillPoly(pixels, [outline.round().astype(np.int32)], (220, 20, 20))
    made = compose_traffic(
        [Sample(pixels, False, obb, np.array([Trust.OUTLINE]), [outline])], 6, np.random.default_rng(0)
    )
    assert len(made) == 6
    for one in made:
        assert len(one.obb) > 1
        assert (one.pixels[..., 1] > 80).any()  # foam
        for hull in one.obb[one.obb[:, 2] > 12]:
            red, green, _ = one.pyramid.view(hull * [1, 1, 0.6, 0.3, 1], (8, 2)).mean(axis=(0, 1))
            assert red > 2 * green


def test_the_shipped_onnx_files_match_the_shipped_weights(grey):
    networks = new_networks().eval()
    load_weights(networks, SHIPPED_DETECTOR)
    pixels = np.ascontiguousarray(grey[None, :256, :320, None])
    expected = networks["dense"](torch.tensor(pixels.repeat(3, axis=3))).detach().numpy()
    for name, bands in (("dense_grey", 1), ("dense_rgb", 3)):
        rounded = Network(SHIPPED_DETECTOR / f"{name}.onnx")(pixels=pixels.repeat(bands, axis=3))  # in 8 bits
        assert np.abs(rounded - expected).mean() < 0.1


def test_a_run_resumes_from_its_checkpoint(sample, tmp_path):
    checkpoint, cpu = tmp_path / "checkpoint.pt", torch.device("cpu")

    def train(seconds):
        networks, sampler = new_networks(), Sampler([Source([sample], 1)])
        fit(networks, sampler, seconds=seconds, rate=1, checkpoint=checkpoint, device=cpu, seed=0, report=print)
        return networks["dense"].head.weight, torch.load(checkpoint)["dense"]["steps"]

    weights, steps = train(2)
    same_weights, same_steps = train(2)
    later_weights, later_steps = train(4)
    assert 0 < steps == same_steps < later_steps
    assert torch.equal(weights, same_weights)
    assert not torch.equal(weights, later_weights)


def test_box_only_labels_tune_the_shipped_model_into_a_folder_that_loads(cli, generated, scene_file, tmp_path):
    dataset = []
    for seed in range(14):
        scene, path = generate_scene(320, 256, ships=3, seed=100 + seed), tmp_path / "images" / f"{seed}.tif"
        write_geotiff(path, scene.amplitude)
        dataset.append(LabelledImage(path, None, [Label(hull, "outline") for hull in geometry.hull_outline(scene.obb)]))
    write_labels(dataset, tmp_path / "labels", "yolo")
    command = ["train", "detector", "labels", "-o", "model", "--minutes", "0.1", "--validation", "0.3"]
    assert "AP50" in cli(*command).stdout
    card = json.loads((tmp_path / "model" / "model.json").read_text())
    assert card["commands"][-1] == " ".join(["shipsight", *command])
    found = shipsight.detect(scene_file, model=tmp_path / "model")
    assert f1(found.corners_xy, geometry.obb_to_corners(generated.obb)) > 0.85
    assert "would be overwritten" in cli(*command, ok=False).stderr
