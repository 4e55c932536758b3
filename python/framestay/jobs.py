"""Converting, joining, recovering and downloading files, and describing a file or the machine."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal, overload

from ._loading import native
from ._messages import Listener, Progress
from ._options import ConvertOptions, StrPath, keywords, rate_text, readable, writable

if TYPE_CHECKING:
    from typing_extensions import Unpack


@overload
def convert(
    input: StrPath,
    output: StrPath,
    *,
    overwrite: bool = False,
    skip_existing: Literal[False] = False,
    restart: bool = False,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[ConvertOptions],
) -> dict[str, Any]: ...


@overload
def convert(
    input: StrPath,
    output: StrPath,
    *,
    overwrite: bool = False,
    skip_existing: bool,
    restart: bool = False,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[ConvertOptions],
) -> dict[str, Any] | None: ...


def convert(
    input: StrPath,
    output: StrPath,
    *,
    overwrite: bool = False,
    skip_existing: bool = False,
    restart: bool = False,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[ConvertOptions],
) -> dict[str, Any] | None:
    """Convert a file as `framestay convert` does, and return its report.

    The options are that command's flags: `size="1080p"`, `color="sdr"`, `no_audio=True`.
    `on_progress` is called on this thread about ten times a second. Ctrl-C, or an exception from
    it, stops the job and leaves no output; the same call goes on from the finished segments.

    With `skip_existing`, an output that exists and can be read is kept, whatever it was made from,
    and the result is `None`.

    Raises `ValueError` for options that cannot be met, `FileExistsError` and other kinds of
    `OSError` for the files, and `RuntimeError` if the machine lacks a part or one fails.
    """
    if overwrite and skip_existing:
        raise ValueError("an existing output cannot be both skipped and overwritten")
    job = (readable(input), writable(output), overwrite, restart, keywords(options))
    try:
        return json.loads(native.convert(job, Listener(on_progress)))
    except FileExistsError:
        if skip_existing and _is_media(output):
            return None
        raise


def batch(
    inputs: StrPath | Iterable[StrPath],
    out_dir: StrPath,
    *,
    container: str | None = None,
    suffix: str = "",
    exclude: str | Iterable[str] = (),
    flat: bool = False,
    dry_run: bool = False,
    overwrite: bool = False,
    skip_existing: bool = False,
    restart: bool = False,
    on_progress: Callable[[int, float | None], object] | None = None,
    **options: Unpack[ConvertOptions],
) -> dict[str, Any]:
    """Convert files and folders as `framestay convert --out-dir` does, and return the report.

    A file that fails raises nothing: it has the status `failed` in the report's `files`.
    `on_progress` is given the number of files that are finished, and their share of all.
    """
    own = {
        "container": container,
        "suffix": suffix,
        "exclude": [exclude] if isinstance(exclude, str) else list(exclude),
        "flat": flat,
        "dry_run": dry_run,
        "overwrite": overwrite,
        "skip_existing": skip_existing,
        "restart": restart,
    }
    listener = Listener(on_count=on_progress)
    folder = os.fspath(out_dir)
    return json.loads(native.batch(_paths(inputs), folder, own, keywords(options), listener))


def join(
    inputs: Iterable[StrPath],
    output: StrPath,
    *,
    overwrite: bool = False,
    restart: bool = False,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[ConvertOptions],
) -> dict[str, Any]:
    """Join clips as `framestay join` does, and return the report."""
    clips = [readable(path) for path in _paths(inputs)]
    listener = Listener(on_progress)
    answer = native.join_clips(
        clips, writable(output), overwrite, restart, keywords(options), listener
    )
    return json.loads(answer)


def recover(
    input: StrPath,
    output: StrPath,
    *,
    like: StrPath | None = None,
    input_fps: float | str | Fraction | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Rebuild a recording that was cut off as `framestay recover` does, and return the report."""
    good_file = None if like is None else readable(like)
    rate = None if input_fps is None else rate_text(input_fps)
    answer = native.recover(
        readable(input), writable(output), good_file, rate, overwrite, Listener()
    )
    return json.loads(answer)


def fetch(
    url: str,
    output: StrPath = "",
    *,
    timeout: float = 20,
    overwrite: bool = False,
    on_progress: Callable[[int, float | None], object] | None = None,
) -> dict[str, Any]:
    """Download a video as `framestay fetch` does, and return the report, with its `output`.

    `on_progress` is given the bytes so far, and their share of all if that is known.
    """
    listener = Listener(on_count=on_progress)
    return json.loads(native.fetch(url, writable(output), timeout, overwrite, listener))


def _paths(paths: StrPath | Iterable[StrPath]) -> list[str]:
    if isinstance(paths, str | os.PathLike):
        return [os.fspath(paths)]
    return [os.fspath(path) for path in paths]


def _is_media(path: StrPath) -> bool:
    try:
        probe(path)
    except OSError:
        return False
    return True


def probe(path: StrPath) -> dict[str, Any]:
    """Describe a file's container and tracks, as `framestay probe --json` does."""
    return json.loads(native.probe(readable(path)))


def devices() -> dict[str, Any]:
    """List the GPUs, decoders, bridges and encoders, as `framestay devices --json` does."""
    return json.loads(native.devices())


def plugins() -> dict[str, Any]:
    """List the plug-ins, and say why any is refused, as `framestay plugins --json` does."""
    return json.loads(native.plugins())
