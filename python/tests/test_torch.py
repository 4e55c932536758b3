import re
import shutil

import numpy as np
import pytest
from conftest import FRAMES, decode, difference
from test_docs import examples

from framestay import VideoReader, VideoWriter

pytestmark = pytest.mark.torch


class Clips:
    def __init__(self, reader):
        self.reader = reader

    def __len__(self):
        return len(self.reader) // 10

    def __getitem__(self, index):
        import torch

        return torch.from_dlpack(self.reader[10 * index : 10 * index + 10])


@pytest.mark.parametrize("context", ["fork", "spawn"])
@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_data_loaders_workers_share_a_reader(clip, context):
    import torch

    reader = VideoReader(clip)
    expected = torch.from_dlpack(reader[:])
    loader = torch.utils.data.DataLoader(
        Clips(reader), batch_size=2, num_workers=2, multiprocessing_context=context, timeout=120
    )
    assert torch.equal(torch.cat(list(loader)).flatten(0, 1), expected)


def test_a_models_output_is_written_as_it_comes(clip):
    import torch

    reader = VideoReader(clip, torch.device("cpu"), dtype=torch.bfloat16)
    gain = torch.ones(1, dtype=torch.bfloat16, requires_grad=True)
    with VideoWriter("out.mkv", reader.fps, codec="ffv1") as writer:
        for frames in reader.batches(16, torch.arange(FRAMES)):
            writer.write((torch.from_dlpack(frames) * gain).to(memory_format=torch.channels_last))
    assert difference(VideoReader("out.mkv", layout="hwc")[:], decode(clip)) < 1
    assert np.array_equal(VideoReader(clip)[torch.tensor(3)], VideoReader(clip)[3])


def test_the_manuals_training_loop_learns(clip, capsys):
    shutil.copy(clip, "clip.mp4")
    (code,) = (one.values[0] for one in examples("python") if "optimiser" in one.values[0])
    exec(code, {})
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", capsys.readouterr().out)]
    assert losses[-1] < losses[0] / 2, losses
