"""The downloads in dist/, and clips to try them on. The system's FFmpeg makes and judges those."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
# Real footage is not ours to commit. A collection beside the checkout has judges of its own.
COLLECTION = ROOT.parent / "shared"
LARGEST_DOWNLOAD = 50_000_000


needs_footage = pytest.mark.skipif(
    not (COLLECTION / "media").is_dir(), reason="there is no footage"
)


def run(*command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=3000, **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def download(pattern):
    """The newest file in dist/ of such a name."""
    file = max((ROOT / "dist").glob(pattern), key=lambda file: file.stat().st_mtime)
    assert file.stat().st_size <= LARGEST_DOWNLOAD
    return file


def make_clip(path, size="320x240", seconds=1, options=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    inputs = f"-f lavfi -i testsrc2=s={size}:d={seconds} -f lavfi -i sine=d={seconds}"
    run("ffmpeg", "-nostdin", "-v", "error", *f"{inputs} {options}".split(), path)
    return path


def video(path, keys="width,nb_frames"):
    """Some facts of a file's video, or else of its audio, joined by spaces."""
    listed = run("ffprobe", "-v", "error", "-of", "json", "-show_streams", path)
    stream = max(json.loads(listed.stdout)["streams"], key=lambda stream: "width" in stream)
    return " ".join(str(stream[key]) for key in keys.split(","))


def checksums(path):
    return run("ffmpeg", "-nostdin", "-v", "error", "-i", path, "-f", "framemd5", "-").stdout


def check_conversions(program, folders, **options):
    """Has the collection's judge convert the files of these folders, and fails at any fault."""
    command = f"{program} convert {{in}} {{out}} --color sdr --size 480x480 --effort fast"
    files = [file for folder in folders for file in (COLLECTION / "media" / folder).iterdir()]
    judge = COLLECTION / "tools/check-conversions"
    said = run(sys.executable, judge, "--sdr", "--command", command, *sorted(files), **options)
    print(said.stdout)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("PYTHONPATH", raising=False)
