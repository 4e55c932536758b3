"""What a reader gives: arrays that go to any library through DLPack, without a copy."""

from __future__ import annotations

import operator
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import _native


class _Array:
    def __init__(self, tensor: _native.Tensor) -> None:
        self._tensor = tensor

    @property
    def shape(self) -> tuple[int, ...]:
        """Its axes, from the outermost."""
        return tuple(self._tensor.shape)

    @property
    def dtype(self) -> str:
        """Its kind of number, such as `uint8`."""
        return self._tensor.dtype

    @property
    def device(self) -> str:
        """Where it is: `cpu`, or a GPU such as `cuda:0`."""
        return self._tensor.device

    def __dlpack__(self, **request: Any) -> Any:
        """Hand it over. It is finished, so any stream may use it at once, and its memory is not
        used again until all that was enqueued before its release has run."""
        return self._tensor.__dlpack__(**request)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._tensor.__dlpack_device__()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        if self.device != "cpu":
            raise TypeError(f"NumPy cannot reach {self.device}; read with device='cpu'")
        array = numpy.from_dlpack(self)
        return array.astype(array.dtype if dtype is None else dtype, copy=bool(copy))

    def _describe(self, detail: str) -> str:
        return f"<{type(self).__name__} {detail}: {self.shape} {self.dtype} on {self.device}>"


class Frame(_Array):
    """One picture. Give it to `torch.from_dlpack`, or the like of JAX, CuPy or NumPy."""

    def __init__(self, tensor: _native.Tensor, index: int, time: float) -> None:
        super().__init__(tensor)
        self.index = index
        """Its number in the video, from 0."""
        self.time = time
        """When it appears, in seconds from the start of the file."""

    def __repr__(self) -> str:
        return self._describe(f"{self.index} at {self.time:.3f} s")


class Frames(_Array):
    """Several pictures in one array, along its first axis. Indexing gives a `Frame` of it."""

    def __init__(self, tensor: _native.Tensor, indices: list[int], times: list[float]) -> None:
        super().__init__(tensor)
        self.indices = indices
        """The number of each in the video."""
        self.times = times
        """When each appears, in seconds from the start of the file."""

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, place: int) -> Frame:
        place = operator.index(place)
        index, time = self.indices[place], self.times[place]
        return Frame(self._tensor.entry(place % len(self)), index, time)

    def __iter__(self) -> Iterator[Frame]:
        return (self[place] for place in range(len(self)))

    def __repr__(self) -> str:
        return self._describe(f"from {self.indices[0]}" if self.indices else "of none")


class Clips(_Array):
    """A batch of clips in one array. Its axes are the clips, their frames, and a picture's."""

    def __init__(
        self, tensor: _native.Tensor, origins: Sequence[Mapping[str, Any]], sources: Sequence[Any]
    ) -> None:
        super().__init__(tensor)
        self.files: list[int] = [origin["file"] for origin in origins]
        """The place of each clip's file in the loader's list, by which to find its label."""
        self.paths: list[Any] = [sources[file] for file in self.files]
        """Each clip's file, as it was given to the loader."""
        self.indices: list[list[int]] = [origin["indices"] for origin in origins]
        """The numbers of each clip's frames in its file."""
        self.times: list[list[float]] = [origin["times"] for origin in origins]
        """When each clip's frames appear, in seconds from the start of its file."""
        self.lengths: list[int] = [origin["length"] for origin in origins]
        """How many of each clip's frames come before any padding."""
        self.crops: list[tuple[int, int, int, int] | None] = [origin["crop"] for origin in origins]
        """Each clip's random crop, as `(left, top, width, height)`."""
        self.flipped: list[bool] = [origin["flipped"] for origin in origins]
        """Whether each clip is mirrored."""

    def __len__(self) -> int:
        return len(self.files)

    def __repr__(self) -> str:
        return self._describe(f"of files {self.files}")


class Audio(_Array):
    """Audio in system memory: a row of `float32` samples for each channel."""

    def __init__(self, tensor: _native.Tensor, rate: int, start: float) -> None:
        super().__init__(tensor)
        self.rate = rate
        """Samples a second."""
        self.start = start
        """The time of the first sample, on the frames' clock."""

    def __repr__(self) -> str:
        return self._describe(f"at {self.rate} Hz from {self.start:.3f} s")
