"""The command line: parse, call, show. Each command imports what it needs when it runs, so start-up stays short."""

import gc
import logging
import os
import sys
from typing import Annotated

from typer import Exit, Option, Typer

from shipsight.cli import data, demo, detect, evaluate, train
from shipsight.errors import ShipsightError

app = Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
app.command()(demo.demo)
app.command()(detect.detect)
app.add_typer(data.app, name="data")
app.add_typer(train.app, name="train")
app.add_typer(evaluate.app, name="eval")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        sys.stdout.write(f"shipsight {version('shipsight')}\n")
        raise Exit


@app.callback()
def _root(
    version: Annotated[bool, Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    """Find ships in optical and SAR satellite images."""


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the detector's cores
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    log = logging.getLogger("shipsight")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="shipsight")
    except ShipsightError as error:
        sys.exit(f"error: {' '.join(str(error).splitlines())}")
    finally:
        gc.freeze()  # spares the interpreter a last sweep of every module
