"""Windows' downloads under Wine, with Vulkan on lavapipe and a display of their own."""

import contextlib
import json
import os
import subprocess
import time
import zipfile
from pathlib import Path

import pytest
from conftest import check_conversions, checksums, download, make_clip, needs_footage, run, video

HELPERS = Path(__file__).parent / "windows"


class Wine:
    """A fresh Windows, with the zip unpacked and the tests' helpers."""

    def __init__(self, folder, display):
        self.folder = folder
        self.environment = {
            **os.environ,
            "DISPLAY": display,
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(folder / "prefix"),
            "WINEDEBUG": "-all",
            # A crash would otherwise wait in the debugger for ever.
            "WINEDLLOVERRIDES": "winedbg.exe=d;mscoree,mshtml=",
        }
        (folder / "prefix").mkdir()
        # Its services would otherwise be started by a test, and keep that one's pipes open.
        quietly = subprocess.DEVNULL
        for command in [["wineserver", "--persistent"], ["wineboot", "--init"]]:
            subprocess.run(
                command, env=self.environment, stdout=quietly, stderr=quietly, check=True
            )

        random = folder / "prefix/drive_c/windows/system32/bcryptprimitives.dll"
        compiler = "x86_64-w64-mingw32-gcc"
        if not random.exists():
            run(compiler, "-shared", "-o", random, HELPERS / "bcryptprimitives.c", "-ladvapi32")
        for helper in ["hold", "compile_hlsl"]:
            run(compiler, "-o", folder / f"{helper}.exe", HELPERS / f"{helper}.c")
        # Wine's desktop ends whenever no program is left, and would likewise keep a test's pipes.
        holder = ["wine", folder / "hold.exe", folder / "hold.exe", "read"]
        pipes = dict.fromkeys(["stdin", "stdout"], subprocess.PIPE)
        self.desktop = subprocess.Popen(holder, env=self.environment, stderr=quietly, **pipes)
        self.desktop.stdout.readline()

        # Every Windows has Arial, which is libass's sans-serif there.
        fonts = r"HKCU\Software\Wine\Fonts\Replacements"
        self.run("reg", "add", fonts, "/v", "Arial", "/d", "DejaVu Sans", "/f")
        zipfile.ZipFile(download("*.zip")).extractall(folder)
        (self.program,) = folder.glob("framestay-*/framestay.exe")

    def run(self, *command, **options):
        return run("wine", *command, env=self.environment, stdin=subprocess.DEVNULL, **options)

    def start(self, *command):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(["wine", *command], env=self.environment, text=True, **pipes)

    def framestay(self, *arguments, **options):
        return self.run(self.program, *arguments, **options)

    def convert(self, *arguments):
        self.framestay("convert", *arguments, "--overwrite", "--report", "report.json")
        return json.loads(Path("report.json").read_text())

    @contextlib.contextmanager
    def holding(self, name, sharing):
        with self.start(self.folder / "hold.exe", name, sharing) as holder:
            assert holder.stdout.readline() == "held\n"
            yield


@pytest.fixture(scope="module")
def wine(tmp_path_factory):
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1280x800x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            windows = Wine(tmp_path_factory.mktemp("wine"), f":{screen.stdout.readline().strip()}")
            yield windows
            subprocess.run(["wineserver", "--kill"], env=windows.environment)
        finally:
            screen.terminate()


def test_every_part_passes_its_round_trip_with_the_kernels_on_vulkan(wine):
    results = json.loads(wine.framestay("devices", "--test", "--json").stdout)
    passed = {row["name"] for row in results["tests"] if row["outcome"] == "passed"}
    assert passed >= {"gpu", "staging", "executor", "x264", "x265"}
    assert passed >= {"h264-gpu", "hevc-gpu", "prores-gpu"}
    assert "Vulkan" in results["machine"][1]


def test_the_plugin_that_comes_with_it_encodes(wine):
    make_clip(Path("in.mp4"))
    wine.convert("in.mp4", "out.mp4", "--encoder", "plugin:openh264")
    assert video("out.mp4", "profile,nb_frames") == "Constrained Baseline 25"


