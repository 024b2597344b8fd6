"""Score a model, or a trained peer, on every test set through its command line, with an independent scorer."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = {
    "ssdd": [("test", "obb"), ("test", "hbb"), ("test_inshore", "obb")],
    "vhrships": [("test", "obb")],
    "google_earth": [("test", "hbb")],
    "sentinel2": [("test", "obb")],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the detection sets")
    parser.add_argument("scorer", type=Path, help="a script that takes a CSV, COCO labels and --boxes")
    parser.add_argument("command", nargs=argparse.REMAINDER, help="what to run; the images and --out are added")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        found = Path(scratch, "found.csv")
        for name, tests in TESTS.items():
            folder = args.data / name
            images = [folder / one["file_name"] for one in json.loads((folder / "test.json").read_bytes())["images"]]
            subprocess.run([*args.command, *images, "--out", found], check=True, stderr=subprocess.DEVNULL)
            for split, boxes in tests:
                scoring = [sys.executable, args.scorer, found, folder / f"{split}.json", "--boxes", boxes]
                print(name, split, boxes, subprocess.check_output(scoring, text=True), end="", flush=True)


if __name__ == "__main__":
    main()
