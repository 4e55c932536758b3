"""The archive and the wheel, on Linux and macOS."""

import json
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import COLLECTION, check_conversions, download, make_clip, needs_footage, run, video

SYSTEM = "macos" if sys.platform == "darwin" else "linux"


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    run("tar", "-xf", download(f"*-{SYSTEM}-*.tar.xz"), "-C", folder, "--strip-components", "1")
    return folder


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("venv")
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/pip", "install", download(f"*abi3-*{SYSTEM}*.whl"), "numpy")
    return folder / "bin"


def test_every_part_that_the_machine_offers_passes_its_round_trip(unpacked):
    results = json.loads(run(unpacked / "bin/framestay", "devices", "--test", "--json").stdout)
    passed = {row["name"] for row in results["tests"] if row["outcome"] == "passed"}
    assert passed >= {"x264", "x265", "svt-av1", "libvpx", "prores", "dnxhr", "ffv1"}
    assert "gpu" in passed
    assert "FFmpeg 9" in results["machine"][0]


def test_the_plugin_that_comes_with_it_encodes(unpacked):
    make_clip(Path("in.mp4"))
    run(unpacked / "bin/framestay", "convert", "in.mp4", "out.mp4", "--encoder", "plugin:openh264")
    assert video("out.mp4", "profile,nb_frames") == "Constrained Baseline 25"
    assert "Cisco Systems" in (unpacked / "share/doc/framestay/LICENSES.txt").read_text()


@pytest.mark.skipif(SYSTEM != "macos", reason="Linux has a bare root for this")
def test_it_links_only_to_the_system(unpacked, environment):
    (module,) = environment.parent.glob("lib/*/site-packages/framestay/_native.*.so")
    for file in [unpacked / "bin/framestay", module]:
        libraries = [line.split()[0] for line in run("otool", "-L", file).stdout.splitlines()[1:]]
        foreign = [name for name in libraries if not name.startswith(("/usr/lib/", "/System/"))]
        assert [name for name in foreign if "framestay_native" not in name] == []


@pytest.mark.parametrize(
    "arguments",
    [
        "out.webm",
        "out.ts --audio-codec ac3",
        "out.mxf",
        "out.mkv --codec hevc --depth 12 --audio-codec alac --subtitles words.srt",
        "out.mov --text Draft --subtitles words.srt",
        "out.mpd --subtitles words.srt",
        *(f"out.{kind}" for kind in ["wav", "m4a", "mp3", "flac", "opus"]),
    ],
)
def test_its_lean_ffmpeg_writes_and_reads_each_kind_of_output(unpacked, arguments):
    make_clip(Path("in.mp4"), seconds=0.4)
    Path("words.srt").write_text("1\n00:00:00,000 --> 00:00:00,300\nHello\n")
    output, *options = arguments.split()
    run(unpacked / "bin/framestay", "convert", "in.mp4", output, *options)
    run(unpacked / "bin/framestay", "convert", output, "back.wav")
    assert abs(float(video("back.wav", "duration")) - 0.4) < 0.1


@needs_footage
def test_real_and_troublesome_files_come_out_right(unpacked):
    program = unpacked / "bin/framestay"
    check_conversions(program, ["real", "made"])
    cases = [COLLECTION / "tools/check-cases", COLLECTION / "media/reported"]
    print(run(sys.executable, *cases, "--program", program).stdout)


def test_both_carry_their_licences_and_say_where_the_sources_are(unpacked):
    wheel = zipfile.Path(download(f"*abi3-*{SYSTEM}*.whl"))
    (about,) = (folder for folder in wheel.iterdir() if folder.name.endswith(".dist-info"))
    for folder in [unpacked / "share/doc/framestay", about / "licenses"]:
        licences = (folder / "LICENSES.txt").read_text(encoding="utf-8")
        assert all(words in licences for words in ["GNU GENERAL PUBLIC", "x265: GPL", "wgpu v"])
        assert "ffmpeg_9" in (folder / "SOURCES.txt").read_text()


def test_the_wheel_reads_frames_and_converts(environment):
    make_clip(Path("in.mp4"))
    script = """
import framestay, numpy
print(numpy.from_dlpack(framestay.VideoReader("in.mp4")[3]).size)
framestay.convert("in.mp4", "out.mp4", size="160x120")
"""
    assert run(environment / "python", "-c", script).stdout == f"{320 * 240 * 3}\n"
    assert video("out.mp4") == "160 25"


def test_the_wheel_has_the_whole_command(environment):
    command = environment / "framestay"
    assert "play" in run(command, "--help").stdout
    assert "ok" in run(command, "devices", "--test", "ffv1").stdout
    run(command, "convert", "none.mp4", "out.mp4", status=1)

    make_clip(Path("in.mp4"), size="1280x720", seconds=20, options="-preset ultrafast")
    arguments = [command, "convert", "in.mp4", "out.mp4", "--verbose"]
    with subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True) as job:
        next(line for line in job.stderr if "is open" in line)
        job.send_signal(signal.SIGINT)
        assert "interrupted" in job.stderr.read()
    assert job.returncode == 130
