"""The assistant and the web app on a generated 25,000 x 17,000 scene of 5,000 ships, and on one of 3.

python benchmarks/web_speed.py WORK
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
from browsing import browsing, expect
from serving import analysed, serving

from shipsight.scene.generated import generate_scene, write_geotiff

QUESTIONS = (
    "how many ships are there?",
    "which ships longer than 300 m are in the north-east?",
    "how many ships are within 500 m of another ship?",
    "which is nearest to ship 2?",
    "how many tankers?",
)
DRAG = """async () => {
  const view = document.getElementById("view"), gaps = [];
  for (let frame = 0, last = performance.now(); frame < 180; frame++) {
    view.dispatchEvent(new KeyboardEvent("keydown", { key: frame % 24 < 12 ? "ArrowRight" : "ArrowLeft" }));
    await new Promise(requestAnimationFrame);
    gaps.push(-last + (last = performance.now()));
  }
  return gaps;
}"""


def timed(request):
    start = time.perf_counter()
    request().raise_for_status()
    return time.perf_counter() - start


def questions(client, url):
    seconds = [timed(lambda one=one: client.post(f"{url}/ask", json={"question": one})) for one in QUESTIONS]
    return f"questions {np.median(seconds):.3f} s, the slowest {max(seconds):.3f} s"


def tiles(client, url, seed):
    places = np.random.default_rng(seed).integers(0, [48, 33], (30, 2))
    return f"tiles {np.median([timed(lambda x=x, y=y: client.get(f'{url}/tiles/0/{x}/{y}')) for x, y in places]):.3f} s"


def main(work):
    small, large, other = (Path(work, f"{name}.tif") for name in ("small", "large", "other"))
    if not other.exists():
        write_geotiff(small, generate_scene(600, 400, 3).amplitude)
        part = np.clip(generate_scene(3400, 1700, 50).amplitude[:, :2500] // 4, 1, 255).astype(np.uint8)
        for path, pixels in ((large, part), (other, part[::-1])):
            write_geotiff(
                path, np.tile(pixels, (10, 10)), tiled=True, compress="deflate", crs="EPSG:32626"
            )  # in mid-Atlantic
    with serving(store := tempfile.mkdtemp(), small, large, other) as client:
        first, second, third = (scene["id"] for scene in client.get("/api/scenes").json())
        print("3 ships:", questions(client, analysed(client, first)))
        start = time.perf_counter()
        while (count := client.get(f"/api/scenes/{second}").json()["ships"]) is None:
            time.sleep(0.1)
        found, url = time.perf_counter() - start, analysed(client, second)
        print(f"{count} ships: found in {found:.0f} s, with types and masks in {time.perf_counter() - start:.0f} s")
        print(f"{questions(client, url)}; {tiles(client, url, 0)}")
        start = time.perf_counter()
        with browsing(client, f"#{second}") as page:
            expect(page.locator("#status")).to_contain_text("ships")
            page.wait_for_load_state("networkidle")
            print(f"the browser started and showed it in {time.perf_counter() - start:.1f} s")
            for clicks in (0, 3, 2):
                page.click("#zoom-in", click_count=clicks) if clicks else None
                middle, slow = np.percentile(page.evaluate(DRAG), [50, 95])
                print(f"panning, {clicks} more zooms in: a frame in {middle:.0f} ms, 95% within {slow:.0f} ms")
                page.screenshot(path=Path(work, f"zoom{clicks}.png"))
        client.get(f"/api/scenes/{third}")
        print(f"while another is searched: {questions(client, url)}; {tiles(client, url, 1)}")
        assert client.get(f"/api/scenes/{third}").json()["ships"] is None
        print(f"the server holds {psutil.Process(client.pid).memory_info().rss / 1e6:.0f} MB")
    shutil.rmtree(store)


if __name__ == "__main__":
    main(*sys.argv[1:])
