"""Telling tables from what else has rules or aligned text: charts, lists, formulas and tables of contents."""

import re
from itertools import pairwise

from ppocr.document.layout.boxes import Bounds, Box, Grid, get_median, group_rows, join_texts
from ppocr.document.layout.cues import (
    LEADER,
    PAGE_NUMBER,
    continues_sentence,
    count_letters,
    is_code,
    is_marker,
    is_number,
    is_wordy,
)
from ppocr.document.layout.rules import Rules, measure_coverage, select_between

_TICK_LABEL = re.compile(r"[$€£¥]?([-−]?\d[\d,]*(?:\.\d+)?)\s?[%kKM]?\s?-?")
_SECTION_INDEX = re.compile(r"\d{1,2}(?:\.\d{1,2})*\.?")
_MIN_TICK_COUNT = 4


def find_axes(boxes: list[Box]) -> list[Bounds]:
    """Return the bounds of each chart's y axis: evenly spaced labels that descend in equal steps."""
    ticks = [
        (box, float(match[1].replace(",", "").replace("−", "-")))
        for box in sorted(boxes, key=lambda box: box.center_y)
        if len(box.text) < 16 and (match := _TICK_LABEL.fullmatch(box.text))
    ]
    size = get_median((box.size for box, _ in ticks), 1)
    stacks: dict[int, list[tuple[Box, float]]] = {}
    for box, value in ticks:
        position = round(box.right / size)
        key = next((key for key in (position, position - 1, position + 1) if key in stacks), position)
        stacks.setdefault(key, []).append((box, value))
    axes = []
    for stack in stacks.values():
        # The change of value for each pixel is constant, also where a label was not read.
        rates = [
            (upper[1] - lower[1]) / max(lower[0].center_y - upper[0].center_y, 1) for upper, lower in pairwise(stack)
        ]
        start = 0
        for end in range(1, len(rates) + 1):
            if end < len(rates) and abs(rates[end] - rates[start]) < 0.06 * rates[start]:
                continue
            (top, top_value), (bottom, bottom_value) = stack[start], stack[end]
            is_years = bottom_value > 1800 and top_value < 2100
            if end - start + 1 >= _MIN_TICK_COUNT and not is_years:
                axes.append(Bounds(top.left, top.top, top.right, bottom.bottom))
            start = end
    return axes


def is_chart(grid: Grid, axes: list[Bounds]) -> bool:
    """Whether `grid` is at an axis, or holds the labels under it. A full grid with a descending column is a table."""
    size = grid.boxes[0].size
    for axis in axes:
        is_level = grid.ys[0] < axis.bottom + 2 * size and grid.ys[-1] > axis.top
        if is_level and grid.xs[0] - 8 * size < axis.right < grid.xs[-1] + 3 * size:
            is_inside = grid.xs[0] < axis.right < grid.xs[-1] and grid.ys[0] < axis.top and axis.bottom <= grid.ys[-1]
            return not (
                is_inside and sum(bool(cell.boxes) for cell in grid.cells) > 0.85 * grid.row_count * grid.column_count
            )
    return False


def is_ruled_table(grid: Grid, rules: Rules) -> bool:
    """Whether a grid within rules is a table. The more of its rows and columns are ruled, the less text it needs."""
    filled = [cell for cell in grid.cells if cell.boxes]
    if grid.row_count < 2 or len(filled) < 2:
        return False
    if len(filled) <= 6 and max(len(cell.boxes) for cell in filled) > 25:  # a page's border and column rule
        return False
    (left, *xs, right), (top, *ys, bottom), margin = grid.xs, grid.ys, 0.7 * filled[0].boxes[0].size
    rows = [measure_coverage(select_between(rules.horizontal, y - margin, y + margin), left, right) for y in ys]
    columns = [measure_coverage(select_between(rules.vertical, x - margin, x + margin), top, bottom) for x in xs]
    long_count, short_count = sum(value > 0.55 for value in rows), sum(0 < value <= 0.55 for value in rows)
    if (short_count > 1 and not long_count) or _has_text_on_boundaries(grid):
        return False
    is_lattice = long_count > short_count and max(columns) >= 0.5
    if not is_lattice and not (long_count >= max(2, 0.9 * len(ys)) and _has_header_row(grid)):
        return is_aligned_table(grid, min_row_count=2)
    has_full_header = all(cell.boxes for cell in grid.cells if cell.row == 0 and cell.column > 0)
    is_regular = len(grid.cells) > 0.7 * grid.row_count * grid.column_count
    has_full_stub = all(cell.boxes for cell in grid.cells if cell.column == 0 and cell.row > 0)
    is_blank_form = (
        is_regular and (has_full_header or has_full_stub) and any(count_letters(box.text) > 2 for box in grid.boxes)
    )
    return is_blank_form or len(filled) > max((0.35 if is_regular else 0.45) * len(grid.cells), 2)


