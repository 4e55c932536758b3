import gc
import multiprocessing
import os
import pickle
import random
import threading
import warnings
from pathlib import Path

import numpy as np
import pytest
from conftest import FRAMES, HEIGHT, WIDTH, decode, difference, ffmpeg

import framestay
from framestay import VideoReader


def test_frames_are_ffmpegs_and_carry_their_numbers_and_times(clip):
    reader = VideoReader(clip, layout="hwc")
    frames = list(reader)
    assert (len(reader), reader.size, reader.fps, reader.duration) == (
        FRAMES,
        (WIDTH, HEIGHT),
        25,
        2.4,
    )
    assert [(frame.index, frame.time) for frame in frames] == [(i, i / 25) for i in range(FRAMES)]
    assert reader.times == tuple(frame.time for frame in frames)
    assert difference([np.asarray(frame) for frame in frames], decode(clip)) < 0.6


@pytest.mark.parametrize(
    "key",
    [
        7,
        -1,
        np.int64(30),
        slice(5, 40, 7),
        slice(None, None, -9),
        [50, 2, 2, -3],
        np.array([9, 8]),
        [],
    ],
)
def test_indexing_is_numpys(clip, key):
    reader = VideoReader(clip, memory=1e9)
    assert np.array_equal(np.from_dlpack(reader[key]), np.from_dlpack(reader[:])[key])


def test_batches_follow_any_list_and_the_last_is_short(clip):
    reader, wanted = VideoReader(clip, lanes=3), [40, 41, 42, 3, 4, 5, 59]
    batches = list(reader.batches(3, wanted))
    assert [batch.indices for batch in batches] == [[40, 41, 42], [3, 4, 5], [59]]
    assert np.array_equal(np.concatenate(batches), np.asarray(reader[:])[wanted])
    assert np.array_equal(batches[1][-1], reader[5])
    assert [len(batch) for batch in reader.batches(25)] == [25, 25, 10]


def test_times_find_the_frame_that_is_on_screen(clip):
    reader = VideoReader(clip)
    assert reader.at([0, 0.039, 0.04, 2.39]).indices == [0, 0, 1, 59]
    assert [reader.index_at(time) for time in reader.times] == list(range(FRAMES))
    assert reader.at(1.0).index == 25
    for time in (-0.1, 2.4, float("nan")):
        with pytest.raises(IndexError):
            reader.at(time)


@pytest.mark.parametrize(
    ("dtype", "white"), [("uint16", 65535), (np.float16, 1), (np.dtype("float32"), 1)]
)
def test_every_type_holds_the_same_picture(clip, dtype, white):
    frame = np.from_dlpack(VideoReader(clip, dtype=dtype, layout="NHWC")[9])
    assert frame.dtype == dtype
    as_bytes = np.asarray(VideoReader(clip)[9]).transpose(1, 2, 0)
    assert np.abs(frame.astype(float) * 255 / white - as_bytes).max() < 0.6


def test_a_pair_is_the_exact_width_and_height_and_text_is_a_box(clip):
    assert VideoReader(clip, size=(50, 20))[0].shape == (3, 20, 50)
    assert VideoReader(clip, size="50x20")[0].shape == (3, 20, 24)
    assert VideoReader(clip, size="50x20", fit="cover")[:2].shape == (2, 3, 20, 50)


def test_a_tensor_is_not_copied_and_outlives_all_that_made_it(clip):
    with VideoReader(clip) as reader:
        frames, expected = reader[10:14], np.array(reader[12])
        held = np.from_dlpack(frames[2])
        assert np.shares_memory(held, np.from_dlpack(frames))
        del frames
        for _ in reader.batches(4):
            pass
    gc.collect()
    assert np.array_equal(held, expected)
    with pytest.raises(ValueError, match="closed"):
        reader[0]


def test_bytes_read_as_their_file_does(clip):
    for kind in (bytes, bytearray, memoryview):
        assert np.array_equal(VideoReader(kind(clip.read_bytes()))[::13], VideoReader(clip)[::13])


def test_sound_is_on_the_frames_clock(clip):
    reader = VideoReader(clip)
    audio = reader.audio(reader[20].time, 2.0)
    assert (audio.shape, audio.rate, audio.start, audio.dtype) == (
        (1, 57600),
        48000,
        0.8,
        "float32",
    )
    loud = np.flatnonzero(np.abs(np.from_dlpack(audio)[0]) > 0.3) / 48000 + 0.8
    assert loud[[0, -1]] == pytest.approx([1.0, 1.5], abs=0.002)
    assert reader.audio(rate=16000, channels=2).shape[0] == 2


def test_mistakes_raise_the_usual_exceptions(clip):
    Path("text.mp4").write_text("no video" * 99)
    reader = VideoReader(clip)
    for kind, words, mistake in [
        (FileNotFoundError, "none.mp4", lambda: VideoReader("none.mp4")),
        (IsADirectoryError, "directory", lambda: VideoReader(".")),
        (OSError, "not a media file", lambda: VideoReader("text.mp4")),
        (ValueError, "dtype.*uint8", lambda: VideoReader(clip, dtype=float)),
        (ValueError, "device", lambda: VideoReader(clip, device="tpu")),
        (ValueError, "needs a size", lambda: VideoReader(clip, fit="cover")),
        (TypeError, "width, height", lambda: VideoReader(clip, size=(1, 2, 3))),
        (RuntimeError, "cuda:99 cannot be used", lambda: VideoReader(clip, device="cuda:99")),
        (IndexError, "no frame 60", lambda: reader[60]),
        (IndexError, "no frame -61", lambda: reader[[0, -61]]),
        (TypeError, "integer", lambda: reader[1.5]),
        (TypeError, "one axis", lambda: reader[3, 0]),
        (TypeError, "integer", lambda: reader[:4][1:3]),
        (ValueError, "memory cannot be -1", lambda: VideoReader(clip, memory=-1)),
        (TypeError, "mask", lambda: reader[np.ones(FRAMES, bool)]),
        (ValueError, "at least one", lambda: reader.batches(0)),
        (ValueError, "before it starts", lambda: reader.audio(2, 1)),
    ]:
        with pytest.raises(kind, match=words):
            mistake()


