"""Pictures to train on: dead leaves, text, line art, smooth fields and a few free photographs.

A scene is RGB from 0 to 1, drawn at twice the size of the frames that are filmed of it.
"""

import functools
import string
from collections.abc import Callable
from pathlib import Path

import cv2
import matplotlib
import numpy as np
import skimage.data
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont

Picture = NDArray[np.float32]

FRAME = 384
SCENE = 2 * FRAME + 96

# scikit-image ships these in its wheel. models/README.md credits their makers.
PHOTOGRAPHS = (
    "astronaut",
    "brick",
    "camera",
    "chelsea",
    "coffee",
    "grass",
    "gravel",
    "hubble_deep_field",
    "rocket",
)


def floats(values: object) -> Picture:
    return np.asarray(values, dtype=np.float32)


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


@functools.cache
def photographs() -> list[Picture]:
    pictures = (floats(getattr(skimage.data, name)()) / 255 for name in PHOTOGRAPHS)
    return [floats(each if each.ndim == 3 else np.dstack([each] * 3)) for each in pictures]


def field(rng: Generator, cells: int, channels: int = 1) -> Picture:
    """Smooth noise of about unit variance, with so many cells along each side of a scene."""
    coarse = rng.standard_normal((cells, cells, channels), dtype=np.float32)
    smooth = cv2.resize(coarse, (SCENE, SCENE), interpolation=cv2.INTER_CUBIC)
    return floats(smooth).reshape(SCENE, SCENE, channels)


@functools.cache
def textures() -> Picture:
    """Grey textures side by side: the photographs' fine detail, and noise of several spectra."""
    rng = np.random.default_rng(0)
    greys = [cv2.resize(each.mean(axis=2), (SCENE, SCENE)) for each in photographs()]
    tiles = [grey - cv2.GaussianBlur(grey, (0, 0), 12) for grey in greys]
    for slope in (0.2, 0.5, 0.8, 1.1):
        octaves = (field(rng, cells)[..., 0] / cells**slope for cells in (27, 54, 108, 216, 432))
        tiles.append(floats(sum(octaves)))
    return floats(np.hstack([tile / tile.std() for tile in tiles]))


def colors(rng: Generator, count: int) -> Picture:
    """A palette, whose contrast and saturation vary from scene to scene."""
    grey = rng.uniform(0.15, 0.8) + rng.normal(0, log_uniform(rng, 0.04, 0.35), (count, 1))
    tint = rng.normal(0, 0.06, 3) + rng.normal(0, log_uniform(rng, 0.01, 0.2), (count, 3))
    return floats(np.clip(grey + tint, 0, 1))


def leaf_numbers(rng: Generator, count: int) -> NDArray[np.uint16]:
    """The leaf that lies on top at each place. Radii follow a power law, as in natural scenes."""
    numbers = np.zeros((SCENE, SCENE), np.uint16)
    smallest = log_uniform(rng, 3, 24)
    radii = np.minimum(smallest / np.sqrt(rng.uniform(0, 1, count)), SCENE / 3)
    radii[:12] = rng.uniform(SCENE / 10, SCENE / 2, 12)
    lean, disorder = rng.uniform(0, 180) * rng.integers(2), rng.choice([0, 4, 90])

    for number, radius in enumerate(radii):
        x, y = rng.uniform(0, SCENE, 2)
        stretch = log_uniform(rng, 1, 8)
        width, height = 2 * radius * stretch, max(2 * radius / stretch, 1)
        box = ((x, y), (width, height), lean + rng.normal(0, disorder))
        match rng.integers(3):
            case 0:
                cv2.ellipse(numbers, box, (number,), -1)
            case 1:
                cv2.fillConvexPoly(numbers, cv2.boxPoints(box).astype(np.int32), (number,))
            case _:
                corners = rng.normal((x, y), radius, (rng.integers(3, 7), 2))
                cv2.fillPoly(numbers, [corners.astype(np.int32)], (number,))

    bend = field(rng, int(rng.integers(6, 80)), 2) * rng.choice([0, 1.5, 4])
    places = (np.indices(numbers.shape) + bend.transpose(2, 0, 1)).round().astype(int)
    rows, columns = np.clip(places, 0, SCENE - 1)
    return np.asarray(numbers[rows, columns], dtype=np.uint16)


