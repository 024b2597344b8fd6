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
from products import write_grd

import shipsight
from shipsight.pipeline import workers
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


@pytest.fixture
def small_images(generated, tmp_path):
    (tmp_path / "small").mkdir()
    for number, (x, y) in enumerate(generated.obb[:4, :2].astype(int).clip(48)):
        write_geotiff(tmp_path / "small" / f"{number}.tif", generated.amplitude[y - 48 : y + 48, x - 48 : x + 48])
    for number in range(4, workers.MIN_IMAGES):
        os.link(tmp_path / "small" / f"{number % 4}.tif", tmp_path / "small" / f"{number}.tif")
    return tmp_path / "small"


def test_many_small_images_go_to_workers_and_give_the_same_ships(small_images, searched, monkeypatch):
    (small_images / "bad.png").write_text("not pixels")
    results = []
    for threads in "21":
        monkeypatch.setenv("SHIPSIGHT_THREADS", threads)
        with pytest.raises(shipsight.PartialFailure, match=r"bad\.png") as caught:
            shipsight.detect(small_images)
        results.append(caught.value.result.records())
        assert len(searched) == (0 if threads == "2" else workers.MIN_IMAGES + 1)
    assert results[0] == results[1] != []


def test_a_script_with_no_main_guard_runs_once(small_images, tmp_path):
    (tmp_path / "script.py").write_text("import shipsight; print(len(shipsight.detect('small').images))")
    run = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert (run.stdout, run.stderr) == (f"{workers.MIN_IMAGES}\n", "")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_run_leaves_quietly_with_its_workers(small_images, tmp_path, stop):
    for number in range(workers.MIN_IMAGES, 3000):
        os.link(small_images / "0.tif", small_images / f"{number}.tif")
    command = [sys.executable, "-m", "shipsight", "detect", "small", "-o", "out.csv"]
    run = subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, start_new_session=True)
    wait_for_a_finished_scene(tmp_path / ".out.csv.resume", run)
    os.killpg(run.pid, stop) if stop == signal.SIGINT else run.send_signal(stop)
    assert run.communicate(timeout=8)[1].strip() in ("", "Aborted!")  # the pipe closes with the last worker
    assert run.returncode and not (tmp_path / "out.csv").exists()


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
