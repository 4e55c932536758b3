"""The compiled module. Answers that are `str` hold the JSON that the program would write."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias, final

from ._messages import Listener
from ._options import StrPath
from ._sources import NativeSource

_Keywords: TypeAlias = list[tuple[str, str | None]]
_Job: TypeAlias = tuple[str, str, bool, bool, _Keywords]
_Batch: TypeAlias = tuple[Tensor, list[int], list[float]]
_Clips: TypeAlias = tuple[Tensor, list[dict[str, Any]], str]

__all__ = [
    "VERSION",
    "Batches",
    "Epoch",
    "Loader",
    "Reader",
    "Tensor",
    "Writer",
    "batch",
    "convert",
    "devices",
    "fetch",
    "join",
    "join_clips",
    "plugins",
    "probe",
    "recover",
    "reword",
    "run_segment",
    "split",
]

VERSION: str

@final
class Tensor:
    @property
    def shape(self) -> list[int]: ...
    @property
    def dtype(self) -> str: ...
    @property
    def device(self) -> str: ...
    def entry(self, index: int) -> Tensor: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __dlpack__(
        self,
        *,
        stream: Any = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object: ...

@final
class Batches:
    def __iter__(self) -> Iterator[_Batch]: ...
    def __next__(self) -> _Batch: ...

@final
class Reader:
    def __new__(cls, source: NativeSource, options: Mapping[str, object]) -> Reader: ...
    def facts(self) -> tuple[int, int, int, float, float]: ...
    def times(self) -> list[float]: ...
    def index_at(self, seconds: float) -> int | None: ...
    def batches(self, indices: list[int], size: int) -> Batches: ...
    def nothing(self) -> _Batch: ...
    def audio(
        self, start: float, end: float, track: int | None, rate: int | None, channels: int | None
    ) -> tuple[Tensor, int]: ...
    def warnings(self) -> list[str]: ...
    def report(self) -> str: ...

@final
class Epoch:
    def next_batch(self) -> _Clips | None: ...
    def take_notices(self) -> list[tuple[int | None, str]]: ...

@final
class Loader:
    def __new__(cls, sources: list[NativeSource], options: Mapping[str, object]) -> Loader: ...
    def batch_count(self) -> int | None: ...
    def start_of(self, epoch: int) -> str: ...
    def check(self, position: str) -> None: ...
    def read_from(self, position: str) -> Epoch: ...
    def report(self) -> str: ...

@final
class Writer:
    def __new__(
        cls,
        path: str,
        fps: str,
        input_color: str,
        audio: tuple[str | None, float],
        overwrite: bool,
        options: _Keywords,
    ) -> Writer: ...
    def write(
        self, capsule: object, layout: str | None, times: list[float] | None
    ) -> list[str]: ...
    def finish(self) -> str: ...
    def abort(self) -> None: ...

def convert(job: _Job, listener: Listener) -> str: ...
def split(job: _Job, listener: Listener) -> str: ...
def run_segment(output: StrPath, segment: int, listener: Listener) -> str | None: ...
def join(output: StrPath, listener: Listener) -> str | None: ...
def batch(
    inputs: list[str],
    folder: str,
    own: Mapping[str, object],
    options: _Keywords,
    listener: Listener,
) -> str: ...
def join_clips(
    inputs: list[str],
    output: str,
    overwrite: bool,
    restart: bool,
    options: _Keywords,
    listener: Listener,
) -> str: ...
def recover(
    input: str,
    output: str,
    like: str | None,
    input_fps: str | None,
    overwrite: bool,
    listener: Listener,
) -> str: ...
def fetch(link: str, output: str, timeout: float, overwrite: bool, listener: Listener) -> str: ...
def probe(path: str) -> str: ...
def devices() -> str: ...
def plugins() -> str: ...
def main(launcher: list[str], arguments: list[str]) -> None: ...
def reword(message: str) -> str: ...
