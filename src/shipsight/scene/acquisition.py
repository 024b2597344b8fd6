"""When a scene was taken and, for a radar product, from where."""

from datetime import UTC, date, datetime

import numpy as np
from msgspec import Struct

from shipsight.errors import ShipsightError
from shipsight.geometry import Array


class RadarGeometry(Struct):
    """An image in which y follows the satellite's track and x leads away from it. The lists run over `columns`."""

    columns: list[float]
    displacement_s: list[float]
    """A ship that moves away from the track at 1 m/s appears this many metres earlier along it."""
    ambiguity_rows: list[float]
    """How far from a ship its first azimuth ambiguities lie."""


class Acquisition(Struct):
    start: datetime | None = None
    """The time of the first row, in UTC."""
    row_seconds: float = 0
    radar: RadarGeometry | None = None

    def at(self, time: datetime | None) -> "Acquisition":
        """With every row taken at `time`, if one is given."""
        return Acquisition(time, 0, self.radar) if time else self

    def seconds(self, rows: Array) -> Array:
        """Unix time at each row, or NaN."""
        return (self.start.timestamp() if self.start else np.nan) + self.row_seconds * rows


def parse_time(time: str | datetime) -> datetime:
    """From ISO 8601. A time without a zone is UTC."""
    if isinstance(time, str):
        text = time.strip()
        try:
            time = datetime.fromisoformat(text)
        except ValueError:
            raise ShipsightError(f"{text!r} isn't an ISO 8601 time. Write it like 2021-08-09T17:39:53Z.") from None
        if len(text) <= len(date.max.isoformat()):
            raise ShipsightError(f"{text!r} has no time of day. Write it like {time:%Y-%m-%d}T17:39:53Z.")
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
