"""A torch network as an ONNX graph."""

import contextlib
import logging
import warnings
from typing import Any

import onnx
import torch
from torch import nn

from shipsight.geometry import Array


def to_onnx(
    network: nn.Module, example: dict[str, Array], free_axes: dict[int, Any], optimise: bool = True
) -> onnx.ModelProto:
    """Without `optimise`, the graph keeps the network's own weights under their own names."""
    inputs = {name: torch.tensor(array) for name, array in example.items()}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(None):
        program = torch.onnx.export(
            network,
            tuple(inputs.values()),
            input_names=list(inputs),
            dynamic_shapes=[free_axes] * len(inputs),
            opset_version=18,
            dynamo=True,
            optimize=optimise,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # stack traces, with the trainer's file paths
    return model
