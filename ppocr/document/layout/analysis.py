"""The layout stage of the pipeline.

For each direction of text, the page is deskewed. Ruled tables are found first, then page headers and footers, columns,
unruled tables, paragraphs, and the role of each paragraph.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import count, groupby
from typing import NamedTuple

import numpy as np

from ppocr.document.layout.boxes import Bounds, Box, Grid, Row, compute_bounds, compute_typical, group_rows
from ppocr.document.layout.cues import is_wordy
from ppocr.document.layout.frame import Frame, fit_frames, get_quadrilaterals, measure_boxes
from ppocr.document.layout.margins import split_margins
from ppocr.document.layout.order import split_at_gutters, split_columns
from ppocr.document.layout.paragraphs import Paragraph, TextRow, group_paragraphs
from ppocr.document.layout.roles import BodyStyle, assign_roles, merge_fragments, move_footnotes
from ppocr.document.layout.rule_detection import detect_rules
from ppocr.document.layout.rules import Rules, extend_over_blanks, merge_rules
from ppocr.document.layout.table_checks import find_axes
from ppocr.document.layout.table_regions import find_ruled_tables, find_unruled_tables
from ppocr.document.layout.table_rows import group_text_rows
from ppocr.document.types import Block, Cell, Line, Table, to_points
from ppocr.imaging.polygon import interpolate_edges

_MIN_TABLE_LINE_COUNT = 3


class _Direction(NamedTuple):
    """The text that runs in one direction: its ruled tables, and its other lines."""

    frame: Frame
    rules: Rules
    axes: list[Bounds]
    tables: list[Grid]
    boxes: list[Box]


def analyze_layout(
    lines: Sequence[Line], rules: np.ndarray, page_size: tuple[int, int], image: np.ndarray | None = None
) -> list[Block]:
    """Group a page's lines into blocks, in reading order, and set each line's `row` and `block`.

    A line that runs across the cells of a table is split. Every character of `lines` is in exactly one block.

    Args:
        lines: In any order and at any angle.
        rules: K x 2 x 2: the end points of the page's ruling lines.
        page_size: The page's width and height.
        image: The page in BGR, unless it was not rendered. It shows which recognized lines are bold.
    """
    lines = [line for line in lines if line.text.strip()]
    if not lines:
        return []
    groups: list[tuple[Frame, list[Paragraph]]] = []
    content_top = float("inf")
    for direction in _split_directions(lines, np.reshape(rules, (-1, 2, 2)).astype(float), image):
        paragraphs = _analyze_direction(direction, page_size, is_main=not groups)
        ys = [y for paragraph in paragraphs for box in paragraph.boxes for _, y in box.line.points]
        # Text that runs another way follows the main text, unless it is higher on the page than all of that.
        is_title = bool(groups) and max(ys) <= content_top + paragraphs[0].size / 2
        groups.insert(0 if is_title else len(groups), (direction.frame, paragraphs))
        content_top = min(content_top, *ys)
    return _BlockBuilder(page_size).build_blocks(groups)


def _split_directions(lines: list[Line], segments: np.ndarray, image: np.ndarray | None) -> list[_Direction]:
    """A ruled table takes the lines of all directions that are inside it, such as rotated headers."""
    quadrilaterals = get_quadrilaterals(lines)
    if image is not None and sum(line.source == "ocr" for line in lines) >= _MIN_TABLE_LINE_COUNT:
        segments = np.concatenate([segments, detect_rules(image, quadrilaterals)])
    is_free = np.ones(len(lines), bool)
    indices = {id(line): index for index, line in enumerate(lines)}
    found = []
    for frame, members in fit_frames(lines, quadrilaterals, segments):
        if not is_free[members].any():
            continue
        boxes = measure_boxes([lines[k] for k in np.flatnonzero(is_free)], quadrilaterals[is_free], frame, image)
        member_set = set(members.tolist())
        along = [box for box in boxes if indices[id(box.line)] in member_set]
        size = compute_typical(along, "size")
        rules = merge_rules(frame.to_frame(segments), along, size)
        axes = find_axes(along)
        tables = find_ruled_tables(boxes, rules, axes, size)
        is_free[[indices[id(box.line)] for table in tables for box in table.boxes]] = False
        found.append(_Direction(frame, rules, axes, tables, along))
    found = [each._replace(boxes=[box for box in each.boxes if is_free[indices[id(box.line)]]]) for each in found]
    return [direction for direction in found if direction.tables or direction.boxes]


def _analyze_direction(direction: _Direction, page_size: tuple[int, int], is_main: bool) -> list[Paragraph]:
    text_boxes = direction.boxes + [box for table in direction.tables for box in table.boxes]
    prose = [box for box in direction.boxes if is_wordy(box.text)]
    samples = prose if len(prose) >= 4 else text_boxes
    body = BodyStyle(compute_typical(samples, "size"), compute_typical(samples, "weight"))
    boxes = extend_over_blanks(direction.boxes, direction.rules) + [table.to_box() for table in direction.tables]
    header: list[Row] = []
    footer: list[Row] = []
    if is_main:
        corners = direction.frame.to_frame(np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * page_size)
        header, boxes, footer = split_margins(boxes, Bounds(*corners.min(axis=0), *corners.max(axis=0)), body)
    columns = [
        [TextRow(row) for row in find_unruled_tables(group_rows(region), direction.rules, direction.axes)]
        for region in split_columns(split_at_gutters(boxes))
    ]
    paragraphs = group_paragraphs(columns)
    assign_roles(paragraphs, body)
    paragraphs = move_footnotes(merge_fragments(paragraphs, direction.axes), body)
    return [
        *(Paragraph([TextRow(row)], -1, "header") for row in header),
        *paragraphs,
        *(Paragraph([TextRow(row)], len(columns), "footer") for row in footer),
    ]


class _BlockBuilder:
    """Converts paragraphs to blocks in the page's pixels, and numbers their rows and columns."""

    def __init__(self, page_size: tuple[int, int]) -> None:
        self._page_size = page_size
        self._blocks: list[Block] = []
        self._row_count = 0

    def build_blocks(self, groups: list[tuple[Frame, list[Paragraph]]]) -> list[Block]:
        column_indices = count()
        for frame, paragraphs in groups:
            polygons = iter(frame.to_page([compute_bounds(each.boxes) for each in paragraphs], self._page_size))
            for _, members in groupby(paragraphs, lambda paragraph: paragraph.column):
                column = next(column_indices)
                for paragraph in members:
                    if grid := paragraph.rows[0].grid:
                        block: Block = Table.from_cells(self._build_cells(grid, frame), next(polygons), column)
                    else:
                        block = Block(
                            paragraph.kind, next(polygons), self._build_rows(paragraph), paragraph.level, column
                        )
                    self._blocks.append(block)
        return self._blocks

    def _build_rows(self, paragraph: Paragraph) -> list[Line]:
        lines = []
        for row in paragraph.rows:
            lines += self._build_lines(row.boxes, self._row_count)
            self._row_count += 1
        return lines

    def _build_cells(self, grid: Grid, frame: Frame) -> list[Cell]:
        xs, ys = grid.xs, grid.ys
        bounds = [
            Bounds(xs[cell.column], ys[cell.row], xs[cell.column + cell.column_span], ys[cell.row + cell.row_span])
            for cell in grid.cells
        ]
        row_indices: dict[Box, int] = {}
        for row in group_text_rows(grid):
            row_indices |= dict.fromkeys(row, self._row_count)
            self._row_count += 1
        cells = []
        for cell, points in zip(grid.cells, frame.to_page(bounds, self._page_size), strict=True):
            lines = [
                line
                for row, boxes in groupby(cell.boxes, row_indices.__getitem__)
                for line in self._build_lines(boxes, row)
            ]
            cells.append(Cell(cell.row, cell.column, points, lines, cell.row_span, cell.column_span))
        return cells

    def _build_lines(self, boxes: Iterable[Box], row: int) -> list[Line]:
        """Return the lines of `boxes`. Consecutive parts of one line are joined again."""
        parts: list[tuple[Line, int, int]] = []
        for box in boxes:
            start = box.start
            if (
                parts
                and parts[-1][0] is box.line
                and parts[-1][2] <= start
                and not box.line.text[parts[-1][2] : start].strip()
            ):
                start = parts.pop()[1]
            parts.append((box.line, start, box.start + len(box.text)))
        return [replace(_slice_line(*part), row=row, block=len(self._blocks)) for part in parts]


def _slice_line(line: Line, start: int, end: int) -> Line:
    """Return the part of a straight line that holds `text[start:end]`. It keeps the confidence of the whole."""
    if end - start == len(line.text):
        return line
    alignment = np.array([span[1:] for span in line.character_spans[start:end]])
    low, high = alignment[0, 1], alignment[-1, 2]
    top, bottom = interpolate_edges(line.polygon, np.array([low, high]))
    points = np.roll(np.concatenate([top, bottom[::-1]]), int(line.vertical), axis=0)
    alignment[:, 1:] = (alignment[:, 1:] - low) / max(high - low, 1e-6)
    return replace(line, text=line.text[start:end], points=to_points(points), alternatives=(), alignment=alignment)
