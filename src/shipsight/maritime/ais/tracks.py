"""Where each broadcasting ship was at one moment."""

import re
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import polars as pl

from shipsight.geometry import Array
from shipsight.scene.georef import heading, moved, offset

KNOT = 1852 / 3600
FIXES_A_SIDE = 4
MAX_SPEED = 30  # m/s
UNKNOWN_SPEED = 6  # m/s: what a ship may be making when nothing says
TYPE_CODES = {
    30: "fishing",
    31: "towing",
    32: "towing",
    33: "dredging",
    34: "diving",
    35: "military",
    36: "sailing",
    37: "pleasure",
    50: "pilot",
    51: "search and rescue",
    52: "tug",
    53: "port tender",
    54: "anti-pollution",
    55: "law enforcement",
    58: "medical",
}
TYPE_DECADES = {2: "wing in ground", 4: "high-speed craft", 6: "passenger", 7: "cargo", 8: "tanker", 9: "other"}


@dataclass(frozen=True)
class Tracks:
    mmsi: Array  # (N,)
    lonlat: Array  # (N, 2)
    velocity: Array  # (N, 2) metres a second, east and north
    spread_m: Array  # (N,) the position's likely error along each axis
    gap_s: Array  # (N,) to the nearest report that was believed
    name: Array
    type: Array
    length_m: Array

    def __getitem__(self, index: Any) -> "Tracks":
        return Tracks(*(getattr(self, column.name)[index] for column in fields(self)))


def tracks_at(reports: pl.DataFrame, seconds: float, middle: Array) -> Tracks:
    """Between the believable fixes on either side of the moment, or else onward from the nearest one."""
    about = reports.group_by("mmsi").agg(pl.col("name", "type", "length").drop_nulls().last()).sort("mmsi")
    fixes = _nearest_fixes(reports, seconds, about["mmsi"].to_numpy())  # (N, 8, 5) in order of time, NaN where absent
    time, lonlat = fixes[..., 0], fixes[..., 1:3]
    speed, course = fixes[..., 3] * KNOT, fixes[..., 4]
    velocity = np.where(speed[..., None] < 0.25, 0, speed[..., None] * heading(course))
    origin = lonlat[np.arange(len(time)), np.nan_to_num(np.abs(time), nan=np.inf).argmin(axis=1)]
    place = offset(origin[:, None], lonlat)
    believed = _believable(time, place, velocity, np.hypot(*offset(middle, lonlat).T).T)
    position, motion, spread, gap = _at_zero(np.where(believed, time, np.nan), place, velocity)
    names, types = ([_text(value) for value in about[column]] for column in ("name", "type"))
    return Tracks(
        about["mmsi"].to_numpy(),
        moved(origin, position),
        motion,
        spread,
        gap,
        np.array(names, object),
        np.array([_type_name(kind) for kind in types], object),
        about["length"].to_numpy().astype(float).round(1),
    )


def _nearest_fixes(reports: pl.DataFrame, seconds: float, ships: Array) -> Array:
    time = pl.col("seconds") - seconds
    rows = (
        reports.lazy()
        .select("mmsi", time, "lon", "lat", "sog", "cog")
        .unique()
        .with_columns(after=pl.col("seconds") > 0)
    )
    rank = pl.int_range(pl.len()).over("mmsi", "after")
    rows = rows.sort(pl.col("seconds").abs(), "lon", "lat", "sog", "cog").with_columns(rank=rank)
    slot = pl.when("after").then(FIXES_A_SIDE + pl.col("rank")).otherwise(FIXES_A_SIDE - 1 - pl.col("rank"))
    table = rows.filter(pl.col("rank") < FIXES_A_SIDE).with_columns(slot=slot).collect()
    fixes = np.full((len(ships), 2 * FIXES_A_SIDE, 5), np.nan)
    values = table.select("seconds", "lon", "lat", "sog", "cog").to_numpy()
    fixes[np.searchsorted(ships, table["mmsi"].to_numpy()), table["slot"].to_numpy()] = values
    return fixes


