"""The rows of a table: which printed rows start one, and which continue wrapped cells."""

from bisect import bisect_left
from collections.abc import Iterable
from itertools import groupby, pairwise
from typing import NamedTuple

from ppocr.document.layout.boxes import Bounds, Box, Grid, Row, get_median, group_rows
from ppocr.document.layout.cues import BULLET, continues_sentence, count_letters, is_number, starts_in_lowercase
from ppocr.document.layout.rules import Rule, measure_coverage
from ppocr.document.layout.table_columns import Separator
from ppocr.text.charset import is_han

_MAX_HEADER_LINE_COUNT = 8
_MAX_WRAP_PITCH = 1.9  # ems, between the lines of a cell


class Columns(NamedTuple):
    """`spans` maps each box to its first and last column. `widths` are those of the widest text in each column."""

    spans: dict[Box, tuple[int, int]]
    widths: list[float]


class RowStructure(NamedTuple):
    """`rows` holds the boxes of each row, with `separators` between. The first `header_count` are the header."""

    rows: list[list[Box]]
    separators: list[Separator]
    header_count: int


def find_rows(columns: Columns, ruled: list[Separator], bounds: Bounds, has_verticals: bool) -> RowStructure:
    """Divide the boxes of `columns` at the horizontal separators `ruled`, and then between the rules."""
    positions = [separator.position for separator in ruled]
    members: list[list[Box]] = [[] for _ in range(len(ruled) + 1)]
    for box in columns.spans:
        members[bisect_left(positions, box.center_y)].append(box)
    bands = [group_rows(boxes) for boxes in members]
    line_count = sum(map(len, bands))
    size = get_median(box.size for box in columns.spans)
    header_band_count = _count_header_bands(bands, ruled, bounds)
    body_band_count = sum(map(bool, bands[header_band_count:]))
    are_rows_ruled = body_band_count >= 2
    row_pitch = _estimate_row_pitch(bands[header_band_count:], columns)
    rows: list[list[Box]] = []
    separators: list[Separator] = []
    header_count = 0
    pending_rules: list[Rule] = []  # of the separators since the last band that holds a row
    for index, (top, bottom) in enumerate(pairwise([bounds.top, *positions, bounds.bottom])):
        band = bands[index]
        pending_rules += ruled[index - 1].rules if index else []
        if not band and (not has_verticals or bottom - top < 1.1 * size):
            continue
        if index < header_band_count:
            groups = _split_header(band, columns)
            header_count += len(groups)
        else:
            groups = _split_body(band, columns, row_pitch)
            is_dominant = len(band) > line_count / 2 and _count_labeled_rows(groups, columns) >= max(4, len(groups) / 2)
            is_section = (
                not has_verticals and len(groups) > 2 and all(columns.spans[each[0]][0] == 0 for each in groups)
            )
            if are_rows_ruled and not (is_dominant or is_section or _are_records(groups, columns)):
                groups = [[box for group in groups for box in group]]
        if rows:
            separators.append(Separator(top, pending_rules))
        pending_rules = []
        for upper, lower in pairwise(groups):
            position = (max(box.bottom for box in upper) + min(box.top for box in lower)) / 2
            separators.append(Separator(min(max(position, top), bottom), []))
        rows += groups
    return RowStructure(rows, separators, header_count)


def group_text_rows(grid: Grid) -> list[list[Box]]:
    """Return the boxes of each line of the table's plain text.

    A row whose cells hold wrapped text is one line. Any other keeps its printed rows, so that a receipt or a form reads
    correctly even if its grid is misjudged.
    """
    widths: dict[tuple[int, int], float] = {}
    for cell in grid.cells:
        key = cell.column, cell.column_span
        widths[key] = max([widths.get(key, 0), *(box.width for box in cell.boxes)])
    rows = []
    for _, members in groupby(grid.cells, lambda cell: cell.row):
        cells = list(members)
        wraps = [
            lower.top - upper.bottom < (_MAX_WRAP_PITCH - 1) * upper.size
            and not _are_stacked_numbers(upper, lower)
            and (len(lower.text) == 1 or _is_wrapped(upper, lower, widths[cell.column, cell.column_span]))
            for cell in cells
            for upper, lower in pairwise(cell.boxes)
            if lower.top > upper.center_y
        ]
        boxes = [box for cell in cells for box in cell.boxes]
        if sum(wraps) < 0.7 * len(wraps):
            rows += group_rows(boxes)
        elif boxes:
            rows.append(boxes)
    return rows


def _count_header_bands(bands: list[list[Row]], ruled: list[Separator], bounds: Bounds) -> int:
    """The header is the text above the first rule across the whole table, if that is little and has few numbers."""
    lines: list[Row] = []
    for index, separator in enumerate(ruled):
        lines += bands[index]
        if lines and measure_coverage(separator.rules, bounds.left, bounds.right) > 0.9:
            numeric_line_count = sum(2 * sum(is_number(box.text) for box in line) > len(line) for line in bands[index])
            if (
                numeric_line_count > 1
                or all(len(line) == 1 for line in lines)
                or len(lines) > _MAX_HEADER_LINE_COUNT
                or not any(bands[index + 1 :])
            ):
                return 0
            return index + 1
    return 0


def _split_header(lines: list[Row], columns: Columns) -> list[list[Box]]:
    """A header has a new row wherever a cell that spans columns is above narrower ones."""
    groups: list[list[Box]] = [[]]
    for line in lines:
        spans = [columns.spans[box] for box in line]
        wide_spans = {span for box in groups[-1] if (span := columns.spans[box])[1] > span[0]}
        if any(sum(first <= start <= last for start, _ in spans) > 1 for first, last in wide_spans):
            groups.append([])
        groups[-1] += line
    return groups


