"""ONNX Runtime, silenced, with one thread to a call so that callers can run one call to a core."""

import os
from pathlib import Path

from shipsight.errors import ModelError
from shipsight.geometry import Array

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import

import onnxruntime

onnxruntime.disable_telemetry_events()


class Network:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a plan, and a block of memory, for each input size
        try:
            self._session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # the runtime's errors share no other base
            raise ModelError(f"{path}: is missing or isn't an ONNX network. Copy the model folder again.") from error

    def __call__(self, **inputs: Array) -> Array:
        return self._session.run(None, inputs)[0]
