"""Outlines drawn over one raster in a GIS, as GeoJSON or GeoPackage."""

import json
from pathlib import Path

import numpy as np
import shapely

from shipsight.errors import LabelError
from shipsight.geometry import Array
from shipsight.labels.dataset import Label, LabelledImage
from shipsight.labels.locate import ImageFinder
from shipsight.labels.rle import convex_outline
from shipsight.labels.text import blame
from shipsight.scene import open_scene

CLASS_FIELDS = ("class", "category", "label")
EXPECTED = "one layer of polygons, as GeoJSON or GeoPackage"

Feature = tuple[shapely.Geometry | None, dict[str, object]]


def read(path: Path, finder: ImageFinder) -> list[LabelledImage]:
    raster = finder.images if finder.images and finder.images.is_file() else finder.beside(path)
    if not raster.is_file():
        raise LabelError(f"{path}: needs the raster that it was drawn over. Name it with --images FILE.")
    with open_scene(raster) as scene:
        georef, size = scene.georef, scene.extent[2:]
    if georef is None:
        raise LabelError(f"{raster}: has no map transform and CRS to place {path.name} by. Use the georeferenced file.")
    labels = []
    with blame(path, EXPECTED):
        features, crs = _geopackage(path) if path.suffix.lower() == ".gpkg" else _geojson(path)
        for shape, fields in features:
            if shape is None or shape.is_empty:
                continue
            if shapely.get_dimensions(shape) != 2:
                raise ValueError(f"it holds a {shape.geom_type}")
            parts = shapely.get_parts(shape)
            rings = [shapely.get_coordinates(part.exterior)[:-1] for part in parts]
            points = georef.to_pixels(np.concatenate(rings), crs or georef.crs.to_wkt())
            if (points.max(axis=0) > 0).all() and (points.min(axis=0) < size).all():
                labels.append(_label(points if len(parts) == 1 else convex_outline(points), fields))
    if features and not labels:
        raise LabelError(f"{path}: none of its outlines lies on {raster}. Check the raster and the layer's CRS.")
    return [LabelledImage(raster, size, labels)]


def _label(points: Array, fields: dict[str, object]) -> Label:
    values = {key.lower(): value for key, value in fields.items() if value not in (None, "")}
    name = next((str(values[key]) for key in CLASS_FIELDS if key in values), "ship")
    score = values.get("score")
    return Label.of_polygon(points, name, float(score) if isinstance(score, int | float) else None)


def _geojson(path: Path) -> tuple[list[Feature], str | None]:
    """Read here, not by GDAL, which would fetch a CRS that the file links to."""
    layer = json.loads(path.read_bytes())
    crs = (layer.get("crs") or {}).get("properties", {"name": "EPSG:4326"})["name"]
    features = layer["features"] if layer["type"] == "FeatureCollection" else [layer]
    shapes = [feature["geometry"] and shapely.geometry.shape(feature["geometry"]) for feature in features]
    return [(shape, feature.get("properties") or {}) for shape, feature in zip(shapes, features, strict=True)], crs


def _geopackage(path: Path) -> tuple[list[Feature], str | None]:
    import pyogrio

    with path.open("rb") as file:
        if file.read(6) != b"SQLite":
            raise ValueError("this isn't a GeoPackage")
    try:
        layers = [name for name, kind in pyogrio.list_layers(path) if kind]
        if len(layers) != 1:
            raise ValueError(f"it has {len(layers)} layers ({', '.join(layers)})")
        meta, _, shapes, columns = pyogrio.raw.read(path, layer=layers[0])
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise ValueError(f"it is damaged ({error})") from error
    values = [column.tolist() for column in columns]
    rows = [
        {name: column[row] for name, column in zip(meta["fields"], values, strict=True)} for row in range(len(shapes))
    ]
    return list(zip(shapely.from_wkb(shapes), rows, strict=True)), meta["crs"]
