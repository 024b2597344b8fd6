"""Dark ships in simulated traffic: a generated radar scene, and the AIS that most of its ships would have sent."""

import argparse
import csv
import tempfile
from datetime import timedelta
from pathlib import Path

import numpy as np
import products
from products import GEOD, NORTH_SEA, START

import shipsight
from shipsight.scene.generated import PIXEL_M, generate_scene

HEADER = ("MMSI", "BaseDateTime", "LAT", "LON", "SOG", "COG", "VesselName", "VesselType", "Length")
FIRST_MMSI = 244_000_000
DARK, MOORED, WILD, UNDETECTABLE = 0.2, 0.3, 0.02, 0.05
KNOT = 1852 / 3600


def broadcast(obb: np.ndarray, rng: np.random.Generator, pixel_m: float = PIXEL_M) -> tuple[list[list], np.ndarray]:
    """Rows of AIS for hulls as a radar shows them, and each hull's MMSI, which is 0 if it is dark.

    Ships make up to 22 knots, turn slowly, and report 1 to 10 minutes apart from an antenna that isn't amidships.
    Some small boats broadcast without being in the image.
    """
    mmsi = np.where(rng.permutation(len(obb)) < DARK * len(obb), 0, FIRST_MMSI + np.arange(len(obb)))
    boats = np.zeros((int(UNDETECTABLE * len(obb)), 5))
    boats[:, :2], boats[:, 2], boats[:, 4] = rng.random((len(boats), 2)) * obb[:, :2].max(axis=0), 12 / pixel_m, 1
    rows = []
    for number, (x, y, length, _, angle) in zip(
        [*mmsi, *FIRST_MMSI - 1 - np.arange(len(boats))], [*obb, *boats], strict=True
    ):
        speed = 0 if rng.random() < MOORED else rng.uniform(3, 22) * KNOT
        angle += np.pi * rng.integers(2)
        receding = speed * np.cos(angle) * np.sin(np.radians(products.INCIDENCE_DEG))
        antenna = rng.uniform(-0.4, 0.4) * length * np.array([np.cos(angle), np.sin(angle)])
        true_xy = antenna + np.array([x, y + receding * products.RANGE_M / products.SPEED_M_S / pixel_m])
        (place,) = products.radar_lonlat([true_xy], NORTH_SEA, pixel_m)
        course, turning = products.TRACK_DEG + 90 - np.degrees(angle), rng.normal(0, 1 / 60)
        for second in np.cumsum(rng.uniform(60, 600, 40)).round() - 3000:
            if not number or abs(second) > 3000:
                continue
            lapse = second - y * pixel_m / products.GROUND_SPEED_M_S
            chord = speed * lapse * np.sinc(turning * lapse / 360)
            lon, lat, _ = GEOD.fwd(*place, course + turning * lapse / 2, chord)
            error = rng.uniform(1e3, 5e4) if rng.random() < WILD else rng.rayleigh(8)
            lon, lat, _ = GEOD.fwd(lon, lat, rng.uniform(0, 360), error)
            sog, cog = abs(speed / KNOT + rng.normal(0, 0.15)), (course + turning * lapse + rng.normal(0, 2)) % 360
            time = f"{START + timedelta(seconds=second):%FT%T}"
            fix = [round(lat, 5), round(lon, 5), round(sog, 1), round(cog, 1)]
            rows.append([int(number), time, *fix, f"SHIP {number}", 70, round(length * pixel_m)])
    return sorted(rows, key=lambda row: row[1]), mmsi


def write_rows(path: Path, rows: list[list], header: tuple[str, ...] = HEADER, **dialect: str) -> Path:
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def score(ships: shipsight.Ships, obb: np.ndarray, mmsi: np.ndarray) -> dict[str, float]:
    """A dark ship that wasn't detected counts against recall, and a false detection that is dark against precision."""
    apart = np.linalg.norm(ships.corners_xy.mean(axis=1)[:, None] - obb[:, :2], axis=2)
    hull = apart.argmin(axis=1)
    real = apart.min(axis=1) < obb[hull, 2] / 2
    dark, matched = ships.ais_status == "dark", ships.ais_status == "matched"
    right = len({*hull[dark & real & (mmsi[hull] == 0)]})
    named = (matched & real & (ships.mmsi == mmsi[hull])).sum()
    return {"precision": right / dark.sum(), "recall": right / (mmsi == 0).sum(), "right MMSI": named / matched.sum()}


def trial(folder: Path, side: int, seed: int) -> dict[str, dict[str, float]]:
    """500 ships, as a product whose geometry is known and as a bare image whose geometry isn't."""
    amplitude, obb = generate_scene(side, side, 500, seed)
    rows, mmsi = broadcast(obb, np.random.default_rng(seed))
    ais, product = write_rows(folder / "ais.csv", rows), products.write_grd(folder, {"vv": amplitude})
    bare = shipsight.detect(next(product.glob("measurement/*")), ais=ais, time=START)
    return {"product": score(shipsight.detect(product, ais=ais), obb, mmsi), "bare image": score(bare, obb, mmsi)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--side", type=int, default=5000, help="in pixels of 5 m")
    parser.add_argument("--seeds", type=int, nargs="+", default=[1, 2, 3, 4, 5])
    args = parser.parse_args()
    trials = []
    for seed in args.seeds:
        with tempfile.TemporaryDirectory() as folder:
            trials.append(trial(Path(folder), args.side, seed))
    for case, measures in trials[0].items():
        shares = {name: [100 * one[case][name] for one in trials] for name in measures}
        print(case, *(f"{name} {np.mean(values):.1f} (least {min(values):.1f})" for name, values in shares.items()))


if __name__ == "__main__":
    main()
