"""Outlines drawn over one raster in a GIS, as GeoJSON or GeoPackage."""

from pathlib import Path

import numpy as np
import shapely

from shipsight.errors import LabelError
from shipsight.geometry import Array
from shipsight.labels.dataset import Label, LabelledImage
from shipsight.labels.features import read_layers
from shipsight.labels.locate import ImageFinder
from shipsight.labels.rle import convex_outline
from shipsight.labels.text import blame
from shipsight.scene import open_scene

CLASS_FIELDS = ("class", "category", "label")
EXPECTED = "one layer of polygons, as GeoJSON or GeoPackage"


def read(path: Path, finder: ImageFinder) -> list[LabelledImage]:
    raster = finder.images if finder.images and finder.images.is_file() else finder.beside(path)
    if not raster.is_file():
        raise LabelError(f"{path}: needs the raster that it was drawn over. Name it with --images FILE.")
    with open_scene(raster) as scene:
        georef, size = scene.georef, scene.extent[2:]
    if georef is None:
        raise LabelError(f"{raster}: has no georeferencing to place {path.name} by. Use the georeferenced file.")
    labels = []
    with blame(path, EXPECTED):
        layers = read_layers(path)
        layers = [layer for layer in layers if layer.name == "ships"] or layers
        if len(layers) != 1:
            raise ValueError(f"it has {len(layers)} layers ({', '.join(layer.name for layer in layers)})")
        _, crs, shapes, rows = layers[0]
        for shape, fields in zip(shapes, rows, strict=True):
            if shape is None or shape.is_empty:
                continue
            if shapely.get_dimensions(shape) != 2:
                raise ValueError(f"it holds a {shape.geom_type}")
            parts = shapely.get_parts(shape)
            rings = [shapely.get_coordinates(part.exterior)[:-1] for part in parts]
            points = georef.to_pixels(np.concatenate(rings), crs or georef.mapping.crs)
            if (points.max(axis=0) > 0).all() and (points.min(axis=0) < size).all():
                labels.append(_label(points if len(parts) == 1 else convex_outline(points), fields))
    if shapes and not labels:
        raise LabelError(f"{path}: none of its outlines lies on {raster}. Check the raster and the layer's CRS.")
    return [LabelledImage(raster, size, labels)]


def _label(points: Array, fields: dict[str, object]) -> Label:
    values = {key.lower(): value for key, value in fields.items() if value not in (None, "")}
    name = next((str(values[key]) for key in CLASS_FIELDS if key in values), "ship")
    score = values.get("score")
    return Label.of_polygon(points, name, float(score) if isinstance(score, int | float) else None)
