"""Loading the compiled module, which links to the system's FFmpeg if it was built from source."""

import ctypes.util
import re

_FFMPEG_LIBRARY = re.compile(r"(?:lib)?(av(?:codec|format|util)|sw(?:resample|scale))[\w.-]*", re.I)

try:
    from . import _native as native
except ImportError as error:
    _wanted = _FFMPEG_LIBRARY.search(str(error))
    if _wanted is None:
        raise
    _found = ctypes.util.find_library(_wanted[1].lower()) or "none"
    raise ImportError(
        f"this build of framestay needs FFmpeg's {_wanted[0]}, and this machine has {_found}. "
        "Install the FFmpeg that it was built for, or build framestay for this machine's: install "
        "FFmpeg's development files and Rust, and have pip install framestay from its source."
    ) from error

__all__ = ["native"]
