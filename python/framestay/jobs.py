"""Converting a file, and describing a file or the machine."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._loading import native
from ._messages import Listener, Progress
from ._options import ConvertOptions, StrPath, keywords, readable, writable

if TYPE_CHECKING:
    from typing_extensions import Unpack


def convert(
    input: StrPath,
    output: StrPath,
    *,
    overwrite: bool = False,
    restart: bool = False,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[ConvertOptions],
) -> dict[str, Any]:
    """Convert a file as `framestay convert` does, and return its report.

    The options are that command's flags: `size="1080p"`, `color="sdr"`, `no_audio=True`.
    `on_progress` is called on this thread about ten times a second. Ctrl-C, or an exception from
    it, stops the job and leaves no output; the same call goes on from the finished segments.

    Raises `ValueError` for options that cannot be met, `FileExistsError` and other kinds of
    `OSError` for the files, and `RuntimeError` if the machine lacks a part or one fails.
    """
    job = (readable(input), writable(output), overwrite, restart, keywords(options))
    return json.loads(native.convert(job, Listener(on_progress)))


def probe(path: StrPath) -> dict[str, Any]:
    """Describe a file's container and tracks, as `framestay probe --json` does."""
    return json.loads(native.probe(readable(path)))


def devices() -> dict[str, Any]:
    """List the GPUs, decoders, bridges and encoders, as `framestay devices --json` does."""
    return json.loads(native.devices())
