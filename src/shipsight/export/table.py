"""CSV, one row a ship."""

import csv
from pathlib import Path

from shipsight.ships import COLUMNS, Ships

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write(ships: Ships, draft: Path) -> None:
    with draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        for record in ships.records():
            if record["image"].startswith(FORMULA_STARTS):  # the same path, which a spreadsheet won't run
                record["image"] = "./" + record["image"]
            writer.writerow(record)
