"""Sentinel products in their real layout, around any pixels, for the tests and the benchmarks."""

import warnings
import zipfile
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pyproj
from rasterio.control import GroundControlPoint

from shipsight.scene.generated import write_geotiff

GEOD = pyproj.Geod(ellps="WGS84")
START = datetime(2024, 3, 5, 17, 39, 53, tzinfo=UTC)
TRACK_DEG, INCIDENCE_DEG, RANGE_M, SPEED_M_S = -11.0, 38.0, 860e3, 7590.0
GROUND_SPEED_M_S, PRF, FM_RATE = 6670.0, 1452.0, 2150.0
NORTH_SEA = (3.0, 54.0)


def radar_lonlat(points_xy: np.ndarray, origin: tuple[float, float], pixel_m: float) -> np.ndarray:
    """Rows follow the track and columns lead to its right, which mirrors the image against the map."""
    x, y = np.asarray(points_xy, float).T * pixel_m
    start = np.broadcast_to(origin, (len(x), 2)).T
    return np.column_stack(GEOD.fwd(*start, TRACK_DEG + np.degrees(np.arctan2(x, y)), np.hypot(x, y))[:2])


def control_points(shape: tuple[int, ...], origin: tuple[float, float], pixel_m: float) -> list[GroundControlPoint]:
    pixels = np.array([(x, y) for y in np.linspace(0, shape[0], 10) for x in np.linspace(0, shape[1], 21)]).round()
    ground = radar_lonlat(pixels, origin, pixel_m)
    return [GroundControlPoint(y, x, lon, lat, 0) for (x, y), (lon, lat) in zip(pixels, ground, strict=True)]


def write_unplaced(path: Path, pixels: np.ndarray, **profile: object) -> None:
    with warnings.catch_warnings(action="ignore"):
        write_geotiff(path, pixels, **{"crs": None, "transform": None} | profile)


def write_grd(
    folder: Path,
    bands: dict[str, np.ndarray],
    origin: tuple[float, float] = NORTH_SEA,
    pixel_m: float = 5,
    mode: str = "iw",
    heights: np.ndarray | float = 0,
) -> Path:
    """`bands` maps each polarisation to its amplitudes. `heights` are those of the (10, 21) control points."""
    safe = folder / f"S1A_{mode.upper()}_GRDH_1SDV_{START:%Y%m%dT%H%M%S}_052841_066512_ABCD.SAFE"
    (safe / "annotation").mkdir(parents=True)
    (safe / "manifest.safe").write_text(
        '<x:XFDU xmlns:x="urn:ccsds:schema:xfdu:1" xmlns:s="http://www.esa.int/safe/sentinel-1.0">'
        f"<s:productType>GRD</s:productType><s:startTime>{START:%FT%T.%f}</s:startTime></x:XFDU>"
    )
    delay = 2 * RANGE_M / 299_792_458
    for number, (polarisation, pixels) in enumerate(bands.items(), 1):
        points = control_points(pixels.shape, origin, pixel_m)
        layover = np.broadcast_to(heights, (10, 21)).ravel() / np.tan(np.radians(INCIDENCE_DEG)) / pixel_m
        ground = radar_lonlat([(p.col + x, p.row) for p, x in zip(points, layover, strict=True)], origin, pixel_m)
        grid = "".join(
            f"<geolocationGridPoint><slantRangeTime>{delay}</slantRangeTime><line>{point.row}</line>"
            f"<pixel>{point.col}</pixel><latitude>{lat}</latitude><longitude>{lon}</longitude><height>{height}</height>"
            f"<incidenceAngle>{INCIDENCE_DEG}</incidenceAngle></geolocationGridPoint>"
            for point, (lon, lat), height in zip(points, ground, np.resize(heights, len(points)), strict=True)
        )
        name = f"s1a-{mode}-grd-{polarisation}-{START:%Y%m%dt%H%M%S}-052841-066512-00{number}"
        (safe / "annotation" / f"{name}.xml").write_text(
            f"<product><adsHeader><swath>A</swath><startTime>{START:%FT%T.%f}</startTime></adsHeader>"
            f"<downlinkInformation><swath>A</swath><prf>{PRF}</prf></downlinkInformation>"
            f"<orbit><velocity><x>{SPEED_M_S}</x><y>0</y><z>0</z></velocity></orbit>"
            f"<azimuthFmRate><t0>{delay}</t0><azimuthFmRatePolynomial>{-FM_RATE} 0 0</azimuthFmRatePolynomial>"
            f"</azimuthFmRate><imageInformation><rangePixelSpacing>{pixel_m}</rangePixelSpacing>"
            f"<azimuthTimeInterval>{pixel_m / GROUND_SPEED_M_S}</azimuthTimeInterval>"
            f"<numberOfSamples>{pixels.shape[1]}</numberOfSamples><numberOfLines>{len(pixels)}</numberOfLines>"
            f"</imageInformation>{grid}</product>"
        )
        write_unplaced(safe / "measurement" / f"{name}.tiff", pixels, gcps=points, crs="EPSG:4326")
    return safe


def write_jp2(path: Path, pixels: np.ndarray, **profile: object) -> None:
    write_unplaced(path, pixels, driver="JP2OpenJPEG", reversible=True, quality=100, **profile)


def zip_up(safe: Path) -> Path:
    with zipfile.ZipFile(
        safe.with_suffix(".zip"), "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False
    ) as archive:
        for path in sorted(safe.rglob("*")):
            archive.write(path, path.relative_to(safe.parent))
    return safe.with_suffix(".zip")
