#!/usr/bin/env python3
"""Writes the test models that interpolate and that make masks. Needs torch and onnx."""

import warnings
from pathlib import Path

import torch
from export import Net, conv, export, prelu
from torch import nn
from torch.nn import functional as F


class Between(Net):
    """A function of two pictures, and perhaps of a phase."""

    def forward(self, *inputs):
        return self.function(self, *inputs)


def warp(picture, flow, **options):
    """As RIFE does it: a whole grid of places is made, and the flow is added to that."""
    _, _, height, width = picture.shape
    across = torch.linspace(-1, 1, width).view(1, 1, 1, -1).expand(1, 1, height, -1)
    down = torch.linspace(-1, 1, height).view(1, 1, -1, 1).expand(1, 1, -1, width)
    places = torch.cat([across, down], 1) + 0.1 * flow
    return F.grid_sample(picture, places.permute(0, 2, 3, 1), **options)


def warping():
    def forward(net, x):
        flows = net.flows(x)
        inside = warp(x, flows[:, :2], padding_mode="border", align_corners=True)
        return (inside + warp(x, flows[:, 2:], align_corners=False)) / 2

    return Net(forward, flows=conv(3, 4))


def flowing():
    def forward(net, first, second, phase):
        phases = phase.repeat(1, 1, *first.shape[2:])
        small = net.act(net.down(torch.cat([first, second, phases], 1)))
        found = net.up(small)
        options = {"padding_mode": "border", "align_corners": True}
        share = found[:, 4:].sigmoid()
        ends = warp(first, found[:, :2], **options), warp(second, found[:, 2:4], **options)
        return ends[0] * share + ends[1] * (1 - share)

    up = nn.ConvTranspose2d(8, 5, 4, 2, 1)
    return Between(forward, down=conv(7, 8, stride=2), act=prelu(8), up=up)


def segmenting():
    def forward(net, x):
        features = F.max_pool2d(net.head(x), 3, 2, ceil_mode=True)
        gates = net.gates(F.adaptive_avg_pool2d(features, 1).flatten(1)).sigmoid()
        classes = net.tail(features * gates.view(1, -1, 1, 1))
        return F.interpolate(4 * classes, scale_factor=2, mode="bilinear").softmax(1)

    return Net(forward, head=conv(3, 6), gates=nn.Linear(6, 6), tail=conv(6, 2))


def bright(_, x):
    """The mask of all that is brighter than grey, with the channels last."""
    green = x.permute(0, 3, 1, 2)[:, 1:2]
    return ((green - 0.5) * 12).sigmoid().permute(0, 2, 3, 1)


def export_between(name, network, *phase_shape):
    inputs = [torch.rand(1, 3, 32, 48), torch.rand(1, 3, 32, 48)]
    inputs += [torch.rand(phase_shape)] if phase_shape else []
    names = ["img0", "img1", "timestep"][: len(inputs)]
    torch.onnx.export(
        network.eval(),
        tuple(inputs),
        Path(__file__).with_name(f"{name}.onnx"),
        input_names=names,
        dynamic_axes={each: {2: "height", 3: "width"} for each in names[:2]},
        opset_version=17,
        dynamo=False,
    )


def main():
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    export("warping", warping())
    export("segmenting", segmenting(), free=())
    export_between("flowing", flowing(), 1, 1, 1, 1)

    # Models whose results are known.
    export("bright", Net(bright), shape=(1, 32, 32, 3), free=())
    export_between("halfway", Between(lambda _, first, second: (first + second) / 2))
    export_between("fading", Between(lambda _, one, other, phase: one + (other - one) * phase), 1)


if __name__ == "__main__":
    main()
