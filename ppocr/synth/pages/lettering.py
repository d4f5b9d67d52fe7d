"""Setting a line of text as a mask."""

from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from ppocr.synth.faces import EM, Face

_SPACE = 0.3  # ems, in a face whose letters differ in width
_MIN_HEIGHT, _CAPITAL_HEIGHT = 0.36, 0.72  # ems


@dataclass(frozen=True)
class Font:
    """A face at a size, which is its em in pixels. `tracking` is added between characters, in ems."""

    face: Face
    size: float
    tracking: float = 0
    stretch: float = 1
    slant: float = 0
    space: float = _SPACE

    def get_advance(self, character: str) -> float:
        """In pixels of the face, whose em is `EM`."""
        glyph = None if character == " " else self.face.get_glyph(character)
        return (glyph.advance if glyph else self.space * EM) + self.tracking * EM


class LineMask(NamedTuple):
    """`mask` is cut tight around the foreground. Its top is `rise` pixels above the baseline."""

    text: str
    mask: np.ndarray
    rise: int
    column: bool = False

    @property
    def width(self) -> int:
        return self.mask.shape[1]

    @property
    def height(self) -> int:
        return self.mask.shape[0]


def _scale_mask(mask: np.ndarray, across: float, down: float) -> np.ndarray:
    size = max(round(mask.shape[1] * across), 1), max(round(mask.shape[0] * down), 1)
    if down <= 1:
        return cv2.resize(mask, size, interpolation=cv2.INTER_AREA)
    soft = cv2.resize(mask, size, interpolation=cv2.INTER_CUBIC)
    return cv2.addWeighted(soft, down, soft, 0, 128 * (1 - down))  # an enlarged edge is made sharp again


def set_line(text: str, font: Font, max_length: float, column: bool = False) -> LineMask | None:
    """As much of `text` as fits in `max_length` pixels, less the characters that the face lacks, or None."""
    scale, kept, pen = font.size / EM, "", 0.0
    placed: list[tuple[int, int, np.ndarray]] = []
    limit = max_length / scale / (1 if column else font.stretch)
    for character in text:
        glyph = None if character == " " else font.face.get_glyph(character)
        if not glyph and (character != " " or not placed):
            continue
        step = (1 + font.tracking) * EM if column and glyph else font.get_advance(character)
        if pen + step - font.tracking * EM > limit:
            break
        if glyph:
            x, y = (glyph.left - glyph.advance / 2, pen + glyph.top) if column else (pen + glyph.left, glyph.top)
            placed.append((round(x), round(y), glyph.mask))
        kept, pen = kept + character, pen + step
    if not placed:
        return None
    left, top = min(x for x, _, _ in placed), min(y for _, y, _ in placed)
    right, bottom = max(x + m.shape[1] for x, _, m in placed), max(y + m.shape[0] for _, y, m in placed)
    if bottom - top < _MIN_HEIGHT * EM and not column:  # a flat mark, such as - or 一, gets the height of a capital
        top, bottom = min(top, round(-_CAPITAL_HEIGHT * EM)), max(bottom, 0)
    mask = np.zeros((bottom - top, right - left), np.uint8)
    for x, y, shape in placed:
        mask[y - top : y - top + shape.shape[0], x - left : x - left + shape.shape[1]] |= shape
    if font.slant and not column:
        lean = font.slant * len(mask)
        shear = np.array([[1, -font.slant, lean], [0, 1, 0]])
        mask = cv2.warpAffine(mask, shear, (mask.shape[1] + round(lean), len(mask)))
    return LineMask(kept.rstrip(), _scale_mask(mask, scale * font.stretch, scale), round(-top * scale), column)
