"""Keyword options. Each is the `framestay convert` flag of the same name, with the same values."""

import errno
import operator
import os
from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, TypedDict

StrPath = str | os.PathLike[str]
Time = float | str
"""Seconds, or text like `1:30`. A range may also be timecode, like `01:00:10:05`."""
Size = int | tuple[int, int] | str
"""The side of a square, `(width, height)`, or text like `720p`."""
Crop = int | tuple[int, int] | tuple[int, int, int, int] | str
"""A size in the middle of the picture, `(left, top, width, height)`, or text like `auto`."""
View = tuple[float, float, float] | StrPath
"""`(yaw, pitch, fov)` in degrees, the same as text, or the path of a file of timed views."""
Projection = Literal["flat", "360", "180", 360, 180]
Stereo = Literal["mono", "sbs", "tb"]


class EncodingOptions(TypedDict, total=False):
    """What both a conversion and a writer take."""

    size: Size
    max_size: Size
    crop: Crop
    rotate: Literal[0, 90, 180, 270]
    view: View
    projection: Projection
    stereo: Stereo
    picture: Literal["fast", "quality"]
    scaler: Literal["ewa-lanczos", "lanczos", "bilinear"]
    deband: bool
    color: Literal["keep", "sdr", "hdr10", "hlg"]
    primaries: str
    tonemap: Literal["bt2390", "spline", "reinhard", "hable"]
    lut: StrPath
    lut_output: Literal["sdr", "hdr10", "hlg"]
    codec: Literal["h264", "hevc", "av1", "vp9", "prores", "dnxhr", "ffv1", "copy"]
    profile: str | int
    depth: Literal[8, 10, 12]
    chroma: str | int
    crf: float
    bitrate: str | int
    max_bitrate: str | int
    keyframe_interval: float
    encoder_option: Mapping[str, object] | str | Sequence[str]
    burn_timecode: bool
    text: str
    watermark: StrPath
    effort: Literal["fast", "balanced", "best"]
    audio_track: int | Sequence[int]
    no_audio: bool
    audio_codec: str
    audio_bitrate: str | int
    audio_rate: int
    audio_channels: Literal[1, 2, 6, 8]
    loudness: float
    strict: bool
    hwaccel: Literal["auto", "on", "off"]
    filters: Literal["auto", "gpu", "cpu"]
    encoder: str
    bridge: str
    load: Literal["low", "balanced", "full"]
    gpus: int | Sequence[int]


class ConvertOptions(EncodingOptions, total=False):
    """What a conversion takes."""

    preset: str
    target_size: str | int
    ladder: str | Sequence[str]
    keep_dates: bool
    sequence: bool
    title: str
    timecode: str
    reel: str
    start: Time
    end: Time
    duration: Time
    fps: float | str | Fraction
    speed: float | str | Fraction
    interpolate: bool
    interpolation_model: StrPath
    denoise: bool | Literal["light", "medium", "strong"]
    input_fps: float | str | Fraction
    deinterlace: Literal["auto", "off", "frame", "field"]
    detelecine: bool
    field_order: str
    preserve: bool
    repair: bool
    upscale: Literal[2, 4]
    model: StrPath | Sequence[StrPath]
    model_input: str | Sequence[str]
    model_range: str | Sequence[str]
    model_output: str | Sequence[str]
    mask: StrPath
    mask_range: Literal["unit", "byte", "signed"]
    background: StrPath
    ai_device: Literal["auto", "gpu", "cpu"]
    tile: int
    video_track: int
    subtitle_track: int | Sequence[int]
    no_subtitles: bool
    burn_subtitles: bool
    subtitles: StrPath | Sequence[StrPath]
    subtitle_encoding: str
    strip_metadata: bool
    decoder: str
    lanes: int
    segment_seconds: Time


def size_text(size: object) -> str:
    """A size as the program takes it."""
    if isinstance(size, str):
        return size
    match _whole_numbers(size):
        case [side]:
            return f"{side}x{side}"
        case [width, height]:
            return f"{width}x{height}"
    raise TypeError(f"size must be a number, (width, height), or text like '720p', not {size!r}")


def crop_text(crop: object) -> str:
    """A crop as the program takes it."""
    if isinstance(crop, str):
        return crop
    match _whole_numbers(crop):
        case [left, top, width, height]:
            return f"{width}x{height}+{left}+{top}"
        case [_] | [_, _]:
            return size_text(crop)
    raise TypeError(
        "crop must be a number, (width, height), (left, top, width, height), "
        f"or text like 'auto', not {crop!r}"
    )


def _whole_numbers(value: Any) -> list[int]:
    """The numbers that `value` is or has, or none if it is anything else."""
    values = list(value) if isinstance(value, Iterable) else [value]
    is_whole = all(hasattr(one, "__index__") and not isinstance(one, bool) for one in values)
    return [operator.index(one) for one in values] if is_whole else []


def view_text(view: object) -> str:
    """A view as the program takes it."""
    if isinstance(view, Iterable) and not isinstance(view, str):
        return ",".join(str(float(angle)) for angle in view)
    return _text(view)


def rate_text(rate: float | str | Fraction) -> str:
    """A frame rate as the program takes it. That of a file comes back as the fraction it was."""
    if isinstance(rate, float) and rate != round(rate, 3):
        return str(Fraction(rate).limit_denominator(100_000))
    return str(rate)


def keywords(options: Mapping[str, object]) -> list[tuple[str, str | None]]:
    """Each option with each of its values as text. A switch has none."""
    pairs: list[tuple[str, str | None]] = []
    for name, value in options.items():
        if value is True:
            pairs.append((name, None))
        elif value is None or value is False:
            continue
        elif name in ("size", "max_size"):
            pairs.append((name, size_text(value)))
        elif name == "crop":
            pairs.append((name, crop_text(value)))
        elif name == "view":
            pairs.append((name, view_text(value)))
        elif name == "encoder_option" and isinstance(value, Mapping):
            pairs += [(name, f"{key}={_text(one)}") for key, one in value.items()]
        elif name in ("fps", "input_fps") and isinstance(value, float):
            pairs.append((name, rate_text(value)))
        else:
            values = value if isinstance(value, list | tuple | range) else [value]
            pairs += [(name, _text(one)) for one in values]
    return pairs


def _text(value: object) -> str:
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, float):
        return f"{value:.9f}".rstrip("0").rstrip(".")
    return str(value)


def readable(path: StrPath) -> str:
    """The path of an input, or the `OSError` that `open` would raise for it."""
    name = os.fspath(path)
    os.stat(name)
    if os.path.isdir(name) or not os.access(name, os.R_OK):
        code = errno.EISDIR if os.path.isdir(name) else errno.EACCES
        raise OSError(code, os.strerror(code), name)
    return name


def writable(path: StrPath) -> str:
    """The path of an output, or `FileNotFoundError` if its folder is missing."""
    os.stat(os.path.dirname(path) or os.curdir)
    return os.fspath(path)
