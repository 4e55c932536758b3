#!/usr/bin/env python3
"""Measures the built-in models on clips that they have not seen, through the `framestay` program.

All figures are luma PSNR in decibels, on the middle 1280x720 of three frames of each clip.
Needs `ffmpeg` and numpy.
"""

import argparse
import statistics
import subprocess
import tempfile
from pathlib import Path

import numpy as np

FRAMES = 24
EVERY_EIGHTH = "select=not(mod(n\\,8))"
AT_MOST_HD = "crop=min(floor(iw/8)*8\\,1280):min(floor(ih/8)*8\\,720)"
# The models are to see code values, whatever those mean.
AS_PLAIN_VIDEO = "setparams=prog:tv:bt709:bt709:bt709,setsar=1,setpts=N/25/TB"


class Bench:
    """One clip's truth, and what is made of it."""

    def __init__(self, program: str, folder: Path) -> None:
        self.program, self.folder = program, folder

    def ffmpeg(self, source: Path, name: str, filters: str, codec: str = "ffv1") -> Path:
        options = f"-map 0:v:0 -vf {filters} -frames:v {FRAMES} -fps_mode passthrough -c:v {codec}"
        made = self.folder / f"{name}.mkv"
        command = ["ffmpeg", "-v", "fatal", "-y", "-i", str(source), *options.split(), str(made)]
        subprocess.run(command, check=True)
        return made

    def framestay(self, source: Path, *options: str) -> Path:
        made = self.folder / "made.mkv"
        command = [self.program, "convert", str(source), str(made), "--codec", "ffv1", *options]
        subprocess.run([*command, "--overwrite", "--quiet"], check=True)
        return made

    def enlarging(self, truth: Path, factor: int, rival: str | None) -> dict[str, float]:
        """Lanczos, and what each model gains over it."""
        small = self.ffmpeg(truth, "small", f"scale=iw/{factor}:ih/{factor}:flags=bicubic")
        plain = self.ffmpeg(small, "plain", f"scale=iw*{factor}:ih*{factor}:flags=lanczos")
        lanczos = psnr(plain, truth)
        ours = psnr(self.framestay(small, "--upscale", str(factor)), truth)
        figures = {f"lanczos{factor}": lanczos, f"ours{factor}": ours - lanczos}
        if rival:
            theirs = psnr(self.framestay(small, "--model", rival), truth)
            figures |= {"rival": theirs - lanczos, "lead": ours - theirs}
        return figures

    def repairing(self, run: Path, truth: Path) -> dict[str, float]:
        """What repair gains on each kind of damage, and how near it leaves the truth to itself."""
        figures = {"clean": psnr(self.framestay(truth, "--repair"), truth)}
        for name, filters, codec in [
            ("crf18", "null", "libx264 -crf 18"),
            ("crf30", "null", "libx264 -crf 30"),
            ("crf38", "null", "libx264 -crf 38"),
            ("noise", "noise=alls=12:allf=t", "ffv1"),
        ]:
            damaged = self.ffmpeg(self.ffmpeg(run, "coded", filters, codec), "bad", EVERY_EIGHTH)
            figures[name] = psnr(self.framestay(damaged, "--repair"), truth) - psnr(damaged, truth)
        return figures

    def measure(self, clip: Path, rival: str | None) -> dict[str, float]:
        run = self.ffmpeg(clip, "run", f"{AT_MOST_HD},format=yuv420p,{AS_PLAIN_VIDEO}")
        truth = self.ffmpeg(run, "truth", EVERY_EIGHTH)
        enlarged = self.enlarging(truth, 2, rival) | self.enlarging(truth, 4, None)
        return enlarged | self.repairing(run, truth)


def psnr(*clips: Path) -> float:
    options = ["-vf", "extractplanes=y", "-fps_mode", "passthrough", "-f", "rawvideo", "-"]
    commands = (["ffmpeg", "-v", "fatal", "-i", str(clip), *options] for clip in clips)
    first, second = (np.frombuffer(subprocess.check_output(each), np.uint8) for each in commands)
    error = np.mean(np.square(first.astype(np.float32) - second))
    return float(10 * np.log10(255**2 / max(error, 1e-5)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+", type=Path)
    parser.add_argument("--program", default="framestay", help="the framestay to measure")
    parser.add_argument("--rival", help="a 2x model to compare with")
    arguments = parser.parse_args()

    rows: list[dict[str, float]] = []
    for clip in arguments.clips:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(Bench(arguments.program, Path(folder)).measure(clip, arguments.rival))
        if len(rows) == 1:
            print("".join(f"{name:>9}" for name in rows[0]))
        print("".join(f"{value:9.2f}" for value in rows[-1].values()), clip.name, flush=True)
    for summary in (min, statistics.median, max):
        values = (summary([row[name] for row in rows]) for name in rows[0])
        print("".join(f"{value:9.2f}" for value in values), summary.__name__)


if __name__ == "__main__":
    main()
