"""List UC Merced's scenes without water as a COCO file with no ships: negatives to train on, or to test with."""

import argparse
import json
from pathlib import Path

WATER = {"harbor", "river", "beach"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ucm", type=Path, help="the folder with captions.jsonl and images/")
    parser.add_argument("split", choices=["train", "test"])
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    rows = map(json.loads, (args.ucm / "captions.jsonl").read_text(encoding="utf-8").splitlines())
    land = [
        args.ucm.resolve() / row["image"] for row in rows if row["split"] == args.split and row["scene"] not in WATER
    ]
    images = [{"id": number, "file_name": str(path)} for number, path in enumerate(land, 1)]
    args.out.parent.mkdir(parents=True, exist_ok=True)
    args.out.write_text(json.dumps({"images": images, "annotations": [], "categories": []}), encoding="utf-8")
    print(f"{len(images)} images listed in {args.out}")


if __name__ == "__main__":
    main()