def _has_text_on_boundaries(grid: Grid) -> bool:
    """A chart's labels are centered on its grid lines, where a table's text is between its rules."""
    distances = [
        min(box.center_y - grid.ys[cell.row], grid.ys[cell.row + cell.row_span] - box.center_y) / box.size
        for cell in grid.cells
        for box in cell.boxes
    ]
    return sum(distance < 0.2 for distance in distances) > 0.2 * len(distances)


def _has_header_row(grid: Grid) -> bool:
    return all(any(count_letters(box.text) for box in cell.boxes) for cell in grid.cells if cell.row == 0)


def is_aligned_table(grid: Grid, min_row_count: int) -> bool:
    """Whether at least `min_row_count` rows, and most of all, have several level cells that read as data."""
    rows: list[list[str]] = [[] for _ in range(grid.row_count)]
    for cell in grid.cells:
        if cell.boxes:
            rows[cell.row].append(join_texts(cell.boxes))
    divided = [row for row in rows if len(row) > 1]
    if len(divided) < max(min_row_count, 0.5 * len(rows)):
        return False
    is_sparse = sum(map(len, divided)) < 0.55 * len(divided) * grid.column_count
    has_many_spans = sum(cell.column_span > 1 for cell in grid.cells) > 0.25 * len(grid.cells)
    is_list = 2 * sum(len(row) == 2 and is_marker(row[0]) for row in divided) > len(divided)
    is_formulas = 2 * sum(_is_formula(" ".join(row)) or is_code(row[0]) for row in divided) >= len(divided)
    if is_sparse or has_many_spans or is_list or is_formulas or _is_contents(divided):
        return False
    boxes = grid.boxes
    size = get_median(box.size for box in boxes)
    is_scattered = grid.ys[-1] - grid.ys[0] > 4.5 * size * len(group_rows(boxes))
    return not is_scattered and sum(0.75 < box.size / size < 1.33 for box in boxes) > 0.75 * len(boxes)


def is_unruled_table(grid: Grid) -> bool:
    """Without rules, the evidence must be stronger."""
    boxes = grid.boxes
    filled_fraction = sum(bool(cell.boxes) for cell in grid.cells) / len(grid.cells)
    has_numbers = 4 * sum(is_number(box.text) for box in boxes) >= len(boxes)
    may_be_short = grid.column_count > 2 and filled_fraction > 0.85 and has_numbers
    if filled_fraction < (0.7 if grid.row_count < 6 else 0.55) or not is_aligned_table(grid, 2 if may_be_short else 3):
        return False
    if max(box.size for box in boxes if len(box.text) > 3 or box is boxes[0]) > 1.5 * get_median(
        box.size for box in boxes
    ):
        return False  # headings over columns of text
    if len({box.line.source for box in boxes}) > 1:  # text beside an image
        return False
    pairs = [row for row in group_rows(boxes) if len(row) == 2]
    sentence_count = sum(
        is_wordy(first.text) and continues_sentence(first.text, second.text) for first, second in pairs
    )
    heading_count = sum(bool(_SECTION_INDEX.fullmatch(first.text)) and is_wordy(second.text) for first, second in pairs)
    has_header = bool(grid.cells[0].boxes) and not is_number(grid.cells[0].boxes[0].text)
    is_numbered = heading_count >= 0.7 * grid.row_count and not has_header
    return grid.column_count > 2 or (2 * sentence_count < grid.row_count and not is_numbered)


def _is_formula(text: str) -> bool:
    return any(sign in text for sign in "=∫∑∂√") and not is_wordy(text)


def _is_contents(rows: list[list[str]]) -> bool:
    """Whether the rows are titles with ascending page numbers."""
    entries = [row for row in rows if len(row) <= 3 and PAGE_NUMBER.fullmatch(LEADER.sub("", row[-1]).lower())]
    if len(entries) < max(2, 0.8 * len(rows)):
        return False
    numbers = [int(row[-1]) for row in entries if row[-1].isdecimal() and len(row[-1]) < 6]
    is_ascending = sum(after < before for before, after in pairwise(numbers)) <= 0.1 * len(numbers)
    has_header = rows[0] is not entries[0] and rows[0][-1].lower() not in ("page", "页码")
    return is_ascending and not has_header and 3 * sum(is_wordy(row[-2]) for row in entries) >= len(entries)
