"""Reading order: the page is cut recursively at its tallest gutter between columns of text.

What cannot be cut is read row by row. Tables, forms and receipts have gutters too, but their two sides belong together.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise
from operator import attrgetter

import numpy as np

from ppocr.detection.region import Region
from ppocr.document.layout.boxes import Box, Row, get_median, group_rows
from ppocr.document.layout.cues import (
    BULLET,
    ENUMERATOR,
    FIELD,
    continues_sentence,
    count_letters,
    ends_sentence,
    is_marker,
    is_number,
    is_wordy,
    starts_in_lowercase,
)
from ppocr.document.layout.frame import fit_frames, get_quadrilaterals, measure_boxes
from ppocr.document.layout.table_columns import find_wide_spaces
from ppocr.document.types import Line, to_points

_MAX_GUTTER_COUNT = 24  # that are tried for each cut, the tallest first
# In ems.
_SECTION_GAP = 2.2  # white space across all columns that may end them
_MAX_PITCH = 2.6  # between the lines of running text
_MIN_PROSE_WIDTH = 7
_MIN_GUTTER = 0.4
_GUTTER_REACH = 6  # above and below a line, in which other lines show a gutter


def sort_regions(regions: Sequence[Region]) -> list[Region]:
    """Sort detected regions, whose text is not known, row by row."""
    if not regions:
        return []
    lines = [Line("00", 1, to_points(region.points), row=index) for index, region in enumerate(regions)]
    quadrilaterals, ordered = get_quadrilaterals(lines), []
    for frame, members in fit_frames(lines, quadrilaterals, np.empty((0, 2, 2))):
        boxes = measure_boxes([lines[index] for index in members], quadrilaterals[members], frame, None)
        ordered += [regions[box.line.row] for row in group_rows(boxes) for box in row]
    return ordered


def split_at_gutters(boxes: list[Box]) -> list[Box]:
    """Split each recognized line that runs across a narrow gutter, at which most of the nearby lines start a word."""
    lines = sorted(
        (box for box in boxes if box.line.source == "ocr" and is_wordy(box.text)), key=attrgetter("center_y")
    )
    centers = [box.center_y for box in lines]
    starts = {box: [box.left, *find_wide_spaces(box, _MIN_GUTTER)] for box in lines}
    parts = {}
    for box in lines:
        reach, margin = _GUTTER_REACH * box.size, _MIN_PROSE_WIDTH * box.size
        if box.width < 2 * margin or len(box.line.points) > 4:
            continue
        nearby = lines[bisect_left(centers, box.center_y - reach) : bisect_left(centers, box.center_y + reach)]
        inner = sorted(
            (x, other.center_y) for other in nearby for x in starts[other] if box.left + margin < x < box.right - margin
        )
        offsets, index = set(), 0
        while index + 3 < len(inner):
            x = inner[index][0]
            ys = [y for _, y in inner[index : bisect_left(inner, (x + 0.5 * box.size,))]]
            if len(ys) >= 4 and min(ys) - box.size < box.center_y < max(ys) + box.size:
                crossing = [other for other in nearby if other.left < x - box.size and other.right > x + box.size]
                if len(ys) >= 2 + 2 * sum(other.center_y not in ys for other in crossing):
                    offsets.add(_find_break(box, x))
                    index += len(ys) - 1
            index += 1
        parts[box] = box.split_text(sorted(offsets))
    return [part for box in boxes for part in parts.get(box, [box])]


def _find_break(box: Box, x: float) -> int:
    """Return the offset of the character near `x` that has the most white space before it."""
    spans = [(index, *box.locate_characters(index, index + 1)) for index, each in enumerate(box.text) if each != " "]
    gaps = [
        (left - previous_right, index)
        for (_, _, previous_right), (index, left, _) in pairwise(spans)
        if abs(left - x) < box.size
    ]
    return max(gaps, default=(0, 0))[1]


def split_columns(boxes: list[Box]) -> list[list[Box]]:
    """Return the columns and full-width sections of a page, in reading order."""
    regions, pending = [], [sorted(boxes, key=attrgetter("center_y"))]
    while pending:
        part = pending.pop()
        if pieces := _cut_at_gutter(part):
            pending += [piece for piece in reversed(pieces) if piece]
        elif part:
            regions.append(part)
    return regions


def are_text_columns(boxes: list[Box]) -> bool:
    """Whether most of `boxes` are in columns of running text."""
    pieces = _cut_at_gutter(sorted(boxes, key=attrgetter("center_y")))
    return bool(pieces) and all(_Side(group_rows(piece), 0).is_prose for piece in pieces[1:3])


def _cut_at_gutter(part: list[Box]) -> list[list[Box]]:
    """Return what is above the tallest gutter between columns, left of it, right of it and below it, or nothing."""
    for x, start, end in _find_gutters(part):
        start, end = _trim_run(part, x, *_exclude_tables(part, x, start, end))
        run = part[start:end]
        if _are_columns(run, x):
            return [
                part[:start],
                [box for box in run if box.right <= x],
                [box for box in run if box.right > x],
                part[end:],
            ]
    return []


def _find_gutters(part: list[Box]) -> Iterator[tuple[float, int, int]]:
    """Yield each x left of some text, with a range of `part` that does not cross it and has text on both sides."""
    if len(part) < 2:
        return
    left, right, y = np.array([(box.left, box.right, box.center_y) for box in part]).T
    unit, min_right = get_median(box.size for box in part) / 4, right.min()
    steps = {box.left // unit for box in part if box.left > min_right and (box.grid or not is_number(box.text))}
    gutters = {}
    for x in sorted((step - 0.01) * unit for step in steps):
        bounds = np.concatenate([[-1], np.flatnonzero((left < x) & (right > x)), [len(part)]])
        left_counts = np.concatenate([[0], np.cumsum(right <= x)])
        starts, ends = bounds[:-1] + 1, bounds[1:]
        counts = left_counts[ends] - left_counts[starts]
        for k in np.flatnonzero((counts > 0) & (ends - starts > counts) & (ends - starts > 2)).tolist():
            gutters[int(starts[k]), int(ends[k]), int(counts[k])] = float(y[starts[k]] - y[ends[k] - 1]), x
    for (start, end, _), (_, x) in sorted(gutters.items(), key=lambda item: item[1])[:_MAX_GUTTER_COUNT]:
        yield x, start, end


class _Side:
    """The text next to a gutter: the box at `index` in each row on one side of it."""

    def __init__(self, rows: list[Row], index: int) -> None:
        self.rows = rows
        self.boxes = [row[1] if index == 0 and len(row) > 1 and is_marker(row[0].text) else row[index] for row in rows]
        self.centers = [box.center_y for box in self.boxes]
        wordy = [box for box in self.boxes if box.width > _MIN_PROSE_WIDTH * box.size and is_wordy(box.text)]
        self.wordy_count = len(wordy)
        min_width = 0.75 * get_median(box.width for box in wordy)
        full = {box for box in wordy if box.width > min_width}
        # Whether each line continues the sentence of the full line above it.
        self.flows = [False] + [
            upper in full
            and lower.center_y - upper.center_y < _MAX_PITCH * upper.size
            and continues_sentence(upper.text, lower.text)
            for upper, lower in pairwise(self.boxes)
        ]
        flow_count = sum(self.flows)
        self.is_prose = flow_count >= max(2, 0.25 * len(rows)) or flow_count >= 8 or (flow_count, len(rows)) == (1, 2)

    def find_level(self, box: Box, tolerance: float = 0.3) -> int | None:
        """Return the index of the line that is level with `box`, within `tolerance` ems."""
        index = bisect_left(self.centers, box.center_y - tolerance * box.size)
        is_level = index < len(self.centers) and self.centers[index] < box.center_y + tolerance * box.size
        return index if is_level else None

    def get_starts(self) -> list[Box]:
        """Return the lines that do not continue a sentence."""
        return [box for box, flows in zip(self.boxes, self.flows, strict=True) if not flows]

    def is_paragraph_edge(self, box: Box) -> bool:
        """Whether `box` is level with the first or last line of a paragraph, as the other cells of its row are."""
        index = self.find_level(box)
        return index is not None and not (self.flows[index] and self.flows[index + 1 : index + 2] == [True])


def _get_sides(run: list[Box], x: float) -> tuple[_Side, _Side]:
    west, east = group_rows(box for box in run if box.right <= x), group_rows(box for box in run if box.right > x)
    return _Side(west, -1), _Side(east, 0)


def _exclude_tables(part: list[Box], x: float, start: int, end: int) -> tuple[int, int]:
    """Return the longest range between `start` and `end` in which no rows of numbers cross the gutter."""
    run = part[start:end]
    if sum(box.right > x and is_number(box.text) for box in run) < 3:
        return start, end
    west, east = _get_sides(run, x)
    centers, bounds = [box.center_y for box in run], [start]

    def is_cell(box: Box) -> bool:
        index = west.find_level(box)
        return index is not None and not is_wordy(box.text) and not west.flows[index]

    for are_cells, group in groupby(east.boxes, is_cell):
        cells = list(group)
        if are_cells and sum(is_number(box.text) for box in cells) >= max(3, len(cells) / 2):
            bounds += [start + bisect_left(centers, cells[0].top), start + bisect_left(centers, cells[-1].bottom)]
    return max(zip(bounds[::2], [*bounds[1::2], end], strict=True), key=lambda span: span[1] - span[0])


def _trim_run(part: list[Box], x: float, start: int, end: int) -> tuple[int, int]:
    """Return the range without the titles, tables and other sections that white space sets off from its columns."""
    if end - start < 3:
        return start, end
    size = get_median(box.size for box in part[start:end])
    start = _skip_paragraph_end(part, x, start, end)
    breaks, bottom = [start], part[start].bottom
    for index in range(start + 1, end):
        is_last_line = index == end - 1 and end < len(part)  # it may be the heading of the text that crosses
        if part[index].top - bottom > (0.8 if is_last_line else _SECTION_GAP) * size:
            breaks.append(index)
        bottom = max(bottom, part[index].bottom)
    if len(breaks) == 1:
        return start, end
    sections = list(pairwise([*breaks, end]))

    def is_outside(section: tuple[int, int], is_end: bool) -> bool:
        boxes = part[section[0] : section[1]]
        west_count = sum(box.right <= x for box in boxes)
        if boxes[-1].center_y - boxes[0].center_y < size / 2 and not any(box.grid for box in boxes):
            return west_count > 0 or not is_end
        if west_count == len(boxes):
            return is_end and not continues_sentence(boxes[-1].text, _get_first_text(part[start:end], x))
        return min(west_count, len(boxes) - west_count) >= 2 and not _are_columns(boxes, x)

    first = next((section for section in sections if not is_outside(section, False)), (start, end))
    last = next((section for section in reversed(sections) if not is_outside(section, True)), (start, end))
    return (first[0], last[1]) if first[0] < last[1] else (start, end)


def _skip_paragraph_end(part: list[Box], x: float, start: int, end: int) -> int:
    """Return the index after the short last lines of the paragraph that crosses the gutter above `start`."""
    index = start
    while 0 < index < min(start + 3, end - 3) and part[index].right <= x and not part[index].grid:
        is_close = part[index].top - part[index - 1].bottom < 0.7 * part[index].size
        if not is_close or part[index + 1].top < part[index].bottom:
            break
        index += 1
    return index


def _get_first_text(run: list[Box], x: float) -> str:
    return next((box.text for box in run if box.right > x and box.text), ".")


def _are_columns(run: list[Box], x: float) -> bool:
    """Whether the two sides of the gutter at `x` are to be read one after the other."""
    west, east = _get_sides(run, x)
    if not west.rows or not east.rows:
        return False
    few, many = sorted((west, east), key=lambda side: len(side.rows))
    if any(box.grid for box in run):
        return any(_is_beside_table(side, other) for side, other in ((west, east), (east, west))) or (
            west.is_prose and east.is_prose
        )
    beside = [box for box in few.boxes if many.find_level(box, 1.1) is not None]
    if len(beside) <= 0.15 * len(few.boxes) or 2 * sum(is_marker(box.text) for box in west.boxes) > len(west.boxes):
        return False  # the sides alternate, as in a chat; or one is a list's markers
    level_fraction = sum(many.find_level(box) is not None for box in beside) / len(beside)
    if _is_river(west, east):
        return False  # the gutter is a series of blanks or wide spaces
    if _have_paired_paragraphs(west, east):
        return False
    if west.is_prose and east.is_prose:
        return True
    last, first = west.boxes[-1], east.boxes[0]
    if west.is_prose and is_wordy(first.text) and not ends_sentence(last.text) and starts_in_lowercase(first.text):
        return True
    if _are_lists(west, east):
        return True
    if west.is_prose or east.is_prose:
        prose, other = (west, east) if west.is_prose else (east, west)
        starts = [box for box in other.get_starts() if prose.find_level(box, 1.1) is not None]
        if len(other.rows) < 2 or (
            sum(count_letters(box.text) > 3 for box in other.boxes) < 2 and len(other.rows[-1]) < 2
        ):
            return False
        is_dense = sum(prose.flows) > 0.5 * len(prose.rows) or level_fraction < 0.7
        return is_dense and sum(map(prose.is_paragraph_edge, starts)) < 0.7 * len(starts)
    are_verbal = all(
        2 * sum(count_letters(box.text) > 1 for box in side.boxes) >= len(side.boxes) for side in (west, east)
    )
    are_wordy = min(west.wordy_count, east.wordy_count) >= 4
    return are_verbal and len(beside) >= 3 and level_fraction < (0.7 if are_wordy else 0.4)


def _is_beside_table(side: _Side, other: _Side) -> bool:
    return any(
        table.grid and any(table.top < box.center_y < table.bottom for box in other.boxes) for table in side.boxes
    )


def _is_river(west: _Side, east: _Side) -> bool:
    """Whether the gap has one width in all rows, but not one position."""
    if len(west.rows) != len(east.rows) or len(west.rows) < 2:
        return False
    lefts = [row[0].left for row in east.rows]
    gaps = [left - box.right for left, box in zip(lefts, west.boxes, strict=True)]
    return max(lefts) - min(lefts) > max(0.5 * west.boxes[0].size, 1.3 * (max(gaps) - min(gaps)))


def _have_paired_paragraphs(west: _Side, east: _Side) -> bool:
    """Whether white space divides both sides at the same heights, as it does the rows of a table."""
    wrap_pitch = get_median(
        lower - upper
        for side in (west, east)
        for (upper, lower), flows in zip(pairwise(side.centers), side.flows[1:], strict=True)
        if flows
    )
    sizes = [box.size for box in west.boxes + east.boxes]
    if not wrap_pitch or max(sizes) > 1.4 * get_median(sizes):  # headings are not cells
        return False
    centers = sorted(west.centers + east.centers)
    breaks = [(upper + lower) / 2 for upper, lower in pairwise(centers) if lower - upper > 1.15 * wrap_pitch]
    bands = [{bisect_left(breaks, y) for y in side.centers} for side in (west, east)]
    # The breaks of each side that are not breaks of the other.
    one_sided_count = sum(
        lower - upper > 1.15 * wrap_pitch and bisect_left(breaks, upper) == bisect_left(breaks, lower)
        for side in (west, east)
        for upper, lower in pairwise(side.centers)
    )
    common_count = len(bands[0] & bands[1])
    return common_count >= 3 and one_sided_count <= 0.25 * common_count and len(centers) < 16 * common_count


def _are_lists(west: _Side, east: _Side) -> bool:
    """Whether the sides are lists: both have markers, or their entries are in alphabetical order down the columns."""
    if min(len(west.rows), len(east.rows)) < 3:
        return False
    entries = [row[0].text for side in (west, east) for row in side.rows]
    if all(3 * sum(bool(BULLET.match(row[0].text)) for row in side.rows) > len(side.rows) for side in (west, east)):
        return not any(is_number(row[0].text) for row in east.rows)
    numbers = [
        int(match[0][:-1])
        for text in entries
        if (match := ENUMERATOR.match(text))
        and (match := ENUMERATOR.match(match[0].strip()))
        and match[0][:-1].isdecimal()
    ]
    if len(numbers) > max(5, len(west.rows)) and numbers == sorted(numbers):
        return True
    keys = [text.casefold() for text in entries if text[:1].isalpha() and not FIELD.match(text)]
    descent_count = sum(after <= before for before, after in pairwise(keys))
    return len(keys) >= max(10, 0.9 * len(entries)) and descent_count < 0.08 * len(keys) and keys[0] < keys[-1]
