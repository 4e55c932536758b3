"""The options that say what a reader or a loader makes of each frame."""

from collections.abc import Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, TypedDict

from ._options import (
    Crop,
    Projection,
    Size,
    Stereo,
    View,
    crop_text,
    rate_text,
    size_text,
    view_text,
)

PerChannel = float | Sequence[float]


class ReadingOptions(TypedDict, total=False):
    """The options of `VideoReader` that `ClipLoader` takes unchanged."""

    fit: Literal["cover", "stretch"]
    crop: Crop
    view: View
    projection: Projection
    stereo: Stereo
    color: Literal["sdr", "keep", "hdr10", "hlg"]
    grey: bool
    dtype: object
    layout: Literal["chw", "hwc"]
    mean: PerChannel
    std: PerChannel
    picture: Literal["quality", "fast"]
    tonemap: Literal["bt2390", "spline", "reinhard", "hable"]
    measure_peak: bool
    deinterlace: Literal["auto", "off", "frame", "field"]
    video_track: int
    input_fps: float | str | Fraction
    hwaccel: Literal["auto", "on", "off"]
    filters: Literal["auto", "gpu", "cpu"]
    lanes: int
    memory: float


def reading_options(
    device: object,
    *,
    size: Size | None = None,
    fit: str | None = None,
    crop: Crop | None = None,
    view: View | None = None,
    projection: Projection | None = None,
    stereo: Stereo | None = None,
    fps: float | str | Fraction | None = None,
    color: str = "sdr",
    grey: bool = False,
    dtype: object = None,
    layout: str = "chw",
    mean: PerChannel | None = None,
    std: PerChannel | None = None,
    picture: str = "quality",
    tonemap: str = "bt2390",
    measure_peak: bool = False,
    deinterlace: str = "auto",
    video_track: int | None = None,
    input_fps: float | str | Fraction | None = None,
    hwaccel: str | None = None,
    filters: str | None = None,
    lanes: int | None = None,
    memory: float | None = None,
) -> dict[str, Any]:
    """The options as the compiled module takes them."""
    check_counts({"video_track": video_track, "lanes": lanes, "memory": memory})
    is_box = size is None or isinstance(size, str)
    if dtype is None:
        dtype = "uint8" if mean is None and std is None else "float32"
    return {
        "device": str(device),
        "size": None if size is None else size_text(size),
        "fit": fit or ("inside" if is_box else "stretch"),
        "crop": None if crop is None else crop_text(crop),
        "view": None if view is None else view_text(view),
        "projection": None if projection is None else str(projection),
        "stereo": stereo,
        "fps": None if fps is None else rate_text(fps),
        "color": color,
        "grey": grey,
        "dtype": str(getattr(dtype, "__name__", dtype)).removeprefix("torch."),
        "layout": layout.lower().removeprefix("n"),
        "mean": _per_channel("mean", 0.0 if mean is None else mean, grey),
        "std": _per_channel("std", 1.0 if std is None else std, grey),
        "picture": picture,
        "tonemap": tonemap,
        "measure_peak": measure_peak,
        "deinterlace": deinterlace,
        "video_track": video_track,
        "input_fps": None if input_fps is None else rate_text(input_fps),
        "hwaccel": hwaccel,
        "filters": filters,
        "lanes": lanes,
        "memory": None if memory is None else int(memory),
    }


def check_counts(counts: Mapping[str, float | None]) -> None:
    """Refuse by its name a number that the compiled module cannot be given."""
    for name, number in counts.items():
        if number is not None and not 0 <= number < 2**64:
            raise ValueError(f"{name} cannot be {number}")


def _per_channel(name: str, value: Any, grey: bool) -> list[float]:
    plain = value.tolist() if hasattr(value, "tolist") else value
    numbers = [float(number) for number in (plain if isinstance(plain, Iterable) else [plain])]
    if len(numbers) == 1:
        return numbers * 3
    if len(numbers) == 3 and not grey:
        return numbers
    raise ValueError(f"{name} must be one number, or one for each channel, not {value!r}")
