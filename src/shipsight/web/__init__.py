"""The web app and the HTTP API. Importing this checks that the `web` extra is installed."""

from importlib.util import find_spec

from shipsight.errors import ServerError

if not all(map(find_spec, ("fastapi", "fastapi_offline"))):
    raise ServerError('the web app needs the web extra. In the checkout, run: pip install ".[web]"')
