"""The one result type."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shipsight.geometry import Array

if TYPE_CHECKING:
    from shipsight.scene import ReadOptions

Record = dict[str, Any]

PIXEL_COLUMNS = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4", "xmin", "ymin", "xmax", "ymax")
COLUMNS = ("image", "id", "score", *PIXEL_COLUMNS, "lon", "lat", "length_m", "width_m", "axis_deg")
DETAILS: Record = {
    "time": "",
    "on_land": False,
    "ambiguity": False,
    "ais_status": "",
    "mmsi": 0,
    "ais_name": "",
    "ais_type": "",
    "ais_length_m": np.nan,
    "ais_distance_m": np.nan,
    "type": "",
    "best_guess": "",
    "confidence": np.nan,
    "runner_up": "",
    "cause": "",
    "size_class": "",
    "possible_types": "",
    "reason": "",
    "review": "",
}
"""The further columns that a result has where they apply, each with the value that stands for "unknown"."""
UNSEEN_COLUMNS = ("image", "mmsi", "time", "lon", "lat", "ais_name", "ais_type", "ais_length_m", "report_gap_s")


def iso_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%SZ}"


def source_of(item: str | Array) -> Path | Array:
    return Path(item).absolute() if isinstance(item, str) else item


@dataclass(frozen=True, eq=False)
class SearchedImage:
    """An image that was searched, whether or not it held a ship."""

    name: str
    size: tuple[int, int]
    reading: str
    """How it was read, and what was assumed."""
    georeferenced: bool
    source: Path | Array = field(repr=False)
    options: "ReadOptions" = field(repr=False)
    searched_km2: float | None = None
    water_km2: float | None = None
    removed: dict[str, int] = field(default_factory=dict)
    """For each filter that ran, the detections that it dropped."""
    ais: str | None = None
    """None without AIS. Otherwise what the AIS failed to cover, which is empty if it covered all."""
    unseen: Sequence[Record] = field(default=(), repr=False)
    """Ships that broadcast from the searched area and have no detection."""

    @property
    def path(self) -> Path:
        return self.source if isinstance(self.source, Path) else Path(self.name)


@dataclass(frozen=True, eq=False, repr=False)
class Ships:
    """Parallel arrays, one row a ship. Index it like an array: `ships[ships.length_m > 100]`.

    The arrays from `lonlat` to `axis_deg` are NaN where an image has no georeferencing.
    Each of `DETAILS` is an array too.
    """

    images: tuple[SearchedImage, ...]
    image: Array  # (N,) the image's name
    id: Array  # (N,) from 1 in each image, best score first
    score: Array  # (N,)
    corners_xy: Array  # (N, 4, 2) the oriented box
    hbb_xyxy: Array  # (N, 4) the horizontal box around the hull
    lonlat: Array  # (N, 2)
    corners_lonlat: Array  # (N, 4, 2)
    length_m: Array  # (N,)
    width_m: Array  # (N,)
    axis_deg: Array  # (N,) in [0, 180), clockwise from true north
    heat: Array  # (N, 6, 16) where along the hull the classifier found its evidence, or zeros
    outline_xy: Array  # (N, K, 2) the mask's edge. K is 0 without masks, and a row is NaN if its mask was empty
    outline_lonlat: Array  # (N, K, 2)
    details: dict[str, Array] = field(default_factory=dict)
    """Those of `DETAILS` that apply."""

    def __len__(self) -> int:
        return len(self.id)

    def __getattr__(self, name: str) -> Array:
        if name not in DETAILS:
            raise AttributeError(f"'Ships' object has no attribute {name!r}")
        if name in self.details:
            return self.details[name]
        return np.full(len(self), DETAILS[name], object if DETAILS[name] == "" else None)

    def __getitem__(self, index: Any) -> "Ships":
        rows: Any = [index] if isinstance(index, int | np.integer) else index
        details = {name: values[rows] for name, values in self.details.items()}
        return replace(self, details=details, **{name: getattr(self, name)[rows] for name in ARRAYS})

    def __iter__(self) -> Iterator["Ships"]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<Ships: {len(self)} in {len(self.images)} image(s)>"

    @staticmethod
    def join(parts: Sequence["Ships"]) -> "Ships":
        points = max(part.outline_xy.shape[1] for part in parts)
        parts = [part if part.outline_xy.shape[1] == points else part.unoutlined(points) for part in parts]

        def joined(names: Sequence[str]) -> dict[str, Array]:
            return {name: np.concatenate([getattr(part, name) for part in parts]) for name in names}

        details = joined([name for name in DETAILS if any(name in part.details for part in parts)])
        return Ships(tuple(image for part in parts for image in part.images), details=details, **joined(ARRAYS))

    def unoutlined(self, points: int) -> "Ships":
        """With room for outlines of so many points, all unknown."""
        unknown = np.full((len(self), points, 2), np.nan)
        return replace(self, outline_xy=unknown, outline_lonlat=unknown)

    def by_image(self) -> list["Ships"]:
        """One `Ships` for each image that was searched."""
        rows: dict[str, list[int]] = {image.name: [] for image in self.images}
        for row, name in enumerate(self.image):
            rows[name].append(row)
        return [replace(self[rows[image.name]], images=(image,)) for image in self.images]

    @property
    def outlined(self) -> Array:
        """Which ships have an outline."""
        return np.asarray(np.isfinite(self.outline_xy).any(axis=(1, 2)))

    @property
    def shapes_xy(self) -> list[Array]:
        """Each ship's outline, or else its oriented box."""
        return [pair[has] for *pair, has in zip(self.corners_xy, self.outline_xy, self.outlined.tolist(), strict=True)]

    @property
    def columns(self) -> tuple[str, ...]:
        return *COLUMNS, *(name for name in DETAILS if name in self.details)

    @property
    def unseen(self) -> list[Record]:
        """The AIS broadcasts from the searched area that have no detection."""
        return [record for image in self.images for record in image.unseen]

    def records(self, outlines: bool = False) -> list[Record]:
        """One dictionary a ship, with the CSV's columns, and its `outline` in pixels if asked. Unknowns are None."""
        numbers = [
            self.score,
            *self.corners_xy.reshape(-1, 8).round(2).T,
            *self.hbb_xyxy.round(2).T,
            *self.lonlat.round(7).T,
            self.length_m.round(1),
            self.width_m.round(1),
            self.axis_deg.round(1) % 180,
        ]
        columns = self.columns
        cells = [self.image, self.id.tolist(), *(_blanked(one, np.isnan(one)) for one in numbers)]
        cells += [self._cells(name) for name in columns[len(COLUMNS) :]]
        if outlines:
            points = zip(self.outline_xy.round(2).tolist(), self.outlined, strict=True)
            columns, cells = (*columns, "outline"), [*cells, [one if known else None for one, known in points]]
        return [dict(zip(columns, row, strict=True)) for row in zip(*cells, strict=True)]

    def _cells(self, name: str) -> Array:
        values = self.details[name]
        unknown = (
            np.isnan(self.lonlat[:, 0]) if values.dtype == bool else (values == DETAILS[name]) | (values != values)
        )
        return _blanked(values, unknown)

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        from shipsight.export.geojson import feature_collection

        return feature_collection(self)

    def save(self, path: str | os.PathLike[str], format: str | None = None) -> None:
        """Write atomically, in the format that the extension implies or that `format` names."""
        from shipsight.export import save

        save(self, Path(path), format)

    def plot(self) -> Array:
        """The image with its ships drawn on it, as (H, W, 3) RGB pixels. A large scene is shrunk."""
        from shipsight.export.overlay import plot

        return plot(self)


def _blanked(values: Array, unknown: Array) -> Array:
    return np.where(unknown, np.array(None), values)


ARRAYS = [column.name for column in fields(Ships) if column.name not in ("images", "details")]
