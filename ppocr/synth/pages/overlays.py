"""What is added to a finished page: stamps, tiled watermarks and notes up the margin."""

import math
from dataclasses import replace

import cv2
import numpy as np

from ppocr.synth.pages import degradation
from ppocr.synth.pages.blocks import Blocks
from ppocr.synth.pages.canvas import IGNORED, Box, Canvas, Color, DrawnLine
from ppocr.synth.pages.lettering import set_line

_UNIT_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


def _multiply_color(canvas: Canvas, mask: np.ndarray, color: Color) -> None:
    """Print `color` through a page-sized mask, as a transparent ink that only darkens."""
    layer = Canvas.create_blank(canvas.box.width, canvas.box.height, (255, 255, 255))
    layer.paint_mask(mask, 0, 0, color)
    canvas.image = cv2.multiply(canvas.image, layer.image, scale=1 / 255)


def draw_stamp(blocks: Blocks) -> None:
    """A round seal. Its lettering is background where it touches the page's text, and is ignored elsewhere."""
    canvas, random = blocks.canvas, blocks.random
    radius, mask = round(blocks.em * random.uniform(2.5, 6)), np.zeros(canvas.image.shape[:2], np.uint8)
    center = np.array([random.randrange(canvas.box.width), random.randrange(canvas.box.height)])
    cv2.circle(mask, center.tolist(), radius, 255, max(radius // 25, 1), cv2.LINE_AA)
    star_angles = np.arange(5) * 0.8 * math.pi
    star = center + 0.3 * radius * np.stack([np.sin(star_angles), -np.cos(star_angles)], axis=1)
    for tip in star:
        cv2.fillConvexPoly(mask, np.array([tip, *(star[:3] - center) * 0.4 + center], np.int32), 255)
    occupied = np.zeros_like(mask)
    for line in canvas.lines:
        cv2.fillPoly(occupied, [line.points.astype(np.int32)], 1)
    font = replace(blocks.assets.sample_font(blocks.han, "plain", 0.3 * radius, random), stretch=0.75)
    start = random.gauss(-115, 25)
    for index, character in enumerate(blocks.assets.sample_prose(blocks.han, 14, random)[:14]):
        if not (glyph := set_line(character, font, radius)):
            continue
        angle = start + 18 * index
        matrix = cv2.getRotationMatrix2D((glyph.width / 2, glyph.height / 2), -angle, 1)
        position = center + 0.76 * radius * np.array([math.sin(math.radians(angle)), -math.cos(math.radians(angle))])
        matrix[:, 2] += position - (glyph.width / 2, glyph.height / 2)
        mask |= cv2.warpAffine(glyph.mask, matrix, mask.shape[::-1])
        square = position + 1.3 * font.size * _UNIT_SQUARE
        (left, top), (right, bottom) = square[::2].clip(0).astype(int)
        if not occupied[top:bottom, left:right].any():
            canvas.lines.append(DrawnLine(IGNORED, square))
    color = random.choice(((40, 30, 220), (70, 60, 235), (110, 100, 240), (200, 70, 50)))
    _multiply_color(canvas, cv2.convertScaleAbs(mask, alpha=random.uniform(0.55, 1)), color)


def draw_tiled_watermark(blocks: Blocks) -> None:
    """Faint diagonal lettering that repeats over the page. It is background."""
    canvas, random = blocks.canvas, blocks.random
    font = blocks.assets.sample_font(blocks.han, "plain", blocks.em * random.uniform(0.9, 3), random)
    if line := set_line(blocks.sample_phrase().upper(), font, 400):
        tile = np.pad(line.mask, [(0, round(font.size * random.uniform(1, 5))) for _ in range(2)])
        matrix = cv2.getRotationMatrix2D((0, 0), random.uniform(18, 50) * random.choice((1, 1, 1, -1)), 1)
        mask = cv2.warpAffine(tile, matrix, canvas.box[2:], borderMode=cv2.BORDER_WRAP)
        color = random.choice(((0, 0, 0), (0, 0, 0), (0, 0, 255), (255, 60, 0)))
        _multiply_color(canvas, cv2.convertScaleAbs(mask, alpha=random.uniform(0.08, 0.36)), color)


def draw_margin_note(blocks: Blocks, box: Box) -> Box:
    """Write a line on its side along the left edge of `box`, and return the rest of `box`."""
    random = blocks.random
    font = replace(blocks.body, size=blocks.em * random.uniform(0.7, 1.4))
    if not (
        line := set_line(blocks.assets.sample_prose(blocks.han, 30, random), font, box.height * random.uniform(0.3, 1))
    ):
        return box
    note = Canvas.create_blank(line.width, line.height, blocks.foreground)
    note.write_line(line, 0, 0, blocks.foreground)
    origin = box.left, random.randint(box.top, max(box.bottom - line.width, box.top))
    corners = (_UNIT_SQUARE + 0.5) * (line.height, line.width) + origin
    degradation.paste_page(note, blocks.canvas, np.roll(corners, random.choice((1, 1, -1)), axis=0), line.mask)
    return box._replace(left=box.left + line.height + round(blocks.em * random.uniform(0.6, 3)))
