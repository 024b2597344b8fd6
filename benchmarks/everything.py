"""Each feature beside a floor: the part of its work that a library does, and that no arrangement could spare.

python benchmarks/everything.py data WORK [commands] [formats] [interfaces]
"""

import contextlib
import csv
import io
import json
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from speed import run

LIBRARIES = "import cv2, numpy, onnxruntime, shapely"
GEO_LIBRARIES = f"{LIBRARIES}, pyproj, rasterio"
DECODE = f"{GEO_LIBRARIES}, sys\nwith rasterio.Env(GDAL_NUM_THREADS='ALL_CPUS'): rasterio.open(sys.argv[1]).read()"
METERED = """
import atexit, sys, time
from shipsight.cli import main
from shipsight.models.runtime import Network
spent, call = [], Network.__call__
def metered(self, **inputs):
    start = time.thread_time()
    result = call(self, **inputs)
    spent.append(time.thread_time() - start)
    return result
Network.__call__ = metered
atexit.register(lambda: print(sum(spent)))
main()
"""
SCENES = {
    "striped.tif": {},
    "tiled.tif": {"tiled": True},
    "deflate.tif": {"tiled": True, "compress": "deflate"},
    "lzw-striped.tif": {"compress": "lzw"},
    "scene.jp2": {"driver": "JP2OpenJPEG", "reversible": "yes", "quality": 100},
}


def write_inputs(data, work):
    import numpy as np

    from shipsight.scene.generated import generate_scene, write_geotiff

    (work / "small").mkdir(parents=True)
    for number, path in enumerate(
        sorted(Path(data).glob("caption/*/images/*"))[:500] + sorted(Path(data).glob("detect/masati/images/*"))[:500]
    ):
        shutil.copy(path, work / "small" / f"{number}{path.suffix}")
    sea = generate_scene(2600, 2100, 40, seed=8).amplitude[:, :2000]
    for name, profile in SCENES.items():
        write_geotiff(work / name, np.tile(sea, (2, 5)), crs="EPSG:32626", **profile)
    write_geotiff(work / "tenfold.tif", np.tile(sea, (10, 10)), crs="EPSG:32626", tiled=True)
    crowd = generate_scene(2600, 2000, 205, seed=9).amplitude[:, :2000]
    write_geotiff(work / "crowd.tif", np.tile(crowd, (10, 10)), crs="EPSG:32626", tiled=True)


def row(name, seconds, floor, megabytes=0):
    print(
        f"| {name} | {seconds:.2f} | {floor:.2f} | {seconds / floor:.1f} | {round(megabytes) or ''} |",
        flush=True,
    )


