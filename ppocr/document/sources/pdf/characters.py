"""A page's characters as arrays, positioned along their baselines."""

import sys
from dataclasses import dataclass, fields

import numpy as np

from ppocr.document.sources.pdf import geometry
from ppocr.document.sources.pdf.graphics import PageGraphics
from ppocr.document.sources.pdf.records import TEXT, FontRecord, TextRecords

ASCENT, DESCENT = 0.85, 0.2  # of a line's box, in ems
NO_SPACE, GENERATED_LINE_BREAK, GENERATED_SPACE, EXPLICIT_SPACE = range(4)
_WHITESPACE = np.array([0x09, 0x0A, 0x0D, 0x20, 0xA0, *range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000])
_ZERO_WIDTH = np.array([0x200B, 0x200E, 0x200F, 0x2060, 0xFEFF])
_MIN_GLYPH_HEIGHT, _CAPITAL_HEIGHT, _MAX_GLYPH_HEIGHT = 0.05, 0.7, 2.5  # ems
_ADVANCE_BOX_HEIGHT = 1.15  # ems; assumed for oblique text, of which PDFium gives only the bounding box


@dataclass
class Characters:
    """One row for each character that is not whitespace, in PDFium's order. Lengths are in pixels.

    A character's frame is rotated by its angle: `starts` and `ends` are measured along the baseline, and `baselines`
    across it, downwards.
    """

    record_indices: np.ndarray  # in `TextRecords.code_points`
    code_points: np.ndarray
    objects: np.ndarray  # indices in `PageGraphics`
    fonts: np.ndarray
    render_modes: np.ndarray
    preceding_spaces: np.ndarray  # NO_SPACE to EXPLICIT_SPACE
    sizes: np.ndarray  # of the em
    angles: np.ndarray  # whole degrees, clockwise
    is_vertical: np.ndarray  # upright in a column, so its frame is rotated by a further 90 degrees
    starts: np.ndarray
    ends: np.ndarray
    baselines: np.ndarray
    boxes: np.ndarray  # N x 4 advance boxes, in the page's frame

    def __len__(self) -> int:
        return len(self.code_points)

    def select_rows(self, rows: np.ndarray) -> "Characters":
        return Characters(*(getattr(self, field.name)[rows] for field in fields(self)))

    def compute_centers(self) -> np.ndarray:
        return (self.boxes[:, :2] + self.boxes[:, 2:]) / 2

    def rotate_to_columns(self, rows: np.ndarray, center_lines: np.ndarray) -> None:
        """Make `rows` vertical. `center_lines` are their columns' positions along their present baselines."""
        self.is_vertical[rows] = True
        self.angles[rows] = (self.angles[rows] + 90) % 360
        starts, _, ends, _ = project_boxes(self.boxes[rows], self.angles[rows]).T
        radii = np.minimum(ends - starts, self.sizes[rows]) / 2
        self.starts[rows], self.ends[rows] = (starts + ends) / 2 - radii, (starts + ends) / 2 + radii
        self.baselines[rows] = (ASCENT - DESCENT) / 2 * self.sizes[rows] - center_lines


def project_boxes(boxes: np.ndarray, angles: np.ndarray) -> np.ndarray:
    """Return the bounding boxes of `boxes` in the frames of text at `angles`."""
    if not angles.any():
        return boxes
    cosines, sines = np.cos(np.radians(angles)), np.sin(np.radians(angles))
    zeros = np.zeros(len(angles))
    matrices = np.stack([cosines, -sines, sines, cosines, zeros, zeros], axis=1).reshape(-1, 3, 2)
    return geometry.transform_boxes(boxes, matrices)