def _estimate_row_pitch(bands: list[list[Row]], columns: Columns) -> float:
    """Return the typical distance from a printed row to the next, where that one evidently starts a row."""
    min_count = max(2, 0.6 * len(columns.widths))
    pitches = []
    for band in bands:
        for index, (upper, lower) in enumerate(pairwise(band), 2):
            pitch, size = lower[0].center_y - upper[0].center_y, lower[0].size
            is_full = len(lower) >= min_count and columns.spans[lower[0]][0] == 0
            # With vertically centered cells, a row starts with the first line of its tallest cell.
            is_interleaved = index < len(band) and band[index][0].center_y - lower[0].center_y < 0.9 * size
            if pitch > size and (is_full or is_interleaved) and not all(box.text[0].islower() for box in lower):
                pitches.append(pitch)
    return -get_median(-pitch for pitch in pitches)  # the upper median


def _split_body(lines: list[Row], columns: Columns, row_pitch: float) -> list[list[Box]]:
    groups: list[list[Box]] = [[]]
    last_boxes: dict[int, Box] = {}  # of each column, in the current row
    for index, line in enumerate(lines):
        if index and _starts_row(line, lines[index - 1], last_boxes, columns, row_pitch):
            groups.append([])
            last_boxes = {}
        groups[-1] += line
        last_boxes |= {columns.spans[box][0]: box for box in line}
    return groups


def _starts_row(line: Row, previous: Row, last_boxes: dict[int, Box], columns: Columns, row_pitch: float) -> bool:
    size = line[0].size
    pitch = min(box.center_y for box in line) - max(box.center_y for box in previous)
    first_boxes = {columns.spans[box][0]: box for box in reversed(line)}
    pairs = [(last_boxes[column], box) for column, box in first_boxes.items() if column in last_boxes]
    if not pairs:
        return pitch > size
    if any(
        _are_stacked_numbers(*pair) or pair[1].center_y - pair[0].center_y > _MAX_WRAP_PITCH * size for pair in pairs
    ):
        return True
    if any(columns.spans[upper][1] > columns.spans[lower][1] for upper, lower in pairs) and len(line) > 1:
        return True
    wrap_pitch = max(lower.center_y - upper.center_y for upper, lower in pairs)
    is_tight = wrap_pitch < row_pitch - 0.22 * size
    if is_tight and (len(pairs) < len(columns.widths) or not any(is_number(box.text) for box in line)):
        return False
    if not all(_is_wrapped(upper, lower, columns.widths[columns.spans[upper][0]]) for upper, lower in pairs):
        return True
    if len(first_boxes) == len(last_boxes) == len(pairs) > 1:
        return not (_any_continues(pairs) and all(_may_continue(*pair) for pair in pairs))
    if 0 not in first_boxes and 0 in last_boxes:
        return len(first_boxes) > len(pairs) or (len(pairs) == len(last_boxes) - 1 > 1 and not _any_continues(pairs))
    return not _any_continues(pairs)


def _are_stacked_numbers(upper: Box, lower: Box) -> bool:
    """Whether they are two values, and not one with its deviation or the end of its range on the next line."""
    is_one_value = (lower.text[0] in "([±" and upper.text[0] not in "([±") or upper.text[1:].endswith(tuple("±–-~"))
    return is_number(upper.text) and is_number(lower.text) and not is_one_value


def _is_wrapped(upper: Box, lower: Box, width: float) -> bool:
    """Whether the first word of `lower` would not have fitted after `upper` in a column of `width`."""
    if lower.text[0] in "(（" or upper.text[-1] == "±" or BULLET.match(lower.text):
        return True
    word_length = 1 if is_han(lower.text[0]) else len(lower.text.partition(" ")[0])
    word_width = lower.width * (word_length + 1) / len(lower.text)
    return upper.width + word_width + 1.5 * upper.size > width


def _shows_continuation(upper: Box, lower: Box) -> bool:
    if starts_in_lowercase(upper.text) and " " not in upper.text:  # a column of words such as "yes" and "no"
        return False
    if upper.text.rpartition(" ")[2] in ("and", "or", "of", "the", "for", "in", "to", "with", "by", "&", "±"):
        return True
    return continues_sentence(upper.text, lower.text) or (lower.text[0] in "(（" and upper.text[0] not in "(（")


def _may_continue(upper: Box, lower: Box) -> bool:
    return starts_in_lowercase(lower.text) or _shows_continuation(upper, lower)


def _any_continues(pairs: Iterable[tuple[Box, Box]]) -> bool:
    return any(_shows_continuation(*pair) for pair in pairs)


def _count_labeled_rows(groups: list[list[Box]], columns: Columns) -> int:
    return sum(len(group) > 1 and columns.spans[group[0]][0] == 0 for group in groups)


def _are_records(groups: list[list[Box]], columns: Columns) -> bool:
    """Whether the rows between two rules are separate rows of data, not the lines of one row's cells."""

    if len(groups) < 2:
        return False
    numeric_columns = [{columns.spans[box][0] for box in group[1:] if is_number(box.text)} for group in groups]
    is_full = [count_letters(group[0].text) > 0 or len(group) >= 0.7 * len(columns.widths) for group in groups]
    records = [found for found, full in zip(numeric_columns, is_full, strict=True) if found and full]
    return len(records) >= max(2, 0.5 * len(groups)) and any(upper & lower for upper, lower in pairwise(records))
