import io
import itertools
import json
import pickle
import warnings

import numpy as np
import pytest
from conftest import FRAMES, HEIGHT, WIDTH, ffmpeg

import framestay

SIZE = (32, 24)
LENGTHS = [40, 33, 50, 27, 45, 38]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """Videos of several codecs and sizes, whose pictures change all over from frame to frame."""
    folder = tmp_path_factory.mktemp("dataset")
    kinds = [
        ("a.mp4", "96x64", "-c:v libx264 -g 16"),
        ("b.mkv", "64x96", "-c:v libx264 -x264-params keyint=12:open-gop=1"),
        ("c.mp4", "96x64", "-c:v libx265 -x265-params keyint=20:log-level=none"),
        ("d.webm", "80x48", "-c:v libvpx-vp9 -g 10"),
        ("e.ts", "96x64", "-c:v libx264 -g 15"),
        ("f.avi", "96x64", "-c:v mpeg4 -g 9"),
    ]
    for (name, size, codec), length in zip(kinds, LENGTHS, strict=True):
        source = f"testsrc2=s={size}:r=25,trim=end_frame={length},scroll=h=0.043"
        ffmpeg(f"-f lavfi -i {source} {codec} {folder / name}")
    return [folder / name for name, _, _ in kinds]


def load(paths, **options):
    return framestay.ClipLoader(paths, **{"frames": 6, "size": SIZE, **options})


def origins(batches):
    return [pair for batch in batches for pair in zip(batch.files, batch.indices, strict=True)]


def everything(batches):
    return [(batch.files, batch.indices, np.asarray(batch).tobytes()) for batch in batches]


def in_order(path, **options):
    """All frames, from a reader that leaves none undecoded."""
    return np.asarray(framestay.VideoReader(path, size=SIZE, lanes=1, **options)[:])


@pytest.mark.parametrize(
    "options",
    [
        {"clips": 3},
        {"step": 3, "clips": 2},
        {"sampling": "uniform", "clips": 2},
        {"sampling": "strided", "stride": 2},
        {"fps": 40, "filters": "gpu"},
    ],
)
def test_clips_have_the_frames_that_a_reader_gives(files, options):
    expected = [in_order(path, filters=options.get("filters")) for path in files]
    seen = set()
    for batch in load(files, batch_size=4, **options):
        assert batch.shape == (len(batch), 6, 3, 24, 32)
        for place, clip in enumerate(np.from_dlpack(batch)):
            file, indices = batch.files[place], batch.indices[place]
            assert batch.paths[place] == files[file]
            assert np.array_equal(clip, expected[file][indices])
            assert batch.times[place] == pytest.approx([index / 25 for index in indices])
            seen.add(file)
    assert len(seen) == len(files)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"sampling": "uniform"}, [[7, 22, 37, 52]]),
        ({"sampling": "uniform", "clips": 2}, [[3, 11, 18, 26], [33, 41, 48, 56]]),
        ({"sampling": "uniform", "step": 2}, [[27, 29, 31, 33]]),
        ({"sampling": "uniform", "fps": 10}, [[26, 28, 31, 33]]),
        ({"sampling": "strided", "step": 7}, [[0, 7, 14, 21], [28, 35, 42, 49]]),
        ({"sampling": "strided", "stride": 28}, [[0, 1, 2, 3], [28, 29, 30, 31], [56, 57, 58, 59]]),
        ({"step": 25}, [[0, 25, 50, 50]]),
        ({"fps": 1, "pad": "loop"}, [[0, 25, 50, 0]]),
    ],
)
def test_each_sampling_takes_the_frames_that_it_says(clip, options, expected):
    batches = list(load([clip], frames=4, **options))
    assert [indices for _, indices in origins(batches)] == expected
    assert np.array_equal(np.asarray(batches[-1])[0], in_order(clip)[expected[-1]])
    assert batches[-1].lengths == [len(set(expected[-1]))]


def test_random_clips_start_anywhere_that_they_fit(clip):
    loader = load([clip], frames=FRAMES - 3, size=8, clips=24, batch_size=24)
    assert {indices[0] for _, indices in origins(loader)} == {0, 1, 2, 3}


def test_a_seed_gives_the_same_batches_with_any_lanes_and_memory(files):
    options = {"clips": 2, "batch_size": 5, "random_crop": True, "flip": True, "seed": 7}
    first = everything(load(files, **options))
    assert everything(load(files, lanes=5, **options)) == first
    assert everything(load(files, lanes=1, memory=0, **options)) == first
    assert everything(load(files, **{**options, "seed": 8})) != first


