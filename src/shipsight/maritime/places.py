"""Shapes that a user names, in longitude and latitude, and where they fall in a scene."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import shapely
from shapely.affinity import translate

from shipsight.errors import PlaceError
from shipsight.geometry import Array
from shipsight.labels.features import read_layers
from shipsight.labels.text import blame
from shipsight.scene.georef import Georef
from shipsight.scene.mappings import WGS84, reprojection

Area: TypeAlias = str | os.PathLike[str] | Sequence[float] | Any
EDGE_STEPS = 64  # a straight edge bends in another CRS


def read_shapes(path: Path) -> Array:
    """Every single point, line and polygon in a GIS file, in WGS 84."""
    shapes: list[shapely.Geometry] = []
    with blame(path, "GeoJSON, GeoPackage, Shapefile or KML with a CRS"):
        for layer in read_layers(path):
            if not layer.crs:
                raise ValueError("it has no CRS (a Shapefile's is in its .prj file)")
            parts = shapely.get_parts(shapely.get_parts(np.array(layer.shapes, object)))
            project = reprojection(layer.crs, WGS84).transform
            shapes += list(shapely.transform(parts[~shapely.is_empty(parts)], project, interleaved=False))
    return _checked(np.array(shapes, object), path)


def read_polygons(path: Path) -> Array:
    shapes = read_shapes(path)
    if not (polygons := shapes[shapely.get_dimensions(shapes) == 2]).size:
        raise PlaceError(f"{path}: holds no polygons. Draw the area as one or more.")
    return polygons


def read_area(area: Area) -> shapely.Geometry:
    """From west, south, east and north (as numbers or as text), WKT, a GIS file, or a `__geo_interface__`."""
    if hasattr(area, "__geo_interface__"):
        return _one_area(shapely.geometry.shape(area), "the area")
    if isinstance(area, os.PathLike) or (isinstance(area, str) and os.path.exists(area)):  # noqa: PTH110 (any length)
        return shapely.union_all(read_polygons(Path(area)))
    try:
        if isinstance(area, str) and "POLYGON" in area.upper():
            return _one_area(shapely.from_wkt(area), "the area")
        west, south, east, north = map(float, area.replace(",", " ").split() if isinstance(area, str) else area)
    except (ValueError, TypeError, shapely.errors.ShapelyError):
        raise PlaceError(
            f"{str(area)[:80]}: isn't a file, a WKT polygon or a box. Write a box as WEST,SOUTH,EAST,NORTH in degrees."
        ) from None
    if south >= north or west - east > 0 > west - east - 180:
        raise PlaceError(f"{area}: is inside out. Write a box as WEST,SOUTH,EAST,NORTH in degrees.")
    return _one_area(shapely.box(west, south, east + 360 * (east < west), north), str(area))


def _one_area(shape: shapely.Geometry, name: str) -> shapely.Geometry:
    if not shape.area:
        raise PlaceError(f"{name}: encloses nothing. Give a polygon or a box.")
    return _checked(np.array([shape]), name)[0]


def _checked(shapes: Array, name: Path | str) -> Array:
    if not (np.abs(shapely.get_coordinates(shapes)) <= [360, 90]).all():
        raise PlaceError(f"{name}: has coordinates that aren't degrees. Give longitude and then latitude, or its CRS.")
    return shapely.make_valid(shapes)


def in_pixels(area: shapely.Geometry, georef: Georef) -> shapely.Geometry:
    """The part of an area that lies in the scene."""
    west, south, east, north = georef.bounds(margin_m=10 * georef.pixel_m.max())
    turns = [translate(area, turn) for turn in (-360, 0, 360)]
    near = shapely.intersection(turns, shapely.box(west, south, east, north))
    pixels = shapely.transform(shapely.segmentize(near, (east - west) / EDGE_STEPS), georef.to_pixels)
    return shapely.intersection(shapely.union_all(shapely.make_valid(pixels)), shapely.box(0, 0, *georef.size))
