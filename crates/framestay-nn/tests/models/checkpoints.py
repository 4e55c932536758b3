#!/usr/bin/env python3
"""Writes tiny checkpoints in the layouts of the common upscalers, each with its ONNX export.

Their weights are random. Needs torch, onnx and safetensors.
"""

import argparse
import re
import warnings
from pathlib import Path

import torch
from export import Net, conv, export, prelu
from safetensors.torch import save_file
from torch import nn
from torch.nn import functional as F

FOLDER = Path(__file__).with_name("checkpoints")
WIDTH = 4

# How ESRGAN's two releases name BasicSR's layers, in a network of one block.
TRUNK = {
    "^body": "RRDB_trunk",
    "rdb": "RDB",
    "conv_body": "trunk_conv",
    "conv_up": "upconv",
    "conv_hr": "HRconv",
}
NUMBERED = {
    r"^body\.0\.rdb(.\.conv.)": r"model.1.sub.0.RDB\1.0",
    "conv_first": "model.0",
    "conv_body": "model.1.sub.1",
    "conv_up1": "model.3",
    "conv_up2": "model.6",
    "conv_hr": "model.8",
    "conv_last": "model.10",
}


def compact():
    def forward(net, x):
        change = F.pixel_shuffle(net.body(x), 2)
        return change + F.interpolate(x, scale_factor=2)

    layers = conv(3, WIDTH), prelu(WIDTH), conv(WIDTH, WIDTH), prelu(WIDTH), conv(WIDTH, 12)
    return Net(forward, body=nn.Sequential(*layers))


def esrgan(unshuffle):
    def leaky(x):
        return F.leaky_relu(x, 0.2)

    def dense(net, x):
        seen = [x]
        for layer in (net.conv1, net.conv2, net.conv3, net.conv4):
            seen.append(leaky(layer(torch.cat(seen, 1))))
        return x + 0.2 * net.conv5(torch.cat(seen, 1))

    def part():
        layers = {f"conv{n + 1}": conv(WIDTH + 2 * n, 2 if n < 4 else WIDTH) for n in range(5)}
        return Net(dense, **layers)

    def forward(net, x):
        first = net.conv_first(F.pixel_unshuffle(x, unshuffle) if unshuffle > 1 else x)
        features = first + net.conv_body(net.body[0](first))
        for layer in (net.conv_up1, net.conv_up2):
            features = leaky(layer(F.interpolate(features, scale_factor=2)))
        return net.conv_last(leaky(net.conv_hr(features)))

    parts = {f"rdb{number}": part() for number in (1, 2, 3)}
    block = Net(lambda net, x: x + 0.2 * net.rdb3(net.rdb2(net.rdb1(x))), **parts)
    plain = {f"conv_{name}": conv(WIDTH, WIDTH) for name in ("body", "up1", "up2", "hr")}
    ends = {"conv_first": conv(3 * unshuffle**2, WIDTH), "conv_last": conv(WIDTH, 3)}
    return Net(forward, body=[block], **plain, **ends)


def span():
    """In the form that it is trained in, without the means."""

    def layer(inputs=WIDTH):
        steps = conv(inputs, 6, 1), conv(6, 6, padding=0), conv(6, WIDTH, 1)
        return Net(
            lambda net, x: net.conv(F.pad(x, [1] * 4)) + net.sk(x),
            conv=nn.Sequential(*steps),
            sk=conv(inputs, WIDTH, 1),
            eval_conv=conv(inputs, WIDTH),
        )

    def attend(net, x):
        inner = F.silu(net.c1_r(x))
        last = net.c3_r(F.silu(net.c2_r(inner)))
        return (last + x) * (last.sigmoid() - 0.5), inner

    def forward(net, x):
        first = net.conv_1(x)
        features = early = net.block_1(first)[0]
        for number in range(2, 7):
            features, inner = getattr(net, f"block_{number}")(features)
        joined = net.conv_cat(torch.cat([first, net.conv_2(features), early, inner], 1))
        return net.upsampler(joined)

    blocks = {
        f"block_{number}": Net(attend, c1_r=layer(), c2_r=layer(), c3_r=layer())
        for number in range(1, 7)
    }
    network = Net(
        forward,
        conv_1=layer(3),
        conv_2=layer(),
        conv_cat=conv(4 * WIDTH, WIDTH, 1),
        upsampler=nn.Sequential(conv(WIDTH, 12), nn.PixelShuffle(2)),
        **blocks,
    )
    network.register_buffer("no_norm", torch.zeros(1))
    return network


def saved(name, network, last):
    """Exports a network whose `last` layer is made to give grey, and gives its weights."""
    with torch.no_grad():
        for parameter in network.parameters():
            parameter.mul_(0.8)
        last.weight.mul_(0.5)
        last.bias.add_(0.4 * (name != "compact"))
        for parameter in network.parameters():
            parameter.copy_(parameter.half())
    export(f"checkpoints/{name}", network)
    return network.state_dict()


def renamed(weights, rules):
    for pattern, replacement in rules.items():
        weights = {re.sub(pattern, replacement, name): each for name, each in weights.items()}
    return weights


def main():
    warnings.simplefilter("ignore")
    torch.manual_seed(0)
    FOLDER.mkdir(exist_ok=True)

    network = compact()
    weights = saved("compact", network, network.body[-1])
    halves = {f"module.{name}": each.half() for name, each in weights.items()}
    stale = {name: each * 0 for name, each in weights.items()}
    training = {"params": stale, "params_ema": halves, "options": argparse.Namespace(rate=0.1)}
    torch.save(training, FOLDER / "compact.pth")
    extra = weights | {"body.9.gain": torch.ones(1)}
    save_file(extra, FOLDER / "compact-variant.safetensors")

    network = esrgan(1)
    weights = saved("esrgan4", network, network.conv_last)
    old = {"_use_new_zipfile_serialization": False}
    torch.save(renamed(weights, NUMBERED), FOLDER / "esrgan4-numbered.pth", **old)
    network.to(memory_format=torch.channels_last)
    torch.save(
        renamed(network.state_dict(), TRUNK), FOLDER / "esrgan4-trunk.pth", pickle_protocol=4
    )

    network = esrgan(2)
    save_file(saved("esrgan2", network, network.conv_last), FOLDER / "esrgan2.safetensors")
    network = span()
    save_file(saved("span", network, network.upsampler[0]), FOLDER / "span.safetensors")
    attention = {"layers.0.residual_group.blocks.0.attn.qkv.weight": torch.ones(3, 1)}
    save_file(attention, FOLDER / "swinir.safetensors")


if __name__ == "__main__":
    main()
