import numpy as np
import pytest
from conftest import decode, difference

import framestay
from framestay import ClipLoader, VideoReader, VideoWriter


def test_a_reader_gives_the_view_that_a_conversion_makes(clip):
    options = {"view": (-30, 10.5, 70), "projection": 360, "size": (96, 54)}
    framestay.convert(clip, "out.mkv", codec="ffv1", chroma=444, **options)
    frames = np.from_dlpack(VideoReader(clip, layout="hwc", **options)[:5])
    assert difference(frames, decode("out.mkv", 96, 54)[:5]) < 1.5


def test_a_writer_tags_its_pictures_or_takes_a_view_of_them():
    pictures = np.zeros((2, 32, 64, 3), np.uint8)
    pictures[:, :, 32:] = 200
    for name in "a.mp4", "a.mkv":
        with VideoWriter(name, 25, projection="360", stereo="tb") as writer:
            writer.write(pictures)
        video = framestay.probe(name)["video"]
        assert (video["projection"], video["stereo"]) == ("equirectangular", "top and bottom")

    with VideoWriter("right.mkv", 25, projection="360", view="90,0,60", size=32) as writer:
        writer.write(pictures)
    assert difference(decode("right.mkv", 32, 32), np.full((2, 32, 32, 3), 200)) < 1.5


def test_a_view_that_cannot_be_had_is_a_value_error(clip):
    with pytest.raises(ValueError, match="pitch"):
        VideoReader(clip, view=(0, 100, 90), projection=360)
    with pytest.raises(ValueError, match="projection"):
        VideoReader(clip, view=(0, 0, 90))
    with pytest.raises(ValueError, match="random_crop"):
        ClipLoader([clip], 2, 16, view=(0, 0, 90), projection=360, random_crop=True)
