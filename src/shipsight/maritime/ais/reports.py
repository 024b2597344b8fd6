"""Reading the reports near some scenes from an AIS file of any size."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from shipsight.errors import TableError
from shipsight.maritime.ais import times
from shipsight.maritime.tables import POSITION, Table

NAMES = {
    "mmsi": ("mmsi", "ssvid", "userid", "mmsinumber", "sourcemmsi"),
    "time": (
        *("timestamp", "basedatetime", "datetime", "timestamputc", "datetimeutc", "dtposutc", "positiontimestamp"),
        *("msgtime", "timeutc", "utctime", "utc", "ts", "epoch", "unixtime", "time", "date"),
    ),
    **POSITION,
    "date": ("date", "dateutc", "day"),
    "sog": ("sog", "speedoverground", "sogknots", "sogkn", "speedknots", "speedkn", "speed"),
    "cog": ("cog", "courseoverground", "cogdeg", "coursedeg", "course"),
    "name": ("vesselname", "shipname", "name"),
    "type": ("vesseltype", "shiptype", "shipandcargotype", "type"),
    "length": ("length", "lengthm", "loa", "vessellength", "shiplength"),
    "station": ("typeofmobile",),
}
REQUIRED, NUMBERS = ("mmsi", "time", "lon", "lat"), ("mmsi", "lon", "lat", "sog", "cog", "length")
# Coast stations, rescue aircraft, distress beacons and aids to navigation (ITU-R M.585).
NOT_SHIPS = ((2e6, 8e6), (1112e5, 1118e5), (970e6, 975e6), (992e6, 998e6))
CELL_DEGREES, BUCKET_SECONDS = 0.25, 600


class Wanted(NamedTuple):
    bounds: tuple[float, float, float, float]
    """West, south, east, north. East may pass 180."""
    seconds: tuple[float, float]

    def filter(self) -> pl.Expr:
        west, south, east, north = self.bounds
        within = ((pl.col("lon") - west) % 360 <= east - west) & pl.col("lat").is_between(south, north)
        return within & pl.col("seconds").is_between(*self.seconds)


class Reports(NamedTuple):
    rows: pl.DataFrame
    """mmsi, seconds, lon, lat, sog, cog, name, type and length, with null for "not available"."""
    span: tuple[float, float] | None
    """The first and last time of all reports near the wanted places."""
    unreadable: int


class AisFile:
    """Opening reads the first rows, so that a wrong file is refused before any scene is searched."""

    def __init__(self, path: Path, order: times.DateOrder | None = None) -> None:
        self.path, self._table = path, Table(path, NAMES, REQUIRED, NUMBERS)
        sample = pl.concat(self._table.scan(lambda rows: rows.with_columns(time=_time()), sample=True))
        written = sample["time"].drop_nulls()
        year_last = written.str.contains(times.YEAR_LAST).any()
        danish = sample["station"].is_not_null().any()
        self._order = (order or ("day-first" if danish else self._find_order())) if year_last else None
        if len(written) and times.to_seconds(written, self._order).is_null().mean() > 0.5:  # type: ignore[operator]
            raise TableError(f"{path}: its times, such as {written[0]!r}, can't be read. Write them in ISO 8601.")
        if self._table.unreadable > self._table.rows / 2:
            raise TableError(
                f"{path}: most rows lack a number for the MMSI, latitude or longitude. Use decimal degrees."
            )

    def _find_order(self) -> times.DateOrder | None:
        chunks = self._table.scan(lambda rows: rows.select(times.date_fields(_time())))
        return times.date_order(self.path, (chunk.to_series() for chunk in chunks))

    def read(self, wanted: Sequence[Wanted]) -> Reports:
        """Rows are sifted by cells of place and time, so the cost doesn't grow with the number of scenes."""
        cells = pl.Series(np.unique(np.concatenate([_cells(*one.bounds) for one in wanted]))).implode()
        buckets = [np.arange(start // BUCKET_SECONDS, end // BUCKET_SECONDS + 1.0) for _, (start, end) in wanted]
        timely = (pl.col("seconds") // BUCKET_SECONDS).is_in(pl.Series(np.concatenate(buckets)).implode())
        lon, lat = pl.col("lon"), pl.col("lat")
        cell = ((lon % 360) // CELL_DEGREES * 1000 + lat // CELL_DEGREES).cast(pl.Int32, strict=False)

        def near(rows: pl.LazyFrame) -> pl.LazyFrame:
            return rows.filter(cell.is_in(cells), lat.abs() <= 90, lon != 181, pl.col("mmsi").is_between(1, 1e10))

        kept, moments, unreadable = [], [], 0
        for rows in self._table.scan(near):
            seconds = times.to_seconds(rows.select(_time()).to_series(), self._order)
            moments += [seconds.min(), seconds.max()]
            unreadable += seconds.null_count()
            kept.append(_clean(rows.with_columns(seconds=seconds).filter(timely)))
        known = [moment for moment in moments if isinstance(moment, float)]
        return Reports(
            pl.concat(kept), (min(known), max(known)) if known else None, unreadable + self._table.unreadable
        )


def _time() -> pl.Expr:
    """Some files keep the date in a column of its own."""
    clock_alone = pl.col("time").str.contains(r"^\s*\d\d?:")
    return pl.when(clock_alone).then(pl.format("{} {}", "date", "time")).otherwise("time").alias("time")


def _cells(west: float, south: float, east: float, north: float) -> np.ndarray:
    columns = np.arange(west // CELL_DEGREES, east // CELL_DEGREES + 1) % (360 / CELL_DEGREES)
    rows = np.arange(south // CELL_DEGREES, north // CELL_DEGREES + 1)
    return (columns[:, None] * 1000 + rows).astype(np.int32).ravel()


def _clean(rows: pl.DataFrame) -> pl.DataFrame:
    def within(name: str, low: float, high: float) -> pl.Expr:
        return pl.when(pl.col(name).is_between(low, high)).then(name).cast(pl.Float32)

    mmsi, station = pl.col("mmsi"), pl.col("station").str.to_lowercase().str.contains("class").fill_null(True)
    ships = rows.filter(station, *(~mmsi.is_between(low, high, closed="left") for low, high in NOT_SHIPS))
    numbers = within("sog", 0, 102.2), within("cog", 0, 359.99), within("length", 1, 600)
    return ships.select(
        mmsi.cast(pl.Int64), "seconds", "lon", "lat", *numbers, pl.col("name", "type").cast(pl.Categorical)
    )
