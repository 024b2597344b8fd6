"""Trained networks to and from a model folder."""

from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import nn
from torch.export import Dim

from shipsight.detection.proposals import ALIGN
from shipsight.errors import ModelError
from shipsight.training.detector.bank import Bank
from shipsight.training.detector.dense_task import DenseTask
from shipsight.training.detector.networks import Dense
from shipsight.training.detector.quantise import Batch, quantise
from shipsight.training.detector.refiner_task import RefinerTask, refiner_inputs
from shipsight.training.detector.samples import Sampler
from shipsight.training.to_onnx import to_onnx

WEIGHTS = "weights.safetensors"
CALIBRATION_BATCHES = 12
ANY_SIZE = {0: Dim.DYNAMIC, 1: ALIGN * Dim("rows"), 2: ALIGN * Dim("columns")}


def save_weights(networks: nn.Module, folder: Path) -> None:
    (folder / WEIGHTS).write_bytes(save({name: value.contiguous() for name, value in networks.state_dict().items()}))


def load_weights(networks: nn.Module, folder: Path) -> None:
    try:
        networks.load_state_dict(load_file(folder / WEIGHTS))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise ModelError(f"{folder / WEIGHTS}: is missing or damaged. Copy the model folder again.") from error


def export_networks(networks: nn.ModuleDict, sampler: Sampler, folder: Path) -> None:
    """Write the ONNX files that detection runs, and the weights that further training starts from."""
    networks.cpu().eval()
    save_weights(networks, folder)
    dense = networks["dense"]
    assert isinstance(dense, Dense)
    setting = sampler, Bank(1), Bank(1), np.random.default_rng(0)
    crops, proposals = DenseTask(*setting), RefinerTask(*setting)
    pixels = [np.stack([crops.render(crops.choose_crop(192)) for _ in range(8)]) for _ in range(CALIBRATION_BATCHES)]
    _export(dense, [{"pixels": batch} for batch in pixels], ANY_SIZE, folder / "dense_rgb.onnx")
    _export(dense.for_grey(), [{"pixels": batch[..., :1]} for batch in pixels], ANY_SIZE, folder / "dense_grey.onnx")
    examples = ([proposals.example(proposals.choose_proposal()) for _ in range(48)] for _ in pixels)
    _export(networks["refiner"], list(map(refiner_inputs, examples)), {0: Dim.DYNAMIC}, folder / "refiner.onnx")


def _export(network: nn.Module, batches: list[Batch], free_axes: dict[int, Any], path: Path) -> None:
    quantise(to_onnx(network, batches[0], free_axes), batches, path)
