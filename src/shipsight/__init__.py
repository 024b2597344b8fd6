"""Find ships in optical and SAR satellite images."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from shipsight.errors import PartialFailure, ShipsightError

if TYPE_CHECKING:
    from shipsight.assistant.conversation import Assistant
    from shipsight.pipeline import detect
    from shipsight.pipeline.pictures import classify
    from shipsight.ships import Ships
    from shipsight.verdicts import Verdicts
    from shipsight.vlm.conversation import Conversation as Conversation

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, by whichever module first imports ONNX Runtime

__all__ = ["Assistant", "PartialFailure", "Ships", "ShipsightError", "Verdicts", "classify", "detect"]

_HOMES = {
    "Assistant": "shipsight.assistant.conversation",
    "detect": "shipsight.pipeline",
    "classify": "shipsight.pipeline.pictures",
    "Ships": "shipsight.ships",
    "Verdicts": "shipsight.verdicts",
    "Conversation": "shipsight.vlm.conversation",  # not in __all__, since it needs an extra
}


def __getattr__(name: str) -> Any:
    """Load on first use, so that `shipsight --help` doesn't wait for the numerical libraries."""
    if name not in _HOMES:
        raise AttributeError(f"module 'shipsight' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
