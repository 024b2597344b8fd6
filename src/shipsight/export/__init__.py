"""Results out."""

from shipsight.export.formats import FORMATS, MAP_FORMATS, check_output, save

__all__ = ["FORMATS", "MAP_FORMATS", "check_output", "save"]