def test_damage_is_one_warning_from_the_callers_line(clip):
    data = bytearray(clip.read_bytes())
    places = ffmpeg(
        f"-select_streams v -show_entries packet=pos -of csv=p=0 {clip}", program="ffprobe"
    )
    place = int(places.split()[30].strip(b","))
    data[place : place + 4] = b"\xff" * 4
    reader = VideoReader(data)
    with pytest.warns(framestay.FramestayWarning) as given:
        assert len(list(reader)) == len(list(reader)) == FRAMES
    assert sum("cannot be decoded; the nearest" in str(one.message) for one in given) == 1
    assert {one.filename for one in given} == {__file__}


def read_some(reader, answers):
    answers.put((np.array(reader[[50, 7]]), np.array(VideoReader(*reader.__getstate__()[:1])[3])))


@pytest.mark.parametrize("method", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_reader_that_is_in_use_goes_to_other_processes(clip, method):
    reader, context = VideoReader(clip), multiprocessing.get_context(method)
    expected, going = np.array(reader[:]), iter(reader)
    next(going)

    answers = context.Queue()
    workers = [context.Process(target=read_some, args=(reader, answers), daemon=True) for _ in "ab"]
    for worker in workers:
        worker.start()
    for _ in workers:
        inherited, own = answers.get(timeout=60)
        assert np.array_equal(inherited, expected[[50, 7]]) and np.array_equal(own, expected[3])
    assert np.array_equal([np.asarray(frame) for frame in going], expected[1:])
    assert len(pickle.loads(pickle.dumps(reader))) == FRAMES


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_fork_reads_whatever_its_parents_threads_were_doing(clip):
    reader, is_done = VideoReader(clip), threading.Event()

    def keep_reading():
        while not is_done.is_set():
            reader[:]

    busy = threading.Thread(target=keep_reading)
    busy.start()
    try:
        for _ in range(100):
            child = multiprocessing.get_context("fork").Process(
                target=lambda: reader[7], daemon=True
            )
            child.start()
            child.join(60)
            assert child.exitcode == 0
    finally:
        is_done.set()
        busy.join()


def ask_for_cuda(clip, answers):
    try:
        VideoReader(clip, device="cuda")
    except RuntimeError as error:
        answers.put(str(error))


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_fork_after_the_drivers_have_started_says_what_to_do(clip):
    framestay.devices()
    context = multiprocessing.get_context("fork")
    answers = context.Queue()
    context.Process(target=ask_for_cuda, args=(clip, answers), daemon=True).start()
    said = answers.get(timeout=60)
    assert "forked" in said and "spawn" in said


def footage():
    folder = os.environ.get("FRAMESTAY_FOOTAGE")
    files = sorted(Path(folder).rglob("*")) if folder else []
    return [file for file in files if file.is_file() and file.suffix not in (".md", ".tsv")]


@pytest.mark.footage
@pytest.mark.parametrize("path", footage(), ids=lambda path: path.name)
def test_footage_has_its_true_length_and_the_same_frames_however_they_are_reached(path):
    warnings.simplefilter("ignore", framestay.FramestayWarning)
    device = os.environ.get("FRAMESTAY_DEVICE", "cpu")
    reader = VideoReader(path, device, size="96x96", lanes=2)

    track = framestay.probe(path)["video"]["track"]
    count = f"-threads 0 -select_streams {track} -count_frames -show_entries stream=nb_read_frames"
    true_length = ffmpeg(f"{count} -of csv=p=0 {path}", program="ffprobe").split()[0]
    assert len(reader) == int(true_length.strip(b","))

    def fetch(frames):
        if device == "cpu":
            return np.asarray(frames)
        import torch

        return torch.from_dlpack(frames).cpu().numpy()

    in_order, chance = (
        np.concatenate([fetch(batch) for batch in reader.batches(16)]),
        random.Random(1),
    )
    for wanted in [chance.choices(range(len(reader)), k=count) for count in (1, 1, 6)]:
        assert np.array_equal(fetch(reader[wanted]), in_order[wanted]), wanted
    assert not any("stands in" in warning for warning in reader.report()["warnings"])


def test_a_tensor_is_copied_when_that_is_asked_for_or_its_address_is_odd(clip):
    frames = VideoReader(clip, size=(33, 21))[:2]
    shared = np.from_dlpack(frames)
    for copy, original in [
        (np.from_dlpack(frames, copy=True), shared),
        (np.from_dlpack(frames[0], copy=True), shared[0]),
        (np.from_dlpack(frames[1]), shared[1]),
    ]:
        assert np.array_equal(copy, original) and not np.shares_memory(copy, shared)
        assert copy.ctypes.data % 64 == 0
    for view in [np.from_dlpack(frames[0]), np.from_dlpack(frames[1], copy=False)]:
        assert np.shares_memory(view, shared)


def test_a_raw_stream_has_the_rate_that_is_given_or_warns_of_the_one_assumed():
    ffmpeg("-f lavfi -i testsrc2=s=64x48:d=0.4 -pix_fmt yuvj420p raw.mjpeg")
    with pytest.warns(Warning, match="25 frames a second are assumed"):
        assert VideoReader("raw.mjpeg").fps == 25
    assert VideoReader("raw.mjpeg", input_fps=12).fps == 12
