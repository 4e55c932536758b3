"""The guest's monitor and its clips, and reading a clip's frame back from the screen.

Run as a program, it writes the clips into a folder and the monitor's EDID to a file.
"""

import struct
import subprocess
import sys
from pathlib import Path

from guest import Color, Screenshot

# The width is no multiple of 64, so that a GPU's rows are longer than the screen's.
WIDTH = 360
HEIGHT = 240
REFRESH_RATES = [60, 50, 24]

# A clip is as wide as the screen, and is shown between two black bands.
CLIP_HEIGHT = 180
BAND = (HEIGHT - CLIP_HEIGHT) // 2

# A frame has three stripes of eight cells: its number in binary, colours, and its number again.
CELLS = 8
CELL_WIDTH = WIDTH // CELLS
STRIPE_HEIGHT = 40
BLACK: Color = (0, 0, 0)
WHITE: Color = (255, 255, 255)
COLORS: list[Color] = [
    (255, 0, 0),
    (0, 255, 0),
    (0, 0, 255),
    (255, 255, 0),
    (224, 160, 128),
    (32, 96, 160),
    (128, 128, 128),
    (16, 16, 16),
]

# How far a colour may be off, of 255, after its way through 8-bit Y'CbCr and dithering.
TOLERANCE = 3

# Each clip's rate and frames. A rate is low enough for an emulated CPU, and divides a monitor's.
CLIPS = {"for-60": ("5", 40), "for-50": ("25/4", 10), "for-24": ("8", 12), "hdr": ("5", 3)}


def frame(number: int) -> bytes:
    bits = [WHITE if number >> place & 1 else BLACK for place in range(CELLS)]
    stripes = [b"".join(bytes(color) * CELL_WIDTH for color in row) for row in (bits, COLORS, bits)]
    picture = b"".join(stripe * STRIPE_HEIGHT for stripe in stripes)
    return picture.ljust(WIDTH * CLIP_HEIGHT * 3, b"\x40")


def stripe(screen: Screenshot, index: int) -> list[Color]:
    """The colour in the middle of each cell."""
    y = BAND + index * STRIPE_HEIGHT + STRIPE_HEIGHT // 2
    return [screen.pixel(cell * CELL_WIDTH + CELL_WIDTH // 2, y) for cell in range(CELLS)]


def color_error(screen: Screenshot) -> int:
    """The largest error among the colours and the black band above the clip."""
    seen = [*stripe(screen, 1), screen.pixel(WIDTH - 1, BAND - 1)]
    pairs = zip(seen, [*COLORS, BLACK], strict=True)
    return max(abs(a - b) for one, other in pairs for a, b in zip(one, other, strict=True))


def frame_number(screen: Screenshot) -> int | None:
    """The number of the frame that is on screen, if one is, in its right colours."""
    if (screen.width, screen.height) != (WIDTH, HEIGHT) or color_error(screen) > TOLERANCE:
        return None
    upper, lower = (
        sum(1 << place for place, color in enumerate(stripe(screen, index)) if color[1] > 128)
        for index in (0, 2)
    )
    assert upper == lower, f"the screen is torn between frames {upper} and {lower}"
    return upper


def write_clip(path: Path, rate: str, frames: int) -> None:
    is_hdr = path.stem == "hdr"
    matrix, primaries, transfer = ("bt2020nc", "bt2020", "smpte2084") if is_hdr else ["bt709"] * 3
    command = f"""
        ffmpeg -v error -y -f rawvideo -pixel_format rgb24 -video_size {WIDTH}x{CLIP_HEIGHT}
        -framerate {rate} -i - -vf scale=out_color_matrix={primaries}:out_range=tv
        -pix_fmt {"yuv420p10le" if is_hdr else "yuv420p"} -c:v libx264 -qp 0 -g 8 -color_range tv
        -colorspace {matrix} -color_primaries {primaries} -color_trc {transfer}
    """
    pictures = b"".join(map(frame, range(frames)))
    subprocess.run([*command.split(), path], input=pictures, check=True)


def detailed_timing(rate: int) -> bytes:
    """VESA E-EDID, 3.10.2: a mode whose frame is 400 by 250 with its blanking."""
    clock = 400 * 250 * rate // 10_000
    sizes = []
    for active, total in ((WIDTH, 400), (HEIGHT, 250)):
        blank = total - active
        sizes += [active & 0xFF, blank & 0xFF, (active >> 8) << 4 | blank >> 8]
    sync = [8, 16, 0x22, 0]
    separate_sync = 0x1E
    return struct.pack("<H", clock) + bytes([*sizes, *sync, 0, 0, 0, 0, 0, separate_sync])


def edid_block(start: bytes) -> bytes:
    block = start.ljust(127, b"\0")
    return block + bytes([-sum(block) & 0xFF])


def edid() -> bytes:
    """A digital monitor with our modes, the first of which it prefers, that takes HDR10."""
    header = b"\0\xff\xff\xff\xff\xff\xff\0".ljust(18, b"\0")
    version_and_input = bytes([1, 4, 0x80, 0, 0, 120, 0x02]).ljust(20, b"\0")
    no_standard_timings = b"\1" * 16
    timings = b"".join(map(detailed_timing, REFRESH_RATES))
    empty_descriptor = bytes([0, 0, 0, 0x10]).ljust(18, b"\0")
    base = header + version_and_input + no_standard_timings + timings + empty_descriptor + b"\1"

    bt2020 = bytes([0xE3, 5, 0xC0, 0])
    pq = bytes([0xE3, 6, 0x05, 1])
    return edid_block(base) + edid_block(bytes([2, 3, 12, 0]) + bt2020 + pq)


def main() -> None:
    clips, monitor = map(Path, sys.argv[1:])
    for folder in (clips, monitor.parent):
        folder.mkdir(parents=True, exist_ok=True)
    for name, (rate, frames) in CLIPS.items():
        write_clip(clips / f"{name}.mp4", rate, frames)
    monitor.write_bytes(edid())


if __name__ == "__main__":
    main()
