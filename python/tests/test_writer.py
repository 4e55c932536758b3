import os
import subprocess
import sys
from contextlib import contextmanager
from fractions import Fraction
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import FRAMES, decode, difference, ffmpeg

from framestay import VideoReader, VideoWriter

LOSSLESS = {"codec": "ffv1", "overwrite": True}


def entries(names, path):
    return ffmpeg(f"-show_entries {names} -of csv=p=0 {path}", program="ffprobe").decode().split()


def test_a_function_between_reader_and_writer_gets_its_frames_times_and_sound(clip):
    reader = VideoReader(clip, dtype="float32")
    with VideoWriter("out.mp4", reader.fps, audio=clip, crf=10) as writer:
        for frames in reader.batches(7):
            writer.write(1 - np.from_dlpack(frames), frames.times)
    assert (writer.report["frames"], writer.report["warnings"]) == (FRAMES, [])
    assert difference(decode("out.mp4"), 255 - decode(clip)) < 1.5

    result = VideoReader("out.mp4")
    assert result.times == reader.times
    assert np.array_equal(result.audio(0, 2), reader.audio(0, 2))


@pytest.mark.parametrize("filters", ["cpu", "gpu"])
def test_any_view_is_written_as_it_looks(clip, filters):
    frames = decode(clip)[:4]
    planar = np.ascontiguousarray(frames.transpose(0, 3, 1, 2))
    grey = frames[..., :1]
    for view, looks in [
        (frames, frames),
        (planar, frames),
        (planar.transpose(0, 2, 3, 1), frames),
        (frames[::-1, ::-1, :, ::-1], None),
        (frames[::2, 11:90, 5:150:3], None),
        (frames[0], frames[:1]),
        ((frames / 255).astype(np.float16), frames),
        (grey, grey.repeat(3, axis=3)),
    ]:
        looks = view if looks is None else looks
        with VideoWriter("out.mkv", 25, filters=filters, **LOSSLESS) as writer:
            writer.write(view)
        assert difference(VideoReader("out.mkv", layout="hwc")[:], looks) < 0.6


@pytest.mark.parametrize("fps", [29.97, 30000 / 1001, "30000/1001", Fraction(30000, 1001)])
def test_a_rate_is_exact_however_it_is_given(fps):
    with VideoWriter("out.mp4", fps) as writer:
        writer.write(np.zeros((5, 32, 32, 3), np.uint8))
    assert entries("stream=avg_frame_rate", "out.mp4") == ["30000/1001"]


def test_an_exception_leaves_no_file_and_harms_none():
    with open("out.mp4", "w") as file:
        file.write("mine")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        VideoWriter("out.mp4", 25)
    with pytest.raises(KeyError), VideoWriter("out.mp4", 25, overwrite=True) as writer:
        writer.write(np.zeros((32, 32, 3), np.uint8))
        raise KeyError
    assert (os.listdir(), os.path.getsize("out.mp4")) == (["out.mp4"], 4)
    with pytest.raises(ValueError, match="closed"):
        writer.write(np.zeros((32, 32, 3), np.uint8))


def test_paths_keep_their_meaning_when_the_process_changes_its_folder(clip):
    ffmpeg(f"-i {clip} audio.wav")
    os.mkdir("other")
    with open("other/out.mkv", "w") as file:
        file.write("mine")
    with VideoWriter("out.mkv", 25, audio="audio.wav", **LOSSLESS) as writer:
        os.chdir("other")
        writer.write(np.zeros((32, 32, 3), np.uint8), np.array(0.0))
    assert (os.listdir(), os.path.getsize("out.mkv")) == (["out.mkv"], 4)
    assert entries("stream=codec_type", "../out.mkv") == ["video", "audio"]


def test_mistakes_raise_the_usual_exceptions():
    writer = VideoWriter("out.mp4", 25)
    for kind, words, mistake in [
        (FileNotFoundError, "none", lambda: VideoWriter("none/a.mp4", 25)),
        (FileNotFoundError, "none.wav", lambda: VideoWriter("a.mp4", 25, audio="none.wav")),
        (ValueError, "fps", lambda: VideoWriter("a.mp4", 0)),
        (ValueError, "cannot hold", lambda: VideoWriter("a.mp4", 25, codec="ffv1")),
        (ValueError, "takes no models", lambda: VideoWriter("a.mp4", 25, upscale=2)),
        (TypeError, "DLPack", lambda: writer.write([[1, 2, 3]])),
        (TypeError, "floats", lambda: writer.write(np.zeros((8, 8, 3), int))),
        (ValueError, "3 axes", lambda: writer.write(np.zeros(8, np.uint8))),
        (ValueError, "3 channels", lambda: writer.write(np.zeros((4, 8, 8), np.uint8))),
        (ValueError, "empty", lambda: writer.write(np.zeros((3, 0, 8), np.uint8))),
        (ValueError, "finite", lambda: writer.write(np.zeros((8, 8, 3), np.uint8), np.inf)),
        (ValueError, "no picture", writer.close),
    ]:
        with pytest.raises(kind, match=words):
            mistake()
    assert os.listdir() == []


@pytest.mark.parametrize("filters", ["cpu", "gpu"])
def test_floats_of_another_range_are_refused_but_not_those_beside_a_view(filters):
    surrounded = np.full((12, 12, 3), np.nan, np.float32)
    surrounded[2:10, 2:10] = 0.5
    inner = surrounded[9:1:-1, 2:10]
    with VideoWriter("out.mkv", 25, filters=filters, **LOSSLESS) as writer:
        for wrong in [inner * 255, inner - 1.5, surrounded[3:11, 2:10]]:
            with pytest.raises(ValueError, match="from 0 to 1"):
                writer.write(wrong)
        writer.write(inner)
    assert writer.report["frames"] == 1


@pytest.mark.parametrize("ending", ["del writer", "pass"])
def test_a_writer_that_is_never_closed_says_so(ending):
    script = f"""
import framestay, numpy
writer = framestay.VideoWriter("out.mp4", 25)
writer.write(numpy.zeros((32, 32, 3), "uint8"))
{ending}
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "FramestayWarning: out.mp4 was not written" in ended.stderr
    assert (ended.returncode, os.listdir()) == (0, [])


def test_a_pytorch_tensor_is_taken_while_its_own_gpu_is_current(monkeypatch):
    current = ["cuda:0"]

    @contextmanager
    def device(name):
        current.append(name)
        yield
        current.pop()

    class Tensor:
        """It has PyTorch's rule, and its numbers in system memory."""

        device = "cuda:1"

        def __dlpack_device__(self):
            return (2, 1)

        def __dlpack__(self, **_):
            if current[-1] != self.device:
                raise BufferError("it is not on the current device")
            return np.zeros((32, 32, 3), np.uint8).__dlpack__()

    stand_in = SimpleNamespace(Tensor=Tensor, cuda=SimpleNamespace(device=device))
    monkeypatch.setitem(sys.modules, "torch", stand_in)
    with VideoWriter("out.mp4", 25) as writer:
        writer.write(Tensor())
    assert (writer.report["frames"], current) == (1, ["cuda:0"])
