"""The command line: parse, call, show. Each command imports what it needs when it runs, so start-up stays short."""

import gc
import logging
import os
import signal
import sys

import click

from shipsight.cli import ask, classify, data, demo, describe, detect, evaluate, evaluate_answers, serve, train
from shipsight.errors import PartialFailure, ShipsightError


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110})
@click.version_option(package_name="shipsight")
def app() -> None:
    """Find ships in optical and SAR satellite images."""


for command in (
    demo.demo,
    detect.detect,
    classify.classify,
    ask.ask,
    ask.chat,
    serve.serve,
    ask.mcp,
    describe.describe,
    data.data,
    train.train,
    evaluate.evaluate,
):
    app.add_command(command)
for command in (evaluate_answers.caption, evaluate_answers.vqa):
    evaluate.evaluate.add_command(command)


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the detector's cores
    gc.set_threshold(100_000)  # imports make many objects and no garbage
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that temporary files are removed
    log = logging.getLogger("shipsight")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app(prog_name="shipsight")
    except ShipsightError as error:
        faults = error.failures if isinstance(error, PartialFailure) else [str(error)]
        sys.exit("\n".join(f"error: {' '.join(fault.splitlines())}" for fault in faults))
    finally:
        gc.freeze()  # spares the interpreter a last sweep of every module
