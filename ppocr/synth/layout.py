"""Setting a line's glyphs side by side as a foreground mask, with the clutter around it."""

from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ppocr.synth.faces import EM, Glyph
from ppocr.synth.styles import Style

PAD = 24  # room around the foreground
_ROTATED_IN_VERTICAL, _SHIFTED_IN_VERTICAL = "（）()《》〈〉「」『』【】〔〕—…～", "，。、：；！？"


class LineMask(NamedTuple):
    """`mask` holds the text, which spans `left` to `right` and `top` to `bottom`."""

    mask: np.ndarray
    left: int
    top: int
    right: int
    bottom: int


def to_vertical_form(character: str, glyph: Glyph, centers_punctuation: bool) -> Glyph:
    """A glyph of a vertical line that is laid flat, so that upright glyphs are rotated to the left.

    Brackets and dashes rotate with the line. Stops and commas sit in the top right of their em square, unless
    `centers_punctuation`, as in Taiwan.
    """
    height, width = glyph.mask.shape
    if character in _ROTATED_IN_VERTICAL:
        return glyph._replace(top=glyph.top + round(0.38 * EM))
    if character in _SHIFTED_IN_VERTICAL and not centers_punctuation:
        return Glyph(np.rot90(glyph.mask), round(0.08 * EM), round(-0.42 * EM), EM)
    advance = max(height + 0.15 * EM, 0.9 * glyph.advance)
    return Glyph(np.rot90(glyph.mask), round(advance - height) // 2, -width // 2, advance)


def _transform_glyph(glyph: Glyph, scale: float, angle: float, lift: int) -> Glyph:
    height, width = glyph.mask.shape
    padding = 4
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1) * scale
    matrix[:, 2] += padding
    mask = cv2.warpAffine(glyph.mask, matrix, (round(width * scale) + 2 * padding, round(height * scale) + 2 * padding))
    x, y, width, height = cv2.boundingRect(mask)
    if not width:
        return glyph
    left, top = round(glyph.left * scale) + x - padding, round(glyph.top * scale) + y - padding - lift
    return Glyph(mask[y : y + height, x : x + width], left, top, glyph.advance * scale)


def set_line(glyphs: Sequence[Glyph | None], style: Style, vertical: bool, random: Random) -> LineMask:
    """None in `glyphs` is a space. Those of a `vertical` line are from `to_vertical_form`."""
    if not vertical and random.random() < style.unsteady:
        gauss = random.gauss
        glyphs = [
            g and _transform_glyph(g, random.uniform(0.85, 1.1), gauss(0, 5), round(gauss(0, 1.5))) for g in glyphs
        ]
    elif not vertical and random.random() < style.two_sizes:  # a large initial, or a word that stands out
        split, scale = random.choice((1, random.randint(0, len(glyphs)))), random.uniform(0.6, 0.85)
        glyphs = [g and (_transform_glyph(g, scale, 0, 0) if k >= split else g) for k, g in enumerate(glyphs)]
    spread = random.random() < (0.08 if len(glyphs) < 16 else 0.02)
    tracking = EM * (
        random.uniform(0.08, random.choice((0.4, 0.4, 0.6, 0.6, 1.1, 2))) if spread else random.uniform(-0.04, 0.07)
    )
    usual = sum(glyph.advance for glyph in glyphs if glyph) / max(sum(map(bool, glyphs)), 1)
    if not spread and random.random() < 0.25:  # kerned and set tight, until letters touch
        tracking = -usual * random.uniform(0.02, 0.16 if usual < 0.75 * EM else 0.08)
    pen, placed = 0.0, []
    for glyph in glyphs:
        if glyph is None:
            pen += usual * random.uniform(0.4 if tracking < 0.03 * EM else 0.5, 1.1) + 2 * max(tracking, 0)
        else:
            placed.append((round(pen) + glyph.left, glyph.top, glyph.mask))
            pen += glyph.advance + tracking
    if not placed:
        placed = [(0, 0, np.zeros((EM, random.randint(EM // 2, 6 * EM)), np.uint8))]
    left, right = min(x for x, _, _ in placed), max(x + mask.shape[1] for x, _, mask in placed)
    top, bottom = min(y for _, y, _ in placed), max(y + mask.shape[0] for _, y, mask in placed)
    if bottom - top < 0.45 * EM:  # a dash or a full stop is cropped with the room of its line
        top, bottom = min(top, -round(0.6 * EM)), max(bottom, 0)
    canvas = np.zeros((bottom - top + 2 * PAD, right - left + 2 * PAD), np.uint8)
    for x, y, mask in placed:
        x, y = x - left + PAD, y - top + PAD
        region = canvas[y : y + mask.shape[0], x : x + mask.shape[1]]
        np.maximum(region, mask, out=region)
    return LineMask(canvas, PAD, PAD, PAD + right - left, PAD + bottom - top)


def add_clutter(line: LineMask, style: Style, random: Random) -> None:
    """Draw slivers of neighboring lines and words, made of the line's own shapes, and rules."""
    mask, left, top, right, bottom = line
    height = bottom - top
    if random.random() < style.neighbors:
        band = mask[top:bottom]
        for above in random.choice(((True,), (False,), (True, False))):
            gap = random.randint(2, 12)
            depth, shift = min(PAD - gap, height), random.randrange(mask.shape[1])
            if above:
                mask[top - gap - depth : top - gap] = np.roll(band[-depth:, ::-1], shift, 1)
            else:
                mask[bottom + gap : bottom + gap + depth] = np.roll(band[:depth, ::-1], shift, 1)
    if random.random() < 0.4 * style.neighbors and right - left > PAD:
        gap, depth = random.randint(3, 10), random.randint(2, 6)
        if random.random() < 0.5:
            mask[top:bottom, left - gap - depth : left - gap] = mask[top:bottom, right - depth : right]
        else:
            mask[top:bottom, right + gap : right + gap + depth] = mask[top:bottom, left : left + depth]
    if random.random() < style.rule:
        gap, thickness, tone = random.randint(1, 7), random.choice((1, 1, 2, 3)), random.randint(140, 255)
        if random.random() < 0.25:
            cv2.rectangle(mask, (left - gap - 4, top - gap - 2), (right + gap + 4, bottom + gap + 2), tone, thickness)
        else:
            y = random.choice((bottom + gap, bottom + gap - 2, top - gap - 2))
            cv2.line(mask, (0, y), (mask.shape[1], y + random.randint(-1, 1)), tone, thickness)