def clocked(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def commands(data, work):
    """A floor is the libraries' imports, the decoding, and the networks' own time over the cores that can share it."""
    python, cores, out = [sys.executable, "-c"], os.cpu_count(), ["-o", work / "out.csv"]
    bare = run([*python, LIBRARIES], 5).seconds
    row(
        "`--help`",
        run([sys.executable, "-m", "shipsight", "--help"], 5).seconds,
        run([*python, "import click"], 5).seconds,
    )

    def measure(name, arguments, floor, repeats=1, shared=cores):
        runs = []
        for _ in range(repeats):
            start = time.perf_counter()
            child = subprocess.Popen([*python, METERED, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            networks = float(child.stdout.read().split()[-1])
            _, status, usage = os.wait4(child.pid, 0)
            assert not status, arguments
            runs.append((time.perf_counter() - start, floor + networks / shared, usage.ru_maxrss / 1024))
        row(name, *sorted(runs)[repeats // 2])

    one, chips = next(work.glob("small/999.*")), Path(data, "classify/fgsc23/test")
    measure("`detect`, a small image", ["detect", one, *out], bare, 5, 1)
    measure("`classify`, a chip", ["classify", min(chips.glob("*/*")), *out], bare, 5, 1)
    measure("`ask`, a small image", ["ask", one, "which ship is longest?"], bare, 5, 1)
    decoding = f"{LIBRARIES}, sys, pathlib\nfor one in pathlib.Path(sys.argv[1]).rglob('*.*'): cv2.imread(one)"
    for name, command, folder in (("1,000 small images", "detect", work / "small"), ("825 chips", "classify", chips)):
        measure(
            f"`{command}`, {name}",
            [command, folder, *out],
            bare + (run([*python, decoding, folder]).seconds - bare) / cores,
        )
    for name in (*SCENES, "tenfold.tif", "crowd.tif"):
        measure(f"`detect {name}`", ["detect", work / name, *out], floor := run([*python, DECODE, work / name]).seconds)
    measure("`detect crowd.tif --masks`", ["detect", work / "crowd.tif", "--masks", *out], floor)


def formats(_data, work):
    """A floor is the standard library, or GDAL, writing or parsing the same file's content."""
    import pyogrio
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval

    import shipsight
    from shipsight.evaluation.detection import rank
    from shipsight.export import FORMATS
    from shipsight.labels import WRITABLE, read_labels
    from shipsight.web.downloads import SUFFIXES

    def rewrite(suffix, content):
        if suffix in (".gpkg", ".shp"):
            meta, _, shapes, columns = content
            settings = {"crs": meta["crs"], "geometry_type": "MultiPolygon", "promote_to_multi": True}
            pyogrio.raw.write(work / f"again{suffix}", shapes, columns, meta["fields"], **settings)
        elif suffix in (".csv", ".txt"):
            csv.writer(io.StringIO()).writerows(content)
        else:
            json.dumps(content) if suffix.endswith("json") else ElementTree.tostring(content)

    def parse(path):
        if path.suffix in (".gpkg", ".shp"):
            return pyogrio.raw.read(path)
        if path.suffix in (".csv", ".txt"):
            rows = csv.reader(path.read_text().splitlines(), delimiter="," if path.suffix == ".csv" else " ")
            return [[float(cell) if cell[:1].isdigit() else cell for cell in one] for one in rows]
        return json.loads(path.read_bytes()) if path.suffix.endswith("json") else ElementTree.parse(path).getroot()

    ships = shipsight.detect(scene := work / "crowd.tif")
    print(f"{len(ships):,} ships")
    for format in FORMATS:
        path = work / format / f"crowd{SUFFIXES.get(format, '.txt')}"
        seconds = clocked(partial(ships.save, path, format))
        if format in ("html", "png"):
            row(f"write {format}", seconds, run([sys.executable, "-c", DECODE, scene]).seconds)
            continue
        row(f"write {format}", seconds, clocked(partial(rewrite, path.suffix, parse(path))))
        if format in (*WRITABLE, "geojson", "gpkg"):
            row(
                f"read {format}",
                clocked(partial(read_labels, path, scene)),
                clocked(partial(parse, path)),
            )
    (labels,) = read_labels(path := work / "coco" / "crowd.json")
    with contextlib.redirect_stdout(None):
        truth = COCO(path)
        truth.dataset["annotations"] = truth.dataset["annotations"][:1000]
        truth.createIndex()
        peer = COCOeval(truth, truth, "bbox")
        peer.params.maxDets, peer.params.areaRng = [1000], peer.params.areaRng[:1]
        seconds = clocked(peer.evaluate)
    row(
        "evaluate 1,000 boxes, beside pycocotools", clocked(lambda: rank([(labels.labels[:1000],) * 2], "hbb")), seconds
    )
    row("evaluate all, beside the same", clocked(lambda: rank([(labels.labels,) * 2], "obb")), seconds)


def interfaces(data, work):
    """Over HTTP, beside the same call in Python."""
    from serving import serving

    import shipsight

    def ask(path):
        return shipsight.Assistant(path).ask("how many ships?")

    small, chip = next(work.glob("small/999.*")), min(Path(data).glob("classify/fgsc23/test/*/*"))
    cases = [("detect", small, shipsight.detect), ("classify", chip, shipsight.classify), ("ask", small, ask)]
    with serving(work / "store") as client:
        for route, path, function in [*cases, ("detect", work / "tiled.tif", shipsight.detect)]:
            form = {"question": "how many ships?"} if route == "ask" else {}
            sent = {"file": (path.name, path.read_bytes())}
            pair = partial(client.post, f"/api/{route}", files=sent, data=form), partial(function, path)
            milliseconds = [1000 * sorted(clocked(one) for _ in range(5))[2] for one in pair]
            row(f"`/api/{route}`, {'a scene' if path.suffix == '.tif' else 'a small image'}, in ms", *milliseconds)


if __name__ == "__main__":
    data, work, *parts = sys.argv[1:]
    if parts == ["write_inputs"]:
        sys.exit(write_inputs(data, Path(work)))
    if not Path(work).exists():  # in a child, so that this process stays small
        run([sys.executable, __file__, data, work, "write_inputs"])
    for part in parts or ("commands", "formats", "interfaces"):
        globals()[part](data, Path(work))
