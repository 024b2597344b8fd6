"""`shipsight classify`."""

import sys
import textwrap
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shipsight.cli import options
from shipsight.cli.display import TABLE_ROWS, counted, print_table, progress_bar, tell
from shipsight.errors import PartialFailure

if TYPE_CHECKING:
    from shipsight.scene import ReadOptions
    from shipsight.verdicts import Verdicts

SHOWN = ("image", "type", "cause", "best_guess", "confidence")


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("-o", "--out", type=options.PATH, multiple=True, help="A .csv, .json, .html or .png. May be repeated.")
@options.engine
@options.model
@options.knowledge
@options.reading
def classify(inputs: Sequence[str], out: Sequence[Path], reading: "ReadOptions", **rest: Any) -> None:
    """Say what the ship in each picture is and why, or why that can't be told."""
    from shipsight.export.verdicts import check_output
    from shipsight.pipeline import list_inputs, pictures

    images = list_inputs(inputs)
    for path in out:
        check_output(path, [Path(image) for image in images])
    try:
        with progress_bar("Classifying") as advance:
            verdicts = pictures.classify(images, progress=advance, **asdict(reading), **rest)
    except PartialFailure as failure:
        if failure.result is not None:
            _deliver(failure.result, out)
        raise
    _deliver(verdicts, out)


def _deliver(verdicts: "Verdicts", out: Sequence[Path]) -> None:
    for path in out:
        verdicts.save(path)
    if not out:
        print_table(SHOWN, [[record[column] for column in SHOWN] for record in verdicts[:TABLE_ROWS].records()])
        if len(verdicts) == 1:
            sys.stdout.write(f"\n{textwrap.fill(verdicts[0].reason, 100)}\n")
            return
        tell("Add -o types.csv or -o types.html for every image, with its reasons.")
    causes = Counter(verdict.cause for verdict in verdicts if verdict.cause)
    declined = "".join(f", {cause.replace('_', ' ')} {count:,}" for cause, count in causes.most_common())
    written = f"; written to {', '.join(map(str, out))}" if out else ""
    tell(f"{counted(len(verdicts), 'image')}: typed {len(verdicts) - causes.total():,}{declined}{written}")
