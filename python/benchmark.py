#!/usr/bin/env python3
"""Times reading videos into RGB tensors on an NVIDIA GPU, beside PyNvVideoCodec if it is there.

    benchmark.py [--clips N] [--lanes N] FILE...

Each file is read once from start to end, and then as random clips of 16 frames at 224x224. All
times include opening the file. Every frame becomes a PyTorch tensor, of which one pixel is read.
"""

import argparse
import importlib.util
import random
import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import torch

import framestay

CLIP, SIDE = 16, 224

Tensors = Iterator[torch.Tensor]


def ours_in_order(path: str, batch: int, **options: Any) -> Tensors:
    reader = framestay.VideoReader(path, "cuda", layout="hwc", **options)
    return (torch.from_dlpack(frames) for frames in reader.batches(batch))


def our_clips(path: str, starts: list[int], together: bool, **options: Any) -> Tensors:
    reader = framestay.VideoReader(path, "cuda", size=(SIDE, SIDE), **options)
    if together:
        indices = [start + offset for start in starts for offset in range(CLIP)]
        return (torch.from_dlpack(clip) for clip in reader.batches(CLIP, indices))
    return (torch.from_dlpack(reader[start : start + CLIP]) for start in starts)


def their_decoder(path: str, is_threaded: bool = False) -> Any:
    import PyNvVideoCodec as nvc

    rgb = nvc.OutputColorType.RGB
    if is_threaded:
        return nvc.ThreadedDecoder(path, 4 * CLIP, output_color_type=rgb)
    return nvc.SimpleDecoder(path, output_color_type=rgb)


def theirs_in_order(path: str, count: int, is_threaded: bool) -> Tensors:
    decoder = their_decoder(path, is_threaded)
    for first in range(0, count, CLIP):
        for frame in decoder.get_batch_frames(min(CLIP, count - first)):
            yield torch.from_dlpack(frame)[None]
    if is_threaded:
        decoder.end()


def their_clips(path: str, starts: list[int]) -> Tensors:
    decoder = their_decoder(path)
    for start in starts:
        frames = decoder.get_batch_frames_by_index(list(range(start, start + CLIP)))
        clip = torch.stack([torch.from_dlpack(frame) for frame in frames]).permute(0, 3, 1, 2)
        yield torch.nn.functional.interpolate(clip.half(), (SIDE, SIDE), mode="bilinear")


def measure(name: str, read: Callable[[], Iterable[torch.Tensor]], unit: int = 1) -> None:
    torch.cuda.synchronize()
    started, frames, total = time.perf_counter(), 0, torch.zeros((), device="cuda")
    for tensor in read():
        frames += len(tensor)
        total += tensor[0, 0, 0, 0]
    torch.cuda.synchronize()
    seconds = time.perf_counter() - started
    things = "frames" if unit == 1 else "clips"
    print(f"  {name:<44} {frames / unit / seconds:8.1f} {things} a second, of {frames // unit}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--clips", type=int, default=100)
    parser.add_argument("--lanes", type=int)
    parser.add_argument("--peer-frames", type=int, help="let the peer read only so many in order")
    given = parser.parse_args()
    has_peer = importlib.util.find_spec("PyNvVideoCodec") is not None

    for path in given.files:
        # This also starts the drivers, which a process does once.
        with framestay.VideoReader(path, "cuda") as reader:
            count, report = len(reader), reader.report()
        print(f"{path}: {report['decoder']}, {report['bridge']}, {report['picture']}")
        chance = random.Random(1)
        starts = [chance.randrange(count - CLIP) for _ in range(given.clips)]

        for batch in (CLIP, 1):
            read = partial(ours_in_order, path, batch, lanes=given.lanes)
            measure(f"Framestay, in order, {batch} at a time", read)
        for together, name in ((True, "all asked for at once"), (False, "one after another")):
            read = partial(our_clips, path, starts, together, lanes=given.lanes)
            measure(f"Framestay, clips {name}", read, CLIP)
        if has_peer:
            peer_count = min(count, given.peer_frames or count)
            for is_threaded, name in ((False, "SimpleDecoder"), (True, "ThreadedDecoder")):
                read = partial(theirs_in_order, path, peer_count, is_threaded)
                measure(f"PyNvVideoCodec's {name}, in order", read)
            measure("PyNvVideoCodec, clips", partial(their_clips, path, starts), CLIP)


if __name__ == "__main__":
    main()
