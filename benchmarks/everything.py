"""Each feature beside a floor: the part of its work that a library does, and that no arrangement could spare.

python benchmarks/everything.py data WORK [commands] [optical] [formats] [interfaces] [training]
"""

import contextlib
import csv
import io
import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

from speed import run

PYTHON, CORES = [sys.executable, "-c"], os.cpu_count()
LIBRARIES = "import cv2, numpy, onnxruntime, shapely"
GEO_LIBRARIES = f"{LIBRARIES}, pyproj, rasterio"
DECODE = f"""{GEO_LIBRARIES}, sys
with rasterio.Env(GDAL_NUM_THREADS='ALL_CPUS'):
    for path in sys.argv[1:]: rasterio.open(path).read()
"""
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
METERED_TRAINING = """
import atexit, functools, time, torch
from shipsight.cli import main
from shipsight.training.assistant.task import Labeller
from shipsight.training.classifier.network import TypeNetwork
from shipsight.training.detector.networks import Dense, Refiner
from shipsight.training.masks.network import MaskNetwork
forward, backward = [], []
def meter(kind, method, spent):
    call = getattr(kind, method)
    @functools.wraps(call)
    def metered(self, *arguments, **named):
        start, result = time.perf_counter(), call(self, *arguments, **named)
        spent.extend([time.perf_counter() - start] * getattr(self, "training", True))
        return result
    setattr(kind, method, metered)
for kind in (Labeller, TypeNetwork, Dense, Refiner, MaskNetwork):
    meter(kind, "forward", forward)
meter(torch.Tensor, "backward", backward)
atexit.register(lambda: print(len(backward), sum(forward + backward)))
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


def write_optical(data, work):
    """A harbour at half a metre from VHRShips' pictures, and a full Sentinel-2 tile from one port's pixels."""
    import numpy as np
    import rasterio
    from mosaic import tile_images
    from products import write_jp2

    from shipsight.scene.generated import CORNER, write_geotiff

    def place(metres):
        return {"crs": "EPSG:32626", "transform": rasterio.Affine(metres, 0, CORNER[0], 0, -metres, CORNER[1])}

    pixels, _ = tile_images(Path(data, "detect/vhrships/train.json"), 16_000, 12_000)
    write_geotiff(work / "optical.tif", pixels, tiled=True, **place(0.5))
    with rasterio.open(min(Path(data).glob("detect/sentinel2/images/*.jp2"))) as file:
        bands = file.read()
    for number, band in zip("432", bands, strict=False):
        tile = np.pad(band, [(0, 10_980 - side) for side in band.shape], "symmetric")
        path = work / "S2A.SAFE" / "GRANULE" / "L1C" / "IMG_DATA" / f"T26_B0{number}.jp2"
        write_jp2(path, tile, blockxsize=1024, blockysize=1024, **place(10))


def row(name, seconds, floor, megabytes=0):
    print(
        f"| {name} | {seconds:.2f} | {floor:.2f} | {seconds / floor:.1f} | {round(megabytes) or ''} |",
        flush=True,
    )


def clocked(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def metered(script, arguments):
    """The seconds, the last numbers that it prints, and the peak megabytes."""
    start = time.perf_counter()
    child = subprocess.Popen([*PYTHON, script, *arguments], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    printed = [*map(float, child.stdout.read().splitlines()[-1].split())]
    _, status, usage = os.wait4(child.pid, 0)
    assert not status, arguments
    return time.perf_counter() - start, *printed, usage.ru_maxrss / 1024


def measure(name, arguments, floor, repeats=1, shared=CORES):
    seconds, networks, megabytes = sorted(metered(METERED, arguments) for _ in range(repeats))[repeats // 2]
    row(name, seconds, floor + networks / shared, megabytes)


def commands(data, work):
    """A floor is the libraries' imports, the decoding, and the networks' own time over the cores that can share it."""
    out, bare = ["-o", work / "out.csv"], run([*PYTHON, LIBRARIES], 5).seconds
    helping = run([sys.executable, "-m", "shipsight", "--help"], 5).seconds
    row("`--help`", helping, run([*PYTHON, "import click"], 5).seconds)
    one, chips = next(work.glob("small/999.*")), Path(data, "classify/fgsc23/test")
    measure("`detect`, a small image", ["detect", one, *out], bare, 5, 1)
    measure("`classify`, a chip", ["classify", min(chips.glob("*/*")), *out], bare, 5, 1)
    measure("`ask`, a small image", ["ask", one, "which ship is longest?"], bare, 5, 1)

    def decoding(folder):
        script = f"{LIBRARIES}, sys, pathlib\nfor one in pathlib.Path(sys.argv[1]).rglob('*.*'): cv2.imread(one)"
        return bare + (run([*PYTHON, script, folder]).seconds - bare) / CORES

    measure("`detect`, 1,000 small images", ["detect", work / "small", *out], decoding(work / "small"))
    measure("`classify`, 825 chips", ["classify", chips, *out], decoding(chips))
    for name in (*SCENES, "tenfold.tif", "crowd.tif"):
        measure(f"`detect {name}`", ["detect", work / name, *out], floor := run([*PYTHON, DECODE, work / name]).seconds)
    measure("`detect crowd.tif --masks`", ["detect", work / "crowd.tif", "--masks", *out], floor)


def optical(_data, work):
    scene, product, out = work / "optical.tif", work / "S2A.SAFE", ["-o", work / "out.csv"]
    floor = run([*PYTHON, DECODE, scene]).seconds
    measure("`detect optical.tif`", ["detect", scene, *out], floor)
    measure("`detect optical.tif --classify`", ["detect", scene, "--classify", *out], floor)
    measure("`detect S2A.SAFE`", ["detect", product, *out], run([*PYTHON, DECODE, *product.rglob("*.jp2")]).seconds)


def training(data, work):
    """A floor is the time within the networks' forward and backward passes."""
    labels, chips, seconds = Path(data, "detect/ssdd/train.json"), Path(data, "classify/fgsc23/train"), 20
    for model, arguments, threads in (
        ("detector", [labels], 2),
        ("classifier", [chips, "--layers", "all"], 1),
        ("masks", [labels], 1),
        ("assistant", [], 1),
    ):
        shutil.rmtree(out := work / "trained", ignore_errors=True)
        options = ["--minutes", str(seconds / 60), "-o", out]
        _, steps, passes, megabytes = metered(METERED_TRAINING, ["train", model, *arguments, *options])
        row(f"`train {model}`, ms a step", 1000 * seconds * threads / steps, 1000 * passes / steps, megabytes)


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
            row(f"write {format}", seconds, run([*PYTHON, DECODE, scene]).seconds)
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
    for maker, last in (("write_inputs", "crowd.tif"), ("write_optical", "S2A.SAFE")):
        if not Path(work, last).exists():
            child = multiprocessing.Process(
                target=globals()[maker], args=(data, Path(work))
            )  # this one must stay small
            child.start()
            child.join()
    for part in parts or ("commands", "optical", "formats", "interfaces", "training"):
        globals()[part](data, Path(work))
