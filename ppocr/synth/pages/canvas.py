"""An image being drawn, and the outlines of the lines on it."""

from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from ppocr.data.ruling import RULE
from ppocr.synth.pages.lettering import LineMask

Color = tuple[int, ...]

IGNORED = "###"  # the transcription of a region that teaches neither text nor background


class Box(NamedTuple):
    left: int
    top: int
    right: int
    bottom: int

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    def shrink_by(self, by: float) -> "Box":
        step = round(by)
        return Box(self.left + step, self.top + step, self.right - step, self.bottom - step)


class DrawnLine(NamedTuple):
    text: str
    points: np.ndarray  # K x 2, clockwise from the text's top left


def sample_color(random: Random) -> Color:
    if random.random() < 0.35:
        return (random.choice((0, 30, 128, 230, 255, 255)),) * 3
    return tuple(random.choice((0, 255, random.randrange(256), random.randrange(256))) for _ in range(3))


def sample_contrasting_color(background: Color, random: Random, min_contrast: float = 70) -> Color:
    """A color that can be read on `background`."""
    while True:
        color = sample_color(random)
        difference = np.subtract(color, background)
        if abs(difference @ (0.11, 0.59, 0.3)) + 0.15 * np.abs(difference).max() > min_contrast:
            return color


class Canvas:
    def __init__(self, image: np.ndarray) -> None:
        self.image = image
        self.lines: list[DrawnLine] = []

    @classmethod
    def create_blank(cls, width: int, height: int, color: Color) -> "Canvas":
        return cls(cv2.merge([np.full((height, width), tone, np.uint8) for tone in color]))

    @property
    def box(self) -> Box:
        return Box(0, 0, self.image.shape[1], self.image.shape[0])

    def get_region(self, box: Box) -> np.ndarray:
        return self.image[max(box.top, 0) : max(box.bottom, 0), max(box.left, 0) : max(box.right, 0)]

    def get_mean_color(self, box: Box) -> Color:
        return tuple(round(tone) for tone in cv2.mean(self.get_region(box))[:3])

    def paint_mask(self, mask: np.ndarray, x: int, y: int, paint: Color | np.ndarray) -> None:
        """Lay a color, or an image of the mask's size, through a mask whose top left is at `x`, `y`."""
        under = self.get_region(Box(x, y, x + mask.shape[1], y + mask.shape[0]))
        if under.size:
            window = np.s_[max(-y, 0) : max(-y, 0) + under.shape[0], max(-x, 0) : max(-x, 0) + under.shape[1]]
            over = (
                paint[window]
                if isinstance(paint, np.ndarray)
                else Canvas.create_blank(under.shape[1], len(under), paint).image
            )
            cover = mask[window] * np.float32(1 / 255)
            under[:] = cv2.blendLinear(over, under, cover, 1 - cover)

    def write_line(self, line: LineMask, x: float, top: float, paint: Color | np.ndarray) -> Box:
        box = Box(round(x), round(top), round(x) + line.width, round(top) + line.height)
        self.paint_mask(line.mask, box.left, box.top, paint)
        corners = np.array(box, np.float32)[[[0, 1], [2, 1], [2, 3], [0, 3]]]
        self.lines.append(DrawnLine(line.text, corners))
        return box

    def draw_rule(self, start: tuple[float, float], end: tuple[float, float], color: Color, weight: int = 1) -> None:
        cv2.line(self.image, (round(start[0]), round(start[1])), (round(end[0]), round(end[1])), color, weight)
        self.label_rule(start, end)

    def label_rule(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        self.lines.append(DrawnLine(RULE, np.array([start, end, end, start], np.float32) + 0.5))

    def draw_frame(self, box: Box, color: Color) -> None:
        """Four ruling lines."""
        left, top, right, bottom = box
        for y in top, bottom:
            self.draw_rule((left, y), (right, y), color)
        for x in left, right:
            self.draw_rule((x, top), (x, bottom), color)

    def draw_rectangle(self, box: Box, color: Color, weight: int = cv2.FILLED) -> None:
        cv2.rectangle(self.image, box[:2], box[2:], color, weight)

    def draw_pill(self, box: Box, color: Color) -> None:
        radius = box.height // 2
        ends = (box.left + radius // 2, box.top + radius), (box.right - radius // 2, box.top + radius)
        cv2.line(self.image, *ends, color, max(box.height, 1), cv2.LINE_AA)
