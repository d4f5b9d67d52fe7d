"""hOCR 1.2, the HTML format that archives and PDF tools take from an OCR engine."""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import count, groupby

import numpy as np

from ppocr.document.types import Line, Page, Points
from ppocr.document.writers.geometry import compute_line_rotation, locate_baseline
from ppocr.imaging.decode import format_source_name

HEADER = """<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE html>
<html xmlns="http://www.w3.org/1999/xhtml">
<head>
<title>OCR</title>
<meta http-equiv="Content-Type" content="text/html; charset=utf-8"/>
<meta name="ocr-system" content="ultralight-ocr"/>
<meta name="ocr-capabilities" content="ocr_page ocr_carea ocr_par ocr_line ocrx_word ocrp_poly ocrp_wconf"/>
</head>
<body>
"""
FOOTER = "</body>\n</html>\n"
_INVALID_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render_page(page: Page, page_index: int, resolution: tuple[float, float] | None = None) -> str:
    """Return the element of a page, which goes between `HEADER` and `FOOTER`.

    Args:
        page: The page.
        page_index: Its index in the output, which makes `ppageno` and the element IDs unique.
        resolution: The horizontal and vertical dpi of its pixels, if known.
    """
    properties = [f"bbox 0 0 {page.width} {page.height}", f"ppageno {page_index}", f"lpageno {page.number}"]
    if page.path:
        properties.insert(0, 'image "{}"'.format(format_source_name(page.path).replace('"', r"\"")))
    if resolution:
        properties.append("scan_res {:.0f} {:.0f}".format(*resolution))
    page_id = page_index + 1
    area_ids, paragraph_ids, line_ids = _generate_ids(page_id), _generate_ids(page_id), _generate_ids(page_id)
    parts = [f'<div class="ocr_page" id="page_{page_id}" title="{escape("; ".join(properties))}">']
    for _, group in groupby((block for block in page.blocks if block.lines), lambda block: block.column):
        blocks = list(group)
        area_box = _format_box(line.points for block in blocks for line in block.lines)
        parts.append(f'<div class="ocr_carea" id="block_{next(area_ids)}" title="{area_box}">')
        for block in blocks:
            paragraph_box = _format_box(line.points for line in block.lines)
            parts.append(f'<p class="ocr_par" id="par_{next(paragraph_ids)}" title="{paragraph_box}">')
            parts += [_render_line(line, next(line_ids)) for line in block.lines]
            parts.append("</p>")
        parts.append("</div>")
    return _INVALID_IN_XML.sub("\ufffd", "\n".join([*parts, "</div>\n"]))


def _generate_ids(page_id: int) -> Iterator[str]:
    return (f"{page_id}_{number}" for number in count(1))


def _render_line(line: Line, line_id: str) -> str:
    properties = [_format_box([line.points]), "poly " + " ".join(f"{x} {y}" for x, y in line.points)]
    if rotation := compute_line_rotation(line):
        properties.append(f"textangle {360 - rotation}")
    elif not line.vertical:
        properties.append(_format_baseline(line))
    words = []
    for number, word in enumerate(line.words, 1):
        title = f"{_format_box([word.points])}; x_wconf {100 * word.score:.0f}"
        words.append(f'<span class="ocrx_word" id="word_{line_id}_{number}" title="{title}">{escape(word.text)}</span>')
    return f'<span class="ocr_line" id="line_{line_id}" title="{"; ".join(properties)}">{" ".join(words)}</span>'


def _format_baseline(line: Line) -> str:
    """The slope, and the offset from the bottom left corner of the line's bounding box."""
    (start_x, start_y), (end_x, end_y) = locate_baseline(line, np.array([0, 1])).tolist()
    slope = (end_y - start_y) / max(end_x - start_x, 1)
    xs, ys = zip(*line.points, strict=True)
    return f"baseline {slope:z.3f} {round(start_y + slope * (min(xs) - start_x) - max(ys))}"


def _format_box(polygons: Iterable[Points]) -> str:
    xs, ys = zip(*(point for points in polygons for point in points), strict=True)
    return f"bbox {min(xs)} {min(ys)} {max(xs)} {max(ys)}"
