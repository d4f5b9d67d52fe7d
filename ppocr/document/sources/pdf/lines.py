"""Building a `Line`, with its text, polygon, font and alignment, from each group of characters."""

import math
import re
import unicodedata
from typing import NamedTuple

import numpy as np

from ppocr.document.sources.pdf.characters import ASCENT, DESCENT, Characters
from ppocr.document.sources.pdf.fonts import REPLACEMENT, FontAnalysis
from ppocr.document.sources.pdf.grouping import CharacterGroup, find_spaces, is_cjk
from ppocr.document.types import Font, Line, Points

_FILL_AND_STROKE_MODE = 2  # how a font without a bold face is made bold
_COMBINING_ACCENTS = dict(
    zip("`´ˆ˜¯˘˙¨˚˝ˇ¸", "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", strict=True)
)
_ACCENT = re.compile(f"[{''.join(_COMBINING_ACCENTS)}]")


class PdfLine(NamedTuple):
    """A line, its rows in `Characters`, and whether it has characters that only OCR can identify."""

    line: Line
    rows: list[int]
    needs_ocr: bool


def resolve_code_points(characters: Characters, fonts: list[FontAnalysis]) -> np.ndarray:
    """Return the code points after each font's `replacements`."""
    keys = characters.fonts << 32 | characters.code_points
    replacements = {
        index << 32 | ord(reported): ord(resolved)
        for index, font in enumerate(fonts)
        for reported, resolved in font.replacements.items()
    }
    code_points = characters.code_points.copy()
    rows = np.flatnonzero(np.isin(keys, list(replacements)))
    code_points[rows] = [replacements[key] for key in keys[rows].tolist()]
    return code_points


def build_lines(groups: list[CharacterGroup], characters: Characters, fonts: list[FontAnalysis]) -> list[PdfLine]:
    """Build all lines of a page at once. The code points of `characters` are resolved."""
    if not groups:
        return []
    rows = np.concatenate([group.rows for group in groups])
    counts = np.array([len(group.rows) for group in groups])
    firsts = np.cumsum(counts) - counts
    has_space = find_spaces(characters, rows, firsts)

    code_points = characters.code_points[rows]
    is_unknown = code_points == ord(REPLACEMENT)
    is_bullet = np.zeros(len(rows), bool)
    is_bullet[firsts] = (counts == 1) | np.append(has_space[1:], False)[firsts]
    is_symbolic = np.array([font.is_symbolic for font in fonts])[characters.fonts[rows]]
    is_math = np.array([font.is_math for font in fonts])[characters.fonts[rows]]
    code_points[is_unknown & is_bullet & is_symbolic & ~is_math] = ord("•")
    needs_ocr = np.logical_or.reduceat(is_unknown & ~is_symbolic, firsts).tolist()

    starts, ends = _divide_ligatures(characters.starts[rows], characters.ends[rows], firsts)
    line_starts, line_ends = np.minimum.reduceat(starts, firsts), np.maximum.reduceat(ends, firsts)
    spans = np.stack([starts, ends], axis=1) - np.repeat(line_starts, counts)[:, None]
    spans /= np.repeat(np.maximum(line_ends - line_starts, 1e-6), counts)[:, None]

    positions = np.arange(len(rows)) + np.cumsum(has_space)  # in the page's text, which includes the spaces
    page_code_points = np.full(positions[-1] + 1, ord(" "), "<u4")
    page_code_points[positions] = code_points
    page_text = page_code_points.tobytes().decode("utf-32-le", "replace")
    alignment = np.ones((len(page_text), 3), np.float32)
    alignment[positions, 1:] = spans
    spaces = positions[has_space] - 1
    alignment[spaces, 1] = np.minimum(alignment[spaces - 1, 2], alignment[spaces + 1, 1])
    alignment[spaces, 2] = alignment[spaces + 1, 1]
    offsets = [*positions[firsts].tolist(), len(page_text)]

    median_rows = rows[np.lexsort((characters.sizes[rows], np.repeat(firsts, counts)))[firsts + counts // 2]]
    styles = _find_predominant_styles(characters, fonts, rows, firsts, counts)
    sizes, baselines = characters.sizes[median_rows].tolist(), characters.baselines[median_rows].tolist()
    are_vertical = np.logical_or.reduceat(characters.is_vertical[rows], firsts).tolist()
    lines = []
    for index, (group, size, baseline) in enumerate(zip(groups, sizes, baselines, strict=True)):
        points = _to_points(group.start, baseline - ASCENT * size, group.end, baseline + DESCENT * size, group.angle)
        if are_vertical[index]:
            points = (points[3], *points[:3])
        span = slice(offsets[index], offsets[index + 1])
        text, line_alignment = _compose_accents(page_text[span], alignment[span])
        font = Font(round(size, 2), *styles[index])
        line = Line(text, 1.0, points, are_vertical[index], source="pdf", font=font, alignment=line_alignment)
        lines.append(PdfLine(line, group.rows, needs_ocr[index]))
    return lines


def _divide_ligatures(starts: np.ndarray, ends: np.ndarray, firsts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Divide a glyph's advance equally among the consecutive characters that share it."""
    is_new_glyph = (np.diff(starts, prepend=np.inf) != 0) | (np.diff(ends, prepend=np.inf) != 0)
    is_new_glyph[firsts] = True
    glyph_starts = np.flatnonzero(is_new_glyph)
    counts = np.diff(glyph_starts, append=len(starts))
    widths = (ends - starts) / np.repeat(counts, counts)
    starts = starts + widths * (np.arange(len(starts)) - np.repeat(glyph_starts, counts))
    return starts, starts + widths


def _find_predominant_styles(
    characters: Characters, fonts: list[FontAnalysis], rows: np.ndarray, firsts: np.ndarray, counts: np.ndarray
) -> list[list[bool]]:
    """Return whether most of each line is bold, italic and monospace."""
    styles = np.array([(font.is_bold, font.is_italic, font.is_monospace) for font in fonts])[characters.fonts[rows]]
    styles[:, 0] |= characters.render_modes[rows] == _FILL_AND_STROKE_MODE
    styles[:, 2] &= ~is_cjk(characters.code_points[rows])
    return (2 * np.add.reduceat(styles.astype(int), firsts) > counts[:, None]).tolist()


def _to_points(start: float, top: float, end: float, bottom: float, angle: int) -> Points:
    cosine, sine = math.cos(math.radians(angle)), math.sin(math.radians(angle))
    end, bottom = max(end, start + 1), max(bottom, top + 1)
    corners = (start, top), (end, top), (end, bottom), (start, bottom)
    return tuple((round(x * cosine - y * sine), round(x * sine + y * cosine)) for x, y in corners)


def _compose_accents(text: str, alignment: np.ndarray) -> tuple[str, np.ndarray]:
    """Combine each accent that is painted over an adjacent letter, as TeX does, with that letter."""
    if not _ACCENT.search(text):
        return text, alignment
    letters = list(text)
    for match in _ACCENT.finditer(text):
        index = match.start()
        center = alignment[index, 1:].mean()
        for neighbor in (index + 1, index - 1):
            if 0 <= neighbor < len(text) and alignment[neighbor, 1] < center < alignment[neighbor, 2]:
                base = letters[neighbor].replace("ı", "i")
                composed = unicodedata.normalize("NFC", base + _COMBINING_ACCENTS[match[0]])
                if base.isalpha() and len(composed) == 1:
                    letters[neighbor], letters[index] = composed, ""
                    break
    return "".join(letters), alignment[[bool(letter) for letter in letters]]
