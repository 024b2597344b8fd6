"""Time a large AIS file and a full-size Sentinel-1 zip against their floors, as whole processes."""

import argparse
import multiprocessing
import sys
from pathlib import Path

from speed import run

AIS_ROWS, SHIPS = 19_000_000, 15_000
COAST = (2.6, 51.2)  # the scene then covers the southern North Sea and the Low Countries
BARE_SCAN = """
import sys, polars as pl
near = pl.col("LAT").is_between(53.4, 54.6) & pl.col("LON").is_between(2, 4)
timely = pl.col("BaseDateTime").str.starts_with("2024-03-05T17")
pl.scan_csv(sys.argv[1]).filter(near, timely).collect(engine="streaming")
"""


def write_day_of_ais(path: Path) -> None:
    """About 2 GB in MarineCadastre's older layout, from ships all over the North Sea."""
    import numpy as np
    import polars as pl

    rng = np.random.default_rng(0)
    home, course, knots = (
        rng.uniform([-2, 51], [9, 60], (SHIPS, 2)),
        rng.uniform(0, 360, SHIPS),
        rng.uniform(0, 12, SHIPS),
    )
    degrees = knots[:, None] / 216_000 * np.column_stack([1.7 * np.sin(np.radians(course)), np.cos(np.radians(course))])
    with path.open("wb") as file:
        for hour in range(24):
            ship, second = (
                rng.integers(SHIPS, size=AIS_ROWS // 24),
                rng.integers(3600, size=AIS_ROWS // 24) + 3600 * hour,
            )
            lon, lat = (home[ship] + degrees[ship] * (second[:, None] - 63_600)).round(5).T
            time = np.datetime64("2024-03-05", "ms") + second * 1000
            columns = {"MMSI": 244_000_000 + ship, "BaseDateTime": time, "LAT": lat, "LON": lon}
            columns |= {"SOG": knots[ship].round(1), "COG": course[ship].round(1), "Heading": 511, "VesselName": ship}
            columns |= {"IMO": "IMO9307839", "CallSign": "5LCB4", "VesselType": 70, "Status": 0, "Length": 208}
            columns |= {"Width": 30, "Draft": 8.5, "Cargo": 70, "TransceiverClass": "A"}
            rows = pl.DataFrame(columns).with_columns(VesselName=pl.format("SHIP {}", "VesselName"))
            rows.write_csv(file, include_header=not hour, datetime_format="%FT%T")


def write_inputs(work: Path) -> None:
    import numpy as np
    import products
    import rasterio

    from shipsight.scene.generated import generate_scene

    write_day_of_ais(work / "day.csv")
    products.write_grd(work / "small", {"vv": generate_scene().amplitude})
    with rasterio.open(work / "scene.tif") as file:
        grey = file.read(1) // np.uint16(257)
    rng = np.random.default_rng(0)  # real amplitudes use their low bits, and so are slower to unpack
    bands = {
        name: grey * np.uint16(gain) + rng.integers(gain, size=grey.shape, dtype=np.uint16)
        for name, gain in (("vv", 8), ("vh", 4))
    }
    products.zip_up(products.write_grd(work, bands, COAST, pixel_m=10))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="the folder in which speed.py made scene.tif")
    work = parser.parse_args().work
    if not any(work.glob("S1A*.zip")):
        maker = multiprocessing.Process(target=write_inputs, args=(work,))  # so that this process stays small
        maker.start()
        maker.join()
    archive, ais = next(work.glob("S1A*.zip")), ["--ais", work / "day.csv"]
    small, band = next(work.glob("small/*")), next(work.glob("S1A*/measurement/*-vv-*"))
    detect = [Path(sys.executable).with_name("shipsight"), "detect", "-o", work / "ships.csv"]
    commands = {
        "bare polars scan": [sys.executable, "-c", BARE_SCAN, work / "day.csv"],
        "small scene with AIS": [*detect, small, *ais],
        "unzip": [sys.executable, "-m", "zipfile", "-e", archive, work / "unzipped"],
        "one band, no land filter": [*detect, band, "--land", "none"],
        "zip, both bands, land and AIS": [*detect, archive, *ais],
    }
    for name, command in commands.items():
        timing = run(command)
        print(f"| {name} | {timing.seconds:.1f} s | {timing.megabytes:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
