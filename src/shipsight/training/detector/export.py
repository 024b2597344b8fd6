"""Trained networks to and from a model folder."""

import contextlib
import logging
import warnings
from pathlib import Path
from typing import Any

import onnx
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor, nn
from torch.export import Dim

from shipsight.detection.crops import CONTEXT_VIEW, HULL_VIEW
from shipsight.detection.proposals import ALIGN
from shipsight.errors import ModelError
from shipsight.training.detector.networks import Dense

WEIGHTS = "weights.safetensors"


def load_weights(networks: nn.ModuleDict, folder: Path) -> None:
    try:
        networks.load_state_dict(load_file(folder / WEIGHTS))
    except (OSError, SafetensorError, RuntimeError) as error:
        raise ModelError(f"{folder / WEIGHTS}: is missing or damaged. Copy the model folder again.") from error


def export_networks(networks: nn.ModuleDict, folder: Path) -> None:
    """Write the ONNX files that detection runs, and the weights that further training starts from."""
    networks.cpu().eval()
    (folder / WEIGHTS).write_bytes(save({name: value.contiguous() for name, value in networks.state_dict().items()}))
    dense = networks["dense"]
    assert isinstance(dense, Dense)
    any_size = {1: ALIGN * Dim("rows"), 2: ALIGN * Dim("columns")}
    for name, network, channels in (("dense_rgb", dense, 3), ("dense_grey", dense.for_grey(), 1)):
        pixels = torch.zeros(1, 4 * ALIGN, 6 * ALIGN, channels, dtype=torch.uint8)
        _export(network, {"pixels": pixels}, any_size, folder / f"{name}.onnx")
    views = {
        "hull": torch.zeros(5, *HULL_VIEW[::-1], 3, dtype=torch.uint8),
        "context": torch.zeros(5, *CONTEXT_VIEW[::-1], 3, dtype=torch.uint8),
        "size": torch.ones(5, 2),
    }
    _export(networks["refiner"], views, {0: Dim.DYNAMIC}, folder / "refiner.onnx")


def _export(network: nn.Module, inputs: dict[str, Tensor], free_axes: dict[int, Any], path: Path) -> None:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(None):
        program = torch.onnx.export(
            network,
            tuple(inputs.values()),
            input_names=list(inputs),
            dynamic_shapes=[free_axes] * len(inputs),
            opset_version=18,
            dynamo=True,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the trainer's file paths
    onnx.save(model, path)
