import os
import signal
import threading
import time
from pathlib import Path

import pytest
import ray
from conftest import checksums

import framestay
import framestay.ray

pytestmark = pytest.mark.ray

JOB = {"codec": "ffv1", "size": "360p", "picture": "fast", "hwaccel": "off", "filters": "cpu"}


def writers_of(folder):
    """The processes that have a segment's packets open."""
    found = []
    for link in Path("/proc").glob("[0-9]*/fd/*"):
        try:
            target = Path(os.readlink(link))
        except OSError:
            continue
        if target.parent == folder and target.suffix == ".packets":
            found.append(int(link.parts[2]))
    return found


@pytest.mark.filterwarnings("ignore:size enlarges")
def test_a_worker_that_is_killed_in_mid_job_costs_no_frame(long_clip, tmp_path):
    folder, killed, is_over = tmp_path / "out.mkv.framestay", [], threading.Event()

    def kill_one():
        while not killed and not is_over.is_set():
            if any(folder.glob("*.segment")):
                killed.extend(writers_of(folder)[:1])
                for worker in killed:
                    os.kill(worker, signal.SIGKILL)
            time.sleep(0.01)

    killer, seen = threading.Thread(target=kill_one), []
    killer.start()
    try:
        report = framestay.ray.convert(
            long_clip, "out.mkv", num_cpus=1, segment_seconds=2, on_progress=seen.append, **JOB
        )
    finally:
        is_over.set()
        killer.join()

    assert len(killed) == 1 and not ray.is_initialized()
    assert (report["segments"]["total"], report["frames"], seen[-1].frames) == (6, 300, 300)
    framestay.convert(long_clip, "local.mkv", **JOB)
    assert checksums("out.mkv") == checksums("local.mkv")
    assert set(os.listdir()) - {".framestay-receipts"} == {"local.mkv", "out.mkv"}


@pytest.mark.filterwarnings("ignore:size enlarges")
def test_a_ray_that_runs_already_is_used_and_errors_are_the_usual_ones(
    clip, long_clip, monkeypatch
):
    cancelled = []
    monkeypatch.setattr(ray, "cancel", cancelled.append)
    Path("same.cube").write_text("LUT_1D_SIZE 2\n0 0 0\n1 1 1\n")
    ray.init(address="local", num_cpus=2, include_dashboard=False)
    try:
        with pytest.raises(FileNotFoundError):
            framestay.ray.convert("none.mp4", "out.mp4", max_retries=0)
        with pytest.raises(ValueError, match="cannot hold"):
            framestay.ray.convert(clip, "out.mp4", codec="ffv1")
        with pytest.warns(framestay.FramestayWarning, match="one segment"):
            assert "lut" in framestay.ray.convert(clip, "out.mp4", lut="same.cube")["picture"]
        assert ray.is_initialized() and not cancelled

        def interrupt(progress):
            raise KeyboardInterrupt

        with pytest.raises(KeyboardInterrupt):
            framestay.ray.convert(
                long_clip, "o.mkv", segment_seconds=2, on_progress=interrupt, **JOB
            )
        assert 0 < len(cancelled) < 6
    finally:
        ray.shutdown()


def test_a_worker_that_has_had_a_gpu_is_not_used_again():
    ray.init(address="local", num_cpus=1, num_gpus=1, include_dashboard=False)
    try:
        task = framestay.ray._task(framestay.ray._needs(None, None, {}), max_retries=0)
        workers = [ray.get(task.remote(os.getpid)) for _ in range(2)]
    finally:
        ray.shutdown()
    assert workers[0] != workers[1]


def test_the_cluster_that_the_environment_names_is_joined(monkeypatch):
    def refuse(address, **_):
        raise ConnectionError(address)

    monkeypatch.setattr(ray, "init", refuse)
    monkeypatch.setenv("RAY_ADDRESS", "head:6379")
    with pytest.raises(ConnectionError, match="head:6379"):
        framestay.ray.convert("in.mp4", "out.mp4")
