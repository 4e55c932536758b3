"""The built-in networks, and how they are written as ONNX.

Each adds a correction to a linear filter's result. The correction starts from kernels that sum to
zero, so it sees only differences between pixels: a flat picture stays as it is at any level, and
half precision is spent on detail rather than on brightness. That lets ten bits and HDR through.

Repair also surveys the whole frame. Up close, noise is like grass or gravel, but only noise leaves
no part of a picture smooth.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn import functional

# Differences between neighbours are small. This brings them near 1 inside the network.
CONTRAST = 16.0
LINEAR_TAPS = 7

# A survey has the share of the picture's blocks that are smoother than each of these levels: mean
# distances of samples from those around them, in 8-bit codes. Luma's come first, then chroma's.
# It takes every third sample, which meets both fields and all places in a codec's blocks.
SURVEY_STRIDE = 3
SURVEY_BLOCK = 8
SURVEY_LEVELS = 0.1 * 1.4 ** torch.arange(14)
SURVEY_SHARES = 2 * len(SURVEY_LEVELS)
SURVEY_STEEPNESS = 8.0
SURVEY_WIDTH = 32


def lanczos(scale: int) -> Tensor:
    """One kernel for each of a pixel's `scale` by `scale` parts."""
    phases = (torch.arange(scale) + 0.5) / scale - 0.5
    distances = torch.arange(LINEAR_TAPS) - LINEAR_TAPS // 2 - phases[:, None]
    taps = torch.sinc(distances) * torch.sinc(distances / 3.5)
    taps /= taps.sum(dim=1, keepdim=True)
    return torch.einsum("ay,bx->abyx", taps, taps).reshape(-1, 1, LINEAR_TAPS, LINEAR_TAPS)


def without_mean(kernels: Tensor) -> Tensor:
    return kernels - kernels.mean(dim=(2, 3), keepdim=True)


def survey_kernels() -> tuple[Tensor, Tensor, Tensor]:
    """The high-pass filter of each plane, and the weights and biases that compare with levels."""
    high_pass = torch.zeros(3, 1, 3, 3)
    high_pass[..., 1, 1] = 219
    planes = torch.tensor([[1, 0, 0], [0, 0.5, 0.5]]).repeat_interleave(len(SURVEY_LEVELS), dim=0)
    levels = SURVEY_LEVELS.repeat(2)
    weights = -SURVEY_STEEPNESS * planes / levels[:, None]
    biases = torch.full_like(levels, SURVEY_STEEPNESS)
    return without_mean(high_pass), weights[..., None, None], biases


def survey(pictures: Tensor) -> Tensor:
    high_pass, weights, biases = (each.to(pictures.device) for each in survey_kernels())
    padded = functional.pad(pictures, [1] * 4, "replicate")
    distances = functional.conv2d(padded, high_pass, stride=SURVEY_STRIDE, groups=3).abs()
    roughness = functional.avg_pool2d(distances, SURVEY_BLOCK, ceil_mode=True)
    return functional.conv2d(roughness, weights, biases).sigmoid().mean(dim=(2, 3), keepdim=True)


class Gains(nn.Module):
    """Makes of a survey a factor for each channel of the first features and of the correction."""

    def __init__(self, *channels: int) -> None:
        super().__init__()
        self.hidden = nn.Conv2d(SURVEY_SHARES, SURVEY_WIDTH, 1)
        self.exponents = nn.ModuleList(nn.Conv2d(SURVEY_WIDTH, each, 1) for each in channels)
        for parameter in self.exponents.parameters():
            nn.init.zeros_(parameter)

    def forward(self, shares: Tensor) -> list[Tensor]:
        hidden = self.hidden(shares).tanh()
        return [layer(hidden).exp() for layer in self.exponents]


