"""Training pairs: generated clips, and what FFmpeg's scalers and encoders make of them.

Samples are limited-range Y'CbCr codes, shifted up to 15 bits so that all depths share one scale.
"""

import subprocess
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from scenes import FRAME, film, log_uniform, mottled, paved, scene, speckled

Samples = NDArray[np.int16]
Pair = tuple[Samples, Samples]

SCENES_IN_REEL = 4
FRAMES_IN_SCENE = 5
# Of each scene: the keyframe, and one that is predicted.
KEPT = [at for at in range(SCENES_IN_REEL * FRAMES_IN_SCENE) if at % FRAMES_IN_SCENE in (0, 3)]

# Textures that look like noise, and that repair must leave alone.
TEXTURES = (speckled, paved, mottled)

SCALERS = {"bicubic": 0.58, "lanczos": 0.14, "spline": 0.12, "area": 0.16}
ENCODERS = {"libx264": 0.7, "libx265": 0.1, "mpeg2video": 0.12, "mpeg4": 0.08}
# What a tape is captured to. DV has only one size.
CAPTURES = {
    "-pix_fmt yuv422p -c:v ffv1": 0.15,
    "-vf scale=interl=1 -pix_fmt yuv420p -c:v ffv1": 0.25,
    "-vf pad=720:480,setfield=tff -r 30000/1001 -pix_fmt yuv411p -c:v dvvideo -flags +ildct": 0.3,
    "-vf scale=interl=1 -pix_fmt yuv420p -c:v mpeg2video -flags +ildct+ilme -q:v 4": 0.15,
    "-vf scale=interl=1 -pix_fmt yuv420p -c:v libx264 -flags +ildct -crf 19": 0.15,
}


def pick(rng: Generator, shares: dict[str, float]) -> str:
    return str(rng.choice(list(shares), p=list(shares.values())))


def ffmpeg(data: bytes, arguments: str) -> bytes:
    command = ["ffmpeg", "-v", "error", "-filter_threads", "1", "-threads", "1", *arguments.split()]
    return subprocess.run([*command, "-"], input=data, stdout=subprocess.PIPE, check=True).stdout


@dataclass(frozen=True)
class Reel:
    """Square raw frames of a few scenes."""

    data: bytes
    side: int
    pixels: str

    @property
    def as_input(self) -> str:
        return f"-f rawvideo -pix_fmt {self.pixels} -s {self.side}x{self.side} -i -"

    def scaled(self, side: int, pixels: str, scaler: str) -> "Reel":
        scale = f"scale={side}:{side}:flags={scaler}:in_color_matrix=bt709:out_color_matrix=bt709"
        data = ffmpeg(self.data, f"{self.as_input} -vf {scale} -pix_fmt {pixels} -f rawvideo")
        return Reel(data, side, pixels)

    def compressed(self, rng: Generator, crf: float) -> "Reel":
        """Through an encoder at about the quality of x264's `crf`, and back."""
        encoder = pick(rng, ENCODERS)
        options = {
            "libx264": f"-crf {crf} -preset {rng.choice(['veryfast', 'medium'])}",
            "libx265": f"-crf {crf} -preset veryfast -x265-params log-level=none:pools=none",
        }.get(encoder, f"-bf 2 -q:v {np.clip(round(2 ** ((crf - 15) / 5.5)), 2, 31)}")
        arguments = f"-c:v {encoder} {options} -g {FRAMES_IN_SCENE} -threads 1 -f nut"
        coded = ffmpeg(self.data, f"{self.as_input} {arguments}")
        return Reel(ffmpeg(coded, "-i - -fps_mode passthrough -f rawvideo"), self.side, self.pixels)

    def with_noise(self, rng: Generator, codes: float) -> "Reel":
        """With white noise on every 8-bit sample, as from a sensor or an aerial."""
        samples = np.frombuffer(self.data, np.uint8)
        noisy = samples + 0.5 + codes * rng.standard_normal(len(samples), dtype=np.float32)
        return Reel(noisy.clip(0, 255).astype(np.uint8).tobytes(), self.side, self.pixels)

    def planes(self, count: int) -> Samples:
        """The first planes of the kept frames, which must be of full size."""
        dtype, shift = (np.uint16, 5) if self.pixels.endswith("10le") else (np.uint8, 7)
        frames = np.frombuffer(self.data, dtype).reshape(SCENES_IN_REEL * FRAMES_IN_SCENE, -1)
        planes = frames[KEPT, : count * self.side**2].reshape(-1, count, self.side, self.side)
        return np.asarray(planes.astype(np.int16) << shift, dtype=np.int16)


