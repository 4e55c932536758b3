#!/usr/bin/env python3
"""The executor's peer: frames a second of an ONNX graph in PyTorch, on an NVIDIA GPU.

    pytorch.py [WxH MODEL]...

The graph runs in half precision with cuDNN's fastest kernels, as one CUDA graph. What does not
depend on the pictures is computed beforehand. The faster of the two orders of channels counts.
It knows the operators of SRVGG compact and of RIFE.
"""

import functools
import sys
import time
from collections.abc import Callable
from typing import Any

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor
from torch.nn import functional

SECONDS = 1.0

Attributes = dict[str, Any]
Operator = Callable[..., Tensor]


def sliced(_: Attributes, x: Tensor, *bounds: Tensor) -> Tensor:
    index = [slice(None)] * x.dim()
    for start, end, axis, step in zip(*(each.tolist() for each in bounds), strict=True):
        index[axis] = slice(start, end, step)
    return x[tuple(index)]


def resized(given: Attributes, x: Tensor, scales: Tensor) -> Tensor:
    mode = "bilinear" if given["mode"] == b"linear" else "nearest"
    return functional.interpolate(x, scale_factor=scales.tolist()[2:], mode=mode)


def divided(_: Attributes, x: Tensor, y: Tensor) -> Tensor:
    return x / y if x.is_floating_point() else x // y


def convolution(function: Operator) -> Operator:
    return lambda given, *inputs: function(*inputs, given.get("strides", 1), given["pads"][:2])


OPERATORS: dict[str, Operator] = {
    "Add": lambda _, x, y: x + y,
    "Cast": lambda given, x: x.long() if given["to"] == TensorProto.INT64 else x.float(),
    "Concat": lambda given, *parts: torch.cat(parts, given["axis"]),
    "Constant": lambda given: torch.tensor(numpy_helper.to_array(given["value"])),
    "Conv": convolution(functional.conv2d),
    "ConvTranspose": convolution(functional.conv_transpose2d),
    "DepthToSpace": lambda given, x: functional.pixel_shuffle(x, given["blocksize"]),
    "Div": divided,
    "Gather": lambda _, x, index: x[index],
    "GridSample": lambda _, x, grid: functional.grid_sample(x, grid, "bilinear", "border", True),
    "Identity": lambda _, x: x,
    "Mul": lambda _, x, y: x * y,
    "Neg": lambda _, x: -x,
    "PRelu": lambda _, x, slopes: functional.prelu(x, slopes.flatten()),
    "Range": lambda _, *bounds: torch.arange(*(each.item() for each in bounds)),
    "Reshape": lambda _, x, shape: x.reshape(shape.tolist()),
    "Resize": resized,
    "Shape": lambda _, x: torch.tensor(x.shape),
    "Sigmoid": lambda _, x: x.sigmoid(),
    "Slice": sliced,
    "Sub": lambda _, x, y: x - y,
    "Transpose": lambda given, x: x.permute(given["perm"]),
    "Unsqueeze": lambda _, x, axes: x.unsqueeze(axes.item()),
}


def compiled(
    graph: onnx.GraphProto, pictures: list[Tensor], place: Callable[[Tensor], Tensor]
) -> Callable[[], Tensor]:
    """What runs the nodes that depend on the `pictures`. `place` puts a tensor where they run."""
    values = {each.name: torch.tensor(numpy_helper.to_array(each)) for each in graph.initializer}
    live = {port.name: place(each) for port, each in zip(graph.input, pictures, strict=True)}
    steps = []

    def operand(node: onnx.NodeProto, name: str) -> Tensor:
        value = values[name]
        is_sample = value.is_floating_point() and value.dim() > 0 and node.op_type != "Resize"
        return place(value) if is_sample else value

    def step(operator: Operator, given: Attributes, inputs: list[Any], output: str) -> None:
        live[output] = operator(given, *(live[x] if isinstance(x, str) else x for x in inputs))

    for node in graph.node:
        given = {each.name: helper.get_attribute_value(each) for each in node.attribute}
        operator = OPERATORS[node.op_type]
        names = [name for name in node.input if name]
        if node.op_type == "Shape" or not any(name in live for name in names):
            values[node.output[0]] = operator(given, *((values | live)[name] for name in names))
            continue
        inputs = [name if name in live else operand(node, name) for name in names]
        steps.append(functools.partial(step, operator, given, inputs, node.output[0]))
        steps[-1]()

    def run() -> Tensor:
        for each in steps:
            each()
        return live[graph.output[0].name]

    return run


def rate(graph: onnx.GraphProto, width: int, height: int, order: torch.memory_format) -> float:
    def place(tensor: Tensor) -> Tensor:
        placed = tensor.to("cuda", torch.half)
        return placed.contiguous(memory_format=order) if placed.dim() == 4 else placed

    run = compiled(graph, [torch.rand(1, 3, height, width) for _ in graph.input], place)
    captured = torch.cuda.CUDAGraph()
    with torch.cuda.graph(captured):
        run()

    def seconds_for_each(frames: int) -> float:
        started = time.perf_counter()
        for _ in range(frames):
            captured.replay()
        torch.cuda.synchronize()
        return (time.perf_counter() - started) / frames

    return 1 / seconds_for_each(int(SECONDS / min(seconds_for_each(2), seconds_for_each(2))) + 1)


@torch.inference_mode()
def main() -> None:
    torch.backends.cudnn.benchmark = True
    for size, path in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
        width, height = map(int, size.split("x"))
        graph = onnx.load(path).graph
        orders = torch.channels_last, torch.contiguous_format
        fastest = max(rate(graph, width, height, order) for order in orders)
        machine = f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
        print(f"{machine}, {path} at {size}: {fastest:.1f} fps", flush=True)


if __name__ == "__main__":
    main()
