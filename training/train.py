#!/usr/bin/env python3
"""Trains the built-in models, on an NVIDIA GPU if there is one, and writes them as ONNX.

Needs the `ffmpeg` program with x264 and x265, and the packages in requirements.txt.
"""

import argparse
import functools
import multiprocessing
import time
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import pairs
from networks import Network, export, restore, survey

# Planes, scale, stride, width and blocks.
SHAPES = {
    "upscale2": (1, 2, 1, 32, 2),
    "upscale4": (1, 4, 1, 48, 4),
    "repair": (3, 1, 2, 48, 4),
}
DEVICE = "cuda" if torch.cuda.device_count() else "cpu"
# The side of a patch, on the network's own grid and without its margins.
PATCH = 48

# Errors under so many 8-bit codes count less and less. Repair must not chase zero errors.
NEGLIGIBLE = {"upscale2": 0.3, "upscale4": 0.3, "repair": 0.7}
# The number of quarter-turn rotations that patches get. Repair's stay upright, since a tape's
# damage runs along its rows.
TURNS = {"upscale2": 4, "upscale4": 4, "repair": 1}
# Bars, titles and burnt-out skies have no noise. With this chance, a frame's survey is changed
# as if up to this share of the frame were blank.
BLANK_CHANCE = 0.3
MOST_BLANK = 0.4
PLANE_WEIGHTS = (1.0, 0.2, 0.2)

MATRIX_RATE = 0.012
OTHER_RATE = 0.002
MOMENTUM = 0.95
WEIGHT_DECAY = 0.02
STEPS_AT_ONCE = 10


class Patches:
    """Random patches of pairs, from 0 to 1 as the engine gives them to a model."""

    def __init__(self, made: list[pairs.Pair], network: Network, count: int, turns: int) -> None:
        self.before, self.after = (
            torch.cat([torch.from_numpy(pair[side]).to(DEVICE) for pair in made]) for side in (0, 1)
        )
        self.network, self.count, self.turns = network, count, turns
        self.black = torch.tensor([16.0, 16.0, 16.0][: network.planes]).to(DEVICE)[:, None, None]
        self.span = torch.tensor([219.0, 224.0, 224.0][: network.planes]).to(DEVICE)[:, None, None]
        if network.gains:
            self.surveys = torch.cat([survey(self.scaled(part)) for part in self.before.split(64)])

    def scaled(self, codes: Tensor) -> Tensor:
        return (codes / 128 - self.black) / self.span

    def cut(self, frames: Tensor, chosen: Tensor, corners: Tensor, side: int) -> Tensor:
        y, x = corners[..., None] + torch.arange(side, device=DEVICE)
        codes = frames[chosen[:, None, None], :, y[:, :, None], x[:, None, :]].permute(0, 3, 1, 2)
        turned = [part.rot90(turns, (2, 3)) for turns, part in enumerate(codes.chunk(self.turns))]
        return self.scaled(torch.cat(turned))

    def shares(self, chosen: Tensor) -> Tensor | None:
        if not self.network.gains:
            return None
        chance, size = torch.rand(2, self.count, 1, 1, 1, device=DEVICE)
        blank = (chance < BLANK_CHANCE) * size * MOST_BLANK
        return blank + (1 - blank) * self.surveys[chosen]

    def draw(self) -> tuple[Tensor, Tensor | None, Tensor]:
        """The network's two inputs, and what it should make of them."""
        margin, scale = self.network.margin, self.network.scale
        inner = PATCH * self.network.stride
        chosen = torch.randint(len(self.before), (self.count,), device=DEVICE)
        room = self.before.shape[-1] - inner - 2 * margin + 1
        corners = torch.randint(room, (2, self.count), device=DEVICE)
        return (
            self.cut(self.before, chosen, corners, inner + 2 * margin),
            self.shares(chosen),
            self.cut(self.after, chosen, (corners + margin) * scale, inner * scale),
        )


def orthogonal(matrices: Tensor) -> Tensor:
    """Brings all singular values near 1, by the Newton-Schulz steps of the Muon optimiser."""
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if x.is_cuda else x
    for _ in range(5):
        square = x @ x.mT
        x = 3.4445 * x + (2.0315 * square @ square - 4.775 * square) @ x
    return x.float()