def shoot(frames: NDArray[np.float32], pixels: str) -> Reel:
    """Rounds to the depth of `pixels`, where the scaler would dither."""
    words = (np.clip(frames, 0, 1) * 65535 + 0.5).astype("<u2")
    deep = Reel(words.tobytes(), FRAME, "rgb48le").scaled(FRAME, "yuv420p16le", "bicubic")
    dtype, shift = (np.uint16, 6) if pixels.endswith("10le") else (np.uint8, 8)
    codes = (np.frombuffer(deep.data, "<u2") + (1 << (shift - 1))) >> shift
    return Reel(codes.astype(dtype).tobytes(), FRAME, pixels)


def noise(rng: Generator, frames: int, codes: float) -> NDArray[np.float32]:
    """Sensor noise of about so many 8-bit codes, in RGB. Its colour tells it from fine texture."""
    blur, colored = rng.choice([0.1, 0.5, 0.8]), log_uniform(rng, 0.6, 4)
    white = rng.standard_normal((frames * FRAME, FRAME, 4), dtype=np.float32)
    mixed = cv2.GaussianBlur(white[..., :1] + white[..., 1:] * colored, (0, 0), blur)
    mixed *= codes / 255 / mixed[:FRAME].std()
    return np.asarray(mixed, dtype=np.float32).reshape(frames, FRAME, FRAME, 3)


