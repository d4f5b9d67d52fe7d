"""Labelled lines from nothing but fonts and words."""

import functools
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from random import Random

import numpy as np

from ppocr.errors import InputError
from ppocr.imaging.orientation import infer_labeled_angle, rotate_image
from ppocr.synth import camera, layout, paint, spelling
from ppocr.synth.faces import Face, FontFace
from ppocr.synth.fonts import FontLibrary
from ppocr.synth.styles import STYLES
from ppocr.synth.text import KINDS, TextSource
from ppocr.synth.textures import Textures
from ppocr.synth.typeset import draw_empty_cell, typeset_line
from ppocr.text.charset import is_han, is_in_gb2312

_ROTATION_ASYMMETRIC = re.compile(
    r"[^\W_01689HIMNOSWXZbdlnopqsuxz一二三十口日中田王工申丰回目非]"
)  # unlike any character, turned
_READING = re.compile(r"-?[\d.:]{2,}")
# The fractions of each of STYLES.
_HAN_STYLES, _LATIN_STYLES, _LONG_STYLES = (0.27, 0.5, 0.17, 0.06), (0.62, 0.15, 0.2, 0.03), (0.17, 0.28, 0.46, 0.09)
_SIGN = re.compile(r"[A-Za-z&'.!-]{2,14}")  # one word, as on a sign: these are seldom clean print
_TYPESET_FACES = {"plain": 0.68, "any": 0.2, "monospace": 0.12}


def _has_han(text: str) -> bool:
    return any(map(is_han, text))


def _has_fine_detail(text: str) -> bool:
    """Accents, small signs and the strokes of traditional or rare characters are the first detail to be lost."""
    return not text.isascii() and not (_has_han(text) and all(map(is_in_gb2312, text)))


