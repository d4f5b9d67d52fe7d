"""A table's grid of cells, merged ones included, from the text and rules within its bounds."""

from bisect import bisect_left
from itertools import pairwise

from ppocr.document.layout.boxes import Bounds, Box, Grid, GridCell, compute_typical, group_rows
from ppocr.document.layout.cues import LEADER, is_number
from ppocr.document.layout.rules import Rule, Rules, measure_coverage, select_between
from ppocr.document.layout.table_columns import (
    Separator,
    cluster_separators,
    find_columns,
    get_extents,
    split_at_separators,
    split_phrases,
)
from ppocr.document.layout.table_rows import Columns, RowStructure, find_rows

MAX_GRID_SIZE = 50_000  # positions; a finer lattice is a chart or a drawing


def build_grid(boxes: list[Box], page_rules: Rules, bounds: Bounds) -> Grid | None:
    """Return the grid of `boxes`, in which each character is in one cell, or None if they form only one column."""
    size = compute_typical(boxes, "size")
    rules = page_rules.select_within(bounds, 0.3 * size)
    phrases = [phrase for box in boxes for phrase in split_phrases(box)]
    separators = find_columns(phrases, rules.vertical, bounds, size)
    if not separators:
        return None
    positions = [separator.position for separator in separators]
    phrases = [part for phrase in phrases for part in split_at_separators(phrase, separators, positions)]
    separators = _drop_empty_columns(separators, phrases, bounds, size)
    xs = [bounds.left, *(separator.position for separator in separators), bounds.right]
    columns = _assign_columns(phrases, separators, xs, rules.horizontal)
    ruled = cluster_separators(rules.horizontal, bounds.top, bounds.bottom, size)
    structure = find_rows(columns, ruled, bounds, any(separator.rules for separator in separators))
    if not separators or len(structure.rows) * len(xs) > MAX_GRID_SIZE:
        return None
    ys = [bounds.top, *(separator.position for separator in structure.separators), bounds.bottom]
    return Grid(xs, ys, _CellMerger(columns, separators, structure, xs, ys).merge_cells())


def _drop_empty_columns(separators: list[Separator], boxes: list[Box], bounds: Bounds, size: float) -> list[Separator]:
    """Merge each narrow column without text, such as the padding of a shaded cell, into its neighbor."""
    positions = [separator.position for separator in separators]
    occupied = {bisect_left(positions, box.center_x) for box in boxes}
    kept: list[Separator] = []
    for column, separator in enumerate(separators):
        width = separator.position - (kept[-1].position if kept else bounds.left)
        if column in occupied or width > 1.5 * size:
            kept.append(separator)
        elif kept:
            kept[-1] = Separator(separator.position - width / 2, kept[-1].rules + separator.rules)
    if kept and len(separators) not in occupied and bounds.right - kept[-1].position < 1.5 * size:
        kept.pop()
    return kept


def _assign_columns(boxes: list[Box], separators: list[Separator], xs: list[float], rules: list[Rule]) -> Columns:
    """Find the columns that each box spans: those that it reaches into, or that a short rule under it does."""
    positions = xs[1:-1]
    lines = group_rows(boxes)
    spans: dict[Box, tuple[int, int]] = {}
    extents = [[right, left] for left, right in pairwise(xs)]  # of the text that is within each column
    for line in lines:
        for left, right in get_extents(line) if len(line) > 1 else []:
            if (column := bisect_left(positions, left)) == bisect_left(positions, right):
                extents[column] = [min(extents[column][0], left), max(extents[column][1], right)]
    extents = [sorted(extent) for extent in extents]
    for line_index, line in enumerate(lines):
        anchors = [bisect_left(positions, _get_anchor(box)) for box in line]
        for index, box in enumerate(line):
            low = min(spans[line[index - 1]][1] + 1, anchors[index]) if index else 0
            high = max(anchors[index + 1] - 1, anchors[index]) if index + 1 < len(line) else len(positions)
            first, last = _find_span(box, anchors[index], separators, positions, extents)
            if line_index < min(6, len(lines) - 1) and last > 0:
                first, last = _widen_header(box, line, (first, last), (max(low, 1), high), rules, extents)
            spans[box] = max(first, low), min(last, high)
    widths = [right - left for left, right in extents]
    return Columns(spans, widths)


def _get_anchor(box: Box) -> float:
    return box.left if LEADER.search(box.text) else box.center_x


def _find_span(
    box: Box, anchor: int, separators: list[Separator], positions: list[float], extents: list[list[float]]
) -> tuple[int, int]:
    margin = 0.3 * box.size
    first, last = bisect_left(positions, box.left + margin), bisect_left(positions, box.right - margin)
    if first >= last or LEADER.search(box.text):
        return anchor, anchor
    # Text that only protrudes into a gutter stays in its column.
    if last == anchor and not separators[first].rules:
        if box.left > extents[first][1] and box.right > extents[anchor][1] - margin:
            first += 1
    elif first == anchor and not separators[last - 1].rules:
        is_left_aligned = box.left < extents[anchor][0] + box.size
        if is_left_aligned and box.right < extents[last][0]:
            last -= 1
    return min(first, anchor), max(last, anchor)