class Network(nn.Module):
    """Residual blocks on a grid of every `stride`-th pixel. No convolution pads, so each side of
    the result lacks `margin` input pixels."""

    def __init__(self, planes: int, scale: int, stride: int, width: int, blocks: int) -> None:
        super().__init__()
        self.planes, self.scale, self.stride = planes, scale, stride
        self.margin = 2 + stride * (2 * blocks + 1)
        self.head = nn.Conv2d(planes, width, 4 + stride, stride, bias=False)
        self.body = nn.ModuleList(nn.Conv2d(width, width, 3) for _ in range(2 * blocks))
        self.slopes = nn.Parameter(torch.full((blocks + 1, width), 0.2))
        self.tail = nn.Conv2d(width, planes * (scale * stride) ** 2, 3, bias=False)
        nn.init.zeros_(self.tail.weight)
        self.register_buffer("start", lanczos(scale))
        self.linear = nn.Parameter(torch.zeros_like(self.start))
        self.gains = Gains(width, self.tail.out_channels) if scale == 1 else None

    def head_kernels(self) -> Tensor:
        return without_mean(self.head.weight) * CONTRAST

    def linear_kernels(self) -> Tensor:
        return self.start + without_mean(self.linear) / CONTRAST

    def correction(self, features: Tensor) -> Tensor:
        for block, slopes in enumerate(self.slopes[1:]):
            inner = functional.prelu(self.body[2 * block](features), slopes)
            features = self.body[2 * block + 1](inner) + features[..., 2:-2, 2:-2]
        return self.tail(functional.prelu(features, self.slopes[0])).float() / CONTRAST

    def resting_level(self) -> Tensor:
        """The correction of a flat picture, which is taken off every other."""
        side = 2 * len(self.body) + 3
        return self.correction(self.slopes.new_zeros(1, self.slopes.shape[1], side, side))

    def forward(self, picture: Tensor, shares: Tensor | None = None) -> Tensor:
        """Repair needs the `shares` of the whole frame's survey."""
        first, last = self.gains(shares) if self.gains else (1, 1)
        features = functional.conv2d(picture, self.head_kernels(), stride=self.stride) * first
        with torch.autocast("cuda", torch.bfloat16, picture.is_cuda, cache_enabled=False):
            change = self.correction(features.bfloat16() if picture.is_cuda else features)
        change = (change - self.resting_level()) * last

        if self.scale == 1:
            inner = picture[..., self.margin : -self.margin, self.margin : -self.margin]
            return inner + functional.pixel_shuffle(change, self.stride)
        cut = self.margin - LINEAR_TAPS // 2
        plain = functional.conv2d(picture[..., cut:-cut, cut:-cut], self.linear_kernels())
        return functional.pixel_shuffle(plain + change, self.scale)