def _believable(time: Array, place: Array, velocity: Array, from_scene: Array) -> Array:
    """A fix is wild if no neighbour could have sailed to it, while others agree with each other.

    Fixes are first held to their own speeds and courses, or else to the track's usual ones. Where none agree so, any
    speed that a ship can make will do, and where none agree even so, the one nearest the scene is taken.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        chords = np.diff(place, axis=1) / np.diff(time, axis=1)[..., None]
    usual = np.ma.median(np.ma.masked_invalid(chords), axis=1).filled(np.nan)
    plausible = np.linalg.norm(usual, axis=1, keepdims=True) < MAX_SPEED
    velocity = np.where(np.isnan(velocity), np.where(plausible, usual, np.nan)[:, None], velocity)
    lapse = np.abs(time[:, :, None] - time[:, None])
    step = (place[:, :, None] - place[:, None]) * np.sign(time[:, :, None] - time[:, None] + 1e-9)[..., None]
    mean = (velocity[:, :, None] + velocity[:, None]) / 2
    swerve = np.linalg.norm(velocity[:, :, None] - velocity[:, None], axis=-1)
    error = np.linalg.norm(step - mean * lapse[..., None], axis=-1)
    strict = error < 150 + lapse * (0.3 + 0.2 * np.linalg.norm(mean, axis=-1) + 0.5 * swerve)
    loose = np.linalg.norm(step, axis=-1) < 150 + lapse * MAX_SPEED
    slots = np.arange(time.shape[1])
    neighbours = np.isin(np.abs(slots[:, None] - slots), (1, 2))
    believed = slots == np.nan_to_num(from_scene, nan=np.inf).argmin(axis=1)[:, None]
    for agreeing in (loose, strict):
        support = (agreeing & neighbours).any(axis=2)
        believed = np.where(support.any(axis=1, keepdims=True), support, believed)
    return believed


def _at_zero(time: Array, place: Array, velocity: Array) -> tuple[Array, Array, Array, Array]:
    """The position, velocity, spread and gap at time 0, from the fixes whose time isn't NaN."""
    rows, distance = np.arange(len(time)), np.nan_to_num(np.abs(time), nan=np.inf)
    near = distance.argmin(axis=1)
    beyond = np.where((time > 0) != (time[rows, near, None] > 0), distance, np.inf)
    between = np.isfinite(beyond.min(axis=1, initial=np.inf))[:, None]
    earlier = np.where(distance > distance[rows, near, None] + 5, distance, np.inf)
    far = np.where(between[:, 0], beyond.argmin(axis=1), earlier.argmin(axis=1))
    (t0, p0, v0), (t1, p1, v1) = ((time[rows, at, None], place[rows, at], velocity[rows, at]) for at in (near, far))
    with np.errstate(invalid="ignore", divide="ignore"):
        chord, share = (p1 - p0) / (t1 - t0), t0 / (t0 - t1)
    # A reported velocity that the track contradicts is a default or a fault.
    pace, slip = (
        np.linalg.norm(chord, axis=1, keepdims=True),
        np.linalg.norm((v0 + v1) / 2 - chord, axis=1, keepdims=True),
    )
    doubted = (slip > 0.5 * pace + 1 + 60 / np.maximum(np.abs(t1 - t0), 1)) & (between | ~v0.any(axis=1, keepdims=True))
    v0, v1 = (np.where(np.isnan(v) | doubted, chord, v) for v in (v0, v1))
    adrift = np.isnan(v0[:, :1])
    v0 = np.nan_to_num(v0)
    # A cubic through both fixes with both velocities.
    bend = (t1 - t0) * share * (1 - share) * ((1 - share) * (v0 - chord) - share * (v1 - chord))
    position = np.where(between, p0 - chord * t0 + bend, p0 - v0 * t0)
    motion = np.where(between, v0 + share * (v1 - v0), v0)
    speed, swerve = (np.linalg.norm(v, axis=1, keepdims=True) for v in (motion, v1 - v0))
    drift = np.where(between, (0.05 * speed + 0.2 * swerve) * (1 - share), 0.15 * speed + adrift * UNKNOWN_SPEED)
    return position, motion, ((drift + 0.05) * np.abs(t0))[:, 0], np.abs(t0[:, 0])


def _text(value: str | None) -> str:
    """AIS pads its text with @."""
    return re.sub(r"[\x00-\x1f\x7f]", " ", value or "").strip().rstrip("@ ")


def _type_name(text: str) -> str:
    if not re.fullmatch(r"\d+([.,]0*)?", text):
        return "" if text.lower() in ("undefined", "unknown") else text
    code = int(re.split("[.,]", text)[0])
    return TYPE_CODES.get(code) or TYPE_DECADES.get(code // 10) or (f"type {code}" if code else "")