def test_each_loop_is_another_epoch(files):
    loader = load(files, batch_size=4)
    first, second = origins(loader), origins(loader)
    assert (len(loader), loader.epoch) == (2, 2)
    assert first != second
    assert sorted(file for file, _ in second) == list(range(6))

    next(iter(loader))
    assert len(origins(loader)) == 6
    loader.set_epoch(1)
    assert origins(loader) == second
    assert [len(batch) for batch in load(files, batch_size=4, drop_last=True)] == [4]


def test_crops_flips_and_normalisation_are_those_that_the_batch_names(clip):
    mean, std = (0.4, 0.5, 0.6), (0.2, 0.25, 0.5)
    options = {"random_crop": (0.3, 0.8), "flip": True, "fit": "cover", "mean": mean, "std": std}
    (batch,) = load([clip], size=24, clips=10, batch_size=10, layout="hwc", **options)
    assert set(batch.flipped) == {False, True}
    assert len(set(batch.crops)) == 10

    for place, made in enumerate(np.asarray(batch)):
        left, top, width, height = crop = batch.crops[place]
        assert width == height
        assert 0.29 < width * height / HEIGHT**2 < 0.81
        assert left + width <= WIDTH
        assert top + height <= HEIGHT
        reader = framestay.VideoReader(clip, size=24, crop=crop, dtype="float32", layout="hwc")
        expected = (np.asarray(reader[batch.indices[place]]) - mean) / std
        assert np.allclose(
            made, expected[:, :, ::-1] if batch.flipped[place] else expected, atol=1e-5
        )


def test_ranks_share_the_clips_of_one_loader(files):
    whole = origins(load(files, seed=3))
    shards = [origins(load(files, seed=3, rank=rank, world_size=3)) for rank in range(3)]
    assert shards == [whole[rank::3] for rank in range(3)]


