"""GeoPackage and Shapefile, through GDAL."""

from pathlib import Path
from typing import Any

import numpy as np
import shapely

from shipsight.export.layers import UNSEEN, Layer, column_type, layers
from shipsight.scene.mappings import WGS84
from shipsight.ships import Ships

SHORT_NAMES = {
    "possible_types": "possible",
    "ais_length_m": "ais_len_m",
    "ais_distance_m": "ais_dist_m",
    "report_gap_s": "gap_s",
}
MAX_DBF_BYTES = 254


def write_geopackage(ships: Ships, draft: Path) -> None:
    scratch = draft.with_suffix(".gpkg")  # GDAL insists on the extension
    for layer in layers(ships):
        _write(layer, scratch, list(layer.columns), driver="GPKG", layer=layer.name, dataset_options={"VERSION": "1.2"})
    scratch.replace(draft)


def write_shapefile(ships: Ships, draft: Path) -> None:
    for layer in layers(ships):
        clipped = [{key: _clip(value) for key, value in record.items()} for record in layer.records]
        names = [SHORT_NAMES.get(column, column) for column in layer.columns]
        _write(layer._replace(records=clipped), layer.path(draft), names, driver="ESRI Shapefile", encoding="UTF-8")


def _clip(value: object) -> object:
    if isinstance(value, str) and len(value.encode()) > MAX_DBF_BYTES:
        return value.encode()[: MAX_DBF_BYTES - 3].decode(errors="ignore") + "..."
    return value


def _write(table: Layer, path: Path, names: list[str], **settings: Any) -> None:
    import pyogrio

    columns: list[np.ndarray] = []
    missing = []
    for name in table.columns:
        kind, values = column_type(name), [record[name] for record in table.records]
        columns.append(np.array([kind() if one is None else one for one in values], object if kind is str else kind))
        missing.append(np.array([one is None for one in values], bool))
    points = table.name == UNSEEN
    try:
        pyogrio.raw.write(
            path,
            shapely.to_wkb(table.shapes),
            columns,
            names,
            missing,
            crs=WGS84,
            geometry_type="Point" if points else "MultiPolygon",
            promote_to_multi=not points,
            **settings,
        )
    except (pyogrio.errors.DataSourceError, pyogrio.errors.DataLayerError) as error:
        raise OSError(0, str(error)) from error