class Trainer:
    """Muon for the body's kernels and Adam for the rest. A GPU runs a step as one CUDA graph."""

    def __init__(self, name: str, patches: Patches) -> None:
        self.name, self.patches, self.network = name, patches, patches.network
        self.plane_weights = torch.tensor(PLANE_WEIGHTS[: self.network.planes]).to(DEVICE)

        self.kernels = [layer.weight for layer in self.network.body]
        self.velocity = torch.zeros_like(torch.stack(self.kernels).flatten(2))
        others = [
            each for each in self.network.parameters() if all(each is not k for k in self.kernels)
        ]
        self.rate, self.loss = torch.zeros((), device=DEVICE), torch.zeros((), device=DEVICE)
        self.adam = torch.optim.Adam(
            others, self.rate, (0.9, 0.99), capturable=DEVICE == "cuda", fused=True
        )
        if DEVICE == "cuda":
            self.capture()

    def capture(self) -> None:
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
        torch.cuda.synchronize()
        with torch.cuda.stream(self.stream):
            for _ in range(3):
                self.step()
        with torch.cuda.graph(self.graph, stream=self.stream):
            self.step()

    def step(self) -> None:
        before, shares, after = self.patches.draw()
        made = self.network(before, shares)
        errors = (made - after).square().mean(dim=(2, 3)) @ self.plane_weights
        # Decibels, so that a smooth patch counts as much as a busy one.
        loss = 10 * torch.log10(errors + (NEGLIGIBLE[self.name] / 219) ** 2).mean()
        self.network.zero_grad()
        loss.backward()
        self.adam.step()

        with torch.no_grad():
            self.loss.lerp_(loss, 0.01)
            gradients = torch.stack([kernel.grad for kernel in self.kernels]).flatten(2)
            self.velocity.lerp_(gradients, 1 - MOMENTUM)
            changes = orthogonal(gradients.lerp(self.velocity, MOMENTUM))
            rate = self.rate * (MATRIX_RATE / OTHER_RATE)
            for kernel, change in zip(self.kernels, changes, strict=True):
                kernel -= rate * (change.view(kernel.shape) + WEIGHT_DECAY * kernel)

    def advance(self, rate: float) -> None:
        with torch.cuda.stream(self.stream if DEVICE == "cuda" else None):
            self.rate.fill_(rate)
            for _ in range(STEPS_AT_ONCE):
                (self.graph.replay if DEVICE == "cuda" else self.step)()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the models are written")
    parser.add_argument("--reels", type=int, default=400, help="clips of four scenes to generate")
    parser.add_argument("--steps", type=int, default=21000)
    parser.add_argument("--patches", type=int, default=64, help="in a step; a multiple of 4")
    parser.add_argument("--start-from", type=Path, help="a folder of models to train further")
    parser.add_argument("--pace", type=float, default=1, help="a factor on the learning rates")
    parser.add_argument("--models", nargs="+", choices=list(SHAPES), default=list(SHAPES))
    arguments = parser.parse_args()

    started = time.monotonic()
    with multiprocessing.Pool() as pool:
        reels = list(
            pool.imap(functools.partial(pairs.make, arguments.models), range(arguments.reels))
        )
    print(f"{len(reels)} reels in {time.monotonic() - started:.0f} s", flush=True)

    torch.manual_seed(0)
    torch.backends.cudnn.benchmark = True
    # The first and the linear kernels need all of a float's bits.
    torch.backends.cudnn.allow_tf32 = False
    trainers = []
    for name in arguments.models:
        network = Network(*SHAPES[name])
        if arguments.start_from:
            restore(network, arguments.start_from / f"{name}.onnx")
        network = network.to(DEVICE).to(memory_format=torch.channels_last)
        made = [reel.pop(name) for reel in reels]
        patches = Patches(made, network, arguments.patches, TURNS[name])
        trainers.append(Trainer(name, patches))

    rounds = arguments.steps // STEPS_AT_ONCE
    for done in range(1, rounds + 1):
        progress = (done - 0.5) / rounds
        rate = arguments.pace * OTHER_RATE * min(progress * 50, 1, (1 - progress) / 0.8)
        for trainer in trainers:
            trainer.advance(rate)
        if DEVICE == "cuda":
            torch.cuda.synchronize()
        if done % max(rounds // 20, 1) == 0:
            losses = np.round([trainer.loss.item() for trainer in trainers], 2)
            print(
                f"{progress:.0%} after {time.monotonic() - started:.0f} s: {losses} dB", flush=True
            )

    arguments.folder.mkdir(parents=True, exist_ok=True)
    for trainer in trainers:
        export(trainer.network, arguments.folder / f"{trainer.name}.onnx")


if __name__ == "__main__":
    main()
