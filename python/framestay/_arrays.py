"""Turning what a writer is handed into what the compiled module takes."""

import struct
import sys
from contextlib import AbstractContextManager, nullcontext
from typing import Any

# DLPack's numbers for CUDA's own and its managed memory, and for its legacy default stream.
_CUDA_DEVICES = (2, 13)
_DEFAULT_STREAM = 1

_MOST_CHANNELS = 8
# WAV's code for floats, and the length that says that the data lasts until the file's end.
_WAV_FLOATS = 3
_WAV_UNKNOWN_LENGTH = 0xFFFFFFFF


def as_array(pictures: Any) -> Any:
    """A picture or a batch as an array with DLPack, of a kind of number that the writer takes."""
    if hasattr(pictures, "getbands"):
        import numpy

        if "A" in pictures.getbands():
            return numpy.array(pictures.convert("RGBA"))
        is_plain = pictures.mode in ("L", "I", "I;16", "F", "RGB")
        return numpy.array(pictures if is_plain else pictures.convert("RGB"))
    if not hasattr(pictures, "__dlpack__"):
        kinds = "an array with DLPack, a PIL image or a list of those"
        raise TypeError(f"pictures must be {kinds}, not {type(pictures).__name__}")

    if getattr(pictures, "requires_grad", False):
        pictures = pictures.detach()
    if str(getattr(pictures, "dtype", "")).endswith("float64"):
        return pictures.float() if _is_torch(pictures) else pictures.astype("float32")
    return pictures


def capsule(array: Any) -> object:
    """The DLPack capsule. On a GPU, the array's library puts the default stream behind its work."""
    on_gpu = array.__dlpack_device__()[0] in _CUDA_DEVICES
    request = {"stream": _DEFAULT_STREAM} if on_gpu else {}
    with _device_of(array) if on_gpu else nullcontext():
        try:
            return array.__dlpack__(**request, max_version=(1, 0))
        except TypeError:
            return array.__dlpack__(**request)


def _is_torch(array: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(array, torch.Tensor)


def _device_of(array: Any) -> AbstractContextManager[object]:
    """Make a tensor's GPU the current one, as PyTorch hands the tensor over only then."""
    if _is_torch(array):
        context: AbstractContextManager[object] = sys.modules["torch"].cuda.device(array.device)
        return context
    return nullcontext()


def save_audio(samples: Any, rate: int, path: str) -> None:
    """Write an array of samples as a WAV file. Its channels are along its shorter axis."""
    import numpy

    if not 0 < rate < 2**24:
        raise ValueError(f"audio_rate cannot be {rate}")
    if _is_torch(samples):
        samples = samples.detach().cpu()
    array = numpy.asarray(samples)
    if array.dtype == numpy.int16:
        array = array / numpy.float32(2**15)
    elif array.dtype.kind != "f":
        raise TypeError(f"audio must be int16, or floats from -1 to 1, not {array.dtype}")
    if not numpy.isfinite(array).all():
        raise ValueError("audio must not have NaN or infinity")

    rows = numpy.atleast_2d(array)
    if rows.ndim != 2 or not 1 <= min(rows.shape) <= _MOST_CHANNELS:
        shapes = f"samples alone, or 1 to {_MOST_CHANNELS} channels of them"
        raise ValueError(f"audio must be {shapes}, but its shape is {array.shape}")
    interleaved = rows.T if rows.shape[0] <= rows.shape[1] else rows
    channels = interleaved.shape[1]
    block = 4 * channels

    with open(path, "wb") as file:
        file.write(struct.pack("<4sI4s", b"RIFF", _WAV_UNKNOWN_LENGTH, b"WAVE"))
        file.write(struct.pack("<4sIHH", b"fmt ", 16, _WAV_FLOATS, channels))
        file.write(struct.pack("<IIHH", rate, rate * block, block, 32))
        file.write(struct.pack("<4sI", b"data", min(4 * rows.size, _WAV_UNKNOWN_LENGTH)))
        file.write(numpy.ascontiguousarray(interleaved, "<f4").data)
