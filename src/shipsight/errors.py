"""Errors that a user can act on. Each message names the file, the cause and the fix."""


class ShipsightError(Exception):
    """The base of every error that shipsight raises on purpose."""


class SceneError(ShipsightError):
    """An image can't be read, or can't be read as asked."""


class LabelError(ShipsightError):
    """Labels or predictions can't be read."""


class ModelError(ShipsightError):
    """A model folder can't be loaded."""


class OutputError(ShipsightError):
    """A result can't be written."""


class TrainingError(ShipsightError):
    """A training run can't start or resume."""