def dead_leaves(rng: Generator) -> Picture:
    """Overlapping shapes, each with its own colour, shading and texture."""
    count = int(log_uniform(rng, 60, 2000))
    numbers = leaf_numbers(rng, count)
    y, x = np.indices(numbers.shape, dtype=np.float32)

    def each(values: object) -> Picture:
        return floats(values)[numbers]

    angle, zoom = rng.uniform(0, 2 * np.pi, count), rng.uniform(0.4, 1.3, count)
    cos, sin = each(np.cos(angle) * zoom), each(np.sin(angle) * zoom)
    across = cos * x - sin * y + each(rng.uniform(0, textures().shape[1], count))
    texture = cv2.remap(
        textures(), across, sin * x + cos * y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP
    )
    shade = texture * each(rng.exponential(log_uniform(rng, 0.003, 0.09), count))
    shade += field(rng, int(rng.integers(5, 40)))[..., 0] * each(rng.normal(0, 0.04, count))
    return floats(each(colors(rng, count)) + shade[..., None])


def line_art(rng: Generator) -> Picture:
    """Flat cels with inked outlines and loose strokes."""
    count = int(log_uniform(rng, 20, 200))
    numbers = leaf_numbers(rng, count)
    pen = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (int(rng.integers(2, 7)),) * 2)
    ink = (cv2.morphologyEx(numbers, cv2.MORPH_GRADIENT, pen) > 0).astype(np.uint8)
    for _ in range(rng.integers(60)):
        steps = rng.normal(0, 5, 2) + rng.normal(0, 0.7, (30, 2)).cumsum(axis=0)
        stroke = (rng.uniform(0, SCENE, 2) + steps.cumsum(axis=0)).astype(np.int32)
        cv2.polylines(ink, [stroke], False, (1,), int(rng.integers(1, 5)))
    return floats(colors(rng, count)[numbers] * (1 - ink[..., None] * rng.uniform(0.5, 1)))


def smooth(rng: Generator) -> Picture:
    """Skies, walls and what is out of focus."""
    light = field(rng, int(log_uniform(rng, 2, 60))) * log_uniform(rng, 0.01, 0.2)
    return floats(colors(rng, 1)[0] + light + field(rng, 3, 3) * 0.03)


