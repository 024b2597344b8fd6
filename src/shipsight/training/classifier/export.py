"""The network to and from a model folder. One ONNX file, with 16-bit weights, serves classification and training."""

import os
from pathlib import Path

import numpy as np
import onnx
import torch
from google.protobuf.message import DecodeError
from onnx import numpy_helper
from onnxscript import optimizer
from safetensors.torch import load_file

from shipsight.classification.framing import STRIP
from shipsight.errors import ModelError, TrainingError
from shipsight.training.classifier.network import TypeNetwork
from shipsight.training.to_onnx import to_onnx

PRETRAINED = "timm/efficientnet_b0.ra_in1k"
NETWORK = "network.onnx"
HALF = ".half"
SMALL = 2048  # elements: shapes and zero biases are folded, and weights stay as they are


def load_pretrained(network: TypeNetwork) -> None:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    from huggingface_hub import hf_hub_download

    try:
        weights = load_file(hf_hub_download(PRETRAINED, "model.safetensors"))
    except Exception as error:  # the hub's errors and its HTTP client's share no other base
        raise TrainingError(
            f"{PRETRAINED}: can't be downloaded from Hugging Face. Check the connection, or use --from shipped."
        ) from error
    network.load_state_dict(weights, strict=False)


def read_weights(folder: Path) -> dict[str, torch.Tensor]:
    try:
        stored = onnx.load(folder / NETWORK).graph.initializer
    except (OSError, DecodeError) as error:
        raise ModelError(f"{folder / NETWORK}: is missing or damaged. Copy the model folder again.") from error
    return {one.name.removesuffix(HALF): torch.tensor(numpy_helper.to_array(one)).float() for one in stored}


def export_network(network: TypeNetwork, folder: Path) -> None:
    example = {"pixels": np.zeros((1, *STRIP[::-1], 3), np.uint8)}
    model = to_onnx(network.cpu().eval(), example, {}, optimise=False)
    for node in model.graph.node:  # forms that the runtime keeps in its fast memory layout
        if node.op_type == "ReduceMean":
            node.op_type = "GlobalAveragePool"
            del node.input[1:], node.attribute[:]
    optimizer.fold_constants(model, output_size_limit=SMALL, input_size_limit=SMALL)
    optimizer.remove_unused_nodes(model)
    for weight in model.graph.initializer:
        if len(weight.dims) > 1:  # the runtime widens these once, as it loads
            name = weight.name
            weight.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(weight).astype(np.float16), name + HALF))
            model.graph.node.insert(0, onnx.helper.make_node("Cast", [weight.name], [name], to=onnx.TensorProto.FLOAT))
    onnx.save(model, folder / NETWORK)
