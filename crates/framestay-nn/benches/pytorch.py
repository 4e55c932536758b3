#!/usr/bin/env python3
"""The executor's peer: `realesr-animevideov3`'s network on 720p in PyTorch, on an NVIDIA GPU.

It runs in half precision with channels last and cuDNN's fastest kernels. The weights are random.
"""

import time

import torch
from torch import nn
from torch.nn import functional

SECONDS = 1.0


@torch.inference_mode()
def main() -> None:
    torch.backends.cudnn.benchmark = True
    layers: list[nn.Module] = []
    for inputs in [3] + [64] * 16:
        layers += [nn.Conv2d(inputs, 64, 3, padding=1), nn.PReLU(64)]
    body = nn.Sequential(*layers, nn.Conv2d(64, 48, 3, padding=1), nn.PixelShuffle(4))
    body = body.to("cuda", torch.half, memory_format=torch.channels_last)
    picture = torch.rand(1, 3, 720, 1280).to("cuda", torch.half, memory_format=torch.channels_last)

    def seconds_for_each(frames: int) -> float:
        started = time.perf_counter()
        for _ in range(frames):
            body(picture).add_(functional.interpolate(picture, scale_factor=4))
        torch.cuda.synchronize()
        return (time.perf_counter() - started) / frames

    each = seconds_for_each(int(SECONDS / min(seconds_for_each(2), seconds_for_each(2))) + 1)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}: {1 / each:.1f} fps")


if __name__ == "__main__":
    main()