def _widen_header(
    box: Box,
    line: list[Box],
    span: tuple[int, int],
    limits: tuple[int, int],
    rules: list[Rule],
    extents: list[list[float]],
) -> tuple[int, int]:
    """Extend `span`, within `limits`, to the columns that a rule under `box` covers or that `box` is centered over."""
    for rule in select_between(rules, box.center_y, box.bottom + 1.2 * box.size):
        headers = [other for other in line if rule.start - box.size < other.center_x < rule.end + box.size]
        if headers == [box] and rule.start > extents[0][1] - box.size:
            covered = [k for k, (left, right) in enumerate(extents) if rule.start < (left + right) / 2 < rule.end]
            return min([span[0], *covered]), max([span[1], *covered])
    if span[0] == span[1] or span[0] == 0:
        return span
    for extra in range(min(span[0] - limits[0], limits[1] - span[1]), 0, -1):
        first, last = span[0] - extra, span[1] + extra
        if abs((extents[first][0] + extents[last][1]) / 2 - box.center_x) < 1.5 * box.size:
            return first, last
    return span


class _CellMerger:
    """Joins grid positions into cells, across text that spans them and wherever a rule is interrupted."""

    def __init__(
        self, columns: Columns, separators: list[Separator], structure: RowStructure, xs: list[float], ys: list[float]
    ) -> None:
        self._separators, self._structure, self._xs, self._ys = separators, structure, xs, ys
        self._boxes: dict[tuple[int, int], list[Box]] = {}
        self._spanned: set[tuple[int, int]] = set()  # positions that text joins to the next on the right
        for row, boxes in enumerate(structure.rows):
            for box in boxes:
                first, last = columns.spans[box]
                self._boxes.setdefault((row, first), []).append(box)
                self._spanned.update((row, column) for column in range(first, last))
        self._is_mostly_ruled = [measure_coverage(each.rules, ys[0], ys[-1]) > 0.4 for each in separators]

    def merge_cells(self) -> list[GridCell]:
        cells: list[GridCell] = []
        open_cells: dict[tuple[int, int], GridCell] = {}  # by first column and column span, in the previous row
        for row in range(len(self._ys) - 1):
            above, open_cells = open_cells, {}
            for cell in self._merge_row(row):
                key = cell.column, cell.column_span
                if key in above and self._joins_above(above[key], cell):
                    above[key].row_span += 1
                    above[key].boxes += cell.boxes
                    open_cells[key] = above[key]
                else:
                    cells.append(cell)
                    open_cells[key] = cell
        for cell in cells:
            if len(cell.boxes) > 1:
                cell.boxes = _order_cell(cell.boxes)
        return cells

    def _merge_row(self, row: int) -> list[GridCell]:
        is_ruled = [separator.is_ruled(self._ys[row], self._ys[row + 1]) for separator in self._separators]
        is_ruled_row = any(is_ruled)
        cells: list[GridCell] = []
        for column in range(len(self._xs) - 1):
            boxes = self._boxes.get((row, column), [])
            if cells and not is_ruled[column - 1] and self._joins_left(cells[-1], boxes, is_ruled_row):
                cells[-1].column_span += 1
                cells[-1].boxes += boxes
            else:
                cells.append(GridCell(row, column, 1, 1, list(boxes)))
        return cells

    def _joins_left(self, cell: GridCell, boxes: list[Box], is_ruled_row: bool) -> bool:
        """The absence of a rule merges cells only where one is expected: in a ruled row or column."""
        index = cell.column + cell.column_span - 1
        if (cell.row, index) in self._spanned:
            return True
        is_interrupted = self._is_mostly_ruled[index] or (is_ruled_row and bool(self._separators[index].rules))
        return is_interrupted and not (cell.boxes and boxes)

    def _joins_above(self, upper: GridCell, lower: GridCell) -> bool:
        separator = self._structure.separators[lower.row - 1]
        if separator.is_ruled(self._xs[lower.column], self._xs[lower.column + lower.column_span]):
            return False
        both_have_text = bool(upper.boxes and lower.boxes)
        if both_have_text and (is_number(upper.boxes[-1].text) or is_number(lower.boxes[0].text)):
            return False
        if lower.row < self._structure.header_count:
            is_covered = measure_coverage(separator.rules, self._xs[lower.column], self._xs[lower.column + 1]) > 0.3
            return not is_covered and (not both_have_text or lower.column_span == 1)
        if not separator.rules:
            return False
        is_long = measure_coverage(separator.rules, self._xs[0], self._xs[-1]) > 0.4
        reaches_edge = max(rule.end for rule in separator.rules) > self._xs[-1] - (self._xs[-1] - self._xs[-2]) / 2
        return any(self._is_mostly_ruled) or (is_long and reaches_edge)


def _order_cell(boxes: list[Box]) -> list[Box]:
    """Return a cell's boxes in reading order. Vertical lines are read from the right, unless they run upwards."""
    if all(box.is_crosswise for box in boxes):
        runs_downwards = boxes[0].line.polygon[1][1] > boxes[0].line.polygon[0][1]
        return sorted(boxes, key=lambda box: (round(box.center_x / box.size), -box.top), reverse=runs_downwards)
    return [box for row in group_rows(boxes) for box in row]
