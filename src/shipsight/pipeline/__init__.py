"""Open, detect, measure."""

from shipsight.pipeline.run import detect, list_inputs

__all__ = ["detect", "list_inputs"]
