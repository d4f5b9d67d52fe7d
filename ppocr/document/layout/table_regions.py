"""Finding tables: in lattices of rules, between horizontal rules, and in aligned text without rules."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter

from ppocr.document.layout.boxes import Bounds, Box, Grid, Row, compute_bounds, get_median, group_rows, join_texts
from ppocr.document.layout.cues import (
    CAPTION,
    NOTE,
    continues_sentence,
    is_marker,
    is_number,
)
from ppocr.document.layout.order import are_text_columns
from ppocr.document.layout.rules import Rule, Rules, cluster_rules, find_lattices
from ppocr.document.layout.table_checks import is_chart, is_ruled_table, is_unruled_table
from ppocr.document.layout.table_columns import get_extents, split_phrases
from ppocr.document.layout.table_grid import build_grid

# In ems.
_MIN_TABLE_WIDTH = 6
_RULE_ALIGNMENT = 1.5  # between the ends of the horizontal rules of one table
_MIN_COLUMN_GAP = 0.8
_MAX_ROW_GAP = 3.2
_MAX_HEADER_HEIGHT = 8


class _BoxIndex:
    """The boxes that no table has claimed yet, sorted by y."""

    def __init__(self, boxes: list[Box]) -> None:
        self.boxes = sorted(boxes, key=attrgetter("center_y"))

    def select_band(self, top: float, bottom: float) -> list[Box]:
        key = attrgetter("center_y")
        return self.boxes[bisect_left(self.boxes, top, key=key) : bisect_right(self.boxes, bottom, key=key)]

    def select_boxes(self, bounds: Bounds) -> list[Box]:
        return [box for box in self.select_band(bounds.top, bounds.bottom) if bounds.left < box.center_x < bounds.right]

    def select_rows(self, bounds: Bounds) -> list[Row]:
        """Return the rows of the boxes that reach into `bounds` from either side."""
        boxes = self.select_band(bounds.top, bounds.bottom)
        return group_rows(box for box in boxes if box.right > bounds.left and box.left < bounds.right)

    def remove_boxes(self, boxes: list[Box]) -> None:
        removed = set(boxes)
        self.boxes = [box for box in self.boxes if box not in removed]


def find_ruled_tables(boxes: list[Box], rules: Rules, axes: list[Bounds], size: float) -> list[Grid]:
    """Return the tables that rules delimit."""
    index = _BoxIndex(boxes)
    grids: list[Grid] = []

    def add_table(bounds: Bounds, rules: Rules) -> None:
        if bounds.right - bounds.left < _MIN_TABLE_WIDTH * size or any(_overlaps_grid(bounds, grid) for grid in grids):
            return
        bounds = _trim_captions(bounds, index, rules, size)
        members = index.select_boxes(bounds)
        if 2 * sum(box.is_crosswise for box in members) >= len(members):
            return
        grid = build_grid(members, rules, bounds)
        if grid and (extended := _extend_table(grid, index, size)) != bounds:
            members = index.select_boxes(extended)
            grid = build_grid(members, rules, extended)
        if grid and not is_chart(grid, axes) and is_ruled_table(grid, rules):
            grids.append(grid)
            index.remove_boxes(members)

    stacks = list(_find_rule_stacks(rules, index, size))
    for lattice, members in find_lattices(rules, size):
        if _has_inner_vertical(lattice, members, size):
            bounds = lattice if _is_closed(lattice, members, size) else _extend_to_stacks(lattice, stacks, size)
            add_table(bounds, _drop_stray_rules(rules.select_within(bounds, 0.3 * size), members, bounds))
    for stack in sorted(stacks, key=lambda bounds: bounds.left - bounds.right):
        add_table(stack, rules)
    searched_bottom = -math.inf  # rows are searched once, however many rules are between them
    for rule in rules.horizontal:
        is_long = rule.end - rule.start > 2 * _MIN_TABLE_WIDTH * size
        if is_long and rule.position > searched_bottom and (headed := _find_headed_table(rule, index, size)):
            table_count = len(grids)
            add_table(headed, rules)
            if len(grids) == table_count:
                searched_bottom = headed.bottom
    return grids


def _drop_stray_rules(rules: Rules, lattice: Rules, bounds: Bounds) -> Rules:
    """Drop short rules that are not connected to the lattice, such as the edges in an image inside a cell."""
    connected = {*lattice.horizontal, *lattice.vertical}

    def filter_rules(candidates: list[Rule], extent: float) -> list[Rule]:
        return [rule for rule in candidates if rule in connected or rule.end - rule.start > 0.3 * extent]

    return Rules(
        filter_rules(rules.horizontal, bounds.right - bounds.left),
        filter_rules(rules.vertical, bounds.bottom - bounds.top),
    )


def _has_inner_vertical(bounds: Bounds, rules: Rules, size: float) -> bool:
    return bool(
        rules.select_within(Bounds(bounds.left + size, bounds.top, bounds.right - size, bounds.bottom), 0).vertical
    )


def _overlaps_grid(bounds: Bounds, grid: Grid) -> bool:
    width = min(bounds.right, grid.xs[-1]) - max(bounds.left, grid.xs[0])
    height = min(bounds.bottom, grid.ys[-1]) - max(bounds.top, grid.ys[0])
    return min(width, height) > grid.boxes[0].size


def _is_closed(lattice: Bounds, members: Rules, size: float) -> bool:
    """Whether a lattice is a whole table: it has side borders and more rows than a header."""
    has_sides = (
        members.vertical[0].position < lattice.left + size and members.vertical[-1].position > lattice.right - size
    )
    return has_sides and len(cluster_rules(members.horizontal, 0.7 * size)) > 3


def _extend_to_stacks(lattice: Bounds, stacks: list[Bounds], size: float) -> Bounds:
    """A lattice may be only the shaded header or one row of a table that horizontal rules continue."""
    margin = _RULE_ALIGNMENT * size
    for stack in stacks:
        is_within = stack.left - margin < lattice.left and lattice.right < stack.right + margin
        has_common_edge = min(abs(stack.top - lattice.top), abs(stack.bottom - lattice.bottom)) < margin
        is_equally_wide = lattice.left < stack.left + margin and stack.right - margin < lattice.right
        overlaps = min(stack.bottom, lattice.bottom) > max(stack.top, lattice.top)
        if is_within and overlaps and (has_common_edge or is_equally_wide):
            lattice = Bounds(*map(min, stack[:2], lattice[:2]), *map(max, stack[2:], lattice[2:]))
    return lattice


def _find_rule_stacks(rules: Rules, index: _BoxIndex, size: float) -> Iterator[Bounds]:
    """Yield the bounds of each run of equally long rules that have rows of cells between them."""
    margin = _RULE_ALIGNMENT * size
    families: dict[tuple[int, int], list[Rule]] = {}
    for rule in rules.horizontal:
        if rule.end - rule.start >= _MIN_TABLE_WIDTH * size:
            start, end = round(rule.start / margin), round(rule.end / margin)
            keys = ((start + left, end + right) for left in (0, -1, 1) for right in (0, -1, 1))
            families.setdefault(next((key for key in keys if key in families), (start, end)), []).append(rule)
    for family in families.values():
        bands = [
            Bounds(min(upper.start, lower.start), upper.position, max(upper.end, lower.end), lower.position)
            for upper, lower in pairwise(family)
        ]
        verdicts = [(band, _is_tabular_band(band, index, rules, size)) for band in bands]
        # A line with much more room than a row has is the title of the next table.
        max_height = 1.4 * min((band.bottom - band.top for band, verdict in verdicts if verdict), default=0)
        verdicts = [
            (band, False if verdict is None and _is_title_band(band, index, max(max_height, 3 * size)) else verdict)
            for band, verdict in verdicts
        ]
        for is_outside, group in groupby(verdicts, lambda pair: pair[1] is False):
            run = [(band, verdict) for band, verdict in group if not is_outside and index.select_boxes(band)]
            if run and run[0][1] is None and not _is_stub(run[0][0], index):
                run.pop(0)
            if run:
                yield run[0][0]._replace(bottom=run[-1][0].bottom)


def _is_title_band(band: Bounds, index: _BoxIndex, max_row_height: float) -> bool:
    rows = index.select_rows(band)
    return bool(rows) and band.bottom - band.top - (rows[-1][0].top - rows[0][0].top) > max_row_height


def _is_stub(band: Bounds, index: _BoxIndex) -> bool:
    """Whether the band's text could be in a table's first column, unlike a title."""
    return all(box.right < (band.left + band.right) / 2 for box in index.select_boxes(band))


def _is_tabular_band(band: Bounds, index: _BoxIndex, rules: Rules, size: float) -> bool | None:
    """Whether the text between two rules is rows of cells. None if it could be inside a table, such as a subheading."""
    boxes = [box for box in index.select_band(band.top, band.bottom) if box.right > band.left and box.left < band.right]
    if not boxes:
        return None if band.bottom - band.top < size else False
    margin = _RULE_ALIGNMENT * size
    if any(box.left < band.left - margin or box.right > band.right + margin for box in boxes):
        return False
    rows = group_rows(boxes)
    if any(_is_caption(row) or (len(row) == 1 and NOTE.match(row[0].text)) for row in rows):
        return False
    edges = [band.top, *(y for row in rows for y in (row[0].top, row[0].bottom)), band.bottom]
    if max(below - above for above, below in zip(edges[::2], edges[1::2], strict=True)) > 2 * _MAX_ROW_GAP * size:
        return False
    if len(rows) <= 3 and _has_inner_vertical(band._replace(top=rows[0][0].top, bottom=rows[0][0].bottom), rules, size):
        return True
    divided_count = sum(bool(_find_gaps(row)) for row in rows)
    prose_count = sum(len(row) == 1 and row[0].width > 0.75 * (band.right - band.left) for row in rows)
    if len(get_extents(sorted(boxes, key=attrgetter("left")))) > 1 and len(rows) <= 5:
        return True
    if not divided_count:
        return None if len(rows) <= 2 and prose_count < 2 else False
    return prose_count <= 0.25 * divided_count and not (len(rows) > 5 and are_text_columns(boxes))


def _is_caption(row: Row) -> bool:
    return bool(CAPTION.match(join_texts(row[:2]))) and len(row) < 4


def _find_gaps(row: Row) -> list[tuple[float, float]]:
    """Return the gaps in a printed row that are wide enough to separate cells."""
    phrases = row if len(row) > 2 else [phrase for box in row for phrase in split_phrases(box)]
    min_gap = _MIN_COLUMN_GAP * row[0].size if len(phrases) < 4 else 0
    gaps = [(before[1], after[0]) for before, after in pairwise(get_extents(phrases))]
    return [(start, end) for start, end in gaps if end - start > min_gap]


def _trim_captions(bounds: Bounds, index: _BoxIndex, rules: Rules, size: float) -> Bounds:
    """Exclude a caption or notes that share the table's frame."""
    inner = rules.select_within(
        Bounds(bounds.left, bounds.top + size, bounds.right, bounds.bottom - size), 0
    ).horizontal
    positions = [rule.position for rule in inner if rule.end - rule.start > 0.8 * (bounds.right - bounds.left)]
    if not positions:
        return bounds
    head = group_rows(index.select_boxes(bounds._replace(bottom=positions[0])))
    foot = group_rows(index.select_boxes(bounds._replace(top=positions[-1])))
    if head and _is_caption(head[0]):
        bounds = bounds._replace(top=positions[0])
    if any(NOTE.match(row[0].text) for row in foot) and all(len(row) <= 2 for row in foot):
        is_undivided = not _has_inner_vertical(bounds._replace(top=positions[-1] + size), rules, size)
        if is_undivided and positions[-1] > bounds.top:
            bounds = bounds._replace(bottom=positions[-1])
    return bounds


