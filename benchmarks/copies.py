"""Do the same pixels, saved in different ways, give the same ships?"""

import argparse
import itertools
import tempfile
from pathlib import Path

import numpy as np
import pyproj
from mosaic import tile_images
from products import write_unplaced
from rasterio import Affine, warp
from rasterio.control import GroundControlPoint

import shipsight
from shipsight.scene.generated import write_geotiff
from shipsight.scene.georef import span

UTM, CORNER = "EPSG:32631", (440_000, 6_655_000)  # open sea at 60 degrees north
BORDER = 150


def _transform(pixel_m: float, border: int = 0) -> Affine:
    return Affine(pixel_m, 0, CORNER[0] - border * pixel_m, 0, -pixel_m, CORNER[1] + border * pixel_m)


def radar_copies(grey: np.ndarray, folder: Path, pixel_m: float) -> list[Path]:
    grey = np.maximum(grey, 1)  # zero has no value in dB
    amplitude = grey / np.float32(300)
    copies = {
        "8-bit": grey,
        "uint16": grey * np.uint16(7),
        "power": amplitude**2,
        "db": 20 * np.log10(amplitude),
        "nan-border": np.pad(amplitude**2, BORDER, constant_values=np.nan),
        "zero-border": np.pad(grey * np.uint16(7), BORDER),
    }
    for name, values in copies.items():
        write_geotiff(folder / f"{name}.tif", values, transform=_transform(pixel_m, BORDER * ("border" in name)))
    to_lonlat = pyproj.Transformer.from_crs(UTM, "EPSG:4326", always_xy=True).transform
    points = [
        GroundControlPoint(y, x, *to_lonlat(CORNER[0] + x * pixel_m, CORNER[1] - y * pixel_m))
        for y, x in itertools.product(*(np.linspace(0, side, 8) for side in grey.shape))
    ]
    write_unplaced(folder / "control-points.tif", copies["uint16"], gcps=points, crs="EPSG:4326")
    return [folder / f"{name}.tif" for name in (*copies, "control-points")]


def optical_copies(rgb: np.ndarray, folder: Path, pixel_m: float) -> list[Path]:
    reflectance = rgb * np.uint16(12)
    rgba = np.dstack([rgb, np.full(rgb.shape[:2], 255, np.uint8)])
    copies = {"rgb": rgb, "reflectance": reflectance, "offset": reflectance + 1000, "rgba": rgba}
    for name, values in copies.items():
        write_geotiff(folder / f"{name}.tif", values, transform=_transform(pixel_m))
    return [folder / f"{name}.tif" for name in copies]


def projected_copies(grey: np.ndarray, folder: Path, pixel_m: float) -> list[Path]:
    """In UTM, in EPSG:3857, and in EPSG:4326 as GDAL makes it, with pixels twice as tall as wide on the ground."""
    write_geotiff(folder / "utm.tif", grey, transform=_transform(pixel_m))
    for code in (3857, 4326):
        source = {"src_crs": UTM, "src_transform": _transform(pixel_m), "resampling": warp.Resampling.cubic}
        values, transform = warp.reproject(grey, dst_crs=f"EPSG:{code}", **source)
        write_geotiff(folder / f"{code}.tif", values[0], crs=f"EPSG:{code}", transform=transform)
    return [folder / f"{name}.tif" for name in ("utm", 3857, 4326)]


def compare(paths: list[Path], pixel_m: float) -> dict[str, float]:
    """The worst of each measure over every two copies. A pair is two ships that are each other's nearest."""
    rows = []
    for one, other in itertools.combinations(map(shipsight.detect, paths), 2):
        metres, _ = span(one.lonlat[:, None], other.lonlat[None])
        nearest, apart = metres.argmin(axis=1), metres.min(axis=1)
        paired = (metres.argmin(axis=0)[nearest] == np.arange(len(one))) & (apart < one.length_m / 4)
        ratio = other.length_m[nearest[paired]] / one.length_m[paired]
        close = paired & (apart <= 1.5 * pixel_m)
        errors = np.abs(np.median(ratio) - 1), np.median(np.abs(ratio - 1)), np.quantile(np.abs(ratio - 1), 0.9)
        rows.append([2 * paired.sum() / (len(one) + len(other)), 2 * close.sum() / (len(one) + len(other)), *errors])
    worst = [*np.min(rows, axis=0)[:2], *np.max(rows, axis=0)[2:]]
    names = ("F1", "F1 within 1.5 px", "length bias", "median length error", "90th percentile")
    return {name: round(100 * float(value), 1) for name, value in zip(names, worst, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("detect", type=Path, help="the folder with ssdd and vhrships")
    args = parser.parse_args()
    grey = tile_images(args.detect / "ssdd" / "test.json", 5000, 4000)[0][..., 0]
    rgb, _ = tile_images(args.detect / "vhrships" / "test.json", 8000, 6000)
    with tempfile.TemporaryDirectory() as name:
        print("SAR", compare(radar_copies(grey, Path(name), 1.25), 1.25))
        print("optical", compare(optical_copies(rgb, Path(name), 0.6), 0.6))
        print("CRS", compare(projected_copies(grey, Path(name), 1.25), 1.25))


if __name__ == "__main__":
    main()
