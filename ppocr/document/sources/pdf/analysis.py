"""Deciding, for each region of a PDF's page, between the PDF's own text and OCR."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ppocr.document.sources.content import Box
from ppocr.document.sources.pdf import visibility
from ppocr.document.sources.pdf.bullets import find_bullets
from ppocr.document.sources.pdf.characters import Characters, locate_characters
from ppocr.document.sources.pdf.fonts import REPLACEMENT, FontAnalysis, analyze_fonts
from ppocr.document.sources.pdf.graphics import PageGraphics
from ppocr.document.sources.pdf.grouping import group_characters
from ppocr.document.sources.pdf.lines import PdfLine, build_lines, resolve_code_points
from ppocr.document.sources.pdf.records import PageRecords, PdfError, TextRecords
from ppocr.document.sources.pdf.regions import find_ocr_regions
from ppocr.document.sources.pdf.rules import find_rules
from ppocr.document.types import Line

_MAX_HIDDEN_COPIES = 4


class PageAnalysis(NamedTuple):
    """The fields of `PageContent`, and the indices of the text objects that `lines` fully represents."""

    lines: list[Line]
    rules: np.ndarray
    ocr_regions: list[Box]
    has_ocr_layer: bool
    extracted_objects: list[int]


class _PageText(NamedTuple):
    """The visible characters, with resolved code points, and the text objects of which no character is visible."""

    characters: Characters
    fonts: list[FontAnalysis]
    lacks_glyph: np.ndarray
    hidden_objects: list[int]
    has_hidden_text: bool  # inside the page and its clip


def analyze_page(
    records: PageRecords,
    size: tuple[int, int],
    scale: float,
    render: visibility.Renderer,
    extract_text: Callable[[list[int]], TextRecords],
    force_ocr: bool,
) -> PageAnalysis:
    """Analyze a page that is `size` pixels large, at `scale` pixels a point.

    `render` and `extract_text` take the indices of objects to omit.

    Raises:
        PdfError: Text needs OCR, but no installed font can render it.
    """
    graphics = PageGraphics(records, size, scale)
    rules = find_rules(graphics)
    text = _find_visible_text(records.text, graphics, render, records.objects.has_layers)
    has_ocr_layer = text.has_hidden_text
    # PDFium drops text that repeats earlier text in place, even if only the later copy is visible.
    hidden_objects: list[int] = []
    for _ in range(_MAX_HIDDEN_COPIES):
        hidden_objects += text.hidden_objects
        if not text.hidden_objects or len(hidden_objects) == len(records.text.font_indices):
            break
        text = _find_visible_text(extract_text(hidden_objects), graphics, render, records.objects.has_layers)
    characters, fonts, lacks_glyph = text.characters, text.fonts, text.lacks_glyph

    pdf_lines = [] if force_ocr else build_lines(group_characters(characters, rules), characters, fonts)
    needs_ocr = np.full(len(characters), force_ocr)
    has_known_text = any(map(_has_text, pdf_lines))
    for pdf_line in pdf_lines:
        # A line that cannot be rendered keeps its text, with U+FFFD for the unknown characters.
        if pdf_line.needs_ocr and not (has_known_text and lacks_glyph[pdf_line.rows].any()):
            needs_ocr[pdf_line.rows] = True
    if (unrendered := np.flatnonzero(needs_ocr & lacks_glyph)).size:
        name = records.text.fonts[characters.fonts[unrendered[0]]].name
        raise PdfError(
            f"the font {name!r} is not embedded, and no installed font has its characters; "
            "install it, or a CJK font such as Noto Sans CJK"
        )

    lines = [item.line for item in pdf_lines if not needs_ocr[item.rows[0]] and (item.needs_ocr or _has_text(item))]
    if lines:
        lines += find_bullets(graphics, lines)
        ocr_regions = find_ocr_regions(graphics, characters.boxes[needs_ocr])
    else:
        ocr_regions = [(0, 0, *size)] if force_ocr or len(graphics.types) else []
    extracted_objects = np.setdiff1d(characters.objects, characters.objects[needs_ocr]).tolist() if lines else []
    return PageAnalysis(lines, rules[:0] if force_ocr else rules, ocr_regions, has_ocr_layer, extracted_objects)


def _find_visible_text(
    records: TextRecords, graphics: PageGraphics, render: visibility.Renderer, has_layers: bool
) -> _PageText:
    characters = locate_characters(records, graphics)
    fonts = analyze_fonts(records, characters, graphics.page_matrix)
    lacks_glyph = _find_missing_glyphs(characters, fonts)
    is_inside, is_visible = visibility.find_painted_characters(characters, graphics)
    is_clip = characters.render_modes == visibility.CLIP_MODE  # visible only through what is painted next
    is_uncertain = visibility.find_uncertain_characters(characters, graphics) | has_layers
    is_uncertain &= is_inside & is_visible & ~lacks_glyph & ~is_clip
    if is_uncertain.any():
        is_visible[is_uncertain] = visibility.verify_visibility(characters.select_rows(is_uncertain), graphics, render)
    has_hidden_text = bool((is_inside & ~is_visible).any())
    is_visible &= is_inside

    characters.code_points = resolve_code_points(characters, fonts)
    characters.code_points[is_clip] = ord(REPLACEMENT)
    if is_visible.all():
        return _PageText(characters, fonts, lacks_glyph, [], has_hidden_text)
    hidden_objects = np.setdiff1d(characters.objects, characters.objects[is_visible]).tolist()
    return _PageText(
        characters.select_rows(is_visible), fonts, lacks_glyph[is_visible], hidden_objects, has_hidden_text
    )


def _has_text(pdf_line: PdfLine) -> bool:
    return bool(pdf_line.line.text.strip(REPLACEMENT + " "))


def _find_missing_glyphs(characters: Characters, fonts: list[FontAnalysis]) -> np.ndarray:
    keys = [index << 32 | ord(text) for index, font in enumerate(fonts) for text in font.missing_characters]
    return np.isin(characters.fonts << 32 | characters.code_points, keys)
