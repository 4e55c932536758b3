import functools
import os
import re
import shutil
import signal
import subprocess
import sys
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from conftest import FRAMES, checksums

import framestay


def test_options_are_the_programs_and_so_is_the_result(clip):
    seen = []
    report = framestay.convert(
        clip,
        Path("ours.mkv"),
        size=(96, 96),
        codec="ffv1",
        start=0.4,
        no_audio=True,
        deband=False,
        on_progress=seen.append,
    )
    flags = "--size 96x96 --codec ffv1 --start 0.4 --no-audio --quiet"
    subprocess.run(["framestay", "convert", clip, "theirs.mkv", *flags.split()], check=True)
    assert checksums("ours.mkv") == checksums("theirs.mkv")
    assert (report["frames"], seen[-1].frames, seen[-1].length) == (FRAMES - 10, FRAMES - 10, 2.0)


def test_the_types_name_every_option_of_the_program():
    text = subprocess.run(["framestay", "convert", "--help"], capture_output=True, text=True).stdout
    flags = {flag.replace("-", "_") for flag in re.findall(r"^ +(?:-\w, )?--([a-z-]+)", text, re.M)}
    others = "report restart overwrite skip_existing discard out_dir container suffix"
    others += " exclude flat dry_run quiet verbose help"
    assert flags - set(others.split()) == set(framestay.ConvertOptions.__annotations__)


def test_a_batch_takes_a_preset_and_a_dry_run_writes_nothing(clip):
    os.makedirs("card/Sub")
    for name in ("card/a.mp4", "card/Sub/b.mp4"):
        shutil.copy(clip, name)
    options = {"preset": "phone", "max_size": (96, 96), "exclude": "sub"}
    assert framestay.batch("card", "small", dry_run=True, **options)["planned"] == 1
    assert not os.path.exists("small")

    seen = []
    report = framestay.batch(
        ["card"], "small", on_progress=lambda *now: seen.append(now), **options
    )
    assert (report["converted"], seen[-1]) == (1, (1, 1.0))
    assert framestay.probe("small/a.mp4")["video"]["width"] == 96


def test_clips_are_joined_and_a_cut_off_one_is_recovered(clip):
    assert framestay.join([clip, Path(clip)], "twice.mp4")["encoder"] == "copy"
    pictures = [[line.split()[-1] for line in checksums(name)] for name in ("twice.mp4", clip)]
    assert pictures[0] == 2 * pictures[1]

    whole = Path(clip).read_bytes()
    Path("broken.mp4").write_bytes(whole.replace(b"moov", b"gone"))
    assert framestay.recover("broken.mp4", "whole.mp4", like=clip)["frames"] == FRAMES
    assert checksums("whole.mp4") == checksums(clip)


