#!/usr/bin/env python3
"""Writes the test models beside this file with `torch.onnx.export`. Their weights are random.

Needs torch, onnx and onnxscript. The tests use the committed files, and need none of those.
"""

import logging
import warnings
from pathlib import Path

import onnx
import torch
from torch import nn
from torch.nn import functional as F


def conv(inputs, outputs, taps=3, **options):
    """A layer that keeps the size of its input, and about its contrast."""
    layer = nn.Conv2d(inputs, outputs, taps, **{"padding": taps // 2, **options})
    nn.init.kaiming_normal_(layer.weight, a=0.7)
    return layer


def prelu(channels):
    layer = nn.PReLU(channels)
    nn.init.uniform_(layer.weight, -0.2, 0.6)
    return layer


class Net(nn.Module):
    """A function of its inputs and some named layers."""

    def __init__(self, function, **layers):
        super().__init__()
        self.function = function
        for name, layer in layers.items():
            self.add_module(name, nn.ModuleList(layer) if isinstance(layer, list) else layer)

    def forward(self, picture, cond=None):
        return self.function(self, picture) if cond is None else self.function(self, picture, cond)


def compact(width=8, depth=2):
    layers = [conv(3, width), prelu(width)]
    for _ in range(depth):
        layers += [conv(width, width), prelu(width)]
    body = nn.Sequential(*layers, conv(width, 12), nn.PixelShuffle(2))
    return Net(lambda net, x: 0.2 * net.body(x) + F.interpolate(x, scale_factor=2), body=body)


def span():
    def forward(net, x):
        first = net.head((x - x.new_tensor([0.45, 0.44, 0.4]).view(1, 3, 1, 1)) * 4)
        inner = net.a(first)
        last = net.b(F.silu(inner))
        attended = (last + first) * (torch.sigmoid(last) - 0.5)
        joined = net.join(torch.cat([first, attended, inner], 1))
        return F.pixel_shuffle(net.tail(joined), 3) * 0.2 + 0.5

    return Net(
        forward, head=conv(3, 6), a=conv(6, 6), b=conv(6, 6), join=conv(18, 6, 1), tail=conv(6, 27)
    )


def esrgan():
    """With its own pixel unshuffle, as the models of scale 1 and 2 have it."""

    def forward(net, x):
        batch, channels, height, width = x.shape
        blocks = x.view(batch, channels, height // 2, 2, width // 2, 2).permute(0, 1, 3, 5, 2, 4)
        grown = [net.head(blocks.reshape(batch, channels * 4, height // 2, width // 2))]
        for layer in net.dense:
            grown.append(F.leaky_relu(layer(torch.cat(grown, 1)), 0.2))
        features = net.gather(torch.cat(grown, 1)) * 0.2 + grown[0]
        for layer in net.up:
            features = F.leaky_relu(layer(F.interpolate(features, scale_factor=2)), 0.2)
        return net.tail(features) * 0.2 + 0.5

    dense = [conv(20, 8), conv(28, 8)]
    up = [conv(20, 20), conv(20, 20)]
    return Net(
        forward, head=conv(12, 20), dense=dense, gather=conv(36, 20), up=up, tail=conv(20, 3)
    )


def fsrcnn():
    enlarge = nn.ConvTranspose2d(8, 1, 9, stride=3, padding=4, output_padding=2)
    layers = [conv(1, 8, 5), prelu(8), conv(8, 4, 1), prelu(4), conv(4, 8), prelu(8), enlarge]
    return Net(lambda net, x: net.body(x) * 0.2 + 0.5, body=nn.Sequential(*layers))


def espcn():
    layers = [conv(1, 8, 5), nn.Tanh(), conv(8, 6), nn.Tanh(), conv(6, 4), nn.PixelShuffle(2)]
    return nn.Sequential(*layers, nn.Sigmoid())


def artcnn():
    """With channels last at both ends and in its residual sum, as converted from Keras."""

    def forward(net, x):
        def layer(apply, x):
            return apply(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1)

        first = layer(net.head, x)
        features = layer(net.body, torch.relu(first)) * x.new_tensor([0.5, 1.0] * 4) + first
        parts = layer(net.tail, features)
        batch, height, width, _ = parts.shape
        spread = parts.reshape(batch, height, width, 2, 2, 3).permute(0, 1, 3, 2, 4, 5)
        return (spread.reshape(batch, height * 2, width * 2, 3) * 0.2 + 0.5).clamp(0, 1)

    return Net(forward, head=conv(3, 8), body=conv(8, 8), tail=conv(8, 12))


def attention():
    """Channel attention and instance normalisation, which pool the picture itself."""

    def forward(net, x):
        features = net.head(x)
        gains = torch.sigmoid(net.gate(features.mean((2, 3), keepdim=True)) * 4)
        return x + 0.1 * net.tail(net.norm(net.body(features * gains)))

    norm = nn.InstanceNorm2d(6, affine=True)
    return Net(
        forward, head=conv(3, 6), gate=conv(6, 6, 1), body=conv(6, 6), norm=norm, tail=conv(6, 3)
    )


def unet():
    """It pads itself to a multiple of 4, and has every way of resampling."""

    def forward(net, x):
        height, width = x.shape[2:]
        top = net.head(
            F.pad(x, (0, (4 - width % 4) % 4, 0, (4 - height % 4) % 4), mode="replicate")
        )
        middle = F.gelu(net.down(top))
        bottom = net.bottom(F.avg_pool2d(middle, 3, 2, 1, count_include_pad=False))
        middle = middle + F.interpolate(bottom, size=middle.shape[2:], mode="bilinear")
        detail = net.tail(torch.cat([net.up(middle), top], 1))[..., :height, :width]
        return F.pixel_shuffle(detail, 2) * 0.1 + F.interpolate(x, scale_factor=2, mode="bicubic")

    head, up = conv(3, 4, padding_mode="reflect"), nn.ConvTranspose2d(8, 4, 4, 2, 1)
    return Net(
        forward, head=head, down=conv(4, 8, stride=2), bottom=conv(8, 8), up=up, tail=conv(8, 12)
    )


def strided():
    """Down and up again as RIFE goes, with enough work for matrices and no round width."""

    def forward(net, x):
        top = net.head(x)
        for _ in range(8):
            top = top + 0.2 * F.relu(net.again(top))
        return x + 0.05 * net.tail(net.act(net.up(net.down(top))))

    up = nn.ConvTranspose2d(35, 7, 4, 2, 1)
    layers = {"again": conv(19, 19), "down": conv(19, 35, stride=2), "up": up, "act": prelu(7)}
    return Net(forward, head=conv(3, 19), tail=conv(7, 3), **layers)


def sundries():
    """Groups, dilation, uneven kernels, split channels and many activations."""

    def forward(net, x):
        features = net.norm(F.elu(net.head(x[:, [2, 1, 0]])))
        a, b = net.depthwise(features).split([3, 7], 1)
        a = F.hardswish(a) + F.mish(a) - F.softplus(-a) + (a**2 + 1).sqrt().log()
        b = net.wide(torch.maximum(b, -b.abs().exp() / 2)) * torch.sigmoid(features[:, 1:2])
        c = F.pixel_shuffle(net.half_size(F.pixel_unshuffle(a, 2)), 2)
        return x + 0.05 * net.tail(torch.cat([a, b, c], 1))

    norm = nn.BatchNorm2d(10)
    nn.init.uniform_(norm.running_mean, -1, 1)
    nn.init.uniform_(norm.running_var, 0.5, 2)
    return Net(
        forward,
        head=conv(3, 10),
        norm=norm,
        depthwise=conv(10, 10, groups=5, dilation=2, padding=2),
        wide=nn.Conv2d(7, 5, (1, 5), padding=(0, 2)),
        half_size=conv(12, 4, 1),
        tail=conv(9, 3),
    )


def enlarge_by_expanding(_, x):
    _, channels, height, width = x.shape
    blocks = x[:, :, :, None, :, None].expand(-1, -1, -1, 2, -1, 2)
    return blocks.reshape(1, channels, height * 2, width * 2)


def to_hdr():
    """White becomes about 1,000 nits, and a little more in a bright picture."""

    def forward(_, x, cond):
        return x * (0.72 + 0.05 * F.adaptive_avg_pool2d(cond, 1))

    return Net(forward)


def export(name, network, shape=(1, 3, 32, 48), free=(2, 3), opset=17, half=False, **options):
    path, inputs = Path(__file__).parent / f"{name}.onnx", [torch.rand(shape)]
    if options.pop("overview", False):
        inputs.append(F.avg_pool2d(inputs[0], 4))
    if half:
        network, inputs = network.half(), [each.half() for each in inputs]
    names = ["picture", "cond"][: len(inputs)]
    if options.setdefault("dynamo", False):
        options["dynamic_shapes"] = [dict.fromkeys(free, torch.export.Dim.AUTO)]
    else:
        options["dynamic_axes"] = {each: {axis: f"{each}{axis}" for axis in free} for each in names}
    torch.onnx.export(
        network.eval(),
        tuple(inputs),
        path,
        input_names=names,
        opset_version=opset,
        verbose=False,
        **options,
    )

    # The exporter notes the paths of its own machine in each node.
    model = onnx.load(path, load_external_data=False)
    for node in model.graph.node:
        del node.metadata_props[:]
    path.write_bytes(model.SerializeToString())


def main():
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    torch.manual_seed(0)

    for opset in (11, 13, 20):
        export(f"compact-{opset}", compact(), opset=opset)
    export(
        "compact-unfolded", compact(), do_constant_folding=False, keep_initializers_as_inputs=True
    )
    export("compact-dynamo", compact(), opset=20, dynamo=True, external_data=True)
    export("compact-half", compact(64, 1), half=True)
    export("compact-fixed", compact(), free=())
    export("span", span(), opset=14)
    export("esrgan", esrgan(), opset=11)
    export("esrgan-fixed", esrgan(), shape=(1, 3, 64, 80), free=(), half=True)
    export("fsrcnn", fsrcnn(), shape=(1, 1, 32, 48), opset=12)
    export("espcn", espcn(), shape=(1, 1, 32, 48), opset=15)
    export("artcnn", artcnn(), shape=(1, 32, 48, 3), free=(1, 2), opset=16)
    export("attention", attention(), opset=18)
    export("unet", unet(), opset=13)
    export("unet-dynamo", unet(), opset=19, dynamo=True, external_data=False)
    export("sundries", sundries(), opset=18)
    export("to-hdr", to_hdr(), overview=True)
    export("strided", strided())

    # Models whose results are known.
    export("double", Net(lambda _, x: F.interpolate(x, scale_factor=2).clamp(0, 1)))
    export("dim", Net(lambda _, x: x * 0.75))
    export("first-only", Net(lambda _, x: torch.cat([x[:, :1], x[:, 1:] * 0], 1)))
    export("invert-bytes", Net(lambda _, x: 255 - x))
    export("running-sum", Net(lambda _, x: x + x.cumsum(1) * 0))

    export("curve", Net(lambda _, x: x**0.7 * 0.75))
    export("repeating", Net(lambda _, x: F.pixel_shuffle(x.repeat_interleave(4, 1), 2)))
    export("expanding", Net(enlarge_by_expanding))

    # Graphs beyond the executor that look far, and everywhere.
    export("far", Net(lambda _, x: (x + F.max_pool2d(x, (1, 81), 1, (0, 40))) / 2))
    export("row-means", Net(lambda _, x: (x + x.mean(3, keepdim=True)) / 2))

    # Graphs that cannot be used.
    export("classifier", nn.Sequential(conv(3, 4), nn.AdaptiveAvgPool2d(1), nn.Flatten()))
    export("trimming", nn.Conv2d(3, 3, 3))
    export("loud", Net(lambda _, x: x * 255))
    export("five-channels", conv(5, 5), shape=(1, 5, 32, 48))


if __name__ == "__main__":
    main()
