"""Shapes and their fields from a GIS file: GeoJSON, GeoPackage, Shapefile or KML."""

import json
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import shapely

from shipsight.scene.mappings import WGS84

SIGNATURES = {".gpkg": b"SQLite", ".shp": b"\0\0\x27\x0a"}  # GDAL goes by content, and some formats can name a URL
SUFFIXES = (".geojson", ".json", ".kml", *SIGNATURES)


class Layer(NamedTuple):
    name: str
    crs: str | None
    shapes: list[shapely.Geometry | None]
    fields: list[dict[str, object]]


def read_layers(path: Path) -> list[Layer]:
    """Raises what `blame` turns into a message."""
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"its name doesn't end in {', '.join(SUFFIXES)}")
    try:
        return [_geojson(path)] if path.suffix.lower().endswith("json") else _through_gdal(path)
    except shapely.errors.ShapelyError as error:
        raise ValueError(f"a shape is malformed ({error})") from error


def _geojson(path: Path) -> Layer:
    """Read here, not by GDAL, which would fetch a CRS that the file links to."""
    layer = json.loads(path.read_bytes())
    crs = (layer.get("crs") or {}).get("properties", {"name": WGS84})["name"]
    features = layer.get("features", [layer if layer["type"] == "Feature" else {"geometry": layer}])
    shapes = [feature["geometry"] and shapely.geometry.shape(feature["geometry"]) for feature in features]
    return Layer(path.stem, crs, shapes, [feature.get("properties") or {} for feature in features])


def _through_gdal(path: Path) -> list[Layer]:
    import pyogrio

    signature = SIGNATURES.get(path.suffix.lower())
    with path.open("rb") as file:
        if not (
            file.read(6).startswith(signature) if signature else ElementTree.parse(file).getroot().tag[-3:] == "kml"
        ):
            raise ValueError(f"this isn't a {path.suffix} file")
    layers = []
    try:
        for name in (name for name, kind in pyogrio.list_layers(path) if kind):
            meta, _, shapes, columns = pyogrio.raw.read(path, layer=name, force_2d=True)
            values = dict(zip(meta["fields"], (column.tolist() for column in columns), strict=True))
            rows = [{field: column[row] for field, column in values.items()} for row in range(len(shapes))]
            layers.append(Layer(name, meta["crs"], list(shapely.from_wkb(shapes)), rows))
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise ValueError(f"it is damaged ({error})") from error
    return layers