class Graph:
    """ONNX nodes and their constants, in the making."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def node(self, operator: str, *inputs: str | Tensor, **attributes: object) -> str:
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        result = f"{operator.lower()}{len(self.nodes)}"
        node = helper.make_node(operator, names, [result])
        node.attribute.extend(helper.make_attribute(*each) for each in attributes.items())
        self.nodes.append(node)
        return result

    def constant(self, values: Tensor) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values.detach()), name))
        return self.node("Cast", name, to=TensorProto.FLOAT) if values.dtype == torch.half else name

    def pad(self, source: str, pixels: int) -> str:
        """Repeats the edges, or crops if `pixels` is negative."""
        return self.node("Pad", source, torch.tensor([0, 0, pixels, pixels] * 2), mode="edge")


def export_gains(graph: Graph, gains: Gains) -> list[str]:
    """Writes `survey` and `gains`."""
    high_pass, weights, biases = survey_kernels()
    padded = graph.pad("picture", 1)
    differences = graph.node("Conv", padded, high_pass, strides=[SURVEY_STRIDE] * 2, group=3)
    distances = graph.node("Abs", differences)
    block = [SURVEY_BLOCK] * 2
    pads = [0, 0, SURVEY_BLOCK - 1, SURVEY_BLOCK - 1]
    roughness = graph.node("AveragePool", distances, kernel_shape=block, strides=block, pads=pads)
    is_smoother = graph.node("Sigmoid", graph.node("Conv", roughness, weights, biases))
    shares = graph.node("GlobalAveragePool", is_smoother)
    hidden = graph.node("Tanh", graph.node("Conv", shares, *gains.hidden.parameters()))
    exponents = (graph.node("Conv", hidden, *layer.parameters()) for layer in gains.exponents)
    return [graph.node("Exp", each) for each in exponents]


def export(network: Network, path: Path) -> None:
    """Writes a model whose result covers its whole input. The body's weights are halves."""
    network = network.cpu()
    for layer in network.body:
        layer.weight.data = layer.weight.data.half().float()
    graph, slopes = Graph(), network.slopes[..., None, None]

    def convolve(source: str, layer: nn.Conv2d) -> str:
        return graph.node("Conv", source, layer.weight.half(), layer.bias)

    gains = export_gains(graph, network.gains) if network.gains else []
    padded = graph.pad("picture", network.margin)
    features = graph.node("Conv", padded, network.head_kernels(), strides=[network.stride] * 2)
    if gains:
        features = graph.node("Mul", features, gains[0])
    for block in range(len(network.body) // 2):
        inner = graph.node("PRelu", convolve(features, network.body[2 * block]), slopes[block + 1])
        bounds = (torch.tensor(each) for each in ([2, 2], [-2, -2], [2, 3]))
        skip = graph.node("Slice", features, *bounds)
        features = graph.node("Add", convolve(inner, network.body[2 * block + 1]), skip)

    tail = (network.tail.weight / CONTRAST).half()
    network.tail.weight.data = tail.float() * CONTRAST
    active = graph.node("PRelu", features, slopes[0])
    change = graph.node("Conv", active, tail, -network.resting_level().flatten())
    if gains:
        change = graph.node("Mul", change, gains[1])
        change = graph.node("DepthToSpace", change, blocksize=network.stride, mode="CRD")
        result = graph.node("Add", change, "picture")
    else:
        around = graph.pad("picture", LINEAR_TAPS // 2)
        parts = graph.node("Add", change, graph.node("Conv", around, network.linear_kernels()))
        result = graph.node("DepthToSpace", parts, blocksize=network.scale, mode="CRD")

    def picture(name: str, *sides: str) -> onnx.ValueInfoProto:
        return helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, network.planes, *sides])

    inputs, outputs = [picture("picture", "height", "width")], [picture(result, "rows", "columns")]
    whole = helper.make_graph(graph.nodes, path.stem, inputs, outputs, graph.constants)
    model = helper.make_model(whole, opset_imports=[helper.make_opsetid("", 13)], ir_version=7)
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)


def restore(network: Network, path: Path) -> None:
    """Takes back the weights that `export` wrote, to train them further."""
    graph = onnx.load(path).graph
    values = {
        each.name: torch.tensor(numpy_helper.to_array(each)).float() for each in graph.initializer
    }
    values |= {
        node.output[0]: values[node.input[0]] for node in graph.node if node.op_type == "Cast"
    }

    def weights(operator: str) -> list[list[Tensor]]:
        nodes = (node for node in graph.node if node.op_type == operator)
        return [[values[name] for name in node.input[1:]] for node in nodes]

    layers = weights("Conv")
    if network.gains:
        # The survey's own two are not learnt.
        saved = [each for layer in layers[2:5] for each in layer]
        network.gains.load_state_dict(dict(zip(network.gains.state_dict(), saved, strict=True)))
        layers = layers[5:]
    head, *rest = layers
    *inner, last = (slopes.flatten() for [slopes] in weights("PRelu"))
    with torch.no_grad():
        network.head.weight.copy_(head[0] / CONTRAST)
        for layer, (kernels, bias) in zip(network.body, rest, strict=False):
            layer.weight.copy_(kernels)
            layer.bias.copy_(bias)
        network.slopes.copy_(torch.stack([last, *inner]))
        network.tail.weight.copy_(rest[len(network.body)][0] * CONTRAST)
        if network.scale > 1:
            network.linear.copy_((rest[-1][0] - network.start) * CONTRAST)
