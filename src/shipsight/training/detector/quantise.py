"""Turning an exported network's convolutions to 8-bit arithmetic."""

import logging
from collections.abc import Iterable
from pathlib import Path

import onnx

from shipsight.geometry import Array

Batch = dict[str, Array]


def quantise(model: onnx.ModelProto, batches: Iterable[Batch], path: Path) -> None:
    """Write `model` to `path`, with each layer's range taken from `batches`.

    Weights use 7 bits, since full 8-bit products can saturate on x86 without VNNI. The head stays in floating
    point, where scores and boxes keep their precision.
    """
    from onnxruntime import quantization

    class Reader(quantization.CalibrationDataReader):
        remaining = iter(batches)

        def get_next(self) -> Batch | None:
            return next(self.remaining, None)

    logging.disable(logging.WARNING)  # it advises on the root logger
    try:
        quantization.quantize_static(
            model,
            path,
            Reader(),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
            nodes_to_exclude=[model.graph.node[-1].name],
            per_channel=True,
            reduce_range=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            extra_options={"CalibMovingAverage": True},
        )
    finally:
        logging.disable(logging.NOTSET)
