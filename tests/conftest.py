import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

import shipsight
from shipsight.scene.generated import generate_scene, write_geotiff

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    if "SHIPSIGHT_DATA" not in os.environ:
        pytest.skip("needs real imagery: set SHIPSIGHT_DATA to the data folder")
    return Path(os.environ["SHIPSIGHT_DATA"])


@pytest.fixture(scope="session")
def generated():
    return generate_scene(800, 600, ships=10, seed=3)


@pytest.fixture(scope="session")
def grey(generated):
    return np.clip(generated.amplitude / 4, 1, 255).astype(np.uint8)


@pytest.fixture(scope="session")
def scene_file(generated, tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "scene.tif"
    write_geotiff(path, generated.amplitude)
    return path


@pytest.fixture(scope="session")
def ships(scene_file):
    return shipsight.detect(scene_file)


@pytest.fixture
def cli(tmp_path):
    def run(*args, ok=True):
        command = [sys.executable, "-m", "shipsight", *map(str, args)]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert (result.returncode == 0) == ok, result.stderr
        assert "Traceback" not in result.stderr
        return result

    return run