def _extend_table(grid: Grid, index: _BoxIndex, size: float) -> Bounds:
    """Return the grid's bounds, with the rows above its first rule and below its last that fit its columns."""
    left, top, right, bottom = grid.xs[0], grid.ys[0], grid.xs[-1], grid.ys[-1]
    above = [] if _has_header(grid) else index.select_rows(Bounds(left, top - _MAX_HEADER_HEIGHT * size, right, top))
    below = index.select_rows(Bounds(left, bottom, right, math.inf))
    added = [*_take_fitting_rows(grid, above[::-1], top, size), *_take_fitting_rows(grid, below, bottom, size)]
    ys = [top, bottom, *(y for row in added for box in row for y in (box.top, box.bottom))]
    return Bounds(left, min(ys), right, max(ys))


def _has_header(grid: Grid) -> bool:
    """Whether the grid starts with a row of words, alone or above a row with numbers."""
    first, second = ([box.text for cell in grid.cells if cell.row == row for box in cell.boxes] for row in (0, 1))
    is_words = len(first) >= 0.7 * grid.column_count and not any(map(is_number, first[1:]))
    return is_words and (not second or any(map(is_number, second[1:])))


def _take_fitting_rows(grid: Grid, rows: list[Row], edge: float, size: float) -> list[Row]:
    """Return the first of `rows`, which lead away from the grid's `edge`, as far as they fill its columns."""
    positions, count, previous_y = grid.xs[1:-1], 0, edge
    row_height = get_median(lower - upper for upper, lower in pairwise(grid.ys))
    max_distance = min(max(2, 0.7 * row_height / size), _MAX_ROW_GAP)
    for index, row in enumerate(rows):
        distance, previous_y = abs(row[0].center_y - previous_y) / size, row[0].center_y
        is_inside = row[0].left > grid.xs[0] - size and row[-1].right < grid.xs[-1] + size
        if (
            distance > max_distance + (0.8 if index else 0)
            or not is_inside
            or _is_caption(row)
            or NOTE.match(row[0].text)
        ):
            break
        if not 0.75 < row[0].size / grid.boxes[0].size < 1.33 or (is_marker(row[0].text) and len(row) == 2):
            break
        spans = [[bisect_left(positions, x) for x in (box.left + size, box.right - size)] for box in row]
        wide_count = sum(last > first for first, last in spans)
        if 2 * wide_count > len(row) and spans[0][0] == 0:
            break
        filled_count = len({bisect_left(positions, box.center_x) for box in row})
        is_wrapped = index == count > 0 and distance < 1.45
        is_spanning_header = index == count > 0 and row[0].center_y < edge and filled_count > 1
        is_total = filled_count > 1 and is_number(row[-1].text) and spans[-1][0] == len(positions)
        if filled_count >= max(2, 0.5 * grid.column_count) or is_wrapped or is_spanning_header or is_total:
            count = index + 1
        elif index - count > 2:
            break
    return rows[:count]


