"""Viewing a line: its curve, slant and perspective, and the crop that a detector or a person would make."""

import math
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ppocr.synth.faces import EM
from ppocr.synth.layout import LineMask
from ppocr.synth.styles import Style
from ppocr.synth.textures import Textures

HEIGHT = 40  # of the view, unless the text fills little of it


def _bend_line(ink: LineMask, random: Random) -> tuple[np.ndarray, np.ndarray]:
    """The mask along an arc, with glyphs standing square to it, and points on the text's new outline."""
    mask, left, top, right, bottom = ink
    width, middle = right - left, ((left + right) / 2, (top + bottom) / 2)
    sweep = min(random.uniform(0.3, 2.2), 9 * (bottom - top) / width, 0.5 * width / (bottom - top))
    radius = random.choice((1, 1, -1)) * width / sweep
    sag = math.ceil(abs(radius) * (1 - math.cos(sweep / 2)))
    center = middle[0], middle[1] + radius + (sag if radius < 0 else 0)
    x = np.arange(mask.shape[1], dtype=np.float32) - center[0]
    y = center[1] - np.arange(mask.shape[0] + sag, dtype=np.float32)[:, None]
    sign = math.copysign(1, radius)
    along, across = np.arctan2(x, sign * y) * abs(radius), radius - sign * np.sqrt(x * x + y * y)
    angles = np.linspace(-sweep / 2, sweep / 2, 5)
    radii = radius + np.array([[middle[1] - top], [middle[1] - bottom]])
    outline = np.stack([center[0] + sign * radii * np.sin(angles), center[1] - radii * np.cos(angles)], -1)
    return cv2.remap(mask, along + middle[0], across + middle[1], cv2.INTER_LINEAR), outline.reshape(-1, 2)


class Projection(NamedTuple):
    mask: np.ndarray
    text_fraction: float  # of its height that the text takes
    board: np.ndarray | None  # the corners of the sign that the text is on, if its edges show


def project_line(ink: LineMask, style: Style, square: bool, random: Random) -> Projection:
    """`square` glyphs are less often condensed."""
    mask, left, top, right, bottom = ink
    width, height, gauss, uniform = right - left, bottom - top, random.gauss, random.uniform
    outline = np.array([[left, top], [right, top], [right, bottom], [left, bottom]], np.float64)
    if width > 1.6 * height and random.random() < style.curve:
        mask, outline = _bend_line(ink, random)
    tilt = style.tilt * random.choice((0.15, 0.4, 1, 1, 2.2))
    rotation = gauss(0, tilt * min(0.11, 0.36 * height / width))
    if width < 6 * height and random.random() < 0.4 * style.curve:  # on a seal or a sash
        rotation = uniform(-0.7, 0.7)
    slant = gauss(0, 0.11 * tilt) - (uniform(0.1, 0.35) if random.random() < 0.08 else 0)
    stretch = math.exp(gauss(-0.02, 0.11) if square else gauss(-0.14 - 0.06 * tilt, 0.17 + 0.07 * style.tilt))
    if random.random() < 0.12 * style.tilt:  # a sign high up on a wall, seen from along the street
        slant, stretch = uniform(-0.65, 0.55), uniform(0.55, 1.1)
    elif square and random.random() < 0.05:
        stretch = uniform(0.6, 0.85)
    if not square and width < 8 * height and random.random() < 0.04:  # the extended faces of logos
        stretch = uniform(1.3, 2.1)
    depth = max(-0.7, min(gauss(0, 0.13 * tilt), 0.7)) / max(width, 2 * height)
    lean = -rotation if random.random() < 0.55 else 0  # a sign seen from the side slopes, but its letters stay upright
    matrix = np.array([[stretch, slant + lean, 0], [rotation, 1, 0], [depth, gauss(0, 0.03 * tilt) / height, 1]])
    matrix[:, 2] -= matrix[:, :2] @ outline.mean(0)
    points = cv2.perspectiveTransform(outline[None], matrix)[0]
    (x0, y0), (x1, y1) = points.min(0), points.max(0)
    margin = style.margin * height * random.choice((0.1, 0.5, 1, 1, 2))
    trim = height * (0.13 if random.random() < style.clipped else 0.04)
    sides = min(trim, 0.1 * (x1 - x0))
    x0, x1 = x0 - uniform(0, 2.6) * margin + uniform(0, sides), x1 + uniform(0, 2.6) * margin - uniform(0, sides)
    y0, y1 = y0 - uniform(0, 2) * margin + uniform(0, trim), y1 + uniform(0, 2) * margin - uniform(0, trim)
    if not square and height > 0.85 * EM and random.random() < 0.3 * style.clipped:  # boxed with no regard for tails
        y1 = points[:, 1].max() - height * uniform(0.1, 0.22)
    text_fraction = min(height / (y1 - y0), 1)
    rows = HEIGHT if text_fraction > 0.6 else HEIGHT + 8
    scale = rows / (y1 - y0)
    matrix = np.array([[scale, 0, -scale * x0], [0, scale, -scale * y0], [0, 0, 1]]) @ matrix
    board = None
    if len(outline) == 4 and random.random() < style.board:
        west, north, east, south = (height * uniform(0.04, 0.35) for _ in range(4))
        corners = outline + np.array([[-west, -north], [east, -north], [east, south], [-west, south]])
        board = cv2.perspectiveTransform(corners[None], matrix)[0]
    return Projection(cv2.warpPerspective(mask, matrix, (max(round(scale * (x1 - x0)), 6), rows)), text_fraction, board)


def distort_strokes(mask: np.ndarray, textures: Textures, random: Random) -> np.ndarray:
    """Strokes moved by a pixel or two, which stands in for the typefaces that the fonts do not include."""
    rows, columns = mask.shape
    max_shift = random.choice((1.3, 1.3, 1.9))
    x, y = (textures.sample_patch("wobble", mask.shape, random) * random.uniform(0.4, max_shift) for _ in range(2))
    x += np.arange(columns, dtype=np.float32)
    y += np.arange(rows, dtype=np.float32)[:, None]
    return cv2.remap(mask, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
