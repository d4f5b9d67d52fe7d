"""Lines as screens and printers give them: hinted and kerned at their real size, with little damage."""

import functools
import itertools
import math
from collections.abc import Sequence
from random import Random

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from ppocr.synth.faces import FontFace
from ppocr.synth.textures import Textures
from ppocr.text.charset import is_han, is_wide

_SHIFTED = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ₀₁₂₃₄₅₆₇₈₉", "0123456789+-n0123456789", strict=True))
_BOXES = "□☑"
# The scale and the drop, in font sizes, of characters that are made from ordinary digits.
_SUPERSCRIPTS_AND_SUBSCRIPTS = {c: (0.66, 0.18 if "₀" <= c <= "₉" else -0.36) for c in _SHIFTED}
_OLD_STYLE = dict.fromkeys("012", (0.76, 0)) | dict.fromkeys("34579", (1, 0.17))


@functools.lru_cache(maxsize=600)
def _load_font(face: FontFace, size: int) -> ImageFont.FreeTypeFont:
    return ImageFont.FreeTypeFont(face.path, size, face.index)


def _draw_tick(pen: ImageDraw.ImageDraw, middle: np.ndarray, side: float, size: int, random: Random) -> None:
    """A tick in the box with this `middle` and `side`. One made by hand often overshoots it."""
    uniform = random.uniform
    extent = random.choice((side * uniform(0.55, 0.9), size * uniform(0.7, 1.2), size * uniform(0.7, 1.2)))
    foot = middle + np.array([side * uniform(-0.2, 0.2), extent * uniform(0.3, 0.6)])
    arms = np.array([[-uniform(0.15, 0.35), -uniform(0.25, 0.55)], [0, 0], [uniform(0.25, 0.7), -1]])
    pen.line((foot + extent * arms).ravel().tolist(), 255, max(round(size * uniform(0.03, 0.09)), 1))