def _find_headed_table(rule: Rule, index: _BoxIndex, size: float) -> Bounds | None:
    """Return the bounds of the rows of cells below `rule`, if it underlines their header."""
    header = index.select_rows(Bounds(rule.start, rule.position - 2 * size, rule.end, rule.position))
    rows = [row for row in header if _find_gaps(row)][-1:]
    if not rows or not index.select_boxes(Bounds(rule.start, rule.position, rule.end, rule.position + 2.5 * size)):
        return None
    for row in index.select_rows(Bounds(rule.start, rule.position, rule.end, math.inf)):
        if row[0].left < rule.start - size or row[-1].right > rule.end + size:
            break
        if row[0].top - rows[-1][0].bottom > _MAX_ROW_GAP * size:
            break
        rows.append(row)
    _, end = _find_run(rows, [*map(_find_gaps, rows)], 0, 0)
    boxes = [box for row in rows[1:end] for box in row]
    if end < 3 or rows[1][0].top > rule.position + 1.5 * size or are_text_columns(boxes):
        return None
    return Bounds(rule.start, rows[0][0].top, rule.end, max(box.bottom for box in boxes))


def find_unruled_tables(rows: list[Row], rules: Rules, axes: list[Bounds]) -> list[Row]:
    """Return the printed rows of a column, with each run that forms a table replaced by one box."""
    gaps = [[] if row[0].grid or _is_caption(row) else _find_gaps(row) for row in rows]
    result: list[Row] = []
    start = consumed = 0
    while start < len(rows):
        if not gaps[start]:
            start += 1
            continue
        first, end = _find_run(rows, gaps, start, consumed)
        boxes = [box for row in rows[first:end] for box in row]
        if sum(map(bool, gaps[first:end])) >= 2:
            grid = build_grid(boxes, rules, compute_bounds(boxes))
            if grid and not is_chart(grid, axes) and is_unruled_table(grid):
                result += [*rows[consumed:first], [grid.to_box()]]
                consumed = end
        start = end
    return result + rows[consumed:]


