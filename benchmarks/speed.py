"""Time shipsight and its peers side by side, as whole processes, on a large scene and on one small image."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

PEERS = ("yolo26n-obb", "yolo11n-obb")
HERE = Path(__file__).parent
SCENES = {"scene": (25_000, 17_000), "tenth": (7_906, 5_376)}
SMALL_REPEATS = 5


class Timing(NamedTuple):
    seconds: float
    megabytes: float


def run(command: list, repeats: int = 1) -> Timing:
    """The median wall time and the peak resident memory. This script stays small, as a child inherits its peak."""
    timings = []
    for _ in range(repeats):
        start = time.perf_counter()
        child = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            sys.exit(f"failed: {' '.join(map(str, command))}")
        timings.append(Timing(time.perf_counter() - start, usage.ru_maxrss / 1024))
    return Timing(statistics.median(one.seconds for one in timings), max(one.megabytes for one in timings))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ssdd", type=Path, help="the folder with test.json and images/")
    parser.add_argument("--peer-python", required=True, help="the interpreter of the peers' environment")
    parser.add_argument("--work", type=Path, required=True, help="a folder for the scenes and the peers' models")
    args = parser.parse_args()
    work, out = args.work, args.work / "ships.csv"
    scene, tenth, small = work / "scene.tif", work / "tenth.tif", args.ssdd / "images" / "000001.jpg"
    for name, size in SCENES.items():
        if not (work / f"{name}.json").exists():
            run([sys.executable, HERE / "mosaic.py", args.ssdd / "test.json", work / f"{name}.tif", *map(str, size)])

    def ours(image: Path) -> list:
        return [Path(sys.executable).with_name("shipsight"), "detect", image, "-o", out]

    def peer(command: str, name: str, *rest: object) -> list:
        return [args.peer_python, HERE / "peer.py", command, name, *rest, "--work", work]

    fastest = {}
    for name in PEERS:
        if not (work / f"{name}-openvino-int8.xml").exists():
            run(peer("export", name, "--scene", scene))
        probed = json.loads(subprocess.check_output(peer("probe", name, "--scene", scene)))
        fastest[name] = min(probed, key=probed.get)
        print(f"{name}, ms a tile: {probed}", flush=True)

    rows = {"shipsight": (run(ours(scene), 3), run(ours(small), SMALL_REPEATS))}
    print(f"shipsight on a tenth of the pixels: {run(ours(tenth), 3).seconds:.2f} s", flush=True)
    for name, runtime in fastest.items():
        quickest_start = min(
            run(peer("lean", name, small, "--runtime", other, "--out", out), SMALL_REPEATS)
            for other in {runtime, "onnxruntime"}
        )
        rows[f"{name}, lean loop"] = run(peer("lean", name, scene, "--runtime", runtime, "--out", out)), quickest_start
        rows[f"{name}, SAHI"] = tuple(run(peer("sahi", name, image, "--out", out)) for image in (scene, small))

    print("| Set-up | Scene, s | Times shipsight's | Peak memory, MB | Small image, s | Times shipsight's |")
    print("|---|---|---|---|---|---|")
    for name, (large, little) in rows.items():
        ratios = [
            theirs.seconds / mine.seconds for theirs, mine in zip((large, little), rows["shipsight"], strict=True)
        ]
        cells = [f"{large.seconds:.1f}", f"{ratios[0]:.1f}", f"{large.megabytes:.0f}", f"{little.seconds:.2f}"]
        print(f"| {name} | {' | '.join(cells)} | {ratios[1]:.1f} |")


if __name__ == "__main__":
    main()
