"""What a reader takes beside a path, and a writer beside a tensor."""

import io
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from conftest import FRAMES, HEIGHT, WIDTH, decode, difference, ffmpeg
from PIL import Image

import framestay


@pytest.fixture
def pictures():
    """Twelve pictures from number 0 on, whose names do not sort as their numbers do."""
    Path("shot").mkdir()
    ffmpeg("-f lavfi -i testsrc2=s=64x48:d=0.48,scroll=h=0.05 -start_number 0 shot/p%d.png")
    Path("shot/._p1.png").write_text("left by macOS")
    Path("shot/notes.txt").write_text("no picture")
    return decode("shot/p%d.png", 64, 48)


def test_a_file_object_is_read_from_its_start(clip):
    expected = np.asarray(framestay.VideoReader(clip)[[3, 40]])
    with open(clip, "rb") as file:
        file.read(100)
        assert np.array_equal(framestay.VideoReader(file)[[3, 40]], expected)
    with pytest.raises(TypeError, match="binary"):
        framestay.VideoReader(io.StringIO("text"))


@pytest.mark.parametrize(
    "source", ["shot", "shot/p%d.png", Path("shot/*.png"), [f"shot/p{n}.png" for n in range(12)]]
)
def test_an_image_sequence_is_a_folder_a_pattern_or_a_list(pictures, source):
    reader = framestay.VideoReader(source, layout="hwc", input_fps=8)
    assert (len(reader), reader.fps, reader.duration) == (12, 8, 1.5)
    assert np.array_equal(reader[:], pictures)
    assert np.array_equal(pickle.loads(pickle.dumps(reader))[[10, 2]], pictures[[10, 2]])


@pytest.mark.parametrize("filters", ["cpu", "gpu"])
def test_every_level_of_rgb_comes_back_as_it_is(filters):
    noise = np.random.default_rng(1).integers(0, 256, (256, 256, 3), np.uint8)
    noise[:2] = np.arange(256)[:, None]
    Image.fromarray(noise).save("noise.png")
    assert np.array_equal(
        framestay.VideoReader("noise.png", layout="hwc", filters=filters)[0], noise
    )


def test_an_empty_picture_keeps_its_number(pictures):
    Path("shot/p2.png").write_bytes(b"")
    reader = framestay.VideoReader("shot", layout="hwc", input_fps=8)
    with pytest.warns(framestay.FramestayWarning):
        assert np.array_equal(np.asarray(reader[:])[3:], pictures[3:])


def test_a_sequence_with_a_gap_or_two_formats_is_refused(pictures):
    ffmpeg("-i shot/p0.png shot/other.jpg")
    with pytest.raises(OSError, match="other.jpg has another"):
        framestay.VideoReader(["shot/p0.png", "shot/other.jpg"])
    Path("shot/p4.png").unlink()
    with pytest.raises(FileNotFoundError, match="picture 4"):
        framestay.VideoReader("shot/p%d.png")
    with pytest.raises(FileNotFoundError, match="p4.png"):
        framestay.VideoReader(["shot/p3.png", "shot/p4.png"])


