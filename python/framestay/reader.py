"""A video's frames as tensors, by number or by time."""

from __future__ import annotations

import json
import math
import operator
from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, overload

from ._loading import native
from ._messages import Warner
from ._options import Crop, Projection, Size, Stereo, View, readable
from ._reading import PerChannel, reading_options
from ._sources import NativeSource, Source, resolve
from .tensors import Audio, Frame, Frames

if TYPE_CHECKING:
    from . import _native

_KINDS = {bytes: "bytes", list: "pictures"}


class VideoReader:
    """A video whose frames can be read in any order, as upright RGB tensors.

    `reader[i]` is a `Frame`; a slice or a list of numbers gives `Frames` in one array. Iterating
    and `batches` read ahead with several decoders. Frame `i` is the same picture however it is
    reached, and a tensor stays valid for as long as it is held.

    Args:
        source: A path, the bytes of a whole file, or a file object. An image sequence is a folder,
            a pattern like `shot_%04d.png` or `*.jpg`, or a list of paths.
        device: `cpu`, `cuda`, a GPU like `cuda:1`, or a `torch.device`.
        size: `(width, height)`, the side of a square, or a box like `720p` or `640x480`. By default
            the video's own.
        fit: `inside` keeps the shape within the size, `cover` fills it and crops the rest, and
            `stretch` distorts. By default numbers are stretched to, and a box is kept inside.
        crop: The part to keep before that: `(left, top, width, height)`, a size in the middle, or
            `auto` for all but black bars.
        view: Flat views of spherical video that fill `size`: `(yaw, pitch, fov)` in degrees, or a
            file of timed views.
        projection: `flat`, `360` or `180`, for a file whose tags do not say.
        stereo: `mono`, `sbs` or `tb`, likewise. MV-HEVC gives both eyes in that layout.
        fps: The rate at which frames are picked or repeated. By default each is given once.
        color: `sdr` tone-maps HDR, and `keep` leaves it as it is. `hdr10` and `hlg` convert.
        grey: Whether a picture has one channel, BT.709's luma.
        dtype: `uint8`, `uint16`, or from 0 to 1 in `float16`, `bfloat16` or `float32`. NumPy's and
            PyTorch's own types will do too. By default `uint8`, or `float32` with `mean` or `std`.
        layout: `chw` or `hwc`.
        mean: What is subtracted from floats: one number, or one for each channel.
        std: What they are then divided by.
        picture: `quality` scales with Lanczos, `fast` bilinearly.
        tonemap: The curve from HDR to SDR.
        measure_peak: Whether tone mapping measures each scene, as `convert` does. A frame then
            needs the two seconds before it to be decoded.
        deinterlace: `auto` takes interlaced frames, `frame` all, and `field` makes two of each.
        video_track: The video's place among the file's tracks. By default a player's choice.
        input_fps: The frame rate of a raw stream or of an image sequence.
        hwaccel: Hardware decoders. By default `auto` on a GPU, and `off` on the CPU.
        filters: Where pictures are processed. By default on the tensors' device.
        lanes: The most decoders at once. By default it follows from the machine.
        memory: The most bytes of tensors that are made ahead. By default 1 GiB on the CPU, and a
            quarter of a GPU's free memory up to 16 GiB.

    Raises:
        OSError: The file is missing, or has no video that can be read.
        ValueError: An option is not valid.
        RuntimeError: The device cannot be used, as in a process that was forked after CUDA began.
    """

    def __init__(
        self,
        source: Source,
        device: object = "cpu",
        *,
        size: Size | None = None,
        fit: Literal["inside", "cover", "stretch"] | None = None,
        crop: Crop | None = None,
        view: View | None = None,
        projection: Projection | None = None,
        stereo: Stereo | None = None,
        fps: float | str | Fraction | None = None,
        color: Literal["sdr", "keep", "hdr10", "hlg"] = "sdr",
        grey: bool = False,
        dtype: object = None,
        layout: Literal["chw", "hwc"] = "chw",
        mean: PerChannel | None = None,
        std: PerChannel | None = None,
        picture: Literal["quality", "fast"] = "quality",
        tonemap: Literal["bt2390", "spline", "reinhard", "hable"] = "bt2390",
        measure_peak: bool = False,
        deinterlace: Literal["auto", "off", "frame", "field"] = "auto",
        video_track: int | None = None,
        input_fps: float | str | Fraction | None = None,
        hwaccel: Literal["auto", "on", "off"] | None = None,
        filters: Literal["auto", "gpu", "cpu"] | None = None,
        lanes: int | None = None,
        memory: float | None = None,
    ) -> None:
        options = reading_options(
            device,
            size=size,
            fit=fit,
            crop=crop,
            view=view,
            projection=projection,
            stereo=stereo,
            fps=fps,
            color=color,
            grey=grey,
            dtype=dtype,
            layout=layout,
            mean=mean,
            std=std,
            picture=picture,
            tonemap=tonemap,
            measure_peak=measure_peak,
            deinterlace=deinterlace,
            video_track=video_track,
            input_fps=input_fps,
            hwaccel=hwaccel,
            filters=filters,
            lanes=lanes,
            memory=memory,
        )
        resolved = resolve(source)
        if isinstance(resolved, str):
            readable(resolved)
        elif isinstance(resolved, list):
            for picture_path in resolved:
                readable(picture_path)
        self.__setstate__((resolved, options))

    def __getstate__(self) -> tuple[NativeSource, dict[str, Any]]:
        """A reader that is sent to another process opens its video again there."""
        return self._state

    def __setstate__(self, state: tuple[NativeSource, dict[str, Any]]) -> None:
        self._state, self._warn = state, Warner()
        self._open: _native.Reader | None = native.Reader(*state)
        self._len, width, height, duration, fps = self._reader.facts()
        self.size: tuple[int, int] = (width, height)
        """The width and the height of each picture."""
        self.duration: float = duration
        """When the last frame ends, in seconds."""
        self.fps: float = fps
        """The mean number of frames a second. `times` says when each one comes."""
        self._warn(self._reader.warnings())

    @property
    def _reader(self) -> _native.Reader:
        if self._open is None:
            raise ValueError("the reader is closed")
        return self._open

    @cached_property
    def times(self) -> tuple[float, ...]:
        """When each frame appears, in seconds from the start of the file."""
        return tuple(self._reader.times())

    def __len__(self) -> int:
        return self._len

    def __iter__(self) -> Iterator[Frame]:
        return (frames[0] for frames in self.batches(1))

    @overload
    def __getitem__(self, key: slice | Iterable[SupportsIndex]) -> Frames: ...
    @overload
    def __getitem__(self, key: SupportsIndex) -> Frame: ...
    def __getitem__(self, key: slice | Iterable[SupportsIndex] | SupportsIndex) -> Frame | Frames:
        if isinstance(key, tuple):
            raise TypeError("a reader has one axis; for several frames, give a list")
        if not isinstance(key, slice) and not _has_many(key):
            return self[[key]][0]  # type: ignore[list-item]
        indices = self._indices(key)
        if not indices:
            return Frames(*self._reader.nothing())
        (frames,) = self._read(self._reader.batches(indices, len(indices)))
        return frames

    def batches(
        self, size: int, indices: slice | Iterable[SupportsIndex] | None = None
    ) -> Iterator[Frames]:
        """Give all frames, or those of `indices`, `size` at a time. The last batch may be shorter.

        Several decoders work ahead, so a list of many clips is read far faster this way than one
        clip after another.
        """
        if size < 1:
            raise ValueError("a batch must have at least one frame")
        wanted = self._indices(slice(None) if indices is None else indices)
        return self._read(self._reader.batches(wanted, size))

    def index_at(self, time: float) -> int:
        """The number of the frame that is on screen at `time`, in seconds."""
        index = self._reader.index_at(time)
        if index is None:
            raise IndexError(f"{time} s is outside the video, which lasts {self.duration} s")
        return index

    @overload
    def at(self, time: float) -> Frame: ...
    @overload
    def at(self, time: Iterable[float]) -> Frames: ...
    def at(self, time: Any) -> Frame | Frames:
        """The frame that is on screen at a time, or those at several."""
        if _has_many(time):
            return self[[self.index_at(one) for one in time]]
        return self[self.index_at(time)]

    def audio(
        self,
        start: float = 0.0,
        end: float | None = None,
        *,
        rate: int | None = None,
        channels: Literal[1, 2] | None = None,
        track: int | None = None,
    ) -> Audio:
        """The audio from `start` until `end`, in seconds of the frames' clock.

        It keeps its rate and its channels unless others are given. Where the track has no audio
        it is silent, and it ends no later than both the audio and the video have. A range that
        does not fit in memory raises `RuntimeError`.
        """
        until = math.inf if end is None else end
        return Audio(*self._reader.audio(start, until, track, rate, channels), start)

    def report(self) -> dict[str, Any]:
        """The route that frames take, the pixel bytes that have crossed, and each fallback."""
        return json.loads(self._reader.report())

    def close(self) -> None:
        """Let go of the decoders. Tensors that are held stay valid."""
        self._open = None

    def __enter__(self) -> VideoReader:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        source, (width, height) = self._state[0], self.size
        name = repr(source) if isinstance(source, str) else _KINDS[type(source)]
        return f"<VideoReader of {name}: {len(self)} frames of {width}x{height}>"

    def _indices(self, key: Any) -> list[int]:
        if isinstance(key, slice):
            return list(range(len(self))[key])
        given = key.tolist() if hasattr(key, "tolist") else list(key)
        if any(isinstance(index, bool) for index in given):
            raise TypeError("frames are chosen by their numbers, not by a mask")
        indices = [operator.index(index) for index in given]
        for index in indices:
            if not -self._len <= index < self._len:
                raise IndexError(f"there is no frame {index}; the video has {self._len}")
        return [index % self._len for index in indices]

    def _read(self, batches: _native.Batches) -> Iterator[Frames]:
        reader = self._reader
        for batch in batches:
            self._warn(reader.warnings())
            yield Frames(*batch)


def _has_many(key: object) -> bool:
    """Whether it is a collection. An array without axes is a number."""
    return isinstance(key, Iterable) and getattr(key, "ndim", 1) > 0
