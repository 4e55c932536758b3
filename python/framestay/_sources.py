"""What a reader or a loader reads: a file, its bytes, or an image sequence."""

import errno
import glob
import os
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import Protocol, runtime_checkable

from ._options import StrPath

_PICTURE_SUFFIXES = (".bmp", ".dpx", ".exr", ".jpeg", ".jpg", ".png", ".tif", ".tiff", ".webp")
_NUMBER_PATTERN = re.compile(r"%\d{0,2}d")


@runtime_checkable
class Readable(Protocol):
    """A file that is open for reading bytes."""

    def read(self) -> bytes: ...


Source = StrPath | bytes | bytearray | memoryview | Readable | Iterable[StrPath]
NativeSource = str | bytes | list[str]
"""The full path of a file, its bytes, or the full paths of pictures."""


def resolve(source: Source) -> NativeSource:
    """What the compiled module reads for a `source`. A file that is missing is not noticed."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source)
    if isinstance(source, str | os.PathLike):
        path = _full(source)
        return _pictures_at(path) or path
    if isinstance(source, Readable):
        return _contents(source)
    if isinstance(source, Iterable):
        return [_full(path) for path in source]
    kinds = "a path, bytes, a file object or a list of pictures"
    raise TypeError(f"a video must be {kinds}, not {type(source).__name__}")


def _full(path: StrPath) -> str:
    return os.path.join(os.getcwd(), os.fsdecode(path))


def _contents(file: Readable) -> bytes:
    """All of a file, from its start if it can go back there."""
    if getattr(file, "seekable", bool)() and hasattr(file, "seek"):
        file.seek(0)
    contents = file.read()
    if not isinstance(contents, bytes):
        raise TypeError("a file object must be opened in binary mode")
    return contents


def _pictures_at(path: str) -> list[str]:
    """The pictures of the folder or the pattern that `path` is, in the order of their numbers."""
    folder, name = os.path.split(path)
    if os.path.isdir(path):
        names = [name for name in os.listdir(path) if _is_picture(name)]
        return [os.path.join(path, name) for name in sorted(names, key=_natural_order)]
    if not _is_picture(name) or os.path.exists(path):
        return []
    if _NUMBER_PATTERN.search(name):
        return [os.path.join(folder, name) for name in _numbered(folder, name)]
    names = glob.glob(name, root_dir=folder) if "*" in name or "?" in name else []
    return [os.path.join(folder, name) for name in sorted(names, key=_natural_order)]


def _is_picture(name: str) -> bool:
    """Whether a file is a picture. Hidden ones are not, as macOS leaves one beside each."""
    return name.lower().endswith(_PICTURE_SUFFIXES) and not name.startswith(".")


def _natural_order(name: str) -> list[tuple[str, int]]:
    return [(text, int(digits or -1)) for text, digits in re.findall(r"(\D*)(\d*)", name)]


def _numbered(folder: str, pattern: str) -> list[str]:
    """The names that a `pattern` like `shot_%04d.png` has in a `folder`. None may be missing."""
    before, after = _NUMBER_PATTERN.split(pattern, maxsplit=1)
    matcher = re.compile(rf"{re.escape(before)}(\d+){re.escape(after)}")
    listed = os.listdir(folder) if os.path.isdir(folder) else []
    numbered = sorted(
        (int(found[1]), found[0]) for found in map(matcher.fullmatch, listed) if found
    )
    for (number, name), (following, _) in pairwise(numbered):
        if following != number + 1:
            cause = f"picture {number + 1} of the sequence does not follow"
            raise FileNotFoundError(errno.ENOENT, cause, os.path.join(folder, name))
    return [name for _, name in numbered]