def _find_run(rows: list[Row], gaps: list[list[tuple[float, float]]], start: int, limit: int) -> tuple[int, int]:
    """Return the range of the rows that share gutters with the row at `start`. It begins at `limit` or later."""
    last = end = start  # the last row with gaps, and the last that belongs to the run
    for index in range(start + 1, len(rows)):
        row, previous = rows[index], rows[index - 1]
        distance = (row[0].top - previous[0].bottom) / row[0].size
        if row[0].grid or distance > _MAX_ROW_GAP or _is_caption(row) or NOTE.match(row[0].text):
            break
        if gaps[index]:
            spacing = (rows[last][0].top - rows[start][0].top) / max(last - start, 1)
            is_set_off = last > start and row[0].top - previous[0].top > 1.4 * spacing
            if is_set_off and len(gaps[index]) > 2 * max(map(len, gaps[start:index])):
                break
            if not any(
                _have_common_gaps(gaps[index], other) for other in gaps[max(start, last - 2) : last + 1] if other
            ):
                break
            last = end = index
            continue
        crossed_count = sum(row[0].left < left and row[-1].right > right for left, right in gaps[last])
        is_wide = row[-1].right - row[0].left > 0.6 * (rows[last][-1].right - rows[last][0].left)
        if (crossed_count and is_wide) or index - end > 5:
            break
        is_wrapped = row[0].left > gaps[last][0][0] or continues_sentence(rows[end][0].text, row[0].text)
        is_wrapped |= distance < 0.4 and row[-1].right < gaps[last][0][1] and not all(gaps[start:last])
        if end == index - 1 and distance < 0.7 and not crossed_count and is_wrapped:
            end = index
    first = start
    while first > max(limit, start - 2) and _is_header_line(rows[first - 1], rows[first], gaps[start]):
        first -= 1
    return first, end + 1


def _have_common_gaps(first: list[tuple[float, float]], second: list[tuple[float, float]]) -> bool:
    """Whether at least half of the gaps of the row with fewer overlap a gap of the other."""
    few, many = sorted((first, second), key=len)
    ends = [end for _, end in many]
    overlap_count = sum((index := bisect_right(ends, start)) < len(many) and many[index][0] < end for start, end in few)
    return 2 * overlap_count >= len(few)


def _is_header_line(row: Row, following: Row, gaps: list[tuple[float, float]]) -> bool:
    """Whether `row` is a header that spans some columns, or the first line of a wrapped one."""
    is_close = following[0].top - row[0].bottom < 0.8 * row[0].size
    return is_close and not row[0].grid and row[0].left > gaps[0][1] - row[0].size and not _is_caption(row)
