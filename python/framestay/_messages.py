"""What work tells its caller on the way."""

import sys
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from types import FrameType

from ._loading import native


class FramestayWarning(UserWarning):
    """Something that the user should know about a result, or about a slower route."""


@dataclass(frozen=True)
class Progress:
    """How far a job has come."""

    frames: int
    """The frames that are finished."""
    position: float
    """The seconds of the output that they cover."""
    length: float | None
    """The seconds that the output is expected to have, if that is known."""
    elapsed: float
    """The seconds since frames began to flow."""


def warn(message: str) -> None:
    """Warn from the line that called into this package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(native.reword(message), FramestayWarning, stacklevel=level)


class Warner:
    """Gives each of a growing list of warnings once."""

    def __init__(self) -> None:
        self._given: set[str] = set()

    def __call__(self, messages: Iterable[str]) -> None:
        for message in messages:
            if message not in self._given:
                self._given.add(message)
                warn(message)


class Listener:
    """What the compiled module tells of a job."""

    def __init__(
        self,
        on_progress: Callable[[Progress], object] | None = None,
        on_count: Callable[[int, float | None], object] | None = None,
    ) -> None:
        self._on_progress = on_progress
        self._on_count = on_count

    def count(self, done: int, share: float | None) -> None:
        if self._on_count:
            self._on_count(done, share)

    def progress(self, frames: int, position: float, length: float | None, elapsed: float) -> None:
        if self._on_progress:
            self._on_progress(Progress(frames, position, length, elapsed))

    def warning(self, message: str) -> None:
        warn(message)
