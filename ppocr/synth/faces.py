"""Typefaces as sources of glyph masks, all at one size."""

import functools
import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

EM = 40  # pixels
NOTDEF = "\U0010fffd"  # no font has it, so it is drawn as the box that stands for a missing glyph


class Glyph(NamedTuple):
    """`left` and `top` place the mask from the pen, which stands on the baseline."""

    mask: np.ndarray
    left: int
    top: int
    advance: float


class Face:
    family = ""
    name = ""

    def get_glyph(self, character: str) -> Glyph | None:
        """None if the face does not have it."""
        raise NotImplementedError

    def has_glyphs(self, text: str) -> bool:
        return all(character == " " or self.get_glyph(character) for character in text)

    def _compute_similarity(self, first: str, second: str) -> float:
        """The median correlation between the glyphs of two strings, pair by pair."""
        alike = []
        for pair in zip(map(self.get_glyph, first), map(self.get_glyph, second), strict=True):
            shapes = [cv2.resize(g.mask, (8, 8), interpolation=cv2.INTER_AREA).ravel() for g in pair if g]
            if len(shapes) == 2 and all(shape.std() for shape in shapes):
                alike.append(np.corrcoef(shapes)[0, 1])
        return float(np.median(alike)) if alike else 0

    @functools.cached_property
    def capitals_only(self) -> bool:
        """Whether small letters are drawn as capitals, so that a label must not claim them."""
        return self._compute_similarity("aeghnr", "AEGHNR") > 0.75

    @functools.cached_property
    def traditional(self) -> bool:
        """Whether it has traditional forms. Some faces draw the simplified ones in their place."""
        return self.has_glyphs("體學東書") and self._compute_similarity("体学东书", "體學東書") < 0.9


class FontFace(Face):
    """One face of a font file. A `size` under `EM` gives enlarged screen glyphs, with their hinting or bitmaps."""

    def __init__(self, path: Path, index: int = 0, size: int = EM) -> None:
        self.path, self.index, self.size = path, index, size
        family, style = self._open_font().getname()
        self.family = family if family and "?" not in family else path.stem  # FreeType gives a Chinese name as ???
        self.name = f"{self.family} {style}"

    def _open_font(self) -> ImageFont.FreeTypeFont:
        return ImageFont.FreeTypeFont(self.path, self.size, self.index, layout_engine=ImageFont.Layout.BASIC)

    _font = functools.cached_property(_open_font)

    def _render_glyph(self, character: str) -> Glyph | None:
        canvas, scale = Image.new("L", (4 * self.size, 3 * self.size)), EM / self.size
        pen = ImageDraw.Draw(canvas)
        pen.fontmode = "1" if self.size < 17 else "L"
        try:
            pen.text((self.size, 2 * self.size), character, 255, self._font, "ls")
        except OSError:  # a broken outline
            return None
        mask = np.asarray(canvas) if scale == 1 else cv2.resize(np.asarray(canvas), (4 * EM, 3 * EM))
        x, y, width, height = cv2.boundingRect(mask)
        if not width:
            return None
        advance = self._font.getlength(character) * scale
        return Glyph(mask[y : y + height, x : x + width].copy(), x - EM, y - 2 * EM, advance)

    @functools.cached_property
    def _placeholder(self) -> Glyph | None:
        return self._render_glyph(NOTDEF)

    @functools.lru_cache(maxsize=400_000)  # noqa: B019 (one bound for all faces, about 700 MB)
    def get_glyph(self, character: str) -> Glyph | None:
        glyph, box = self._render_glyph(character), None if character == NOTDEF else self._placeholder
        if glyph is None or max(glyph.mask.shape) > 2 * EM or (box and np.array_equal(glyph.mask, box.mask)):
            return None
        return glyph


def read_faces(path: Path) -> Iterator[FontFace]:
    """The faces of a font file; none if it is not a scalable font."""
    for index in itertools.count():
        try:
            yield FontFace(path, index)
        except OSError:
            return
