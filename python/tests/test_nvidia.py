import os
import subprocess
import sys

import numpy as np
import pytest
from conftest import FRAMES, decode, difference
from test_torch import Clips

from framestay import VideoReader, VideoWriter

pytestmark = pytest.mark.nvidia

# JAX would take most of the GPU's memory for itself.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

# Clock cycles for which a stream is kept busy: about half a second.
BUSY = 10**9


@pytest.fixture(autouse=True)
def torch():
    """It starts CUDA first, as in a user's program."""
    import torch

    torch.zeros(1, device="cuda")
    return torch


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32"])
@pytest.mark.parametrize("layout", ["chw", "hwc"])
def test_frames_are_the_cpus_and_no_pixel_crosses(clip, torch, dtype, layout):
    options = {"dtype": dtype, "layout": layout, "size": (131, 77)}
    reader = VideoReader(clip, "cuda", hwaccel="on", **options)
    frames = torch.cat([torch.from_dlpack(batch) for batch in reader.batches(7)])
    assert frames.is_cuda
    step = 1 if dtype == "uint8" else 1 / 255
    assert difference(frames.cpu(), VideoReader(clip, **options)[:]) < 0.05 * step
    assert torch.equal(torch.from_dlpack(reader[[50, 3, 24]]), frames[[50, 3, 24]])

    report = reader.report()
    assert (report["decoder"], report["bridge"]) == ("nvdec", "semaphore")
    assert report["pixel_bytes"] == {"to_host": 0, "to_gpu": 0}


def test_every_library_gets_the_same_memory_and_can_be_written(clip, torch):
    import cupy
    import jax

    frames = VideoReader(clip, "cuda", layout="hwc")[:8]
    arrays = [torch.from_dlpack(frames), cupy.from_dlpack(frames), jax.numpy.from_dlpack(frames)]
    assert arrays[0].data_ptr() == arrays[1].data.ptr == arrays[2].unsafe_buffer_pointer()
    with VideoWriter("out.mkv", 25, codec="ffv1") as writer:
        for array in arrays:
            writer.write(255 - array)
    written = np.asarray(VideoReader("out.mkv", layout="hwc")[:])
    assert difference(written, np.tile(255 - decode(clip)[:8], (3, 1, 1, 1))) < 1


def test_memory_that_a_busy_stream_will_read_is_not_used_again(clip, torch):
    expected, stream = torch.from_dlpack(VideoReader(clip, "cuda")[:]), torch.cuda.Stream()
    for memory in (1, None):
        reader = VideoReader(clip, "cuda", memory=memory)
        with torch.cuda.stream(stream):
            copies = torch.empty_like(expected)
            torch.cuda._sleep(BUSY)
            for frame in reader:
                copies[frame.index].copy_(torch.from_dlpack(frame))
        stream.synchronize()
        assert torch.equal(copies, expected)


