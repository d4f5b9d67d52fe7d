"""Each font's style, and whether its Unicode mapping agrees with its glyphs."""

import math
import re
import string
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ppocr.document.sources.pdf import geometry
from ppocr.document.sources.pdf.characters import Characters, project_boxes
from ppocr.document.sources.pdf.records import FontRecord, TextRecords
from ppocr.document.sources.pdf.symbols import find_symbol_table

REPLACEMENT = "\ufffd"
_LINE_END_HYPHEN = "\x02"  # what PDFium reports for a hyphen that ends a line
_ITALIC_FLAG, _FORCE_BOLD_FLAG = 1 << 6, 1 << 18
_BOLD_NAME = re.compile(
    r"(?i:bold|black|heavy|demi(?!light))|-Medi(?!um)|-Bd|^(CM|SF|EC)(SS)?(BX|B\d|SX)|[-.]B$|-W[6-9]"
)
_ITALIC_NAME = re.compile(r"(?i:ital|oblique|slant)|[-a-z]It$|^(CM|SF|EC)(BX)?(TI|SL|MI)|[-.]B?I$")
_MONOSPACE_NAME = re.compile(r"(?i:mono(?!type)|courier|consol|menlo|typewriter)|NimbusMon|Code|^(CM|SF|EC)S?[IL]?TT")
_DINGBAT_NAME = re.compile(r"(?i)symbol|dings|dingbat|awesome|icon")
_MATH_NAME = re.compile(
    r"(?i:math|mt-?extra)|^(CM(EX|SY|BSY|MI)|MS[AB]M|MT(EX|SY|MI)|LASY|LINE\d|LCIRCLE|XY|(?i:[tp]x(ex|sy)|wasy|stmary))"
)

# What a character's outline cannot do in any ordinary typeface. Heights are in ems above the baseline.
_NEVER_DESCENDING = frozenset("abcdehiklmnorstuvwxABCDEFHIKLMNOPSTUVWXZ0128.")
_CAPITALS = frozenset(string.ascii_uppercase)
_ALWAYS_TALL = _CAPITALS | frozenset("68()?!")
_ALWAYS_LOW = frozenset(".,")
_ALWAYS_NARROW = frozenset("il.,:;!'")
_ALWAYS_WIDE = frozenset("mwMW")
_ASCENDING, _SHORT = frozenset("bdhkl"), frozenset("acemnorsuvwxz")
_MIN_CONTRADICTIONS = 3
_MAX_CONTRADICTION_FRACTION = 0.2
_MIN_STATISTICS_GLYPHS = 12
_MAX_RARE_FRACTION = 0.5  # of distinct characters; about two thirds of random Han characters are rare


class Glyph(NamedTuple):
    """A character as a font draws it. Lengths are in ems, and heights are above the baseline."""

    text: str
    advance: float
    bottom: float
    top: float
    is_unmapped: bool
    is_missing: bool


class FontAnalysis(NamedTuple):
    """`replacements` maps the characters that are not used as PDFium reports them. `REPLACEMENT` means unknown."""

    is_bold: bool
    is_italic: bool
    is_monospace: bool
    is_symbolic: bool  # OCR could not identify its unknown characters either
    is_math: bool
    replacements: dict[str, str]
    missing_characters: set[str]


def analyze_fonts(records: TextRecords, characters: Characters, page_matrix: np.ndarray) -> list[FontAnalysis]:
    row_by_record = np.full(len(records.code_points), -1)
    row_by_record[characters.record_indices] = np.arange(len(characters))
    glyph_records = [glyph for glyph in records.glyphs if row_by_record[glyph.character_index] >= 0]
    samples = characters.select_rows(row_by_record[[glyph.character_index for glyph in glyph_records]])
    boxes = np.reshape([glyph.box for glyph in glyph_records], (-1, 4))
    page_boxes = geometry.transform_boxes(boxes, page_matrix)
    boxes = project_boxes(page_boxes, samples.angles)
    heights = (samples.baselines[:, None] - boxes[:, [3, 1]]) / samples.sizes[:, None]
    # The box says little about the glyph if it is oblique or vertical, or if PDFium has divided a text object's box
    # among the characters of its /ActualText.
    is_mapped = np.array([not glyph.is_unmapped for glyph in glyph_records], bool)
    is_divided = is_mapped & (np.abs(page_boxes - samples.boxes).max(axis=1) < 1e-2)
    heights[(samples.angles % 90 != 0) | samples.is_vertical | is_divided] = np.nan
    advances = (samples.ends - samples.starts) / samples.sizes

    glyphs: list[list[Glyph]] = [[] for _ in records.fonts]
    columns = samples.fonts.tolist(), samples.code_points.tolist(), advances.tolist(), heights.tolist()
    for record, font, code_point, advance, (bottom, top) in zip(glyph_records, *columns, strict=True):
        glyphs[font].append(Glyph(chr(code_point), advance, bottom, top, record.is_unmapped, record.is_missing))
    return [_analyze_font(*pair) for pair in zip(records.fonts, glyphs, strict=True)]


