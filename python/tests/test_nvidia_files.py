"""Many files on one NVIDIA GPU: the loader's two kinds of decoder, and sessions that are reused."""

import itertools
import time
from pathlib import Path

import numpy as np
import pytest
from conftest import ffmpeg

from framestay import ClipLoader, VideoReader

pytestmark = [pytest.mark.nvidia, pytest.mark.filterwarnings("ignore::framestay.FramestayWarning")]

CODECS = {
    "h264": "-c:v libx264 -x264-params slices=4:scenecut=0",
    "hevc": "-c:v libx265 -x265-params log-level=none:info=0:slices=4:scenecut=0",
    "hevc10": "-c:v libx265 -x265-params log-level=none:info=0 -pix_fmt yuv420p10le",
    "vp9": "-c:v libvpx-vp9 -cpu-used 8",
}
GOP = 12

# Kinds of damage: the shares of a packet between which it is zeroed, and H.264's lost slices.
ZEROED = {"start": (0, 0.125), "middle": (0.33, 0.5), "end": (0.5, 1)}
LOST_SLICES = {"first": slice(1), "second": slice(1, 2), "last": slice(3, 4), "all": slice(4)}
H264_FILLER = 12


def make(name, source, codec):
    ffmpeg(f"-y -f lavfi -i {source},trim=end_frame={3 * GOP} -g {GOP} {codec} {name}")
    return name


def read(path, frames=slice(None), **options):
    import torch

    with VideoReader(path, "cuda", **{"hwaccel": "on", "lanes": 1, **options}) as reader:
        return torch.from_dlpack(reader[frames]).cpu().numpy()


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
def test_the_loaders_frames_are_the_readers_whichever_decoder_makes_them(dtype):
    import torch

    source = "testsrc2=s=768x432,noise=alls=20:allf=t"
    paths = [make(f"{name}.mp4", source, codec) for name, codec in CODECS.items()]
    expected = [read(path, size=100, dtype=dtype) for path in paths]

    loader = ClipLoader(paths * 60, 5, 100, "cuda", 8, step=2, dtype=dtype)
    for batch in loader:
        clips = torch.from_dlpack(batch).cpu().numpy()
        for clip, file, indices in zip(clips, batch.files, batch.indices, strict=True):
            assert np.array_equal(clip, expected[file % len(paths)][indices]), loader.paths[file]
    report = loader.report()
    assert set(report["decoders"]) == {"nvdec", "software"}
    assert (report["pixel_bytes"]["to_host"], report["fallbacks"]) == (0, [])


def test_files_of_other_sizes_and_headers_have_their_own_frames():
    sources = ["testsrc2=s=384x256", "rgbtestsrc=s=384x256", "testsrc2=s=384x250"]
    encodings = ["-level 3", "-level 4 -coder cavlc", "-refs 9", "-colorspace bt709"]
    paths = [
        make(f"{number}.mp4", source, f"-pix_fmt yuv420p {encoding}")
        for number, (source, encoding) in enumerate(itertools.product(sources, encodings))
    ]
    expected = [read(path, hwaccel="off", filters="gpu") for path in paths]
    for frames in slice(None), slice(15, 18), slice(None):
        for path, own in zip(paths, expected, strict=True):
            assert np.array_equal(read(path, frames), own[frames]), path


def damage(path, packet, kind):
    """Spoils one packet, and leaves the container whole."""
    entries = f"-show_entries packet=size,pos -of csv=p=0 {path}"
    size, position = map(int, ffmpeg(entries, program="ffprobe").split()[packet].split(b",")[:2])
    contents = bytearray(Path(path).read_bytes())
    if kind in LOST_SLICES:
        units, place = [], position
        while place < position + size:
            units.append(place + 4)
            place += 4 + int.from_bytes(contents[place : place + 4], "big")
        for unit in units[-4:][LOST_SLICES[kind]]:
            contents[unit] = H264_FILLER
    else:
        first, last = (5 + int(share * (size - 5)) for share in ZEROED[kind])
        contents[position + first : position + last] = bytes(last - first)
    Path("damaged.mp4").write_bytes(contents)


@pytest.mark.parametrize("name", ["h264", "hevc", "vp9"])
def test_damage_shows_nothing_of_the_file_before(name):
    def noisy(color):
        return make(f"{color}.mp4", f"color={color}:s=384x256,noise=c0s=30:c0f=t", CODECS[name])

    grey, red = noisy("gray"), noisy("red")
    kinds = [*ZEROED, *LOST_SLICES] if name == "h264" else ZEROED
    leaks, reads = [], 0
    for packet, kind in itertools.product([0, 1, GOP, GOP + 1], kinds):
        damage(grey, packet, kind)
        for first in 0, GOP + 3:
            read(red)
            try:
                frames = read("damaged.mp4", slice(first, None)).astype(int)
            except (OSError, RuntimeError):
                continue
            reads += 1
            is_red = (frames[:, 0] > 180) & (frames[:, 1] < 60) & (frames[:, 2] < 60)
            if is_red.mean() > 0.001:
                leaks.append((packet, kind, first, float(is_red.mean())))
    assert not leaks, str(leaks)
    assert reads >= 12


def test_a_process_that_has_finished_with_its_files_gives_the_memory_back():
    import torch

    path = make("large.mp4", "testsrc2=s=1920x1080", "-preset ultrafast")
    read(path, [0])
    free_with_spares, _ = torch.cuda.mem_get_info()
    for _ in range(600):
        if torch.cuda.mem_get_info()[0] > free_with_spares + 50e6:
            return
        time.sleep(0.1)
    pytest.fail("the decoder and the buffers are still there")