@pytest.mark.parametrize(("fps", "shown"), [(10, [0, 2, 5, 7, 10]), (50, [0, 0, 1, 1, 2])])
def test_another_rate_picks_the_frames_that_are_on_screen(clip, fps, shown):
    reader = framestay.VideoReader(clip, fps=fps)
    assert (len(reader), reader.fps) == (FRAMES * fps // 25, fps)
    assert reader.times[:3] == pytest.approx([0, 1 / fps, 2 / fps])
    assert reader.index_at(1.0) == fps
    assert reader[:5].indices == [0, 1, 2, 3, 4]
    assert np.array_equal(reader[:5], framestay.VideoReader(clip)[shown])
    assert sum(map(len, reader.batches(7))) == len(reader)


def test_grey_has_one_channel_of_luma(clip):
    colors = np.asarray(framestay.VideoReader(clip, layout="hwc")[5])
    grey = np.asarray(framestay.VideoReader(clip, grey=True)[5])
    assert grey.shape == (1, HEIGHT, WIDTH)
    assert np.abs(grey[0] - colors @ [0.2126, 0.7152, 0.0722]).max() <= 0.51


def test_sizes_and_crops_are_numbers_or_tuples(clip):
    def frame(**options):
        return np.asarray(framestay.VideoReader(clip, **options)[0])

    assert frame(size=np.int64(50)).shape == (3, 50, 50)
    assert np.array_equal(frame(crop=(10, 20, 100, 60)), frame(crop="100x60+10+20"))
    assert np.array_equal(frame(crop=64), frame(crop="64x64"))
    framestay.convert(clip, "out.mp4", crop=(10, 20, 100, 60), size=50)
    assert framestay.VideoReader("out.mp4").size == (50, 30)
    for wrong in {"crop": (1, 2, 3)}, {"size": 22.5}:
        with pytest.raises(TypeError, match="must be a number"):
            frame(**wrong)


def test_the_writer_takes_float64_lists_pil_images_and_plain_grey(clip):
    frames = np.asarray(framestay.VideoReader(clip, layout="hwc")[:5])
    grey = frames[4, :, :, 1]
    with framestay.VideoWriter("out.mkv", 25, codec="ffv1") as writer:
        writer.write(frames[0] / 255)
        writer.write([frames[1] / 255, (frames[2] / 255).astype("float32")], [0.5, 0.75])
        writer.write(Image.fromarray(grey / np.float32(255)))
    with framestay.VideoWriter("pil.mkv", 25, codec="ffv1") as writer:
        writer.write([Image.fromarray(frames[3]), grey])
        with pytest.raises(ValueError, match="not 4: a writer takes no transparency"):
            writer.write(Image.fromarray(frames[3]).convert("RGBA"))
        with pytest.raises(TypeError, match="uint8"):
            writer.write(Image.fromarray(grey).convert("I"))
        with pytest.raises(ValueError, match="2 pictures and 1 times"):
            writer.write([grey, grey], [3])

    assert framestay.VideoReader("out.mkv").times == (0, 0.5, 0.75, 0.79)
    assert difference(decode("out.mkv"), [*frames[:3], np.dstack([grey] * 3)]) < 2
    assert difference(decode("pil.mkv"), [frames[3], np.dstack([grey] * 3)]) < 2


@pytest.mark.parametrize(("container", "codec"), [(None, "h264"), ("webm", "vp9"), ("gif", "gif")])
def test_a_file_object_gets_the_whole_file_or_nothing(clip, container, codec):
    frames = framestay.VideoReader(clip, size=32)[:6]
    file = io.BytesIO()
    with pytest.raises(KeyError), framestay.VideoWriter(file, 25, container=container) as writer:
        writer.write(frames)
        raise KeyError
    assert file.getvalue() == b""

    with framestay.VideoWriter(file, 25, container=container) as writer:
        writer.write(frames)
    reader = framestay.VideoReader(file)
    assert (len(reader), reader.report()["input"]["codec"]) == (6, codec)


def test_the_writer_makes_an_image_sequence(clip):
    frames = np.asarray(framestay.VideoReader(clip, layout="hwc")[:3])
    with framestay.VideoWriter("out_%03d.png", 25) as writer:
        writer.write(frames)
    assert np.array_equal(decode("out_%03d.png"), frames)
    assert sorted(os.listdir()) == ["out_001.png", "out_002.png", "out_003.png"]

    os.remove("out_001.png")
    with pytest.raises(FileExistsError, match="overwrite=True"):
        framestay.VideoWriter("out_001.png", 25)
    writer = framestay.VideoWriter("out_001.png", 25, overwrite=True)
    writer.write(frames[1:])
    with pytest.warns(framestay.FramestayWarning, match="out_003.png and any"):
        writer.close()


@pytest.mark.parametrize("form", ["rows", "columns", "int16", "reader's"])
def test_audio_may_be_an_array(clip, form):
    reader = framestay.VideoReader(clip)
    audio = reader.audio(rate=16000, channels=2)
    rows = np.asarray(audio)
    given = {"rows": rows, "columns": rows.T, "int16": (rows * 2**15).astype("int16")}
    options = {"audio": given[form], "audio_rate": 16000} if form in given else {"audio": audio}
    with framestay.VideoWriter("out.mkv", 25, audio_codec="flac", **options) as writer:
        writer.write(reader[:])

    written = np.asarray(framestay.VideoReader("out.mkv").audio())
    assert np.abs(rows).max() > 0.4
    assert np.abs(written[:, :38000] - rows[:, :38000]).max() < 1e-3


def test_an_array_of_audio_needs_its_rate_and_its_shape():
    with pytest.raises(ValueError, match="audio_rate"):
        framestay.VideoWriter("out.mp4", 25, audio=np.zeros(100))
    with pytest.raises(ValueError, match="shape"):
        framestay.VideoWriter("out.mp4", 25, audio=np.zeros((50, 100)), audio_rate=8000)


def test_errors_name_keywords_and_no_flags(clip):
    failures = [
        lambda: framestay.VideoReader(clip, input_fps=30),
        lambda: framestay.convert(clip, "out.mp4", codec="h265+"),
        lambda: framestay.convert(clip, "out.mp4", crf=20, bitrate="1M"),
        lambda: framestay.convert(clip, "out.mp4", codec="copy", size=64),
        lambda: framestay.VideoWriter("out.mp4", 25, effort="most"),
    ]
    for fail in failures:
        with pytest.raises(ValueError, match="input_fps|codec|crf|with size|effort") as error:
            fail()
        assert "--" not in str(error.value)