def _analyze_font(font: FontRecord, glyphs: list[Glyph]) -> FontAnalysis:
    name = font.name.rpartition("+")[2]
    is_math = bool(_MATH_NAME.search(name))
    is_symbolic = is_math or bool(_DINGBAT_NAME.search(name))
    if not is_symbolic and _has_wrong_mapping(glyphs):
        replacements = {glyph.text: REPLACEMENT for glyph in glyphs}
    else:
        accepts_codes = not is_symbolic and _has_ascii_codes(glyphs)
        symbols = find_symbol_table(name)
        texts = ((glyph.text, symbols.get(glyph.text) or _resolve_character(glyph, accepts_codes)) for glyph in glyphs)
        replacements = {reported: resolved for reported, resolved in texts if reported != resolved}
    return FontAnalysis(
        is_bold=bool(_BOLD_NAME.search(name) or font.flags & _FORCE_BOLD_FLAG),
        is_italic=bool(_ITALIC_NAME.search(name) or font.flags & _ITALIC_FLAG),
        is_monospace=bool(_MONOSPACE_NAME.search(name)) or _has_fixed_pitch(glyphs),
        is_symbolic=is_symbolic,
        is_math=is_math,
        replacements=replacements,
        missing_characters={glyph.text for glyph in glyphs if glyph.is_missing},
    )


def _resolve_character(glyph: Glyph, accepts_codes: bool) -> str:
    if glyph.is_unmapped:
        return glyph.text if accepts_codes and glyph.text.isascii() and glyph.text.isprintable() else REPLACEMENT
    return _normalize_character(glyph.text)


@lru_cache(maxsize=2**14)
def _normalize_character(character: str) -> str:
    if character in (_LINE_END_HYPHEN, "\N{SOFT HYPHEN}"):
        return "-"
    if unicodedata.category(character) in ("Cc", "Co", "Cs") or character in "\ufffe\uffff":
        return REPLACEMENT
    if "\u2e80" <= character <= "\u2fd5":  # radicals that share a glyph with a Han character
        return unicodedata.normalize("NFKC", character)
    return character


def _has_fixed_pitch(glyphs: list[Glyph]) -> bool:
    """Whether narrow and wide letters have one advance. That of the Latin letters in a CJK font, half an em, is not."""
    letters = {glyph.text: glyph.advance for glyph in glyphs if glyph.text.isascii() and glyph.text.isalpha()}
    if len(letters) < 4 or not letters.keys() & set("iIl"):
        return False
    return min(letters.values()) > 0.51 and max(letters.values()) < 1.1 * min(letters.values()) < 0.8


def _has_ascii_codes(glyphs: list[Glyph]) -> bool:
    """Whether the glyphs show that a font without a Unicode mapping is encoded as ASCII."""
    ascending = [glyph.top for glyph in glyphs if glyph.text in _ASCENDING]
    short = [glyph.top for glyph in glyphs if glyph.text in _SHORT]
    return len(ascending) >= 2 and len(short) >= 4 and min(ascending) > 1.1 * max(short)


def _has_wrong_mapping(glyphs: list[Glyph]) -> bool:
    """Whether the reported characters contradict the outlines, or are too improbable to be text."""
    measured = [glyph for glyph in glyphs if not glyph.is_missing and not math.isnan(glyph.top)]
    verdicts = [verdict for glyph in measured if (verdict := _contradicts_outline(glyph)) is not None]
    verdicts += _compare_letter_heights(measured, _ASCENDING, _SHORT) + _compare_letter_heights(
        measured, _CAPITALS, frozenset()
    )
    if sum(verdicts) >= max(_MIN_CONTRADICTIONS, _MAX_CONTRADICTION_FRACTION * len(verdicts)):
        return True
    rare_count = sum(_is_rare(glyph.text) for glyph in glyphs)
    return len(glyphs) >= _MIN_STATISTICS_GLYPHS and rare_count > _MAX_RARE_FRACTION * len(glyphs)


def _contradicts_outline(glyph: Glyph) -> bool | None:
    """Return None if nothing is known about the shape of the character."""
    text = glyph.text
    if _is_han(text):
        return glyph.advance < 0.7 and glyph.top - glyph.bottom < 0.8
    if not text.isascii() or not (text.isalnum() or text in ".,:;!?()'"):
        return None
    return (
        (text in _NEVER_DESCENDING and glyph.bottom < -0.12)
        or (text in _ALWAYS_TALL and glyph.top < 0.52)
        or (text in _ALWAYS_LOW and glyph.top > 0.4)
        or (text in _ALWAYS_NARROW and glyph.advance > 0.75)
        or (text in _ALWAYS_WIDE and glyph.advance < 0.4)
        or glyph.top > 1.5
    )


def _compare_letter_heights(glyphs: list[Glyph], tall: frozenset[str], short: frozenset[str]) -> list[bool]:
    """Return True for each letter of the wrong height. A font in which all have one height has none."""
    tops = {glyph.text: glyph.top for glyph in glyphs if glyph.text in tall or glyph.text in short}
    if not tops or not max(tops.values()) > 1.2 * min(tops.values()):
        return []
    middle = (max(tops.values()) + min(tops.values())) / 2
    return [True for text, top in tops.items() if (top > middle) != (text in tall)]


def _is_han(character: str) -> bool:
    return "\u3400" <= character <= "\u9fff"


@lru_cache(maxsize=2**14)
def _is_rare(character: str) -> bool:
    """Whether it is an accented Latin-1 letter or sign, as in mojibake, or a Han character outside everyday use."""
    if not _is_han(character):
        return "\x80" <= character <= "\xff"
    first_levels = (("gb2312", b"\xb0", b"\xd8"), ("big5", b"\xa4", b"\xc7"), ("shift_jis", b"\x88", b"\x99"))
    return not any(start <= character.encode(codec, "ignore") < end for codec, start, end in first_levels)
