"""`shipsight serve`."""

from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from shipsight.cli import options
from shipsight.cli.display import tell

if TYPE_CHECKING:
    from shipsight.scene import ReadOptions

MODELS = ("model", "classifier", "knowledge")
ASKING = ("llm", "llm_model", "assistant")


@click.command()
@click.argument("inputs", metavar="[INPUT]...", nargs=-1)
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 takes any that is free.")
@click.option("--host", default="127.0.0.1", help="The address to listen on. Any but loopback needs a token.")
@click.option("--token", envvar="SHIPSIGHT_TOKEN", show_envvar=True, help="Default: none on loopback, else a new one.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A further name that the server is reached by.")
@click.option(
    "--store",
    type=options.PATH,
    envvar="SHIPSIGHT_STORE",
    show_envvar=True,
    help="The folder for uploads and reviews. Default: one in your application data.",
)
@click.option("--max-upload", type=click.IntRange(1), default=2048, metavar="MB", help="The largest upload.")
@click.option("--queue", type=click.IntRange(1), default=32, help="The most jobs that may be unfinished at once.")
@options.asking
@options.min_score
@options.model
@options.analysis
@options.reading
def serve(
    inputs: Sequence[str],
    port: int,
    host: str,
    token: str | None,
    allow_host: Sequence[str],
    store: Path | None,
    max_upload: int,
    queue: int,
    reading: "ReadOptions",
    **given: Any,
) -> None:
    """Run the web app and the HTTP API.

    The options from --min-score on are for the scenes named here, except that the models serve uploads too.
    """
    from shipsight.pipeline import list_inputs
    from shipsight.web.jobs import Jobs
    from shipsight.web.library import Library
    from shipsight.web.server import Server

    models, asking = ({name: given.pop(name) for name in names} for names in (MODELS, ASKING))
    library = Library(store or Path(click.get_app_dir("shipsight")), Jobs(queue), models, asking)
    library.load_models()
    server = Server(library, host, port, token, allow_host, max_upload)
    for name in list_inputs(inputs) if inputs else ():
        library.add_named(Path(name), given | asdict(reading))
    tell(f"Serving at {server.url}\nUploads and reviews are kept in {library.folder}. Press Ctrl+C to stop.")
    server.run()