def test_ranks_train_for_as_many_steps_and_evaluate_each_file_once(files):
    paths = [*files, "missing.mp4"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for rank in range(3):
            loader = load(paths, clips=2, batch_size=3, rank=rank, world_size=3)
            assert [len(batch) for batch in loader] == [3, 3] == [3] * len(loader)
        loader = load([files[0], "missing.mp4", files[1]], shuffle=False, rank=1, world_size=4)
        assert [batch.files for batch in loader] == [[2]]
        with pytest.raises(OSError, match="rank 1 can read none"):
            list(load([files[0], "missing.mp4"], shuffle=False, rank=1, world_size=2))

    shards = [load(files, sampling="uniform", rank=rank, world_size=4) for rank in range(4)]
    assert [[file for file, _ in origins(shard)] for shard in shards] == [[0, 4], [1, 5], [2], [3]]


@pytest.mark.parametrize(
    "options", [{"clips": 3, "world_size": 2}, {"sampling": "strided", "stride": 3}]
)
def test_a_saved_position_goes_on_with_the_very_next_batch(files, options):
    def new():
        return load(files[:3], batch_size=5, flip=True, **options)

    loader = new()
    loader.set_epoch(4)
    batches, states = [], []
    for batch in loader:
        batches += everything([batch])
        states.append(json.loads(json.dumps(loader.state_dict())))

    for done, state in enumerate(states, 1):
        resumed = new()
        resumed.load_state_dict(state)
        resumed.set_epoch(4)
        assert everything(pickle.loads(pickle.dumps(resumed))) == batches[done:]
    with pytest.raises(ValueError, match="saved with 3 files"):
        load(files).load_state_dict(states[0])


@pytest.mark.filterwarnings("ignore:skipped")
def test_one_ranks_position_serves_the_others_in_training(files):
    def new(rank, **options):
        paths = ["bad.mp4", files[1], "bad.mp4", *files[3:], *files]
        return load(paths, shuffle=False, rank=rank, world_size=2, **options)

    first, second = new(0), new(1)
    list(itertools.islice(first, 2))
    second.load_state_dict(first.state_dict())
    assert origins(second) == origins(new(1))[2:]
    with pytest.raises(ValueError, match="rank 0's"):
        new(1, sampling="uniform").load_state_dict(first.state_dict())
    with pytest.raises(ValueError, match="strided clips"):
        new(0, sampling="strided").load_state_dict(first.state_dict())


def test_a_position_of_version_1_gives_the_clips_that_it_always_has(files):
    loader = load(files, seed=5, clips=2, batch_size=12, flip=True, random_crop=True)
    state = {"version": 1, "epoch": 2, "visit": 4, "clip": 1, "given": 9}
    loader.load_state_dict({**state, "rank": 0, "files": 6, "seed": 5, "world_size": 1, "clips": 2})
    (batch,) = loader
    assert batch.files == [5, 2, 2]
    assert [indices[0] for indices in batch.indices] == [31, 44, 7]
    assert (batch.flipped, batch.crops[0]) == ([False, True, False], (8, 13, 70, 47))


def test_bad_files_are_reported_and_skipped_or_raise(files, tmp_path):
    (tmp_path / "text.mp4").write_text("no video")
    (tmp_path / "cut.mp4").write_bytes(files[0].read_bytes()[:3000])
    ffmpeg("-f lavfi -i sine=d=1 audio.m4a")
    ffmpeg("-f lavfi -i testsrc2=s=96x64:d=0.08 short.mp4")
    ffmpeg("-f lavfi -i testsrc2=s=32x32:d=1 small.mp4")
    bad = ["text.mp4", "missing.mp4", "cut.mp4", "audio.m4a", "short.mp4", "small.mp4"]
    for name in "gap1.png", "gap3.png":
        (tmp_path / name).touch()
    options = {"shuffle": False, "batch_size": 2, "pad": "refuse", "crop": 48}

    loader = load([files[0], *bad, files[1], "text.mp4", "gap%d.png"], **options)
    with pytest.warns(framestay.FramestayWarning, match="skipped") as given:
        assert [batch.files for batch in loader] == [[0, 7]]
    assert list(loader.skipped) == [1, 2, 3, 4, 5, 6, 8, 9]
    for name, warning in zip([*bad, "gap1.png"], given, strict=True):
        assert name in str(warning.message)

    batches = iter(load([*files[:2], "text.mp4"], on_error="raise", **options))
    assert next(batches).files == [0, 1]
    with pytest.raises(OSError, match="text.mp4"):
        next(batches)


def test_a_file_that_is_replaced_between_epochs_is_read_as_it_is_now():
    loader = load(["video.mp4"], sampling="uniform")
    for size in "96x64", "64x200":
        ffmpeg(f"-y -f lavfi -i testsrc2=s={size}:d=1 video.mp4")
        for _ in range(2):
            (batch,) = loader
            assert np.array_equal(np.asarray(batch)[0], in_order("video.mp4")[batch.indices[0]])


def test_any_source_of_a_reader_will_do(files):
    ffmpeg("-f lavfi -i testsrc2=s=64x48:d=0.4 frame%d.png")
    contents = files[0].read_bytes()
    with pytest.warns(framestay.FramestayWarning, match="input_fps"):
        (batch,) = load([contents, io.BytesIO(contents), "."], batch_size=3, sampling="uniform")
    assert np.array_equal(*np.asarray(batch)[:2])
    assert batch.indices[2] == [0, 2, 4, 5, 7, 9]


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"frames": 0}, ValueError, "frames"),
        ({"batch_size": -1}, ValueError, "batch_size"),
        ({"size": "720p"}, ValueError, "one size"),
        ({"fit": "inside"}, ValueError, "one size"),
        ({"size": 100_000}, ValueError, "size"),
        ({"step": 2, "fps": 5}, ValueError, "step or fps"),
        ({"stride": 2}, ValueError, "strided"),
        ({"sampling": "strided", "clips": 2}, ValueError, "strided"),
        ({"random_crop": (0.9, 0.1)}, ValueError, "random_crop"),
        ({"flip": 2}, ValueError, "flip"),
        ({"rank": 2, "world_size": 2}, ValueError, "rank"),
        ({"mean": 0.5, "dtype": "uint8"}, ValueError, "floats"),
        ({"std": (1, 0, 1)}, ValueError, "std"),
        ({"on_error": "ignore"}, ValueError, "on_error"),
        ({"workers": 4}, TypeError, "workers"),
        ({"device": "cuda:9"}, RuntimeError, "cuda:9"),
    ],
)
def test_wrong_options_are_refused_at_once(options, kind, words):
    with pytest.raises(kind, match=words):
        load(["missing.mp4"], **options)


def test_a_path_or_no_path_is_no_list(clip):
    with pytest.raises(TypeError, match=r"\[path\]"):
        load(clip)
    with pytest.raises(ValueError, match="at least one"):
        load([])