def text(rng: Generator) -> Picture:
    """Lines of random words, on paper or over a picture."""
    fonts = sorted(Path(matplotlib.get_data_path(), "fonts/ttf").glob("DejaVuS*.ttf"))
    fonts = [font for font in fonts if "Display" not in font.name]
    letters = list(string.ascii_lowercase * 3 + string.ascii_uppercase + "0123456789.,-" + " " * 16)
    mask, top = Image.new("L", (SCENE, SCENE)), 0
    while top < SCENE:
        size = int(log_uniform(rng, 18, 110))
        font = ImageFont.truetype(fonts[rng.integers(len(fonts))], size)
        words = "".join(rng.choice(letters, 2 * SCENE // size))
        ImageDraw.Draw(mask).text((0, top), words, 255, font)
        top += int(size * rng.uniform(1.1, 2.5))

    paper = (smooth, smooth, dead_leaves)[rng.integers(3)](rng)
    ink = rng.uniform(0, 0.3, 3) + (0.7 if paper.mean() < 0.5 else 0)
    return floats(paper + (floats(ink) - paper) * floats(mask)[..., None] / 255)


def photograph(rng: Generator) -> Picture:
    """A photograph that is turned, tinted and mirrored about its edges."""
    source = photographs()[rng.integers(len(PHOTOGRAPHS))]
    centre = rng.uniform(0.2, 0.8, 2) * source.shape[1::-1]
    angle = rng.uniform(0, 360) if rng.random() < 0.5 else 0
    turn = cv2.getRotationMatrix2D(tuple(centre), angle, log_uniform(rng, 0.9, 3.2))
    turn[:, 2] += SCENE / 2 - centre
    placed = cv2.warpAffine(
        source, turn, (SCENE, SCENE), flags=cv2.INTER_LANCZOS4, borderMode=cv2.BORDER_REFLECT
    )
    gain = floats(rng.uniform(0.4, 1.1) * rng.uniform(0.85, 1.15, 3))
    return floats(placed[..., rng.permutation(3)] * gain + rng.uniform(0, 0.1))


KINDS: dict[Callable[[Generator], Picture], float] = {
    dead_leaves: 0.42,
    photograph: 0.3,
    line_art: 0.1,
    text: 0.1,
    smooth: 0.08,
}


def scene(rng: Generator) -> Picture:
    """A scene of any kind, as a lens gives it: more or less soft, and in part out of focus."""
    picture = list(KINDS)[rng.choice(len(KINDS), p=list(KINDS.values()))](rng)
    picture = floats(cv2.GaussianBlur(picture, (0, 0), log_uniform(rng, 0.35, 2.5)))
    if rng.random() < 0.35:
        # Concrete, sand and far foliage are as fine as the pixels, and must not pass for noise.
        grit = field(rng, int(log_uniform(rng, 250, 700))) * log_uniform(rng, 0.01, 0.12)
        picture += grit * np.clip(0.7 + field(rng, int(rng.integers(3, 30))) / 2, 0, 2)
    if rng.random() < 0.3:
        far = cv2.GaussianBlur(picture, (0, 0), log_uniform(rng, 1.5, 7))
        picture += (far - picture) * np.clip(0.5 + field(rng, 4), 0, 1)
    if rng.random() < 0.3:
        # Cameras sharpen.
        picture += (picture - cv2.GaussianBlur(picture, (0, 0), 2)) * rng.uniform(0.2, 1.2)
    return picture


def speckled(rng: Generator, picture: Picture) -> Picture:
    """Under flecks of a few colours, as of paint, gravel, fur or far flowers. Unlike noise, they
    are opaque, and their colour goes with their brightness."""
    fineness, coats = log_uniform(rng, 130, 520), int(rng.integers(1, 7))
    sharpness, strength = log_uniform(rng, 0.3, 4), log_uniform(rng, 0.12, 1)
    tints = rng.normal(0, log_uniform(rng, 0.03, 0.3), (coats, 3))
    for color in floats(np.clip(rng.uniform(0.1, 0.9, (coats, 1)) + tints, 0, 1)):
        cells = (fineness * np.exp(rng.normal(0, 0.35, 2))).astype(int)
        white = rng.standard_normal(tuple(cells), dtype=np.float32)
        flecks = cv2.resize(white, (SCENE, SCENE), interpolation=cv2.INTER_CUBIC)[..., None]
        crowding = field(rng, int(log_uniform(rng, 4, 90))) * rng.uniform(0.1, 0.8)
        cover = np.clip(0.5 + (flecks + crowding - rng.uniform(0, 1.4)) * sharpness, 0, 1)
        picture = floats(picture + (color - picture) * cover * strength)
    return floats(cv2.GaussianBlur(picture, (0, 0), log_uniform(rng, 0.3, 1.2)))


def paved(rng: Generator, picture: Picture) -> Picture:
    """Covered from edge to edge with grains of a few colours, as terrazzo or sprayed paint is."""
    count, cells = int(rng.integers(2, 7)), int(log_uniform(rng, 140, 430))
    palette = floats(rng.normal(0, log_uniform(rng, 0.03, 0.2), (count, 3)))
    grains = palette[rng.integers(count, size=(cells, cells))]
    cover = cv2.resize(grains, (SCENE, SCENE), interpolation=cv2.INTER_NEAREST)
    ground = rng.uniform(0.25, 0.7) + (picture - picture.mean()) * rng.uniform(0, 0.7)
    softened = cv2.GaussianBlur(floats(ground + cover), (0, 0), log_uniform(rng, 0.3, 1.3))
    return floats(np.clip(softened, 0, 1))


def mottled(rng: Generator, picture: Picture) -> Picture:
    """As grass, bark or leaves are from afar: brightness that changes from pixel to pixel, in
    colours that change less often. Unlike a tape's noise, it spares some parts of the picture."""

    def grain(cells: float, stretch: float, channels: int) -> Picture:
        shape = int(cells * stretch), int(cells / stretch), channels
        white = rng.standard_normal(shape, dtype=np.float32)
        return floats(cv2.resize(white, (SCENE, SCENE), interpolation=cv2.INTER_CUBIC))

    light, tint = log_uniform(rng, 0.008, 0.09), log_uniform(rng, 0.003, 0.05)
    stretch, fineness = np.exp(rng.normal(0, 0.25)), log_uniform(rng, 200, 600)
    change = np.zeros_like(picture)
    for coarseness in (1, 2.2, 5):
        shade = grain(fineness / coarseness, stretch, 1)[..., None]
        change += shade * light * (1 if coarseness == 1 else rng.uniform(0, 1))
        change += shade * floats(rng.normal(0, 0.15 * light, 3))
        change += grain(fineness / coarseness / rng.uniform(2.2, 4), stretch, 3) * tint / 1.5
    presence = np.clip(1 + field(rng, int(log_uniform(rng, 4, 16))) * rng.uniform(0.5, 1), 0, 2)
    return floats(np.clip(picture + change * presence, 0, 1))


def film(rng: Generator, picture: Picture, frames: int) -> Picture:
    """Frames of a scene, from a camera that pans, rolls and zooms a little."""
    middle = SCENE / 2
    pan, roll, zoom = (rng.normal(0, spread, 2) for spread in (3, 0.2, 0.003))
    shots = []
    for time in range(frames):
        move = cv2.getRotationMatrix2D((middle, middle), roll[0] * time, 1 + zoom[0] * time)
        move[:, 2] += pan * time + FRAME - middle
        moved = cv2.warpAffine(picture, move, (2 * FRAME,) * 2, borderMode=cv2.BORDER_REFLECT)
        shots.append(cv2.resize(moved, (FRAME, FRAME), interpolation=cv2.INTER_AREA))
    return floats(np.clip(shots, 0, 1))
