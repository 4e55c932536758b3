"""Making a video of tensors."""

from __future__ import annotations

import json
import math
import os
import shutil
from collections.abc import Iterable
from fractions import Fraction
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, Protocol, get_args

from ._arrays import as_array, capsule, save_audio
from ._loading import native
from ._messages import Warner, warn
from ._options import EncodingOptions, StrPath, keywords, rate_text, readable, writable
from .tensors import Audio

if TYPE_CHECKING:
    from typing_extensions import Unpack

Container = Literal["mp4", "mov", "mkv", "webm", "gif"]


class Writable(Protocol):
    """A file that is open for writing bytes."""

    def write(self, data: bytes, /) -> object: ...


class VideoWriter:
    """Encodes RGB tensors, on a GPU or not, with any of the encoders that `convert` has.

    The file gets its name when the writer is closed. If an exception ends a `with` block, or the
    writer is never closed, nothing is left behind and an existing file is untouched. A writer that
    is never closed warns of that.

    Args:
        path: The file to write: .mp4, .mov, .mkv, .webm or .gif, or an image sequence like
            `shot_%04d.png`. A file object gets the whole file when the writer is closed.
        fps: Frames a second, such as `25`, `29.97`, `"30000/1001"` or a reader's `fps`.
        audio: What goes with the pictures, for as long as they last: a file, a reader's `Audio`,
            or an array of samples whose rate is `audio_rate`.
        audio_start: The time in that audio which goes with the output's zero, in seconds.
        layout: `chw` or `hwc`. By default it is told from the shape.
        input_color: What the numbers mean: `sdr`, or PQ or HLG in BT.2020.
        container: The format of a file object. By default that of its name, or else `mp4`.
        overwrite: Whether an existing file may be replaced.
        options: Those of `convert` for size, colour, encoding and audio, such as `codec="hevc"`.
    """

    _unfinished: tuple[str, int] | None = None
    """While it is open: its file, and the process that writes it."""

    def __init__(
        self,
        path: StrPath | Writable,
        fps: float | str | Fraction,
        *,
        audio: StrPath | Audio | Any = None,
        audio_start: float = 0.0,
        layout: Literal["chw", "hwc"] | None = None,
        input_color: Literal["sdr", "hdr10", "hlg"] = "sdr",
        container: Container | None = None,
        overwrite: bool = False,
        **options: Unpack[EncodingOptions],
    ) -> None:
        self._scratch: TemporaryDirectory[str] | None = None
        self._file: Writable | None = None
        try:
            audio_source = (self._audio_path(audio, options.get("audio_rate")), audio_start)
            self._path = self._output_path(path, container)
            self._writer = native.Writer(
                self._path, rate_text(fps), input_color, audio_source, overwrite, keywords(options)
            )
        except BaseException:
            self._remove_scratch()
            raise
        self._unfinished = (repr(path) if self._file else self._path, os.getpid())
        self._layout = layout and layout.lower().removeprefix("n")
        self._warn = Warner()
        self.report: dict[str, Any] | None = None
        """Once it is closed: the frames, the route, and the pixel bytes that crossed."""

    def write(self, pictures: Any, times: float | Iterable[float] | None = None) -> None:
        """Add a picture, a batch or a list of them, from PIL or any library that speaks DLPack.

        The numbers are `uint8` or `uint16`, or floats from 0 to 1, and any view will do. All
        pictures have the first one's size and device. They may be changed again on return.

        Floats are clamped. A picture with NaN, or with a float below -0.5 or above 1.5, raises
        `ValueError`. Those before it have then been written, and the writer can go on.

        By default each comes one frame after the last; `times` gives them rising times in seconds.
        """
        is_list = isinstance(pictures, list | tuple)
        arrays = [as_array(one) for one in (pictures if is_list else [pictures])]
        seconds = None if times is None else _seconds(times)
        if not is_list:
            self._write(arrays[0], seconds)
            return

        if seconds is not None and len(seconds) != len(arrays):
            raise ValueError(f"there are {len(arrays)} pictures and {len(seconds)} times")
        for place, array in enumerate(arrays):
            self._write(array, None if seconds is None else [seconds[place]])

    def _write(self, array: Any, seconds: list[float] | None) -> None:
        self._warn(self._writer.write(capsule(array), self._layout, seconds))

    def close(self) -> dict[str, Any]:
        """Wait for the encoder, give the file its name, and return the report."""
        if self.report is None:
            self._unfinished = None
            try:
                report = json.loads(self._writer.finish())
                if self._file is not None:
                    with open(self._path, "rb") as finished:
                        shutil.copyfileobj(finished, self._file)
            finally:
                self._remove_scratch()
            self.report = report
            self._warn(report["warnings"])
        return self.report

    def __enter__(self) -> VideoWriter:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is None:
            self.close()
        else:
            self._unfinished = None
            self._writer.abort()
            self._remove_scratch()

    def __del__(self) -> None:
        if self._unfinished is not None:
            path, process = self._unfinished
            if process == os.getpid():
                warn(f"{path} was not written, since its VideoWriter was never closed")

    def _audio_path(self, audio: Any, rate: int | None) -> str | None:
        if audio is None:
            return None
        if isinstance(audio, str | os.PathLike):
            return os.path.join(os.getcwd(), readable(audio))
        if isinstance(audio, Audio):
            rate = audio.rate
        if rate is None:
            raise ValueError("audio that is an array needs its audio_rate")
        path = self._in_scratch("audio.wav")
        save_audio(audio, rate, path)
        return path

    def _output_path(self, path: StrPath | Writable, container: Container | None) -> str:
        """A container's index is written last and goes first, so a file object gets a copy."""
        if isinstance(path, str | os.PathLike):
            if container is not None:
                raise ValueError("container is for a file object; a path has its own suffix")
            return writable(path)

        # A file that takes no bytes fails now, and not once all is encoded.
        if not hasattr(path, "write"):
            raise TypeError(f"the output must be a path or a file object, not {path!r}")
        path.write(b"")
        suffix = os.path.splitext(str(getattr(path, "name", "")))[1].lower().removeprefix(".")
        chosen = container or (suffix if suffix in get_args(Container) else "mp4")
        if chosen not in get_args(Container):
            raise ValueError(f"container must be one of {get_args(Container)}, not {chosen!r}")
        self._file = path
        return self._in_scratch(f"video.{chosen}")

    def _in_scratch(self, name: str) -> str:
        if self._scratch is None:
            self._scratch = TemporaryDirectory(prefix="framestay-")
        return os.path.join(self._scratch.name, name)

    def _remove_scratch(self) -> None:
        if self._scratch is not None:
            self._scratch.cleanup()


def _seconds(times: Any) -> list[float]:
    plain = times.tolist() if hasattr(times, "tolist") else times
    seconds = [float(time) for time in (plain if isinstance(plain, Iterable) else [plain])]
    if not all(map(math.isfinite, seconds)):
        raise ValueError("a picture's time must be a finite number of seconds")
    return seconds
