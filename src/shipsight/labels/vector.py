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
        drawn = np.array(shapes, object)
        kept = np.flatnonzero(shapely.get_num_coordinates(drawn))
        if (others := kept[shapely.get_dimensions(drawn[kept]) != 2]).size:
            raise ValueError(f"it holds a {drawn[others[0]].geom_type}")
        parts, owners = shapely.get_parts(drawn[kept], return_index=True)
        on_map, part = shapely.get_coordinates(shapely.get_exterior_ring(parts), return_index=True)
        unclosed = np.diff(part, append=-1) == 0
        pixels = georef.to_pixels(on_map[unclosed], crs or georef.mapping.crs)
        pieces = np.split(pixels, np.searchsorted(owners[part[unclosed]], np.arange(1, len(kept))))
        for row, points, count in zip(kept, pieces, np.bincount(owners), strict=False):
            x, y = points.T.tolist()
            if max(x) > 0 and max(y) > 0 and min(x) < size[0] and min(y) < size[1]:
                labels.append(_label(points if count == 1 else convex_outline(points), rows[row]))
    if shapes and not labels:
        raise LabelError(f"{path}: none of its outlines lies on {raster}. Check the raster and the layer's CRS.")
    return [LabelledImage(raster, size, labels)]


def _label(points: Array, fields: dict[str, object]) -> Label:
    values = {key.lower(): value for key, value in fields.items() if value not in (None, "")}
    name = next((str(values[key]) for key in CLASS_FIELDS if key in values), "ship")
    score = values.get("score")
    return Label.of_polygon(points, name, float(score) if isinstance(score, int | float) else None)
