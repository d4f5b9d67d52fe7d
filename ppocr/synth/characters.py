"""Labelled crops of single characters: as cut from a photographed sign, or clean as from a font."""

import dataclasses
import functools
import math
from collections.abc import Iterable, Sequence
from random import Random

import cv2
import numpy as np

from ppocr.errors import InputError
from ppocr.synth import paint
from ppocr.synth.faces import EM, Face, Glyph
from ppocr.synth.fonts import FontLibrary
from ppocr.synth.layout import PAD
from ppocr.synth.styles import STYLES
from ppocr.synth.textures import Textures

_SIGN = dataclasses.replace(
    STYLES["scene"], heights=(16, 36), small=0.25, blur=0.25, texture=0.2, outline=0.12, lighting=0.35, worn=0.02
)
_HEIGHT, _MIN_DETAIL_HEIGHT = 44, 12
_CONFUSABLE = "0Oo1IlCcKkPpSsUuVvWwXxZz"  # told apart only by proportion and weight, which takes more examples
_KINDS = (str.isupper, str.islower, str.isdigit)


@functools.cache
def _measure_stroke_width(face: Face) -> float:
    """The thickness of a face's strokes: their area over their outline."""
    mask = np.pad(glyph.mask, 1) if (glyph := face.get_glyph("H")) else np.zeros((1, 1), np.uint8)
    return mask.sum() / max(cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, None).sum(), 1)


def _draw_glyph(canvas: np.ndarray, glyph: Glyph, x: int, y: int) -> None:
    """Put the glyph's top left corner at `x`, `y`, which may be off the canvas."""
    height, width = glyph.mask.shape
    region = canvas[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    np.maximum(region, glyph.mask[max(-y, 0) :, max(-x, 0) :][: len(region), : region.shape[1]], out=region)


def _set_between_neighbors(glyph: Glyph, left: Glyph | None, right: Glyph | None, tracking: float) -> np.ndarray:
    """The glyph between its neighbors, with its corner at `PAD`, `PAD`."""
    canvas = np.zeros(np.add(glyph.mask.shape, 2 * PAD), np.uint8)
    pens = 0, -left.advance - tracking if left else 0, glyph.advance + tracking
    for other, pen in zip((glyph, left, right), pens, strict=True):
        if other:
            _draw_glyph(canvas, other, PAD + round(pen) + other.left - glyph.left, PAD + other.top - glyph.top)
    return canvas


def _project_glyph(canvas: np.ndarray, glyph: Glyph, random: Random) -> np.ndarray:
    """The canvas from some angle, cropped around the glyph itself, where a line's crop follows the line."""
    gauss = random.gauss
    rotation = random.choices((gauss(0, 0.04), gauss(0, 0.2), random.uniform(-1.8, 1.8)), (0.72, 0.25, 0.03))[0]
    rise, slant = (gauss(0, random.choice((0.03, 0.03, 0.15))) for _ in range(2))
    cos, sin, stretch = math.cos(rotation), math.sin(rotation), math.exp(gauss(-0.2, 0.2))
    linear = np.array([[cos, -sin], [sin, cos]]) @ np.array([[stretch, slant], [rise, 1]])
    outline = (cv2.convexHull(cv2.findNonZero(glyph.mask)).reshape(-1, 2) + PAD) @ linear.T
    low, high = outline.min(0), outline.max(0)
    usual = random.uniform(0.05, 0.2) * (0.75 * (high[1] - low[1]) + 0.25 * (high[0] - low[0]))
    margins = usual * np.array([[gauss(0.8, 0.35), gauss(1, 0.35)] for _ in range(2)])
    low, high = low - np.maximum(margins[0], 0) - 0.1, high + np.maximum(margins[1], 0) + 0.1
    scale = _HEIGHT / (high[1] - low[1])
    columns = min(max(round(scale * (high[0] - low[0])), 8), 4 * _HEIGHT)
    mask = cv2.warpAffine(canvas, np.column_stack([linear, -low]) * scale, (columns, _HEIGHT))
    # Small letters are enlarged more than capitals. Edges are made crisp again, or softness would give the case away.
    steepness, level = max(scale, 1) * random.uniform(1, 1.6), random.uniform(0.2, 0.45) * int(mask.max())
    return cv2.addWeighted(mask, steepness, mask, 0, min(127 - steepness * level, 0))


class CharacterSynthesizer:
    """Draws those of `characters` that some face has. The same seed gives the same crop."""

    def __init__(self, faces: Sequence[Face], characters: Iterable[str]) -> None:
        self._fonts = FontLibrary(faces)
        self.characters = [c for c in characters if c != " " and self._fonts.find_face_with(c)]
        if not self.characters:
            raise InputError("the fonts have none of the dictionary's characters")
        self._weighted_characters = self.characters + [c for c in self.characters if c in _CONFUSABLE]
        self._characters_by_kind = {kind: list(filter(kind, self.characters)) or self.characters for kind in _KINDS}

    @functools.cached_property
    def _textures(self) -> Textures:
        return Textures()

    def _choose_face(self, character: str, random: Random) -> Face:
        for _ in range(8):
            face = self._fonts.choose_face(character, "plain" if random.random() < 0.3 else "any", random)
            if face.has_glyphs(character) and not (character.islower() and face.capitals_only):
                return face
        return self._fonts.find_face_with(character) or face

    def _choose_neighbors(self, character: str, face: Face, random: Random) -> list[Glyph | None]:
        """What stands to either side in a word. Its height is often all that tells a small letter from a capital."""
        kind = next((kind for kind in _KINDS if kind(character)), str.islower)
        sides = [kind, kind]
        if kind is str.islower and random.random() < 0.2:
            sides[0] = str.isupper
        elif kind is str.isupper and random.random() < 0.2:
            return [None, face.get_glyph(random.choice(self._characters_by_kind[str.islower]))]
        return [
            face.get_glyph(random.choice(self._characters_by_kind[side])) if random.random() < 0.8 else None
            for side in sides
        ]

    def render_clean(self, seed: int) -> tuple[np.ndarray, str]:
        """Black on white, with a thin margin."""
        character = (random := Random(seed)).choice(self.characters)
        glyph = self._choose_face(character, random).get_glyph(character)
        assert glyph
        rows, columns = (max(round(side * random.uniform(0.04, 0.16)), 1) for side in glyph.mask.shape)
        return ~cv2.copyMakeBorder(glyph.mask, rows, rows, columns, columns, cv2.BORDER_CONSTANT), character

    def render_scene(self, seed: int) -> tuple[np.ndarray, str]:
        """A gray crop that may hold the edges of the letters on either side."""
        character = (random := Random(seed)).choice(self._weighted_characters)
        faces = [self._choose_face(character, random) for _ in range(random.choice((1, 2, 3, 4)))]
        face = max(faces, key=_measure_stroke_width)  # signs are bolder than print
        glyph = face.get_glyph(character)
        assert glyph
        left, right = self._choose_neighbors(character, face, random)
        mask = _project_glyph(
            _set_between_neighbors(glyph, left, right, EM * random.uniform(-0.06, 0.08)), glyph, random
        )
        image = paint.paint_mask(mask, _SIGN, False, self._textures, random)
        return paint.simulate_camera(image, _SIGN, _MIN_DETAIL_HEIGHT, self._textures, random), character
