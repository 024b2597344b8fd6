"""List a caption set's pictures without ships as a COCO file with no labels: negatives to train on, or to test with."""

import argparse
import json
import re
from pathlib import Path

WATER_SCENES = {"harbor", "river", "beach"}
BOAT_WORDS = re.compile(r"boat|\bships?\b|kayak|canoe|yacht|\braft|ferry", re.IGNORECASE)


def is_ship_free(row: dict) -> bool:
    return row["scene"] not in WATER_SCENES if "scene" in row else not BOAT_WORDS.search(" ".join(row["captions"]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the folder with captions.jsonl and images/")
    parser.add_argument("split", choices=["train", "test"])
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    rows = map(json.loads, (args.folder / "captions.jsonl").read_text(encoding="utf-8").splitlines())
    paths = [args.folder.resolve() / row["image"] for row in rows if row["split"] == args.split and is_ship_free(row)]
    images = [{"id": number, "file_name": str(path)} for number, path in enumerate(paths, 1)]
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.write_text(json.dumps({"images": images, "annotations": [], "categories": []}), encoding="utf-8")
    print(f"{len(images)} images listed in {args.out}")


if __name__ == "__main__":
    main()