def test_a_download_has_the_servers_bytes(clip, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=Path(clip).parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        link = f"http://127.0.0.1:{server.server_port}/{Path(clip).name}"
        report = framestay.fetch(link, "fetched.mp4")
        with pytest.raises(FileExistsError):
            framestay.fetch(link, "fetched.mp4")
        server.shutdown()
    assert Path(report["output"]).read_bytes() == Path(clip).read_bytes()


def test_probe_and_devices_answer_as_the_program_does(clip):
    assert framestay.probe(clip)["video"]["width"] == 192
    assert "software" in str(framestay.devices()["decoders"])


def test_warnings_are_pythons(clip):
    with pytest.warns(framestay.FramestayWarning, match="hable curve is not used"):
        framestay.convert(clip, "out.mp4", tonemap="hable", duration=0.1)


def test_mistakes_raise_the_usual_exceptions(clip):
    Path("taken.mp4").write_text("mine")
    for kind, words, input, output, options in [
        (FileNotFoundError, "none.mp4", "none.mp4", "out.mp4", {}),
        (FileNotFoundError, "none.cube", clip, "out.mp4", {"lut": "none.cube"}),
        (FileExistsError, "taken.mp4", clip, "taken.mp4", {}),
        (OSError, "not a media file", "taken.mp4", "out.mp4", {}),
        (TypeError, "unexpected keyword argument 'colour'", clip, "out.mp4", {"colour": "sdr"}),
        (TypeError, "True or False", clip, "out.mp4", {"deband": "yes"}),
        (ValueError, "h264, hevc", clip, "out.mp4", {"codec": "--preserve"}),
        (ValueError, "cannot be used with", clip, "out.mp4", {"crf": 20, "bitrate": "1M"}),
        (ValueError, "writes no .avi", clip, "out.avi", {}),
        (RuntimeError, "there is no GPU 99", clip, "out.mp4", {"gpus": [99]}),
    ]:
        with pytest.raises(kind, match=words):
            framestay.convert(input, output, **options)
    assert os.listdir() == ["taken.mp4"]


def test_skip_existing_keeps_a_video_and_nothing_else(clip):
    assert framestay.convert(clip, "out.mp4", duration=0.2, skip_existing=True)["frames"] == 5
    made = Path("out.mp4").read_bytes()
    assert framestay.convert(clip, "out.mp4", skip_existing=True) is None
    assert Path("out.mp4").read_bytes() == made

    Path("notes.mp4").write_text("mine")
    with pytest.raises(FileExistsError):
        framestay.convert(clip, "notes.mp4", skip_existing=True)
    with pytest.raises(ValueError, match="no job has been split"):
        framestay.segment.join("out.mp4")


@pytest.fixture
def ctrl_c():
    """A process that a shell has started in the background ignores it otherwise."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.filterwarnings("ignore:size enlarges")
def test_ctrl_c_stops_a_job_and_the_same_call_goes_on(long_clip, ctrl_c):
    def interrupt(progress):
        if progress.position > 3 and not sent:
            # Only if the GIL is free during the job can this thread send it.
            sent.append(threading.Timer(0.01, signal.raise_signal, [signal.SIGINT]))
            sent[0].start()

    sent, job = (
        [],
        {"segment_seconds": 1, "lanes": 1, "size": "360p", "hwaccel": "off", "filters": "cpu"},
    )
    with pytest.raises(KeyboardInterrupt):
        framestay.convert(long_clip, "out.mp4", on_progress=interrupt, **job)
    assert os.listdir() == ["out.mp4.framestay"]
    assert framestay.convert(long_clip, "out.mp4", **job)["segments"]["reused"] >= 2


def test_an_exception_in_the_callback_stops_the_job(long_clip):
    with pytest.raises(ZeroDivisionError):
        framestay.convert(long_clip, "out.mp4", on_progress=lambda _: 1 / 0)
    assert os.listdir() == []


def test_the_steps_of_a_split_job_can_be_repeated(clip):
    plan = framestay.segment.split(clip, "out.mkv", codec="ffv1", segment_seconds=1)
    assert plan["missing"] == [0, 1, 2]
    made = [framestay.segment.run("out.mkv", index) for index in (2, 0, 2, 1)]
    assert [one["route"] is None for one in made] == [False, False, True, False]
    assert framestay.segment.join("out.mkv")["frames"] == FRAMES
    assert (framestay.segment.run("out.mkv", 0), framestay.segment.join("out.mkv")) == (None, None)


def test_another_ffmpeg_than_the_builds_is_a_clear_import_error():
    shutil.copytree(Path(framestay.__file__).parent, "framestay")
    (module,) = Path("framestay").glob("_native*.so")
    module.write_bytes(re.sub(rb"libavcodec\.so\.\d\d", b"libavcodec.so.11", module.read_bytes()))
    said = subprocess.run(
        [sys.executable, "-c", "import framestay"], capture_output=True, text=True
    )
    assert "ImportError: this build of framestay needs FFmpeg's libavcodec.so.11" in said.stderr


def test_the_interpreter_ends_cleanly_with_work_under_way(long_clip):
    script = f"""
import framestay, numpy
reader = framestay.VideoReader({str(long_clip)!r}, lanes=3)
batches = reader.batches(2)
held = numpy.from_dlpack(next(batches))
writer = framestay.VideoWriter("out.mp4", 25)
writer.write(held)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, timeout=60)
    assert (ended.returncode, os.listdir()) == (0, [])
    [warning] = ended.stderr.splitlines()
    assert warning.endswith(b"out.mp4 was not written, since its VideoWriter was never closed")


def test_the_package_has_the_command(clip):
    command = [sys.executable, "-m", "framestay"]
    lossless = ["--codec", "ffv1", "--no-audio"]
    subprocess.run([*command, "convert", clip, "out.mkv", *lossless], check=True)
    assert checksums("out.mkv") == checksums(clip)
    assert subprocess.run([*command, "convert", clip, "out.xyz"]).returncode == 2
    tested = subprocess.check_output([*command, "devices", "--test", "ffv1"], text=True)
    assert re.search(r"encoder +ffv1 +ffv1 +ok", tested)