def test_bridges_that_wine_lacks_say_why_and_the_job_steps_down(wine):
    bridges = json.loads(wine.framestay("devices", "--json").stdout)["bridges"]
    assert {"direct3d", "semaphore"} <= {row["name"] for row in bridges if not row["available"]}
    make_clip(Path("in.mp4"))
    options = ["in.mp4", "out.mp4", "--size", "50%", "--filters", "gpu"]
    refusal = wine.framestay("convert", *options, "--bridge", "direct3d", status=1).stderr
    assert "bridge direct3d" in refusal and not Path("out.mp4").exists()
    assert wine.convert(*options)["bridge"] == "staging"


@needs_footage
def test_files_of_many_kinds_come_out_right(wine):
    check_conversions(f"wine {wine.program}", ["made"], env=wine.environment)


def test_a_job_that_is_killed_goes_on_to_the_same_frames(wine):
    make_clip(Path("in.mp4"), "640x360", 12, "-g 12 -preset ultrafast")
    options = ["--codec", "ffv1", "--segment-seconds", "0.5", "--lanes", "2"]
    wine.convert("in.mp4", "whole.mkv", *options)
    with wine.start(wine.program, "convert", "in.mp4", "out.mkv", *options) as job:
        while len(list(Path("out.mkv.framestay").glob("*.segment"))) < 4 and job.poll() is None:
            time.sleep(0.01)
        job.kill()
    assert wine.convert("in.mp4", "out.mkv", *options)["segments"]["reused"] >= 2
    assert checksums("out.mkv") == checksums("whole.mkv")
    assert not Path("out.mkv.framestay").exists()


def test_prores_is_written_in_place_by_several_lanes(wine):
    make_clip(Path("in.mp4"), seconds=2, options="-g 12")
    report = wine.convert("in.mp4", "out.mov", "--profile", "lt", "--segment-seconds", "0.5")
    assert report["segments"]["total"] > 1
    assert video("out.mov", "codec_name,nb_frames") == "prores 50"


def test_a_batch_keeps_its_folders_and_dates_and_then_skips_what_is_done(wine):
    for name in ["card/a.mp4", "card/day 2/b.mov"]:
        os.utime(make_clip(Path(name)), (1e9, 1e9))
    batch = ["convert", "card", "--out-dir", "small", "--size", "50%", "--keep-dates"]
    assert "2 converted" in wine.framestay(*batch).stderr
    assert video("small/day 2/b.mp4") == "160 25"
    assert Path("small/a.mp4").stat().st_mtime == 1e9
    assert "2 skipped" in wine.framestay(*batch).stderr
    assert "1 converted" in wine.framestay("convert", r"card\*.MP4", "--out-dir", "x").stderr


@pytest.mark.parametrize(
    "folder", ["Überführung 映像 🎬", "/".join(["a long name " * 5 + "x"] * 6)]
)
@pytest.mark.parametrize("output", ["résultat.mp4", "stream.m3u8"])
def test_paths_may_be_long_and_of_any_script(wine, folder, output):
    source = make_clip(Path(folder, "клип.mp4").absolute())
    names = ["Z:" + str(path).replace("/", "\\") for path in [source, source.with_name(output)]]
    assert wine.convert(*names, "--segment-seconds", "0.4")["frames"] == 25
    assert video(source.with_name(output), "width") == "320"
    assert not list(source.parent.glob("*.framestay"))


def test_a_file_that_is_in_use_is_named_and_nothing_is_lost(wine):
    make_clip(Path("in.mp4"))
    earlier = make_clip(Path("out.mp4"), seconds=0.2).read_bytes()
    convert = ["convert", "in.mp4", "out.mp4", "--overwrite"]
    with wine.holding("out.mp4", "read"):
        assert "out.mp4: another program has it open" in wine.framestay(*convert, status=1).stderr
    with wine.holding("in.mp4", "none"):
        assert "in.mp4: another program has it open" in wine.framestay(*convert, status=1).stderr
    assert Path("out.mp4").read_bytes() == earlier
    with wine.holding("in.mp4", "read"):
        wine.framestay(*convert)
    assert video("out.mp4") == "320 25"


