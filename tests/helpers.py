import importlib.util
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
from PIL import Image
from rasterio import Affine

from shipsight import geometry
from shipsight.scene.georef import span


def f1(found, truth, iou=0.5):
    """Agreement between two sets of corners, neither of which overlaps itself."""
    _, matched, overlap, _ = geometry.overlaps(found, truth)
    return 2 * len(set(matched[overlap >= iou])) / (len(found) + len(truth))


def reference_scorer(real_data):
    """The independent scorer that is kept beside the data."""
    spec = importlib.util.spec_from_file_location("score", real_data.parent / "tools" / "score.py")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.score


def placed(lon, lat, pixel_m=5):
    """A `write_geotiff` profile that puts the top-left corner at a place, in a CRS with no EPSG code."""
    crs = f"+proj=aeqd +lon_0={lon} +lat_0={lat} +datum=WGS84"
    return {"crs": crs, "transform": Affine(pixel_m, 0, 0, 0, -pixel_m, 0)}


def pair_on_ground(ships, others):
    """For each of `ships`, the index of the nearest of `others` and the metres to it."""
    metres, _ = span(ships.lonlat[:, None], others.lonlat[None])
    return metres.argmin(axis=1), metres.min(axis=1)


def drawn_ship(kind, seed=0, angle=None):
    """An overhead chip of a drawn ship, with stacks of boxes, a row of rings or a bare deck."""
    rng = np.random.default_rng(seed)
    deck = np.full((260, 260, 3), (20, 50, 70), np.uint8)
    cv2.fillPoly(deck, [np.array([(14, 112), (215, 112), (248, 130), (215, 148), (14, 148)])], (140, 130, 125))
    cv2.rectangle(deck, (24, 114), (42, 146), (240, 240, 240), -1)
    for x in range(50, 205, 13 if kind == "boxes" else 32):
        for y in range(114, 146, 4) if kind == "boxes" else ():
            cv2.rectangle(deck, (x, y), (x + 10, y + 3), rng.integers(30, 250, 3).tolist(), -1)
        if kind == "rings":
            cv2.circle(deck, (x + 12, 130), 11, (250, 40, 220), 4)
    angle = rng.uniform(0, 180) if angle is None else angle
    turned = cv2.warpAffine(
        deck, cv2.getRotationMatrix2D((130, 130), -angle, 1), (260, 260), borderMode=cv2.BORDER_REPLICATE
    )
    x, y = (int(min(130, 120 * abs(trig(np.radians(angle))) + 22)) for trig in (np.cos, np.sin))
    return rng.normal(turned, 3).clip(1, 255).astype(np.uint8)[130 - y : 130 + y, 130 - x : 130 + x]


def class_folders(root, kinds, count):
    """`kinds` maps each type's name to how its ships are drawn."""
    for name, kind in kinds.items():
        (root / name).mkdir(parents=True)
        for seed in range(count):
            Image.fromarray(drawn_ship(kind, seed)).save(root / name / f"{seed}.png")
    return root


@contextmanager
def mock_server(respond):
    """Its URL, and the list of (path, body) that it has been sent. `respond` turns a JSON body into the reply's."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
            seen.append((self.path, body))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(respond(body)).encode())

        do_GET = do_HEAD = do_POST

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", seen
        server.shutdown()
