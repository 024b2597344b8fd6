"""The part of a scene that was really searched: where it has data, within the area asked for."""

import cv2
import numpy as np
import shapely
from msgspec import Struct

from shipsight.geometry import Array
from shipsight.maritime.land import Land
from shipsight.scene.georef import Georef

MAX_CELLS = 512
LATTICE = (16, 72)  # the least and the most points a side, for areas


class Coverage(Struct):
    box: tuple[float, float, float, float]
    """The pixels that `cells` spans."""
    cells: np.ndarray

    @classmethod
    def of(cls, overview: Array, size: tuple[int, int], area: shapely.Geometry | None) -> "Coverage":
        """`overview` is the scene shrunk, and black where it has no data."""
        box = (0, 0, *size) if area is None or not area.area else area.bounds
        x, y = _lattice(box, MAX_CELLS if area else min(MAX_CELLS, max(overview.shape)))
        height, width, _ = overview.shape
        lit = cv2.morphologyEx(overview.max(axis=2), cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8))  # black specks of sea
        cells = lit[(y * height / size[1]).astype(int), (x * width / size[0]).astype(int)] > 0
        return cls(box, cells if area is None else cells & shapely.contains_xy(area, x, y))

    def contains(self, points_xy: Array) -> Array:
        share = (points_xy - self.box[:2]) / np.subtract(self.box[2:], self.box[:2])
        inside = ((share >= 0) & (share < 1)).all(axis=1)
        column, row = (share[inside] * len(self.cells)).astype(int).T
        inside[inside] = self.cells[row, column]
        return inside

    def square_km(self, georef: Georef, land: Land | None) -> tuple[float, float | None]:
        """The whole area, and the part of it that `land` leaves as water."""
        count = int(np.clip(len(self.cells) // 4, *LATTICE))
        share = cv2.resize(self.cells.astype(np.float32), (count, count), interpolation=cv2.INTER_AREA).ravel()
        points = np.stack(np.broadcast_arrays(*_lattice(self.box, count)), axis=-1).reshape(-1, 2)
        areas = share * georef.pixel_m2(points) * np.prod(np.subtract(self.box[2:], self.box[:2])) / count**2 / 1e6
        return float(areas.sum()), float(areas[~land.contains(georef.to_lonlat(points))].sum()) if land else None


def _lattice(box: tuple[float, ...], count: int) -> tuple[Array, Array]:
    steps = (np.arange(count) + 0.5) / count
    return box[0] + steps * (box[2] - box[0]), box[1] + steps[:, None] * (box[3] - box[1])
