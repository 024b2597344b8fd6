"""Errors that a user can act on. Each message names the file, the cause and the fix."""

from collections.abc import Sequence
from typing import Any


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


class PlaceError(ShipsightError):
    """An area, a land mask or a list of structures can't be used."""


class TableError(ShipsightError):
    """An AIS file, or another table, can't be read."""


class ClusterError(ShipsightError):
    """A Ray cluster can't be used."""


class PartialFailure(SceneError):
    """Some inputs couldn't be read. `result` holds what the others gave, or is None if there were none."""

    def __init__(self, failures: Sequence[str], result: Any) -> None:
        super().__init__("\n".join(failures))
        self.failures, self.result = failures, result


class ChatError(ShipsightError):
    """An outside language model can't be reached, or doesn't answer."""


class QuestionError(ShipsightError):
    """A question, or a call of one of the assistant's tools, is malformed."""


class ServerError(ShipsightError):
    """The web server can't start, or can't keep its reviews."""


class QueueFull(ServerError):
    """The server has as many unfinished jobs as it takes."""