def _draw_text(text: str, faces: Sequence[FontFace], size: int, cell: int, aliased: bool, random: Random) -> np.ndarray:
    """A mask with the baseline `3 * size` down. If `cell` is not 0, each character is in a box that wide."""
    canvas = Image.new("L", (max(cell, round(1.5 * size)) * len(text) + 4 * size, 5 * size))
    pen, x, y = ImageDraw.Draw(canvas), 2 * size + random.random(), 3 * size
    pen.fontmode = "1" if aliased else "L"
    moved: dict[str, tuple[float, float]] = {}
    if random.random() < 0.5:  # as word processors make them
        moved |= _SUPERSCRIPTS_AND_SUBSCRIPTS
    if text.isascii() and random.random() < 0.07:
        moved |= _OLD_STYLE
    box = size * random.uniform(0.45, 0.85) * (random.random() < 0.65)  # its side, unless it comes from a font
    glue = size / 4 * (is_wide(max(text)) and not cell and random.random() < 0.4)  # and part Han from Latin a little
    justified = text.isascii() and text != text.upper() and random.random() < 0.45
    space = size * random.choice((0.16, 0.18, 0.2, 0.22, 0.4, 0.55))

    def get_run_key(k: int) -> tuple[FontFace, tuple[float, float], int]:
        """Neighbours that look alike are set as one run."""
        if cell or (box and text[k] in _BOXES):
            group = -1 - k
        else:
            group = text[k] == " " if justified else bool(glue) and is_han(text[k])
        return faces[k], moved.get(text[k], (1, 0)), group

    rule, gap = random.randint(90, 255), random.choice((0, 0, size // 6))
    for (face, (scale, shift), _), group in itertools.groupby(range(len(text)), get_run_key):
        indices = list(group)
        pair = text[max(indices[0] - 1, 0) : indices[0] + 1]
        x += glue * (pair.isalnum() and is_han(pair[0]) != is_han(pair[-1]))
        run = "".join(_SHIFTED.get(text[k], text[k]) if shift else text[k] for k in indices)
        if box and run in _BOXES:
            middle = np.array([x + size / 2, y - 0.36 * size])
            pen.rectangle([*(middle - box / 2), *(middle + box / 2)], None, 255, max(size // 18, 1))
            if run == "☑":
                _draw_tick(pen, middle, box, size, random)
            x += size
            continue
        font = _load_font(face, round(scale * size))
        advance = font.getlength(run, pen.fontmode)
        if justified and run == " " and advance < 0.4 * size:  # a typewriter's space is wider, and does not give
            advance = space
        if cell:
            pen.rectangle((round(x), y - round(1.05 * size), round(x) + cell - gap, y + size // 3), None, rule)
        pen.text((x + (cell - gap - advance) / 2 if cell else x, y + round(shift * size)), run, 255, font, "ls")
        x += cell or advance
    return np.array(canvas)[:, : round(x) + 2 * size]


def _draw_stamp(shape: tuple[int, ...], mask: np.ndarray, size: int, random: Random) -> np.ndarray:
    """Part of a round seal: its rim, and lettering made of the line's own shapes."""
    center, radius = (random.randrange(shape[1]), random.randrange(shape[0])), round(size * random.uniform(1.2, 3.5))
    matrix = cv2.getRotationMatrix2D(center, random.uniform(25, 155), 0.8)
    disc = cv2.circle(np.zeros(shape, np.uint8), center, radius, 255, -1)
    lettering = cv2.warpAffine(mask, matrix, shape[::-1]) & disc
    return cv2.circle(lettering, center, radius, 255, max(size // 10, 1), cv2.LINE_AA)


def _sample_margins(size: int, random: Random) -> tuple[int, ...]:
    """Left, top, right and bottom. The reader trims wider ones."""
    usual = size * random.choice((0.02, 0.06, 0.1, 0.1, 0.15, 0.15, 0.22, 0.35))
    return tuple(round(usual * random.uniform(0.4, 1.6) * k - random.random() * 0.04 * size) for k in (1.5, 1, 1.5, 1))


def typeset_line(
    text: str, faces: Sequence[FontFace], segments: bool, textures: Textures, random: Random
) -> np.ndarray:
    """A gray uint8 image of `text`, whose every character is set in the face at its index in `faces`."""
    uniform, dense = random.uniform, is_wide(max(text))
    size = round((11.5 if dense or segments else 10) * 3.6 ** random.random() ** 1.3)
    boxed = text.isalnum() and not text.isalpha() and len(text) < 12 and size > 15 and random.random() < 0.3
    cell, aliased = round(size * uniform(1, 1.5)) * boxed, 12 <= size <= 17 and random.random() < 0.15
    mask = _draw_text(text, faces, size, cell, aliased, Random(seed := random.random()))
    if segments and random.random() < 0.6:  # the unlit segments of a liquid crystal
        unlit = _draw_text("".join("8" if c.isdigit() else c for c in text), faces, size, cell, aliased, Random(seed))
        mask[:, : unlit.shape[1]] |= (unlit[:, : mask.shape[1]] * uniform(0.06, 0.25)).astype(np.uint8)
    x, y, width, height = cv2.boundingRect(mask)
    if random.random() < 0.07 and "_" not in text:
        row, start = 3 * size + round(size * uniform(0.08, 0.25)), random.choice((0, x, x))
        mask[row : row + max(size // 16, 1), start : x + width + random.choice((0, size))] = 255
    if width > size and random.random() < 0.15:
        matrix = cv2.getRotationMatrix2D((x + width / 2, y), math.degrees(uniform(-0.3, 0.3) * size / width), 1)
        matrix[0, 1] -= uniform(0.15, 0.25) * (random.random() < 0.25)  # a slant in place of italics
        matrix[0, 2] += (x + width / 2) - matrix[0] @ (x + width / 2, 3 * size, 1)
        mask = cv2.warpAffine(mask, matrix, mask.shape[::-1], flags=cv2.INTER_CUBIC)
        x, y, width, height = cv2.boundingRect(mask)
    top, bottom = y, y + height
    if height < 0.6 * size or random.random() < 0.25:  # cropped to the line's room, not to its foreground
        top, bottom = min(top, round(2.25 * size)), max(bottom, round(3 * size + size * uniform(0, 0.2)))
    west, north, east, south = _sample_margins(size, random)
    box = np.s_[max(top - north, 0) : bottom + south, max(x - west, 0) : x + max(width + east, 4)]
    alpha = (mask[box] * np.float32(1 / 255)) ** uniform(0.6, 1.5)
    if random.random() < 0.2:  # sub-pixel rendering, or a thicker stroke
        alpha = np.minimum(cv2.GaussianBlur(alpha, (3, 1), uniform(0.4, 0.9)) * uniform(1, 1.6), 1)
    background, foreground = np.zeros_like(alpha), np.ones_like(alpha)
    if random.random() < 0.07:  # a highlighted or selected stretch
        start, end = sorted(random.randrange(alpha.shape[1]) for _ in range(2))
        selected = random.random() < 0.5
        background[:, start:end], foreground[:, start:end] = (
            (uniform(0.5, 0.9), 0) if selected else (uniform(0.08, 0.4), 1)
        )
    if random.random() < 0.07:
        background = np.maximum(
            background, _draw_stamp(alpha.shape, mask[box], size, random) * np.float32(uniform(0.25, 0.7) / 255)
        )
    if random.random() < 0.1 and "|" not in text:  # the rules of a table, along the crop's edges
        thickness, tone = max(size // 16, 1), uniform(0.3, 1)
        for side in random.sample(
            (background, background[::-1], background.T, background.T[::-1]), random.randint(1, 3)
        ):
            side[:thickness] = tone
    if random.random() < 0.03:  # a diagonal watermark
        matrix = cv2.getRotationMatrix2D((0, 0), uniform(20, 50), uniform(1, 2))
        lettering = cv2.warpAffine(alpha, matrix, alpha.shape[::-1], borderMode=cv2.BORDER_WRAP)
        background = np.maximum(background, lettering * np.float32(uniform(0.1, 0.35)))
    return _simulate_copying(background + alpha * (foreground - background), size, textures, random)


def draw_empty_cell(textures: Textures, random: Random) -> np.ndarray:
    """Paper with no text, and perhaps the rules of a table along its edges."""
    rows = random.randint(20, 48)
    image = np.zeros((rows, round(rows * random.uniform(1, 8))), np.float32)
    for side in random.sample((image, image[::-1], image.T, image.T[::-1]), random.randint(0, 4)):
        side[(gap := random.randint(0, 4)) : gap + random.randint(1, 2)] = random.uniform(0.3, 1)
    return _simulate_copying(image, rows, textures, random)


def _simulate_copying(image: np.ndarray, size: int, textures: Textures, random: Random) -> np.ndarray:
    """Half stay as a screenshot leaves them. The others are rescaled, scanned or compressed."""
    uniform = random.uniform
    if copied := random.random() < 0.5:
        scale = uniform(max(0.6, 11 / size), 1.3)
        image = cv2.resize(image, None, fx=scale * uniform(0.85, 1.12), fy=scale, interpolation=cv2.INTER_LINEAR)
        image = cv2.GaussianBlur(image, (0, 0), uniform(0.1, 0.04 * size * scale))
        image += textures.sample_patch("grain", image.shape, random) * uniform(0, 0.06)
        if size * scale > 19 and random.random() < 0.2:  # a fax
            image = (image > uniform(0.3, 0.5) * image.max()).astype(np.float32)
    contrast = uniform(170, 255) if random.random() < 0.8 else uniform(50, 170)
    gray = np.clip(255 - uniform(0, 255 - contrast) - contrast * image, 0, 255).astype(np.uint8)
    if copied and random.random() < 0.6:
        quality = cv2.IMWRITE_JPEG_QUALITY, random.randint(45, 95)
        gray = cv2.imdecode(cv2.imencode(".jpg", gray, quality)[1], cv2.IMREAD_GRAYSCALE)
    return ~gray if random.random() < 0.18 else gray