def test_text_is_drawn_and_pipes_carry_bytes(wine):
    make_clip(Path("in.ts"))
    command = ["wine", wine.program, "convert", "-", "-", "--container", "ts", "--text", "Draft"]
    source = Path("in.ts").read_bytes()
    done = subprocess.run(command, input=source, capture_output=True, env=wine.environment)
    assert done.returncode == 0, done.stderr
    Path("out.ts").write_bytes(done.stdout)
    assert wine.convert("out.ts", "back.mp4", "--strict")["frames"] == 25


def test_the_player_shows_the_frame_that_it_is_asked_for(wine):
    colours = "color=red:s=320x240:d=1[a];color=blue:s=320x240:d=1[b];[a][b]concat"
    run("ffmpeg", "-nostdin", "-v", "error", "-filter_complex", colours, "in.mp4")
    display = wine.environment["DISPLAY"]
    middle = "-frames:v 1 -vf crop=2:2:160:120 -pix_fmt rgb24 -f rawvideo -"
    grab = f"ffmpeg -nostdin -v error -f x11grab -draw_mouse 0 -i {display} {middle}".split()

    def wait_for(channel):
        for _ in range(300):
            pixel = subprocess.check_output(grab)[:3]
            if pixel[channel] > 200 and sum(pixel) < 320:
                return
            assert player.poll() is None, player.stderr.read()
        pytest.fail(f"the screen has {list(pixel)}")

    with wine.start(wine.program, "play", "in.mp4", "--pause", "--start", "1.5") as player:
        try:
            wait_for(2)
            run("xdotool", "mousemove", "160", "100", "key", "Home", env=wine.environment)
            wait_for(0)
            run("xdotool", "key", "q", env=wine.environment)
            assert player.wait(60) == 0
        finally:
            player.kill()


def test_the_window_converts_a_file_in_a_worker_of_its_own(wine):
    make_clip(Path("клип.mp4"))
    with wine.start(wine.program, "app", "клип.mp4") as window:
        try:
            start = ["xdotool", "mousemove", "100", "500", "key", "ctrl+Return", "sleep", "1"]
            for _ in range(120):
                if not Path("клип-converted.mp4").exists() and window.poll() is None:
                    run(*start, env=wine.environment)
            run("xdotool", "key", "ctrl+q", env=wine.environment)
            assert window.wait(60) == 0, window.stderr.read()
        finally:
            window.kill()
    assert video("клип-converted.mp4") == "320 25"


def test_the_installer_puts_it_on_the_path_and_takes_it_off_again(wine):
    def path():
        return wine.run("reg", "query", r"HKCU\Environment", "/v", "PATH").stdout

    wine.run("reg", "add", r"HKCU\Environment", "/v", "PATH", "/d", r"C:\mine", "/f")
    wine.run("msiexec", "/i", download("*.msi"), "/qn")
    (program,) = wine.folder.glob("prefix/drive_c/users/*/AppData/Local/Programs/*/framestay.exe")
    assert r"C:\mine;" in path() and r"Programs\Framestay" in path()
    assert (program.parent / "LICENSES.txt").exists()
    assert program.read_bytes() == wine.program.read_bytes()
    (shortcut,) = wine.folder.glob("prefix/drive_c/users/*/AppData/**/Programs/Framestay.lnk")
    make_clip(Path("in.mp4"))
    wine.run(program, "convert", "in.mp4", "out.mp4", "--size", "50%")
    assert video("out.mp4") == "160 25"

    wine.run("msiexec", "/x", download("*.msi"), "/qn")
    assert not program.exists() and "Framestay" not in path() and r"C:\mine" in path()
    assert not shortcut.exists()


def test_its_dxc_compiles_every_shader(wine):
    folder = Path(os.environ["FRAMESTAY_HLSL_DIR"])
    compiler = "Z:" + str(wine.program.with_name("dxcompiler.dll"))
    said = wine.run(wine.folder / "compile_hlsl.exe", compiler, cwd=folder).stdout.splitlines()
    assert [line for line in said if not line.endswith(": ok")] == []
    assert len(said) == len(list(folder.iterdir())) > 50
