"""Batches of clips from many files, for training and evaluating models."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal

from ._loading import native
from ._messages import Warner
from ._options import Size
from ._reading import ReadingOptions, check_counts, reading_options
from ._sources import NativeSource, Source, resolve
from .tensors import Clips

if TYPE_CHECKING:
    from typing_extensions import Unpack

    from . import _native

# The shares of a picture's area that `random_crop=True` draws from.
_USUAL_SHARES = (0.5, 1.0)
_USUAL_FLIP = 0.5


class ClipLoader:
    """Reads batches of clips from many files, with all of a GPU's decoders and the CPU together.

    Each loop over it is one epoch, and gives `Clips`. The same files, options and seed give the
    same clips in the same order, whichever decoder makes them. It takes the place of PyTorch's
    `DataLoader`, and needs no worker processes.

    Args:
        paths: The videos, each as `VideoReader` takes it.
        frames: The frames in each clip.
        size: `(width, height)`, or the side of a square. Pictures are stretched to it, unless
            `fit="cover"`.
        device: `cpu`, `cuda`, a GPU like `cuda:1`, or a `torch.device`.
        batch_size: The clips in each batch.
        seed: What the order, the clips, the crops and the flips follow from.
        sampling: `random` starts each clip anywhere. `uniform` cuts the file into a part for each
            clip, and spreads the frames over it, or with `step` or `fps` takes its middle.
            `strided` takes a clip at every `stride`.
        clips: The random or uniform clips of each file. They follow each other in the batches.
        step: The file's frames from one of a clip's to the next.
        fps: The rate of a clip's frames, in place of a `step`.
        stride: The frames between the starts of strided clips. By default they do not overlap.
        pad: What fills a clip of a short file: `repeat` its last frame, or `loop` it. With
            `refuse` the file is bad.
        random_crop: The share of the picture's area that a clip shows, or a range to draw it
            from. `True` is `(0.5, 1.0)`. The place is random.
        flip: The chance that a clip is mirrored. `True` is one half.
        shuffle: Whether each epoch has the files in another order. By default for random clips.
        drop_last: Whether a last batch that is short is left out.
        rank: This loader's number among those that share the files, from 0.
        world_size: The number of those loaders. With random clips all give as many batches.
        on_error: `skip` warns of a bad file and notes it in `skipped`; `raise` raises `OSError`.
        options: Those of `VideoReader`, such as `mean`, `std`, `dtype`, `layout` and `memory`.

    Raises:
        ValueError: An option is not valid.
        RuntimeError: The device cannot be used.
    """

    def __init__(
        self,
        paths: Iterable[Source],
        frames: int = 16,
        size: Size = 224,
        device: object = "cpu",
        batch_size: int = 1,
        seed: int = 0,
        *,
        sampling: Literal["random", "uniform", "strided"] = "random",
        clips: int = 1,
        step: int | None = None,
        fps: float | str | Fraction | None = None,
        stride: int | None = None,
        pad: Literal["repeat", "loop", "refuse"] = "repeat",
        random_crop: bool | float | tuple[float, float] = False,
        flip: bool | float = False,
        shuffle: bool | None = None,
        drop_last: bool = False,
        rank: int = 0,
        world_size: int = 1,
        on_error: Literal["skip", "raise"] = "skip",
        **options: Unpack[ReadingOptions],
    ) -> None:
        if isinstance(paths, str | bytes | os.PathLike):
            raise TypeError("paths must be a list of videos; for one video, give [path]")
        if on_error not in ("skip", "raise"):
            raise ValueError(f"on_error must be 'skip' or 'raise', not {on_error!r}")
        for name in options.keys() - ReadingOptions.__annotations__.keys():
            raise TypeError(f"unexpected keyword argument '{name}'")
        counts = {
            "frames": frames,
            "batch_size": batch_size,
            "seed": seed,
            "clips": clips,
            "step": step,
            "stride": stride,
            "rank": rank,
            "world_size": world_size,
        }
        check_counts(counts)

        options.setdefault("fit", "stretch")
        self._options = {
            **counts,
            "reader": reading_options(device, size=size, fps=fps, **options),
            "sampling": sampling,
            "pad": pad,
            "random_crop": _shares(random_crop),
            "flip": _USUAL_FLIP if flip is True else float(flip),
            "shuffle": shuffle,
            "drop_last": drop_last,
            "stops_at_bad_files": on_error == "raise",
        }
        self.paths: list[Source] = list(paths)
        """The videos, as they were given."""
        self.skipped: dict[int, str] = {}
        """Why each bad file so far was skipped, by its place in `paths`."""
        # Why each sequence that could not be listed is bad. In its turn it fails as missing.
        self._unlisted: dict[int, str] = {}
        self._sources = [self._resolve(file, on_error) for file in range(len(self.paths))]
        self._loader = native.Loader(self._sources, self._options)
        self._warn = Warner()
        self._position = self._loader.start_of(0)
        # Whether a loop has begun at that position, so that the next one begins another epoch.
        self._is_begun = False

    def __getstate__(self) -> dict[str, Any]:
        """A loader that is sent to another process opens its device again there."""
        return {name: value for name, value in vars(self).items() if name != "_loader"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._loader = native.Loader(self._sources, self._options)

    def __len__(self) -> int:
        """The batches in an epoch, if no file is bad."""
        count = self._loader.batch_count()
        if count is None:
            raise TypeError("the number of strided clips is known only once the files are read")
        return count

    def __bool__(self) -> bool:
        return True

    def __iter__(self) -> Iterator[Clips]:
        """Begin the next epoch, or go on from a state that was loaded."""
        if self._is_begun:
            self.set_epoch(self.epoch + 1)
        self._is_begun = True
        return self._read(self._loader.read_from(self._position), self.epoch)

    @property
    def epoch(self) -> int:
        """The epoch that is under way, or else the next one. The first is 0."""
        return int(self.state_dict()["epoch"])

    def set_epoch(self, epoch: int) -> None:
        """Have the next loop be this epoch. A loaded state of the same epoch is kept."""
        check_counts({"epoch": epoch})
        if self._is_begun or epoch != self.epoch:
            self._position = self._loader.start_of(epoch)
        self._is_begun = False

    def state_dict(self) -> dict[str, int]:
        """The position after the last batch that was given, to save with a checkpoint."""
        return dict(json.loads(self._position))

    def load_state_dict(self, state: Mapping[str, int]) -> None:
        """Have the next loop give the batches that followed a saved position."""
        position = json.dumps(dict(state))
        self._loader.check(position)
        self._position = position
        self._is_begun = False

    def report(self) -> dict[str, Any]:
        """The clips that each decoder has made, the pixel bytes that crossed, and fallbacks."""
        return dict(json.loads(self._loader.report()))

    def __repr__(self) -> str:
        return f"<ClipLoader of {len(self.paths)} files, in epoch {self.epoch}>"

    def _resolve(self, file: int, on_error: str) -> NativeSource:
        try:
            source = resolve(self.paths[file])
        except OSError as error:
            if on_error == "raise":
                raise
            self._unlisted[file] = str(error)
            return ""
        if source == []:
            raise ValueError(f"paths[{file}] is a sequence without pictures")
        return source

    def _read(self, batches: _native.Epoch, epoch: int) -> Iterator[Clips]:
        while batch := self._next_batch(batches):
            tensor, origins, position = batch
            if self._is_begun and self.epoch == epoch:
                self._position = position
            yield Clips(tensor, origins, self.paths)
        if self._is_begun and self.epoch == epoch:
            self.set_epoch(epoch + 1)

    def _next_batch(self, batches: _native.Epoch) -> _native._Clips | None:
        try:
            return batches.next_batch()
        finally:
            for file, message in batches.take_notices():
                if file is None:
                    self._warn([message])
                else:
                    self.skipped[file] = self._unlisted.get(file) or native.reword(message)
                    self._warn([f"skipped: {self.skipped[file]}"])


def _shares(random_crop: bool | float | tuple[float, float]) -> tuple[float, ...] | None:
    if isinstance(random_crop, bool):
        return _USUAL_SHARES if random_crop else None
    shares = tuple(random_crop) if isinstance(random_crop, Iterable) else (random_crop,) * 2
    if len(shares) != 2:
        raise ValueError(f"random_crop must be a share or a pair of them, not {random_crop!r}")
    return shares
