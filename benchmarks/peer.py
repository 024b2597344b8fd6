"""The peers, YOLO26n-OBB and YOLO11n-OBB. This runs in their own environment, since Ultralytics is AGPL."""

import argparse
import csv
import json
import os
import shutil
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

os.environ.update(YOLO_OFFLINE="true", YOLO_AUTOINSTALL="false", YOLO_VERBOSE="false")
os.environ.update(ORT_DISABLE_TELEMETRY="1", NNCF_CI="1")
sys.modules["openvino_telemetry"] = None

import cv2
import numpy as np

TILE, OVERLAP = 1024, 64  # the overlap that shipsight's dense network has
RUNTIMES = ("openvino", "openvino-int8", "onnxruntime")
CORES = os.cpu_count()


def train(args: argparse.Namespace) -> None:
    """From scratch, for a fixed time, with free rotation."""
    import torch
    from ultralytics import YOLO

    model = YOLO(f"{args.name}.yaml")
    model.add_callback("on_train_start", lambda _: torch.set_num_threads(CORES))
    model.train(
        data=args.data, time=args.minutes / 60, imgsz=256, batch=16, nbs=16, optimizer="AdamW", lr0=0.002,
        warmup_epochs=0.2, warmup_bias_lr=0, degrees=180, flipud=0.5, close_mosaic=0, amp=False, val=False,
        plots=False, pretrained=False, device="cpu", project=args.work.resolve(), name=args.name, exist_ok=True,
    )  # fmt: skip
    shutil.copy(args.work / args.name / "weights" / "last.pt", args.work / f"{args.name}.pt")


def export(args: argparse.Namespace) -> None:
    """Export for every runtime. A peer that wasn't trained keeps random weights: it finds nothing, which is quicker."""
    import nncf
    import openvino
    from ultralytics import YOLO
    from ultralytics.nn.tasks import OBBModel

    weights = args.work / f"{args.name}.pt"
    if not weights.exists():
        blank = YOLO(f"{args.name}.yaml")
        blank.model = OBBModel(f"{args.name}.yaml", nc=1, verbose=False)
        blank.ckpt = {}
        blank.save(weights)
    YOLO(weights).export(format="onnx", imgsz=TILE, dynamic=True)
    YOLO(weights).export(format="openvino", imgsz=TILE)
    network = openvino.Core().read_model(weights.with_suffix(".onnx"))
    openvino.save_model(network, args.work / f"{args.name}-openvino.xml")
    read, width, height = open_image(args.scene)
    starts = zip(np.linspace(0, width - 512, 8, dtype=int), np.linspace(0, height - 512, 8, dtype=int), strict=True)
    tiles = nncf.Dataset([cv2.dnn.blobFromImage(read(x, y)[:512, :512], 1 / 255) for x, y in starts])
    # As in Ultralytics' own int8 export, the head's box arithmetic stays in floating point.
    head = max(int(op.friendly_name.split("/")[1][6:]) for op in network.get_ops() if op.friendly_name[:7] == "/model.")
    spared = nncf.IgnoredScope(patterns=[rf"/model\.{head}/(?!(one2one_)?cv).*"], validate=False)
    small = nncf.quantize(network, tiles, preset=nncf.QuantizationPreset.MIXED, ignored_scope=spared)
    openvino.save_model(small, args.work / f"{args.name}-openvino-int8.xml")


def load(work: Path, name: str, runtime: str, shape: tuple[int, int] | None, streams: int):
    """A function from a (1, 3, H, W) batch to the network's output, for `streams` threads to call at once."""
    if runtime == "onnxruntime":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = CORES // streams
        session = onnxruntime.InferenceSession(work / f"{name}.onnx", options)
        return lambda batch: session.run(None, {"images": batch})[0]
    import openvino

    core = openvino.Core()
    network = core.read_model(work / f"{name}-{runtime}.xml")
    if shape:
        network.reshape([1, 3, *shape])
    compiled = core.compile_model(network, "CPU", {"NUM_STREAMS": streams, "CACHE_DIR": str(work / "cache")})
    local = threading.local()

    def run(batch):
        if not hasattr(local, "request"):
            local.request = compiled.create_infer_request()
        local.request.start_async(batch, share_inputs=True)
        local.request.wait()
        return local.request.get_output_tensor(0).data

    return run


def probe(args: argparse.Namespace) -> None:
    """Print each runtime's milliseconds a tile, with every core busy."""
    tile = cv2.dnn.blobFromImage(open_image(args.scene)[0](0, 0), 1 / 255)
    times = {}
    for runtime in RUNTIMES:
        run = load(args.work, args.name, runtime, (TILE, TILE), CORES)
        with ThreadPoolExecutor(CORES) as pool:
            list(pool.map(run, [tile] * 2 * CORES))
            start = time.perf_counter()
            list(pool.map(run, [tile] * 8 * CORES))
            times[runtime] = round((time.perf_counter() - start) / (8 * CORES) * 1000, 1)
    print(json.dumps(times))


