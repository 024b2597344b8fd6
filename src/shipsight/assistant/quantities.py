"""The numbers that conditions, orders and answers use. They are rounded as the CSV rounds them, so that both agree."""

from typing import NamedTuple

import numpy as np

from shipsight import geometry
from shipsight.assistant.calls import Unit
from shipsight.geometry import Array
from shipsight.scene.georef import in_space, span
from shipsight.ships import Ships

METRES: dict[Unit, float] = {"m": 1, "km": 1000, "ft": 0.3048, "nmi": 1852, "mi": 1609.344}


class CannotTell(Exception):
    """The image doesn't hold the answer. The message is the reason."""


class Points(NamedTuple):
    """Ships, or a place. `id` is 0 for a place."""

    xy: Array
    lonlat: Array
    id: Array

    @classmethod
    def of(cls, ships: Ships) -> "Points":
        return cls(ships.corners_xy.mean(axis=1), ships.lonlat, ships.id)


def is_placed(ships: Ships) -> bool:
    return ships.images[0].georeferenced


def need_place(ships: Ships, wanted: str) -> None:
    if not is_placed(ships):
        raise CannotTell(f"the image has no georeferencing, so it gives no {wanted}")


def unit_for(ships: Ships, unit: Unit | None) -> Unit:
    if unit not in (None, "px"):
        need_place(ships, "metres. I can measure in pixels")
    return unit or ("m" if is_placed(ships) else "px")


def values(ships: Ships, quantity: str, unit: Unit | None = None) -> Array:
    if quantity in ("length", "width"):
        if (unit := unit_for(ships, unit)) != "px":
            return getattr(ships, f"{quantity}_m").round(1) / METRES[unit]
        return geometry.lengthwise(geometry.corners_to_obb(ships.corners_xy))[:, 2 + (quantity == "width")].round(1)
    if quantity == "area":
        return values(ships, "length", unit) * values(ships, "width", unit)
    if quantity in ("x", "y"):
        return ships.corners_xy.mean(axis=1)[:, "xy".index(quantity)]
    if quantity in ("lon", "lat"):
        need_place(ships, "longitude or latitude")
        return ships.lonlat[:, ("lon", "lat").index(quantity)]
    if quantity == "axis":
        need_place(ships, "bearing from north")
        return ships.axis_deg.round(1) % 180
    return getattr(ships, quantity)


def nearest(ships: Ships, targets: Points, unit: Unit | None) -> tuple[Array, Array]:
    """From each ship's centre to the nearest of `targets` but itself: the distance or NaN, and that target's id."""
    from scipy.spatial import KDTree

    unit, own = unit_for(ships, unit), Points.of(ships)
    here, there = (one.xy if unit == "px" else in_space(np.nan_to_num(one.lonlat)) for one in (own, targets))
    gaps, pair = KDTree(there).query(here, 2)
    ids = np.append(targets.id, 0)[pair]
    choice = np.arange(len(ships)), (ids[:, 0] == ships.id).astype(int)
    distances, found = np.where(np.isfinite(gaps[choice]), gaps[choice], np.nan), np.isfinite(gaps[choice])
    if unit != "px":
        distances[found] = span(own.lonlat[found], targets.lonlat[pair[choice][found]])[0] / METRES[unit]
    return distances, ids[choice]