def locate_characters(records: TextRecords, graphics: PageGraphics) -> Characters:
    code_points = _combine_surrogates(np.array(records.code_points, np.int64))
    text_indices = np.array(records.text_indices, int)
    is_generated = text_indices < 0
    is_space = np.isin(code_points, _WHITESPACE)
    kept = np.flatnonzero(~is_space & ~is_generated & ~np.isin(code_points, _ZERO_WIDTH))

    spaces = np.where(is_generated, np.where(code_points == ord(" "), GENERATED_SPACE, GENERATED_LINE_BREAK), 0)
    record_boxes = geometry.unpack_floats(records.boxes, 4)
    has_extent = (record_boxes[:, 0] != record_boxes[:, 2]) & (record_boxes[:, 1] != record_boxes[:, 3])
    is_explicit = is_space & ~is_generated
    spaces[is_explicit] = np.where(has_extent[is_explicit], EXPLICIT_SPACE, GENERATED_SPACE)
    preceding_spaces = np.zeros(len(kept), int)
    if len(kept):
        preceding_spaces[1:] = np.maximum.reduceat(spaces, kept)[:-1]

    text_objects = np.flatnonzero(graphics.types == TEXT)
    matrices = graphics.matrices[text_objects]
    font_sizes = geometry.unpack_floats(records.font_sizes)
    directions = matrices[:, 0] * np.where(font_sizes < 0, -1, 1)[:, None]
    radians = np.arctan2(directions[:, 1], directions[:, 0])
    sizes = np.abs(font_sizes * (matrices[:, 1, 1] * np.cos(radians) - matrices[:, 1, 0] * np.sin(radians)))
    angles = np.rint(np.degrees(radians)).astype(int) % 360
    radians = np.radians(angles)
    x_origins, y_origins = matrices[:, 2].T
    baselines = y_origins * np.cos(radians) - x_origins * np.sin(radians)
    origins = x_origins * np.cos(radians) + y_origins * np.sin(radians)

    text_indices = text_indices[kept]
    fonts = np.array(records.font_indices, int)[text_indices]
    angles = angles[text_indices]
    boxes = geometry.transform_boxes(record_boxes[kept], graphics.page_matrix)
    starts, tops, ends, bottoms = project_boxes(boxes, angles).T.copy()
    sizes = _correct_type3_sizes(np.maximum(sizes, 1e-3)[text_indices], bottoms - tops, fonts, records.fonts)
    if (angles % 90).any():
        skews = np.abs(np.sin(np.radians(2 * angles)))
        excesses = np.minimum(_ADVANCE_BOX_HEIGHT * sizes * skews, 0.9 * (ends - starts)) / 2
        starts, ends = starts + excesses, ends - excesses
    characters = Characters(
        record_indices=kept,
        code_points=code_points[kept],
        objects=text_objects[text_indices],
        fonts=fonts,
        render_modes=np.array(records.render_modes, int)[text_indices],
        preceding_spaces=preceding_spaces,
        sizes=sizes,
        angles=angles,
        is_vertical=np.zeros(len(kept), bool),
        starts=starts,
        ends=ends,
        baselines=baselines[text_indices],
        boxes=boxes,
    )
    # PDFium does not report a font's writing mode. In the vertical one, a text object advances across its baseline.
    is_stacked = (np.diff(text_indices) == 0) & (np.minimum(np.diff(tops), np.diff(bottoms)) > 0.7 * sizes[1:])
    is_stacked &= np.abs(np.diff(starts + ends)) < 0.4 * sizes[1:]
    if is_stacked.any():
        rows = np.isin(fonts, fonts[1:][is_stacked])
        characters.rotate_to_columns(rows, origins[text_indices[rows]])
    return characters


def _combine_surrogates(code_points: np.ndarray) -> np.ndarray:
    """Replace each UTF-16 surrogate pair with its code point and a zero-width character."""
    highs = np.flatnonzero((code_points[:-1] >> 10 == 0xD800 >> 10) & (code_points[1:] >> 10 == 0xDC00 >> 10))
    code_points[highs] = 0x10000 + ((code_points[highs] & 0x3FF) << 10 | code_points[highs + 1] & 0x3FF)
    code_points[highs + 1] = _ZERO_WIDTH[0]
    code_points[code_points > sys.maxunicode] = 0xFFFD
    return code_points


def _correct_type3_sizes(
    sizes: np.ndarray, heights: np.ndarray, font_indices: np.ndarray, fonts: list[FontRecord]
) -> np.ndarray:
    """A Type 3 font, which has no name, can draw its glyphs at any scale. Their heights then give the em."""
    for index, font in enumerate(fonts):
        if not font.name and (rows := font_indices == index).any():
            ratio = np.percentile(heights[rows] / sizes[rows], 90)
            if ratio > _MAX_GLYPH_HEIGHT or 0 < ratio < _MIN_GLYPH_HEIGHT:
                sizes[rows] *= ratio / _CAPITAL_HEIGHT
    return sizes
