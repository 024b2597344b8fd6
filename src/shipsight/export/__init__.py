"""Results out."""

from shipsight.export.formats import FORMATS, check_output, save

__all__ = ["FORMATS", "check_output", "save"]
