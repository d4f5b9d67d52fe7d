"""Rows of like tiles, which resemble large text and are not: icons with captions, keys and badges."""

import string
from collections.abc import Iterator
from random import Random

import cv2
import numpy as np

from ppocr.synth.pages import degradation
from ppocr.synth.pages.assets import Assets
from ppocr.synth.pages.canvas import Box, Canvas, Color, sample_color, sample_contrasting_color
from ppocr.synth.pages.lettering import set_line

_SIDE = 640


def _draw_background(assets: Assets, random: Random) -> Canvas:
    if random.random() < 0.5:
        return Canvas.create_blank(_SIDE, _SIDE, sample_color(random))
    return Canvas(cv2.GaussianBlur(assets.sample_background(_SIDE, _SIDE, random), (0, 0), random.uniform(1, 8)))


def _iterate_tiles(side: int, across: int, down: int, random: Random) -> Iterator[Box]:
    margin, stagger = random.randint(8, 60), random.choice((0, 0, across // 3))
    for row, top in enumerate(range(margin, _SIDE - down, down)):
        for left in range(margin + stagger * (row % 3), _SIDE - across, across):
            if random.random() < 0.92:
                yield Box(left, top, left + side, top + side)


def _draw_rounded_square(side: int, roundness: float) -> np.ndarray:
    radius = max(round(side * roundness / 2) - 1, 1)
    square = np.array([[1, 1], [1, -1], [-1, -1], [-1, 1]]) * (side // 2 - radius - 1) + side // 2
    mask = cv2.fillPoly(np.zeros((side, side), np.uint8), [square], 255)
    return cv2.polylines(mask, [square], True, 255, 2 * radius, cv2.LINE_AA)


def draw_launcher(assets: Assets, random: Random) -> Canvas:
    """A phone's home screen, a desktop, or a shop's shelf of thumbnails."""
    canvas, han, side = _draw_background(assets, random), random.random() < 0.6, random.randint(30, 90)
    font = assets.sample_font(han, "plain", max(side * random.uniform(0.19, 0.3), 9), random)
    across, tile = round(side * random.uniform(1.2, 1.7)), _draw_rounded_square(side, random.choice((0.1, 0.4, 0.4, 1)))
    for box in _iterate_tiles(side, across, round(side * random.uniform(1.15, 1.4) + 1.3 * font.size), random):
        fill = sample_color(random)
        if random.random() < 0.25:
            canvas.paint_mask(tile, box.left, box.top, assets.sample_background(side, side, random))
        else:
            canvas.paint_mask(tile, box.left, box.top, fill)
            inner = box.shrink_by(side * random.uniform(0.12, 0.25))
            canvas.paint_mask(
                assets.sample_icon(inner.width, random), inner.left, inner.top, sample_contrasting_color(fill, random)
            )
        if line := set_line(assets.sample_phrase(han, random), font, across - 1.2 * font.size):
            below = box._replace(top=box.bottom + round(font.size * 0.3), bottom=box.bottom + round(font.size * 1.3))
            foreground: Color = (20,) * 3 if sum(canvas.get_mean_color(below)) > 400 else (250,) * 3
            canvas.write_line(line, box.left + (side - line.width) / 2, below.top, foreground)
    return degradation.photograph_page(canvas, assets, random) if random.random() < 0.25 else canvas


def draw_keys(assets: Assets, random: Random) -> Canvas:
    """A keyboard, a keypad or a calendar, with one character or short word on each tile."""
    canvas, han, side = _draw_background(assets, random), random.random() < 0.25, random.randint(28, 80)
    font = assets.sample_font(
        han, random.choice(("plain", "plain", "any")), max(side * random.uniform(0.25, 0.45), 11), random
    )
    pitch, tile = round(side * random.uniform(1.08, 1.4)), _draw_rounded_square(side, random.choice((0.1, 0.3, 1)))
    fill = sample_contrasting_color(canvas.get_mean_color(canvas.box), random, 30)
    foreground, align = sample_contrasting_color(fill, random, 85), random.choice((0.5, 0.5, 0.3))
    for box in _iterate_tiles(side, pitch, pitch, random):
        canvas.paint_mask(tile, box.left, box.top, fill)
        text = random.choice(string.ascii_uppercase + string.digits)
        if han or random.random() < 0.15:
            text = assets.sample_phrase(han, random)[: 1 if han else 4]
        if line := set_line(text, font, 0.7 * side):
            canvas.write_line(
                line, box.left + align * (side - line.width), box.top + align * (side - line.height), foreground
            )
    return degradation.photograph_page(canvas, assets, random) if random.random() < 0.5 else canvas
