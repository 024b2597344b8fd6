import os
import secrets
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
import traffic
from products import write_grd, zip_up

import shipsight
from shipsight.pipeline.survey import Surveyor
from shipsight.scene.generated import write_geotiff


@pytest.fixture
def folder(scene_file, tmp_path):
    (tmp_path / "in").mkdir()
    for name in "abc":
        shutil.copy(scene_file, tmp_path / "in" / f"{name}.tif")
    return tmp_path / "in"


@pytest.fixture
def searched(monkeypatch):
    names, survey = [], Surveyor.__call__
    monkeypatch.setattr(Surveyor, "__call__", lambda *args: names.append(Path(args[1]).name) or survey(*args))
    return names


def slow_scenes(generated, folder, count):
    write_geotiff(folder / "0.tif", np.tile(generated.amplitude, (3, 3)))
    for number in range(1, count):
        os.link(folder / "0.tif", folder / f"{number}.tif")


def wait_for_a_finished_scene(journal, run):
    while run.poll() is None:
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{journal}?mode=ro", uri=True)) as store:
            if store.execute("SELECT count(*) FROM scenes").fetchone()[0]:
                return
        time.sleep(0.02)
    pytest.fail("the run ended before it could be interrupted")


def test_bad_files_are_named_and_the_rest_are_written(cli, folder, ships, tmp_path):
    (folder / "b.tif").write_text("not pixels")
    errors = [
        line
        for line in cli("detect", "in", "gone.png", "-o", "out.csv", ok=False).stderr.splitlines()
        if "error" in line
    ]
    assert [line.split(":")[1].strip() for line in errors] == ["in/b.tif", "gone.png"]
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 1 + 2 * len(ships)
    with pytest.raises(shipsight.PartialFailure, match=r"b\.tif") as caught:
        shipsight.detect(folder)
    assert len(caught.value.result) == 2 * len(ships)


def test_if_every_file_is_bad_the_earlier_output_stays(cli, tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    cli("detect", "a.tif", "b.tif", "-o", "out.csv", ok=False)
    assert (tmp_path / "out.csv").read_text() == "earlier"


def test_only_changed_files_or_settings_are_searched_again(folder, tmp_path, searched):
    first = shipsight.detect(folder, resume=tmp_path / "journal")
    os.utime(folder / "b.tif", (1, 1))
    again = shipsight.detect(folder, resume=tmp_path / "journal")
    assert searched[3:] == ["b.tif"]
    assert again.records() == first.records()
    assert [vars(image) for image in again.images] == [vars(image) for image in first.images]
    shipsight.detect(folder, resume=tmp_path / "journal", min_score=0.9)
    assert len(searched) == 7


def test_ais_is_matched_to_resumed_scenes(generated, tmp_path, searched):
    product = write_grd(tmp_path, {"vv": generated.amplitude})
    ais = traffic.write_rows(tmp_path / "ais.csv", traffic.broadcast(generated.obb, np.random.default_rng(0))[0])
    first, again = (shipsight.detect(product, ais=ais, resume=tmp_path / "journal") for _ in range(2))
    assert (len(searched), again.records()) == (1, first.records())
    assert "matched" in again.ais_status


def test_a_killed_run_resumes(cli, generated, tmp_path):
    slow_scenes(generated, tmp_path, 10)
    run = subprocess.Popen([sys.executable, "-m", "shipsight", "detect", ".", "-o", "out.csv"], cwd=tmp_path)
    wait_for_a_finished_scene(tmp_path / ".out.csv.resume", run)
    run.kill()
    run.wait()
    assert "Resuming" in cli("detect", ".", "-o", "out.csv").stderr
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 1 + 10 * len(shipsight.detect(tmp_path / "0.tif"))
    assert not list(tmp_path.glob(".*"))


def test_a_terminated_run_removes_what_it_unpacked(generated, tmp_path):
    product = zip_up(write_grd(tmp_path, {"vv": np.tile(generated.amplitude, (5, 5))}))
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-m", "shipsight", "detect", product]
    run = subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)})
    while not any(scratch.glob("shipsight-*/*")):
        assert run.poll() is None
        time.sleep(0.01)
    run.terminate()
    assert (run.wait(), [*scratch.iterdir()]) == (128 + signal.SIGTERM, [])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


@pytest.fixture
def cluster(monkeypatch):
    """A head node of our own, as its address and its process."""
    monkeypatch.setenv("RAY_AUTH_MODE", "token")
    monkeypatch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
    port = free_port()
    settings = ["--port", str(port), "--num-cpus=2", "--node-ip-address=127.0.0.1", "--object-store-memory=100000000"]
    quiet = ["--disable-usage-stats", "--include-dashboard=false"]
    command = [Path(sys.executable).with_name("ray"), "start", "--head", "--block", *settings, *quiet]
    head = psutil.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | {"PYTHONUNBUFFERED": "1"})
    try:
        assert any("Ray runtime started" in line for line in head.stdout)
        yield f"127.0.0.1:{port}", head
    finally:
        for process in [head, *head.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        head.wait()


def test_a_cluster_gives_the_same_ships_though_a_worker_is_killed(cli, cluster, generated, tmp_path):
    address, head = cluster
    slow_scenes(generated, tmp_path, 8)
    (tmp_path / "bad.tif").write_text("not pixels")
    command = [sys.executable, "-m", "shipsight", "detect", ".", "-o", "ray.csv", "--ray", address]
    run = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    wait_for_a_finished_scene(tmp_path / ".ray.csv.resume", run)
    busy = [one for one in head.children(recursive=True) if "_survey" in " ".join(one.cmdline())]
    busy[0].send_signal(signal.SIGKILL)
    errors = [line for line in run.communicate()[1].splitlines() if line.startswith("error")]
    assert (run.returncode, [line.split(":")[1] for line in errors]) == (1, [" bad.tif"])
    cli("detect", ".", "-o", "here.csv", ok=False)
    assert (tmp_path / "ray.csv").read_text() == (tmp_path / "here.csv").read_text()


def test_an_address_without_a_cluster_is_refused(cli, scene_file):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{ours.getsockname()[1]}"
        assert "ray start --head" in cli("detect", scene_file, "--ray", address, ok=False).stderr


def test_a_broken_vrt_is_one_bad_file_when_progress_is_kept(scene_file, ships, tmp_path):
    (tmp_path / "a.vrt").write_text("<VRTDataset")
    with pytest.raises(shipsight.PartialFailure, match=r"a\.vrt") as caught:
        shipsight.detect([tmp_path / "a.vrt", scene_file], resume=tmp_path / "journal")
    assert len(caught.value.result) == len(ships)
