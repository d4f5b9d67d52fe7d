"""Extraction of a page's characters and fonts."""

import ctypes
import struct
from itertools import compress, repeat

from ppocr.document.sources.pdf.records import FontRecord, GlyphRecord, PdfError, TextRecords
from ppocr.document.sources.pdf.worker.calls import (
    bind_function,
    map_function,
    map_indices,
    read_outputs,
    read_rectangles,
)

MAX_CHARACTERS = 500_000
_SPACE = 0x20
_STROKE_MODE = 1
_MIN_OBJECT_WIDTH = 0.01
_MAX_NAME_BYTES = 256
_FIRST_CJK_CODE_POINT = 0x2E80  # PDFium has built-in fonts for Latin text and symbols


def read_text(page: int, text_objects: list[int]) -> TextRecords:
    font_handles = map_function("FPDFTextObj_GetFont", text_objects)
    font_index_by_handle = {handle: index for index, handle in enumerate(dict.fromkeys(font_handles))}
    fonts = [_read_font(handle) for handle in font_index_by_handle]
    font_indices = [font_index_by_handle[handle] for handle in font_handles]
    render_modes = map_function("FPDFTextObj_GetTextRenderMode", text_objects)

    is_substituted = [not fonts[index].is_embedded for index in font_indices]
    _widen_empty_objects(list(compress(text_objects, is_substituted)))
    text_page = bind_function("FPDFText_LoadPage")(page)
    try:
        count = max(bind_function("FPDFText_CountChars")(text_page), 0)
        if count > MAX_CHARACTERS:
            raise PdfError(f"has more than the limit of {MAX_CHARACTERS:,} characters")
        code_points = list(map_indices("FPDFText_GetUnicode", text_page, count))
        text_indices = _read_text_indices(text_page, code_points, text_objects)
        boxes = read_rectangles("FPDFText_GetLooseCharBox", text_page, count)

        # The sample is an occurrence near the middle of the page, because a header or a title often has
        # small capitals, which share their font and code points with the body text.
        keys = list(zip(map([*font_indices, -1].__getitem__, text_indices), code_points, strict=True))
        middle = count // 2
        sample_indices = dict(zip(keys[:middle], range(middle), strict=True))
        sample_indices.update(zip(reversed(keys[middle:]), reversed(range(middle, count)), strict=True))
        handles = list(font_index_by_handle)
        glyphs = []
        for (font_index, code_point), index in sample_indices.items():
            if font_index >= 0:
                glyph = _read_glyph(text_page, index)
                if not fonts[font_index].is_embedded:
                    glyph = glyph._replace(is_missing=_is_missing(glyph, handles[font_index], code_point))
                glyphs.append(glyph)
    finally:
        bind_function("FPDFText_ClosePage")(text_page)
    font_sizes = read_outputs("FPDFTextObj_GetFontSize", len(text_objects), 1, text_objects)
    return TextRecords(fonts, font_indices, font_sizes, render_modes, code_points, text_indices, boxes, glyphs)


def _widen_empty_objects(text_objects: list[int]) -> None:
    """PDFium extracts no text from an object of zero width, such as one character that no installed font has.

    An object's bounds include its stroke, and are recomputed when it is transformed.
    """
    bounds = struct.iter_unpack("4f", read_outputs("FPDFPageObj_GetBounds", len(text_objects), 4, text_objects))
    for handle, (left, _, right, _) in zip(text_objects, bounds, strict=True):
        if right - left < _MIN_OBJECT_WIDTH:
            render_mode = bind_function("FPDFTextObj_GetTextRenderMode")(handle)
            bind_function("FPDFTextObj_SetTextRenderMode")(handle, _STROKE_MODE)
            bind_function("FPDFPageObj_Transform")(handle, 1, 0, 0, 1, 0, 0)
            bind_function("FPDFTextObj_SetTextRenderMode")(handle, render_mode)


def _read_text_indices(text_page: int, code_points: list[int], text_objects: list[int]) -> list[int]:
    index_by_handle = {handle: index for index, handle in enumerate(text_objects)}
    handles = map_indices("FPDFText_GetTextObject", text_page, len(code_points))
    text_indices = list(map(index_by_handle.get, handles, repeat(-1)))
    is_generated = bind_function("FPDFText_IsGenerated")
    for index, code_point in enumerate(code_points):
        if code_point == _SPACE and is_generated(text_page, index):
            text_indices[index] = -1
    return text_indices


def _read_font(font: int) -> FontRecord:
    name = ctypes.create_string_buffer(_MAX_NAME_BYTES)
    bind_function("FPDFFont_GetBaseFontName")(font, name, len(name))
    return FontRecord(
        name=name.value.decode(errors="replace"),
        flags=max(bind_function("FPDFFont_GetFlags")(font), 0),
        weight=bind_function("FPDFFont_GetWeight")(font),
        is_embedded=bind_function("FPDFFont_GetIsEmbedded")(font) == 1,
    )


def _is_missing(glyph: GlyphRecord, font: int, code_point: int) -> bool:
    if glyph.is_unmapped:  # an installed font is searched by Unicode value
        return True
    return code_point >= _FIRST_CJK_CODE_POINT and not bind_function("FPDFFont_GetGlyphPath")(font, code_point, 1.0)


def _read_glyph(text_page: int, index: int) -> GlyphRecord:
    sides = (ctypes.c_double * 4)()
    start = ctypes.addressof(sides)
    bind_function("FPDFText_GetCharBox")(text_page, index, start, start + 16, start + 8, start + 24)
    is_unmapped = bind_function("FPDFText_HasUnicodeMapError")(text_page, index) == 1
    return GlyphRecord(index, (sides[0], sides[1], sides[2], sides[3]), is_unmapped, is_missing=False)