def open_image(path: Path):
    """A function from a tile's corner to its RGB pixels, and the image's size. uint16 is taken to be full-range."""
    if path.suffix == ".jpg":
        pixels = cv2.cvtColor(cv2.imread(str(path)), cv2.COLOR_BGR2RGB)
        return lambda x, y: pixels[y : y + TILE, x : x + TILE], pixels.shape[1], pixels.shape[0]
    import rasterio

    file, lock = rasterio.open(path), threading.Lock()

    def read(x, y):
        with lock:
            values = file.read(window=((y, y + TILE), (x, x + TILE)))
        if len(values) == 3:  # Sentinel-2 reflectance, with about the stretch that it was trained on
            return (np.clip(values.transpose(1, 2, 0) / 3500, 0, 1) ** 0.7 * 255).astype(np.uint8)
        return cv2.cvtColor(cv2.convertScaleAbs(values[0], alpha=1 / 257), cv2.COLOR_GRAY2RGB)

    return read, file.width, file.height


def decode(output, min_score: float):
    """(N, 6) rows of centre, size, angle and score, from either peer's output."""
    rows = output[0][:, [0, 1, 2, 3, 6, 4]] if output.shape[2] == 7 else output[0].T[:, [0, 1, 2, 3, 5, 4]]
    return rows[rows[:, 5] > min_score]


def suppress(rows):
    boxes = [((x, y), (w, h), np.degrees(angle)) for x, y, w, h, angle, _ in rows.tolist()]
    return rows[list(cv2.dnn.NMSBoxesRotated(boxes, rows[:, 5].tolist(), 0, 0.3))]


def lean(args: argparse.Namespace) -> None:
    """A windowed loop with no torch and no Ultralytics, one tile to a core. It doesn't merge across seams: each
    tile keeps the ships whose centres it owns."""
    found, run = [], None
    for path in args.images:
        read, width, height = open_image(path)
        shape = tuple(min(TILE, -(-side // 32) * 32) for side in (height, width))
        step = TILE - OVERLAP
        corners = [
            (x, y) for y in range(0, max(height - OVERLAP, 1), step) for x in range(0, max(width - OVERLAP, 1), step)
        ]
        streams = min(CORES, len(corners))
        run = run or load(args.work, args.name, args.runtime, shape if len(args.images) == 1 else None, streams)

        def one(corner, read=read, shape=shape, run=run, size=(width, height)):
            tile = read(*corner)
            tile = cv2.copyMakeBorder(
                tile, 0, shape[0] - tile.shape[0], 0, shape[1] - tile.shape[1], cv2.BORDER_CONSTANT
            )
            rows = suppress(decode(run(cv2.dnn.blobFromImage(tile, 1 / 255)), args.min_score))
            low = np.where(np.array(corner) > 0, OVERLAP / 2, 0)
            high = np.where(np.add(corner, TILE) < size, TILE - OVERLAP / 2, TILE)
            return rows[((rows[:, :2] >= low) & (rows[:, :2] < high)).all(axis=1)] + np.array([*corner, 0, 0, 0, 0])

        with ThreadPoolExecutor(streams) as pool:
            for x, y, w, h, angle, score in np.concatenate(list(pool.map(one, corners))).tolist():
                found.append([path, score, *cv2.boxPoints(((x, y), (w, h), np.degrees(angle))).ravel()])
    write_csv(args.out, found)


def sahi(args: argparse.Namespace) -> None:
    import rasterio
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    path = args.images[0]
    if path.suffix == ".jpg":
        pixels = str(path)
    else:  # SAHI takes a whole 8-bit picture
        with rasterio.open(path) as file:
            pixels = cv2.cvtColor(cv2.convertScaleAbs(file.read(1), alpha=1 / 257), cv2.COLOR_GRAY2RGB)
    folder = args.work / f"{args.name}_openvino_model"
    model = AutoDetectionModel.from_pretrained(
        "ultralytics", model_path=str(folder), confidence_threshold=args.min_score, image_size=TILE, task="obb"
    )
    result = get_sliced_prediction(
        pixels, model, slice_height=TILE, slice_width=TILE, overlap_height_ratio=OVERLAP / TILE,
        overlap_width_ratio=OVERLAP / TILE, perform_standard_pred=False, verbose=0,
    )  # fmt: skip
    ships = result.object_prediction_list
    write_csv(args.out, [[path, ship.score.value, *ship.mask.segmentation[0][:8]] for ship in ships])


def write_csv(path: Path, rows: list) -> None:
    with path.open("w", newline="") as file:
        header = ["image", "score", *(f"{axis}{n}" for n in "1234" for axis in "xy"), "xmin", "ymin", "xmax", "ymax"]
        boxed = ([*row, min(row[2::2]), min(row[3::2]), max(row[2::2]), max(row[3::2])] for row in rows)
        csv.writer(file).writerows([header, *boxed])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = {command.__name__: command for command in (train, export, probe, lean, sahi)}
    parser.add_argument("command", choices=commands)
    parser.add_argument("name", choices=["yolo26n-obb", "yolo11n-obb"])
    parser.add_argument("images", type=Path, nargs="*")
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--runtime", choices=RUNTIMES, default="openvino")
    parser.add_argument("--scene", type=Path)
    parser.add_argument("--data")
    parser.add_argument("--minutes", type=float)
    parser.add_argument("--min-score", type=float, default=0.25)
    parser.add_argument("--out", type=Path)
    args = parser.parse_intermixed_args()
    commands[args.command](args)


if __name__ == "__main__":
    main()
