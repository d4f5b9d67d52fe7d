"""Paragraphs and tables that continue in the next column or on the next page."""

import re
from dataclasses import replace
from statistics import median

from ppocr.document.types import Block, Cell, Page, Table, group_rows
from ppocr.imaging.polygon import measure_polygon
from ppocr.text.charset import is_han

_SENTENCE_END = re.compile(r"[.!?:;。！？：；…][\"'”’)）\]」』]*\d{0,3}$")
_CONTINUED_CAPTION = re.compile(r"\bcont(inued|'d|\.)|续", re.IGNORECASE)
_MIN_FULL_LINE_RATIO = 0.9  # of the block's width: a shorter last line ends its paragraph
_MIN_PROSE_ASPECT = 10  # line heights: narrower blocks are labels, not running text
_MAX_SIZE_RATIO = 1.2  # between the line heights of two parts of a paragraph
_MAX_COLUMN_SHIFT = 0.06  # of the table's width, between the column boundaries of two parts of a table
_MIN_BREAK_POSITION = 0.7  # of the page's height: a table that ends above this was not cut by the page's end
_MAX_HEADER_ROW_COUNT = 4


class BlockJoiner:
    """Joins the blocks of consecutive pages as they arrive, and omits headers and footers.

    A joined block has the `points` of its first part. Blocks that the next page may continue are withheld until that
    page, or `flush`.
    """

    def __init__(self) -> None:
        self._parts: list[Block] = []  # of the block that may continue
        self._footnotes: list[Block] = []  # they follow `_parts`, and do not end it
        self._page: Page | None = None

    def add_page(self, page: Page) -> list[Block]:
        """Return the blocks that `page` completes."""
        previous_page, self._page = self._page, page
        is_next_page = previous_page and (previous_page.path, previous_page.number + 1) == (page.path, page.number)
        completed = [] if is_next_page else self.flush()
        body = [block for block in page.blocks if block.kind not in ("header", "footer")]
        if not body:
            return completed + self.flush()
        if self._parts and previous_page:
            has_caption = body[0].kind == "caption" and bool(_CONTINUED_CAPTION.search(body[0].text))
            if has_caption and len(body) > 1 and _continues_table(self._parts, body[1], previous_page):
                self._parts.append(body[1])
                body = body[2:]
            elif _continues_table(self._parts, body[0], previous_page) or _continues_text(self._parts[-1], body[0]):
                self._parts.append(body.pop(0))
            else:
                completed += self.flush()
        for block in body:
            last = self._parts[-1] if self._parts else None
            if last and last.column != block.column and _continues_text(last, block):
                self._parts.append(block)
            elif last and _is_footnote(last, block):
                self._footnotes.append(block)
            else:
                completed += self.flush()
                self._parts = [block]
        return completed

    def flush(self) -> list[Block]:
        """Return the withheld blocks."""
        completed = [_join_blocks(self._parts), *self._footnotes] if self._parts else []
        self._parts, self._footnotes = [], []
        return completed


def _measure_line_height(block: Block) -> float:
    return median(line.font.size if line.font else measure_polygon(line.polygon)[1] for line in block.lines)


def _is_unfinished(block: Block) -> bool:
    """Whether `block` is running text whose last line is full and ends inside a sentence."""
    if block.kind not in ("paragraph", "list_item") or not block.lines or _SENTENCE_END.search(block.lines[-1].text):
        return False
    lengths = [sum(measure_polygon(line.polygon)[0] for line in row) for row in group_rows(block.lines)]
    is_prose = len(lengths) > 1 and max(lengths) > _MIN_PROSE_ASPECT * _measure_line_height(block)
    is_hyphenated = block.lines[-1].text.endswith("-")
    return is_hyphenated or (is_prose and lengths[-1] > _MIN_FULL_LINE_RATIO * median(lengths[:-1]))


def _is_footnote(previous: Block, block: Block) -> bool:
    if block.kind not in ("paragraph", "list_item") or not block.lines or not _is_unfinished(previous):
        return False
    return _measure_line_height(previous) > 1.1 * _measure_line_height(block)


def _continues_text(previous: Block, block: Block) -> bool:
    if block.kind != "paragraph" or not block.lines or not _is_unfinished(previous):
        return False
    heights = _measure_line_height(previous), _measure_line_height(block)
    first_character = block.lines[0].text[:1]
    is_indented = (
        measure_polygon(block.lines[0].polygon)[0]
        < measure_polygon(block.lines[1 % len(block.lines)].polygon)[0] - heights[1]
    )
    starts_in_sentence = first_character.islower() or (is_han(first_character) and not is_indented)
    return starts_in_sentence and max(heights) < _MAX_SIZE_RATIO * min(heights)


def _continues_table(parts: list[Block], block: Block, previous_page: Page) -> bool:
    first, last = parts[0], parts[-1]
    if not (isinstance(first, Table) and isinstance(last, Table) and isinstance(block, Table)):
        return False
    if last.column_count != block.column_count:
        return False
    if _count_repeated_rows(first, block):
        return True
    if max(y for _, y in last.points) < _MIN_BREAK_POSITION * previous_page.height:
        return False
    before, after = _locate_columns(last), _locate_columns(block)
    tolerance = _MAX_COLUMN_SHIFT * abs(last.points[1][0] - last.points[0][0])
    return all(abs(before[column] - after[column]) <= tolerance for column in before.keys() & after.keys())


def _locate_columns(table: Table) -> dict[int, int]:
    """Return the offset of each column from the table's left edge."""
    return {cell.column: cell.points[0][0] - table.points[0][0] for cell in table.cells}


def _count_repeated_rows(first: Table, table: Table) -> int:
    """Return the number of header rows of `first` that `table` starts with."""

    def get_texts(part: Table, row: int) -> list[str]:
        return ["".join(cell.text.split()) for cell in part.cells if cell.row == row]

    count, max_count = 0, min(_MAX_HEADER_ROW_COUNT, first.row_count - 1, table.row_count - 1)
    while count < max_count and get_texts(first, count) == get_texts(table, count):
        count += 1
    # A row of data may recur too. Only the first row, and those that its merged cells introduce, are headers.
    header_count = 1
    for cell in table.cells:
        if cell.row < header_count:
            header_count = max(header_count, cell.row + max(cell.row_span, min(cell.column_span, 2)))
    count = min(count, header_count)
    return 0 if any(cell.row < count < cell.row + cell.row_span for cell in table.cells) else count


def _join_blocks(parts: list[Block]) -> Block:
    first = parts[0]
    if len(parts) == 1:
        return first
    if not isinstance(first, Table):
        rows = [row for part in parts for row in group_rows(part.lines)]
        return replace(first, lines=[replace(line, row=index) for index, row in enumerate(rows) for line in row])
    cells: list[Cell] = list(first.cells)
    row_count = first.row_count
    for part in parts[1:]:
        assert isinstance(part, Table)
        skipped = _count_repeated_rows(first, part)
        cells += [replace(cell, row=cell.row - skipped + row_count) for cell in part.cells if cell.row >= skipped]
        row_count += part.row_count - skipped
    return Table.from_cells(cells, first.points, first.column)
