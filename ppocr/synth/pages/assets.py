"""What pages are made from: words, type, images and icons."""

import functools
from collections.abc import Sequence
from pathlib import Path
from random import Random

import cv2
import numpy as np

from ppocr.imaging.decode import load_image
from ppocr.synth import figures
from ppocr.synth.faces import Face
from ppocr.synth.fonts import FontLibrary
from ppocr.synth.pages.canvas import Canvas, sample_color
from ppocr.synth.pages.lettering import Font
from ppocr.synth.text import TextSource

_PRIVATE_USE = range(0xE000, 0xF300)  # where icon fonts keep their images
_GEOMETRIC = "口口口出入日田回中目品一二三十工门山上下月电凹四"  # easily taken for windows and grilles
_MAX_IMAGE_SIDE = 1024


class Assets:
    def __init__(
        self, faces: Sequence[Face], background_paths: Sequence[Path] = (), icons: Sequence[Face] = ()
    ) -> None:
        self._fonts, self._paths, self._icons = FontLibrary(faces), background_paths, icons
        self._chinese, self._english = (TextSource([], [], {kind: 1}) for kind in ("chinese", "english"))
        self._load = functools.lru_cache(4096)(self._read_image)

    @staticmethod
    def sample_geometric_han(random: Random) -> str:
        return "".join(random.choices(_GEOMETRIC, k=random.randint(2, 4)))

    def sample_phrase(self, han: bool, random: Random) -> str:
        if han and random.random() < 0.06:
            return self.sample_geometric_han(random)
        return (self._chinese if han else self._english)(random)

    def sample_word(self, random: Random) -> str:
        return self._english(random).split()[0].lower()

    def sample_prose(self, han: bool, length: int, random: Random) -> str:
        text = ""
        while len(text) < length:
            words = self.sample_phrase(han and random.random() < 0.93, random)
            if han and random.random() < 0.12:  # full-width marks side by side leave wide gaps
                words += random.choice(("”。", "。“", "”，", "》（", "）。", "——", "……", "：“", "”、“"))
            text += words if han else (words.lower() if random.random() < 0.9 else words) + " "
        return text

    def sample_value(self, han: bool, random: Random) -> str:
        """What a table's cell or a form's field holds."""
        draw = random.random()
        if draw < 0.3:
            return str(random.randrange(10 ** random.choice((1, 1, 1, 2, 3))))
        if draw < 0.4:
            return self.sample_phrase(han, random)[:1]
        return figures.sample_figure(random) if draw < 0.7 else self.sample_phrase(han, random)

    def sample_font(self, han: bool, kind: str, size: float, random: Random) -> Font:
        """`kind` is one of `FontLibrary.choose_face`'s."""
        face = self._fonts.choose_face("国发的1a" if han else "Aag1", kind, random)
        fixed = kind == "monospace" and not han
        return Font(face, size, space=0.6 if fixed else random.choice((0.25, 0.3, 0.3, 0.45, 0.6)))

    @staticmethod
    def _read_image(path: Path) -> np.ndarray:
        image = load_image(path)
        scale = min(_MAX_IMAGE_SIDE / max(image.shape), 1)
        return cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)

    def sample_background(self, width: int, height: int, random: Random) -> np.ndarray:
        """Something without text."""
        if random.random() < 0.05:
            return self._draw_pattern(width, height, random)
        if not self._paths or random.random() < 0.06:
            return _draw_shapes(width, height, random)
        image = self._load(random.choice(self._paths))
        scale = random.uniform(0.5, 1.5) * min(max(width, height, 200) / 500, 1)
        x, y = (
            random.uniform(0, max(have * scale - need, 0))
            for have, need in zip(image.shape[1::-1], (width, height), strict=True)
        )
        view = cv2.warpAffine(
            image, np.array([[scale, 0, -x], [0, scale, -y]]), (width, height), borderMode=cv2.BORDER_REFLECT
        )
        return cv2.convertScaleAbs(view, alpha=random.uniform(0.9, 1.5))

    def _draw_pattern(self, width: int, height: int, random: Random) -> np.ndarray:
        """Like cloth, a grille or a wall of windows: rows of one small shape."""
        side = random.randint(3, 22)
        shape = (
            self.sample_icon(side, random)
            if random.random() < 0.5
            else np.full((side, random.randint(2, side)), 255, np.uint8)
        )
        tile = np.pad(shape, [(0, random.randint(2, 2 * side)) for _ in range(2)])
        tile = np.vstack([tile, np.roll(tile, random.choice((0, tile.shape[1] // 2)), axis=1)])
        rotation = cv2.getRotationMatrix2D((0, 0), random.choice((0, random.uniform(0, 90))), 1)
        canvas = Canvas.create_blank(width, height, sample_color(random))
        canvas.paint_mask(
            cv2.warpAffine(tile, rotation, (width, height), borderMode=cv2.BORDER_WRAP), 0, 0, sample_color(random)
        )
        return canvas.image

    def sample_icon(self, size: int, random: Random) -> np.ndarray:
        """A square mask."""
        for _ in range(30 if self._icons else 0):
            face = random.choice(self._icons)
            # Some icon fonts give their empty box as a glyph. It would teach that 口 is not text.
            glyph, box = face.get_glyph(chr(random.choice(_PRIVATE_USE))), face.get_glyph("口")
            if glyph and not (box and np.array_equal(glyph.mask, box.mask)):
                return cv2.resize(glyph.mask, (size, size), interpolation=cv2.INTER_AREA)
        corners = cv2.ellipse2Poly((24, 24), (21, 21), random.choice((0, 45, 90)), 0, 360, random.choice((72, 90, 120)))
        mask = cv2.fillPoly(np.zeros((48, 48), np.uint8), [np.array(corners)], 255)
        return cv2.resize(mask, (size, size), interpolation=cv2.INTER_AREA)


def _draw_shapes(width: int, height: int, random: Random) -> np.ndarray:
    image = Canvas.create_blank(width, height, sample_color(random)).image
    for _ in range(random.randint(3, 60)):
        x, y, extent = random.randrange(width), random.randrange(height), 2 + int(width / 3 * random.random() ** 3)
        color, weight = sample_color(random), random.choice((-1, -1, 1, 3))
        repeats, step = random.choice((1, 1, 1, 8)), round(extent * random.uniform(1.2, 2.5))
        is_round = random.random() < 0.5
        for left in range(x, x + repeats * step, step):
            if is_round:
                cv2.circle(image, (left, y), extent // 2, color, weight, cv2.LINE_AA)
            else:
                cv2.rectangle(image, (left, y), (left + extent, y + extent), color, weight)
    return image
