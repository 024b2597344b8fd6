"""The README's picture: the web app on a generated Sentinel-1 product, with simulated AIS.

python benchmarks/screenshot.py docs/app.jpg
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import traffic
from browsing import ask, browsing, expect
from products import write_grd
from serving import serving

from shipsight.scene.generated import generate_scene

with tempfile.TemporaryDirectory() as work:
    scene = generate_scene(1500, 1200, 40, seed=2)
    product = write_grd(Path(work), {"vv": scene.amplitude})
    ais = traffic.write_rows(Path(work, "ais.csv"), traffic.broadcast(scene.obb, np.random.default_rng(0))[0])
    with serving(Path(work, "store"), product, "--ais", ais) as client, browsing(client) as page:
        expect(page.locator("#status")).to_contain_text("ships")
        for question in ("How many ships are dark?", "Which two of those are the longest?", "Who owns them?"):
            ask(page, question)
        ask(page, "Which ships are within 1.5 km of the biggest ship?")
        page.locator("#rows .lit").first.click()
        expect(page.locator("#card")).to_be_visible()
        page.click("#fit")
        page.wait_for_load_state("networkidle")
        page.wait_for_timeout(500)
        page.screenshot(path=sys.argv[1], quality=82)
