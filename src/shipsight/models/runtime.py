"""ONNX Runtime, silenced, with one thread to a call so that callers can run one call to a core."""

import threading
from functools import cached_property
from pathlib import Path

import onnxruntime

from shipsight.errors import ModelError
from shipsight.geometry import Array

onnxruntime.disable_telemetry_events()


class Network:
    """An ONNX file with one output. It is loaded when first called, so a network that isn't needed costs nothing."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.Lock()

    @cached_property
    def _session(self) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.enable_mem_pattern = False  # it would keep a plan, and a block of memory, for each input size
        try:
            return onnxruntime.InferenceSession(self._path, options, providers=["CPUExecutionProvider"])
        except Exception as error:  # the runtime's errors share no other base
            raise ModelError(
                f"{self._path}: is missing or isn't an ONNX network. Copy the model folder again."
            ) from error

    def __call__(self, **inputs: Array) -> Array:
        with self._lock:
            session = self._session
        return session.run(None, inputs)[0]
