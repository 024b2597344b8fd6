"""A real `shipsight serve` on a free port."""

import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx


@contextmanager
def serving(store, *args):
    """A client of the server, whose `link` is the one that it printed."""
    command = [sys.executable, "-m", "shipsight", "serve", "--port", "0", "--store", store, *args]
    with subprocess.Popen([*map(str, command)], stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            assert line.startswith("Serving at"), line + server.stderr.read()
            port = re.search(r":(\d+)/", line)[1]
            with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as client:
                client.link, client.pid = line.split()[-1], server.pid
                yield client
        finally:
            server.send_signal(signal.SIGINT)
            log = server.communicate(timeout=60)[1]
            assert "Traceback" not in log, log


def analysed(client, id=None):
    """The URL of a scene, or of the first, once its analysis is done."""
    url = f"/api/scenes/{id or client.get('/api/scenes').json()[0]['id']}"
    while (job := client.get(url).json()["job"])["state"] in ("waiting", "running"):
        time.sleep(0.05)
    assert job["state"] == "done", job
    return url