def test_a_model_on_its_own_stream_sits_between_reader_and_writer_with_no_host_copy(clip, torch):
    reader = VideoReader(clip, "cuda", dtype="float16", hwaccel="on")
    with (
        torch.cuda.stream(torch.cuda.Stream()),
        VideoWriter("out.mov", 25, codec="prores", audio=clip) as writer,
    ):
        for frames in reader.batches(20):
            torch.cuda._sleep(BUSY // 4)
            writer.write((1 - torch.from_dlpack(frames)).permute(0, 2, 3, 1))
    assert (writer.report["encoder"], writer.report["frames"]) == ("prores-gpu", FRAMES)
    assert (
        writer.report["pixel_bytes"]
        == reader.report()["pixel_bytes"]
        == {"to_host": 0, "to_gpu": 0}
    )
    assert difference(decode("out.mov"), 255 - decode(clip)) < 1.5


def test_cuda_tensors_become_h264_with_no_host_copy(clip, torch):
    frames = torch.from_dlpack(VideoReader(clip, "cuda")[:])
    with VideoWriter("out.mp4", 25, encoder="h264-gpu", crf=12) as writer:
        writer.write(frames)
    assert (writer.report["encoder"], writer.report["frames"]) == ("h264-gpu", FRAMES)
    assert writer.report["pixel_bytes"] == {"to_host": 0, "to_gpu": 0}
    assert difference(decode("out.mp4"), decode(clip)) < 3


def test_without_vulkan_it_works_a_rung_lower_with_one_warning_each(clip):
    script = f"""
import framestay, sys, torch
reader = framestay.VideoReader({str(clip)!r}, "cuda", hwaccel="on")
frames = torch.cat([torch.from_dlpack(batch) for batch in reader.batches(8)])
on_cpu = torch.from_dlpack(framestay.VideoReader({str(clip)!r})[:])
assert frames.is_cuda and torch.equal(frames.cpu(), on_cpu)
assert (reader.report()["decoder"], reader.report()["filters"]) == ("nvdec", "cpu")
print("-", file=sys.stderr)
with framestay.VideoWriter("out.mkv", 25, codec="ffv1") as writer:
    writer.write(frames)
"""
    blind = {**os.environ, "VK_DRIVER_FILES": "none.json", "VK_ICD_FILENAMES": "none.json"}
    ended = subprocess.run(
        [sys.executable, "-c", script], env=blind, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stderr
    for said in ended.stderr.split("-\n"):
        assert said.count("FramestayWarning") == 1 and "NVIDIA_DRIVER_CAPABILITIES" in said
    assert difference(VideoReader("out.mkv", layout="hwc")[:], decode(clip)) < 1


def test_spawned_workers_read_on_the_gpu(clip, torch):
    reader = VideoReader(clip, "cuda")
    loader = torch.utils.data.DataLoader(
        Clips(reader), 2, num_workers=1, multiprocessing_context="spawn"
    )
    batches = [batch.clone() for batch in loader]
    assert torch.equal(torch.cat(batches).flatten(0, 1), torch.from_dlpack(reader[:]))


def test_workers_that_are_forked_after_only_pytorch_has_started_cuda_say_so(clip):
    script = f"""
import framestay, torch
class Data:
    def __len__(self):
        return 1
    def __getitem__(self, index):
        return torch.from_dlpack(framestay.VideoReader({str(clip)!r}, self.device)[index])
torch.zeros(1, device="cuda")
for Data.device in ("cpu", "cuda"):
    loader = torch.utils.data.DataLoader(Data(), num_workers=1, multiprocessing_context="fork")
    print(next(iter(loader)).shape)
"""
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, timeout=120
    )
    assert ended.stdout == "torch.Size([1, 3, 160, 192])\n"
    assert "cuda:0 cannot be used: this process was forked" in ended.stderr


def test_floats_on_the_gpu_are_checked_and_a_tensor_is_copied_there(clip, torch):
    frames = VideoReader(clip, "cuda", dtype="float32")[:2]
    pictures = torch.from_dlpack(frames)
    copy = torch.from_dlpack(frames.__dlpack__(copy=True))
    assert torch.equal(copy, pictures) and copy.data_ptr() != pictures.data_ptr()

    copy[1, 2, 5, 7] = float("nan")
    with VideoWriter("out.mov", 25, codec="prores") as writer:
        for wrong in [pictures * 255, (pictures * 255).half(), copy[1]]:
            with pytest.raises(ValueError, match="from 0 to 1"):
                writer.write(wrong)
        writer.write(pictures)
    assert (writer.report["frames"], writer.report["pixel_bytes"]["to_host"]) == (2, 0)


@pytest.mark.parametrize(("visible", "filters"), [("", "cpu"), ("0", "gpu")])
def test_cuda_visible_devices_confines_the_kernels(clip, visible, filters):
    script = f"""
import framestay
print(framestay.convert({str(clip)!r}, "out.mp4", size="96p", hwaccel="off")["filters"])
"""
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": visible}
    ended = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, env=environment, timeout=120
    )
    assert ended.stdout.strip() == filters, ended.stderr