class Synthesizer:
    """Makes lines of the given `characters` only, and only of those that some face has."""

    def __init__(
        self,
        faces: Sequence[Face],
        characters: Iterable[str],
        corpus: Sequence[str] = (),
        kinds: Mapping[str, float] = KINDS,
        max_length: int | None = None,
        styles: Collection[str] = (),
    ) -> None:
        """`styles` names those of `STYLES` that lines may take; all of them, if it is empty."""
        if unknown := set(styles) - STYLES.keys():
            raise InputError(f"unknown style '{min(unknown)}'; the styles are {', '.join(STYLES)}")
        self._max_length, self._styles = max_length, styles or STYLES.keys()
        self._fonts = FontLibrary(faces)
        requested = list(characters)
        self.missing = [c for c in requested if c not in (" ", spelling.UNKNOWN) and not self._fonts.find_face_with(c)]
        self._drawable = set(requested) - set(self.missing)
        if not self._drawable - {" "}:
            raise InputError("the fonts have none of the dictionary's characters")
        self._text = TextSource(sorted(self._drawable - {spelling.UNKNOWN}), corpus, kinds)

    @functools.cached_property
    def _textures(self) -> Textures:
        return Textures()

    def describe_coverage(self) -> str:
        total = len(self._drawable) + len(self.missing)
        lacking = f"; none has {''.join(self.missing[:20])}{'…' * (len(self.missing) > 20)}" if self.missing else ""
        return f"{len(self._fonts.faces):,} faces cover {len(self._drawable):,} of {total:,} characters{lacking}"

    def _can_draw(self, character: str) -> bool:
        if character == " " or character == spelling.UNKNOWN:
            return character == " " and " " in self._drawable
        return bool(spelling.find_class(character, self._drawable) and self._fonts.find_face_with(character))

    def sample_line(self, seed: int, color: bool = True) -> tuple[np.ndarray, str]:
        """A uint8 image, BGR or gray, and its text. The same seed gives the same line."""
        random = Random(seed)
        for _ in range(20):
            requested = self._text(random)
            text = "".join(filter(self._can_draw, requested)).strip()
            if 2 * len(text) >= len(requested):
                break
        image, text = self.render_line(text[: self._max_length].rstrip(), random, color)
        # A model that reads nothing in such a line tells the reader to turn it, and upright lines cost no second try.
        if random.random() < self._text.upside_down and len(_ROTATION_ASYMMETRIC.findall(text)) >= 2:
            return rotate_image(image, 180 + infer_labeled_angle(len(image), image.shape[1], text)), ""
        return image, text

    def render_line(self, text: str, random: Random, color: bool = True) -> tuple[np.ndarray, str]:
        """The image, and its label, which is in capitals if the face has no small letters."""
        plain_words = text.isalpha() and len(text) > 1 and not _has_fine_detail(text)
        draw = 0.06 if _SIGN.fullmatch(text) else 0.17 if plain_words else 0.56
        clean = "print" in self._styles and random.random() < draw
        gray, text = (clean and self._render_typeset(text, random)) or self._render_photographed(text, random)
        return paint.colorize_image(gray, random) if color else gray, spelling.create_label(text, self._drawable)

    def _render_typeset(self, text: str, random: Random) -> tuple[np.ndarray, str] | None:
        """None if a face is not a font file, which alone can be set at any size."""
        if not text:
            return draw_empty_cell(self._textures, random), text
        kind = self._choose_face_kind(text, _TYPESET_FACES, 0.3, random)
        text, faces = self._choose_faces(text, kind, random)
        fonts = [face for face in faces if isinstance(face, FontFace)]
        if len(fonts) < len(faces):
            return None
        return typeset_line(text, fonts, kind == "segments", self._textures, random), text

    def _render_photographed(self, text: str, random: Random) -> tuple[np.ndarray, str]:
        dense = _has_han(text)
        frequencies = _LONG_STYLES if len(text) > 14 else _HAN_STYLES if dense else _LATIN_STYLES
        weights = [fraction * (name in self._styles) for name, fraction in zip(STYLES, frequencies, strict=True)]
        style = random.choices(list(STYLES.values()), weights)[0]
        text, faces = self._choose_faces(text, self._choose_face_kind(text, style.faces, 0.06, random), random)
        glyphs = [None if c == " " else face.get_glyph(c) for c, face in zip(text, faces, strict=True)]
        vertical = 1 < len(text) < (22 if dense else 12) and random.random() < style.vertical * (1 if dense else 0.15)
        if vertical:
            is_centered = random.random() < 0.35
            glyphs = [g and layout.to_vertical_form(c, g, is_centered) for c, g in zip(text, glyphs, strict=True)]
        line_mask = layout.set_line(glyphs, style, vertical, random)
        layout.add_clutter(line_mask, style, random)
        mask, fraction, board = camera.project_line(line_mask, style, dense, random)
        if random.random() < style.wobble:
            mask = camera.distort_strokes(mask, self._textures, random)
        image = paint.paint_mask(mask, style, dense, self._textures, random, board)
        min_detail_height = 12 if _has_fine_detail(text) else 8.4 if dense else 6.5
        gray = paint.simulate_camera(image, style, min_detail_height / fraction, self._textures, random)
        if vertical and gray.shape[1] >= 1.5 * gray.shape[0]:
            gray = np.ascontiguousarray(np.rot90(gray, -1))
        return gray, text

    @staticmethod
    def _choose_face_kind(text: str, frequencies: Mapping[str, float], segments: float, random: Random) -> str:
        if _READING.fullmatch(text) and random.random() < segments:
            return "segments"
        kind = random.choices(list(frequencies), list(frequencies.values()))[0]
        return "any" if kind == "monospace" and not text.isascii() else kind

    def _choose_faces(self, text: str, kind: str, random: Random) -> tuple[str, list[Face]]:
        """The text as it will be drawn, and a face for each character."""
        main = latin = self._fonts.choose_face("".join(filter(str.isalnum, text)) or text, kind, random)
        narrow = "".join(filter(str.isascii, text))
        if narrow.strip() and _has_han(text) and random.random() < 0.5:
            latin = self._fonts.choose_face(narrow, kind, random)
        if latin.capitals_only:
            text = "".join(c.upper() if c < "\u0250" and c.upper() in self._drawable else c for c in text)
        faces = {c: latin if c.isascii() else main for c in text}
        for character, face in faces.items():
            if not face.has_glyphs(character):
                faces[character] = self._fonts.choose_fallback(character, random) or face
        return text, [faces[character] for character in text]
