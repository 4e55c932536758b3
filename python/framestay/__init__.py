"""Video frames as tensors that stay on the GPU, and fast conversion on one machine or many.

>>> reader = framestay.VideoReader("clip.mp4", device="cuda", size=(224, 224))
>>> for frames in reader.batches(16):
...     model(torch.from_dlpack(frames))
"""

from . import segment
from ._loading import native as _loaded
from ._messages import FramestayWarning, Progress
from ._options import ConvertOptions, EncodingOptions
from .jobs import batch, convert, devices, fetch, join, plugins, probe, recover
from .loader import ClipLoader
from .reader import VideoReader
from .tensors import Audio, Clips, Frame, Frames
from .writer import VideoWriter

__version__: str = _loaded.VERSION

__all__ = [
    "Audio",
    "ClipLoader",
    "Clips",
    "ConvertOptions",
    "EncodingOptions",
    "Frame",
    "Frames",
    "FramestayWarning",
    "Progress",
    "VideoReader",
    "VideoWriter",
    "batch",
    "convert",
    "devices",
    "fetch",
    "join",
    "plugins",
    "probe",
    "recover",
    "segment",
]