def for_enlarging(rng: Generator, clean: Reel, factor: int) -> Pair:
    # Real footage has been through an encoder even at its full size.
    can_compress = clean.pixels == "yuv420p"
    if can_compress and rng.random() < 0.35:
        clean = clean.compressed(rng, rng.uniform(14, 26))
    small = clean.scaled(FRAME // factor, clean.pixels, pick(rng, SCALERS))
    if can_compress and rng.random() < 0.2:
        small = small.compressed(rng, rng.uniform(16, 30))
    return small.planes(1), clean.planes(1)


def footage(rng: Generator, textured_share: float = 0) -> NDArray[np.float32]:
    """The frames of a new reel, in RGB. A share of its scenes gets texture that is like noise."""
    shots = []
    for _ in range(SCENES_IN_REEL):
        picture = scene(rng)
        if textured_share and rng.random() < textured_share:
            picture = TEXTURES[rng.integers(len(TEXTURES))](rng, picture)
        shots.append(film(rng, picture, FRAMES_IN_SCENE))
    frames = np.concatenate(shots)
    if rng.random() < 0.4:
        frames += noise(rng, len(frames), log_uniform(rng, 0.3, 2))
    return frames


def smeared(planes: NDArray[np.float32], pixels: float, delay: int = 0) -> NDArray[np.float32]:
    """Blurred along the rows and moved to the right, as a signal of little bandwidth is."""
    rows = np.ascontiguousarray(planes).reshape(-1, FRAME)
    blurred = cv2.GaussianBlur(rows, (2 * int(3 * pixels) + 3, 1), pixels)
    moved = np.pad(blurred, ((0, 0), (delay, 0)), mode="edge")[:, :FRAME]
    return np.asarray(moved, dtype=np.float32).reshape(planes.shape)


def taped(rng: Generator, clean: Reel) -> tuple[Reel, Reel]:
    """A tape with bleeding colours, captured and deinterlaced, and the picture that it had."""

    def reel(planes: NDArray[np.float32]) -> Reel:
        return Reel((planes + 0.5).clip(0, 255).astype(np.uint8).tobytes(), FRAME, "yuv444p")

    def hiss(codes: float, pixels: float, rows: int = 1) -> NDArray[np.float32]:
        white = rng.standard_normal((len(woven), FRAME // rows, FRAME), dtype=np.float32)
        coarse = smeared(white.repeat(rows, axis=1), pixels)
        return coarse * np.float32(codes / coarse.std())

    codes = np.frombuffer(clean.scaled(FRAME, "yuv444p", "bicubic").data, np.uint8)
    truth = codes.reshape(-1, 3, FRAME, FRAME).astype(np.float32)
    truth[:, 0] = smeared(truth[:, 0], rng.uniform(0.1, 1.6))

    woven = truth[::2].copy()
    woven[:, :, 1::2] = truth[1::2, :, 1::2]
    woven[:, 1:] = smeared(woven[:, 1:], log_uniform(rng, 0.5, 5), int(rng.integers(4)))
    level = log_uniform(rng, 2.5, 16) if rng.random() < 0.85 else 0
    woven[:, 0] += hiss(level, rng.choice([0.1, 0.1, 0.6, 1.1]))
    tint = level * max(rng.uniform(-0.25, 1.2), 0)
    streaks = log_uniform(rng, 0.2, 3)
    rows = int(rng.choice([1, 1, 2, 4]))
    for plane in (1, 2):
        woven[:, plane] += hiss(tint, streaks, rows)

    tape = reel(woven)
    capture = f"-r 30000/1001 {tape.as_input} {pick(rng, CAPTURES)} -threads 1 -f nut"
    method = pick(rng, {"bwdif": 0.7, "yadif": 0.3})
    filters = f"crop={FRAME}:{FRAME}:0:0,{method}=send_field:tff:all,scale=flags=lanczos"
    # Another program may have deinterlaced it.
    if rng.random() < 0.3:
        filters += ",format=yuv420p,scale=flags=lanczos"
    arguments = f"-i - -vf {filters} -fps_mode passthrough -pix_fmt yuv444p -f rawvideo"
    return Reel(ffmpeg(ffmpeg(tape.data, capture), arguments), FRAME, "yuv444p"), reel(truth)


def for_repair(rng: Generator) -> Pair:
    """Damage to undo, or good video that must be left as it is."""
    state = pick(rng, {"good": 0.34, "noisy": 0.18, "taped": 0.24, "compressed": 0.24})
    frames = footage(rng, textured_share=0.6 if state == "good" else 0.3)
    damaged = clean = shoot(frames, "yuv420p")
    match state:
        case "good":
            is_coded = rng.random() < 0.7
            clean = damaged = clean.compressed(rng, rng.uniform(12, 27)) if is_coded else clean
        case "noisy":
            level = log_uniform(rng, 1.6, 15)
            if level > 4 and rng.random() < 0.5:
                damaged = shoot(frames + noise(rng, len(frames), 1.7 * level), "yuv420p")
            else:
                damaged = clean.with_noise(rng, level)
            # An encoder makes light noise into what could be texture.
            if level > 4 and rng.random() < 0.35:
                damaged = damaged.compressed(rng, rng.uniform(12, 22))
        case "taped":
            damaged, clean = taped(rng, clean)
        case _:
            damaged = clean.compressed(rng, rng.uniform(29, 45))

    before, after = (reel.scaled(FRAME, "yuv444p10le", "lanczos") for reel in (damaged, clean))
    return before.planes(3), after.planes(3)


def make(models: list[str], seed: int) -> dict[str, Pair]:
    """New pairs, for these models at least."""
    cv2.setNumThreads(1)
    made = {}
    if "repair" in models:
        made["repair"] = for_repair(np.random.default_rng([seed, 1]))
    if models != ["repair"]:
        rng = np.random.default_rng(seed)
        frames = footage(rng)
        clean = shoot(frames, "yuv420p10le" if rng.random() < 0.15 else "yuv420p")
        made |= {f"upscale{factor}": for_enlarging(rng, clean, factor) for factor in (2, 4)}
    return made
