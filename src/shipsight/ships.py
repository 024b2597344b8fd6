"""The one result type."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from shipsight.geometry import Array

if TYPE_CHECKING:
    from shipsight.scene import ReadOptions

PIXEL_COLUMNS = ("x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4", "xmin", "ymin", "xmax", "ymax")
COLUMNS = ("image", "id", "score", *PIXEL_COLUMNS, "lon", "lat", "length_m", "width_m", "axis_deg")

Record = dict[str, Any]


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

    @property
    def path(self) -> Path:
        return self.source if isinstance(self.source, Path) else Path(self.name)


@dataclass(frozen=True, eq=False, repr=False)
class Ships:
    """Parallel arrays, one row a ship. Index it like an array: `ships[ships.length_m > 100]`.

    The arrays from `lonlat` on are NaN where an image has no georeferencing.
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

    def __len__(self) -> int:
        return len(self.id)

    def __getitem__(self, index: Any) -> "Ships":
        rows = [index] if isinstance(index, int | np.integer) else index
        return replace(self, **{name: getattr(self, name)[rows] for name in _ARRAYS})

    def __iter__(self) -> Iterator["Ships"]:
        return (self[row] for row in range(len(self)))

    def __repr__(self) -> str:
        return f"<Ships: {len(self)} in {len(self.images)} image(s)>"

    @staticmethod
    def join(parts: Sequence["Ships"]) -> "Ships":
        images = tuple(image for part in parts for image in part.images)
        return Ships(images, **{name: np.concatenate([getattr(part, name) for part in parts]) for name in _ARRAYS})

    def by_image(self) -> list["Ships"]:
        """One `Ships` for each image that was searched."""
        rows: dict[str, list[int]] = {image.name: [] for image in self.images}
        for row, name in enumerate(self.image):
            rows[name].append(row)
        return [replace(self[rows[image.name]], images=(image,)) for image in self.images]

    def records(self) -> list[Record]:
        """One dictionary a ship, with the CSV's columns. What is unknown is None."""
        numbers = np.column_stack(
            [
                self.score,
                self.corners_xy.reshape(-1, 8).round(2),
                self.hbb_xyxy.round(2),
                self.lonlat.round(7),
                self.length_m.round(1),
                self.width_m.round(1),
                self.axis_deg.round(1) % 180,
            ]
        )
        cells = numbers.astype(object)
        cells[np.isnan(numbers)] = None
        rows = zip(self.image, self.id.tolist(), cells.tolist(), strict=True)
        return [dict(zip(COLUMNS, (image, number, *rest), strict=True)) for image, number, rest in rows]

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


_ARRAYS = [column.name for column in fields(Ships) if column.name != "images"]
