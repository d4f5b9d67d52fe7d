"""Page headers and footers: a few rows near the page's edge that white space sets off from the body."""

import re
from itertools import pairwise

from ppocr.document.layout.boxes import Bounds, Box, Row, compute_typical, group_rows, join_texts
from ppocr.document.layout.cues import (
    BULLET,
    CAPTION,
    FOOTNOTE,
    NOTE,
    PAGE_NUMBER,
    SECTION_NUMBER,
    ends_sentence,
    is_wordy,
    starts_in_lowercase,
)
from ppocr.document.layout.paragraphs import BOLD_RATIO
from ppocr.document.layout.roles import BodyStyle

# Distances from the page's edge, as fractions of its height.
_OUTER_MARGIN = 0.07  # body text is seldom here
_MARGIN = 0.1
_INNER_MARGIN = 0.15  # only for a short row in small type, or one with a page number
_PAGE_NUMBER_MARGIN = 0.25
# A smaller or longer image is an excerpt, a receipt or a screenshot, whose first and last rows are content.
_MIN_PAGE_SIZE = 24  # ems
_MAX_PAGE_ASPECT = 1.7
_AMOUNT = re.compile(r"\d\.\d\d$")
_MAX_ROW_COUNT = 5
_MAX_HEADER_SIZE = 0.0155  # of the page's height: 12 points on A4 or letter paper


def split_margins(boxes: list[Box], page: Bounds, body: BodyStyle) -> tuple[list[Row], list[Box], list[Row]]:
    """Return the rows of the page's header, the boxes of its body, and the rows of its footer."""
    has_content = any(box.grid for box in boxes) or sum(is_wordy(box.text) for box in boxes) >= 2
    width, height = page.right - page.left, page.bottom - page.top
    if min(width, height) < _MIN_PAGE_SIZE * body.size or height > _MAX_PAGE_ASPECT * width or not has_content:
        return [], boxes, []
    rows = group_rows(boxes)
    start = _count_margin_rows(rows, page, body, is_footer=False)
    end = len(rows) - _count_margin_rows(rows[start:][::-1], page, body, is_footer=True)
    return rows[:start], [box for row in rows[start:end] for box in row], rows[end:]


def _count_margin_rows(rows: list[Row], page: Bounds, body: BodyStyle, is_footer: bool) -> int:
    """Return how many of `rows`, which are ordered from the page's edge inwards, are in its margin."""
    count = 0
    for end, (row, inner) in enumerate(pairwise(rows[: _MAX_ROW_COUNT + 1]), 1):
        upper, lower = (inner, row) if is_footer else (row, inner)
        gap = (min(box.top for box in lower) - max(box.bottom for box in upper)) / body.size
        depth = abs(row[0].center_y - (page.bottom if is_footer else page.top)) / (page.bottom - page.top)
        group = rows[count:end][::-1] if is_footer else rows[count:end]
        if row[0].grid or _AMOUNT.search(row[-1].text) or (gap < 2.5 and _are_table_rows(row, inner)):
            break
        if PAGE_NUMBER.fullmatch(join_texts(row)) and len(group) == 1:
            if gap < 0.4 or depth > (_PAGE_NUMBER_MARGIN if is_footer else _INNER_MARGIN):
                break
            count = end
        elif not is_footer and end == 1 and gap > 0.6 and _is_at_top_edge(row, depth, page):
            count = end
        elif gap > (0.6 if depth < _OUTER_MARGIN and _has_page_number(row) else 1):
            if not _is_running_title(group, depth, gap, body, is_footer, is_outermost=not count):
                break
            count = end
            if any(map(_has_page_number, group)):
                break
    return count


def _is_at_top_edge(row: Row, depth: float, page: Bounds) -> bool:
    """Whether a short row is too high on the page, and too small, to be its title, whatever the body's font is."""
    text = join_texts(row)
    is_small = max(box.size for box in row) < _MAX_HEADER_SIZE * (page.bottom - page.top)
    is_content = ends_sentence(text) or starts_in_lowercase(text) or CAPTION.match(text) or len(text) > 90
    return depth < _OUTER_MARGIN and is_small and len(row) <= 3 and not is_content


def _are_table_rows(row: Row, other: Row) -> bool:
    """Whether each box of `row` is in line with one of `other`, whose boxes are not all running text."""
    columns = [[k for k, each in enumerate(other) if each.left < box.right and box.left < each.right] for box in row]
    is_aligned = len(row) > 1 and all(len(found) == 1 for found in columns) and columns[0] != columns[-1]
    return is_aligned and not all(is_wordy(box.text) for box in other)


def _is_running_title(
    rows: list[Row], depth: float, gap: float, body: BodyStyle, is_footer: bool, is_outermost: bool
) -> bool:
    """Whether `rows` are a running header or footer. `gap` is the white space between them and the body, in ems."""
    boxes = [box for row in rows for box in row]
    text = join_texts(boxes)
    size_ratio = compute_typical(boxes, "size") / body.size
    if CAPTION.match(text) or NOTE.match(text) or BULLET.match(text) or any(len(row) > 4 for row in rows):
        return False
    is_sentence = ends_sentence(text) and not text[-1].isdigit()
    if is_footer and FOOTNOTE.match(text) and (is_sentence or "http" in text or len(text) > 100):
        return False
    if is_outermost and any(map(_has_page_number, rows)) and len(rows) <= 2:
        return depth < _INNER_MARGIN and size_ratio < 1.4
    is_small = size_ratio < 0.95
    if depth > _MARGIN:
        return (
            depth < _INNER_MARGIN and is_small and len(text) < 60 and len(rows) == 1 and gap > 1.5 and not is_sentence
        )
    if is_footer:
        is_centered = len(rows) > 1 and all(abs(box.center_x - boxes[0].center_x) < 0.5 * box.size for box in boxes)
        return size_ratio < 1.3 and (
            gap > 3 or not is_sentence or (is_small and (is_centered or depth < _OUTER_MARGIN))
        )
    if any(after.left - before.right > 8 * body.size for before, after in pairwise(rows[0])):
        return depth < _OUTER_MARGIN or size_ratio < 1.1
    if is_small:
        return len(text) < 200
    is_bold = compute_typical(boxes, "weight") > BOLD_RATIO * body.weight
    is_heading = size_ratio > 1.1 or (depth > _OUTER_MARGIN and (is_bold or bool(SECTION_NUMBER.match(text))))
    return not (is_heading or is_sentence or starts_in_lowercase(text) or len(text) > 100)


def _has_page_number(row: Row) -> bool:
    """Whether the row starts or ends with a page number that is set off from its other text."""
    words = join_texts(row).split() or [""]
    ends = [row[-1].text]
    if len(row) < 2 or row[1].left - row[0].right > 1.5 * row[0].size:
        ends.append(row[0].text)
    if "|" in words or "·" in words or words[-1].isupper():
        ends += [words[0], words[-1].lower()]
    return any(PAGE_NUMBER.fullmatch(text) for text in ends)
