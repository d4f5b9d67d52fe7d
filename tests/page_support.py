"""Whole images that the tests draw, and a detector that knows where their lines are."""

import unicodedata

import cv2
import numpy as np
from support import load_bundled_faces

from ppocr.detection.region import Region

FACE = "Noto Sans CJK SC Regular"


def render_text_mask(text, size):
    """Return the text's coverage, 1.2 times `size` high and as wide as its advances."""
    face = next(face for face in load_bundled_faces() if face.name == FACE)
    strip, pen = np.zeros((120, 48 * len(text) + 40), np.uint8), 8.0
    for character in text:
        if glyph := face.get_glyph(character):
            x, y = round(pen) + glyph.left, 80 + glyph.top
            strip[y : y + glyph.mask.shape[0], x : x + glyph.mask.shape[1]] |= glyph.mask
        pen += glyph.advance if glyph else 40 if character == "\u3000" else 13
    method = cv2.INTER_AREA if size < 40 else cv2.INTER_CUBIC
    return cv2.resize(strip[42:90, 8 : round(pen) + 1], None, fx=size / 40, fy=size / 40, interpolation=method)


class Canvas:
    """A white page. It also serves as a perfect detector of what has been written on it."""

    def __init__(self, width, height):
        self.gray, self.polygons = np.full((height, width), 255, np.uint8), []

    @property
    def image(self):
        return cv2.cvtColor(self.gray, cv2.COLOR_GRAY2BGR)

    def _paste_mask(self, mask, x, y):
        area = self.gray[y : y + mask.shape[0], x : x + mask.shape[1]]
        np.minimum(area, 255 - mask, out=area)

    def _add_box(self, left, top, right, bottom):
        self.polygons.append(np.float32([[left, top], [right, top], [right, bottom], [left, bottom]]))

    def draw_text(self, text, x, y, size=24):
        self._paste_mask(mask := render_text_mask(text, size), x, y)
        self._add_box(x - size / 8, y, x + mask.shape[1] + size / 8, y + mask.shape[0])
        return self

    def draw_vertical_text(self, text, x, y, size=32):
        for index, character in enumerate(text):
            self._paste_mask(render_text_mask(character, size), x, y + round(1.05 * size * index))
        self._add_box(x - size / 10, y, x + 1.1 * size, y + 1.05 * size * len(text) + size / 5)
        return self

    def rotate(self, degrees):
        """Anticlockwise, on a page that is large enough."""
        height, width = self.gray.shape
        matrix = cv2.getRotationMatrix2D((0, 0), degrees, 1)
        corners = np.float32([[0, 0], [width, 0], [width, height], [0, height]]) @ matrix[:, :2].T
        matrix[:, 2] = -corners.min(axis=0)
        page = Canvas(*np.ptp(corners, axis=0).round().astype(int))
        page._original = self
        page.gray = cv2.warpAffine(self.gray, matrix, page.gray.shape[::-1], flags=cv2.INTER_CUBIC, borderValue=255)
        page.polygons = [np.float32(polygon @ matrix[:, :2].T + matrix[:, 2]) for polygon in self.polygons]
        return page

    def detect(self, image):
        if not np.array_equal(image[..., 0], self.gray):  # the reader has rotated it upright
            return self._original._get_regions(np.subtract(image.shape[1::-1], self._original.gray.shape[::-1]) / 2)
        return self._get_regions(0)

    def _get_regions(self, offset):
        order = np.random.default_rng(0).permutation(len(self.polygons))
        return [Region(np.float32(self.polygons[index] + offset), 1.0) for index in order]

    def save(self, path):
        cv2.imwrite(str(path), self.gray)
        return path


def get_rows(page):
    return normalize_texts(page.text.split("\n"))


def normalize_texts(texts):
    """Remove differences of whitespace, case and width. Punctuation stays, so that 350 differs from 3.50."""
    return ["".join(unicodedata.normalize("NFKC", text).casefold().split()) for text in texts]


def draw_lines(texts, size=24, pitch=40, width=640):
    page = Canvas(width, pitch * len(texts) + 60)
    for index, text in enumerate(texts):
        page.draw_text(text, 30, 30 + pitch * index, size)
    return page


PAIRS = [
    ("Coffee", "3.50"),
    ("Green tea", "2.80"),
    ("Sandwich", "7.25"),
    ("Tomato soup", "5.40"),
    ("Orange juice", "4.15"),
    ("Cheese cake", "6.90"),
    ("Water", "1.20"),
    ("Subtotal", "31.20"),
    ("Tax", "2.47"),
    ("Total", "33.67"),
]


def draw_receipt():
    page = Canvas(520, 470)
    for index, (label, value) in enumerate(PAIRS):
        page.draw_text(label, 30, 30 + 42 * index).draw_text(value, 420, 30 + 42 * index)
    return page


TITLE = "Harbour report for the month of May"
LEFT = ["The ferry left the harbour", "at seven and reached the", "northern shore by noon", "under a clear summer sky"]
RIGHT = [
    "Passengers gathered on",
    "the upper deck to watch",
    "the seals that were resting",
    "on the rocks near the bay",
]


def draw_two_columns():
    page = Canvas(760, 290).draw_text(TITLE, 70, 20, 34)
    for index, (left, right) in enumerate(zip(LEFT, RIGHT, strict=True)):
        page.draw_text(left, 30, 100 + 36 * index).draw_text(right, 400, 100 + 36 * index)
    return page


VERSES = ["春眠不觉晓", "江南好风景", "夜来风雨声", "花落知多少"]


def draw_vertical_verses():
    page = Canvas(340, 260)
    for index, verse in enumerate(VERSES):
        page.draw_vertical_text(verse, 260 - 70 * index, 40)
    return page
