"""Rebuilding a `Page` from its JSON record, in which a user may have corrected the text of lines."""

from typing import Annotated, Any, Literal

import msgspec
import numpy as np

from ppocr.document.types import Block, BlockKind, Cell, Line, Page, Table
from ppocr.errors import InputError
from ppocr.imaging.polygon import get_edges

MAX_GRID_SIZE = 1_000_000  # the positions of all tables of a page

_Index = Annotated[int, msgspec.Meta(ge=0, le=MAX_GRID_SIZE)]
_Count = Annotated[int, msgspec.Meta(ge=1, le=MAX_GRID_SIZE)]
_Score = Annotated[float, msgspec.Meta(ge=0, le=1)]
_Coordinate = Annotated[int, msgspec.Meta(ge=-10_000_000, le=10_000_000)]
_Points = Annotated[tuple[tuple[_Coordinate, _Coordinate], ...], msgspec.Meta(min_length=4, max_length=1000)]


class _SpanRecord(msgspec.Struct):
    text: str
    score: _Score
    points: _Points


class _LineRecord(msgspec.Struct):
    text: str
    points: _Points
    confidence: _Score = 1.0
    row: _Index | None = None
    source: Literal["ocr", "pdf"] = "ocr"
    vertical: bool = False
    words: list[_SpanRecord] = []


class _CellRecord(msgspec.Struct):
    row: _Index
    column: _Index
    points: _Points
    lines: list[_Index]
    row_span: _Count = 1
    column_span: _Count = 1
    text: str = ""


class _BlockRecord(msgspec.Struct):
    kind: BlockKind
    points: _Points
    lines: list[_Index]
    level: Annotated[int, msgspec.Meta(ge=0, le=6)] = 0
    column: _Index = 0
    cells: list[_CellRecord] = []


class _PageRecord(msgspec.Struct):
    width: _Count
    height: _Count
    lines: list[_LineRecord]
    blocks: list[_BlockRecord] | None = None
    page: _Count = 1
    path: str | None = None
    dpi: Annotated[float, msgspec.Meta(gt=0, le=100_000)] | None = None
    rejected_count: _Index = 0


def parse_page_record(record: Any) -> Page:
    """Return the page that `Page.to_dict` described as `record`.

    The `text` of the page, blocks and cells is derived again from that of the lines, but a cell without `lines` keeps
    its own. A line with empty `text` is dropped. Without `blocks`, each line is a paragraph.

    Raises:
        InputError: If a field is missing or invalid, or the blocks do not refer to each line exactly once.
    """
    try:
        page = msgspec.convert(record, _PageRecord)
    except msgspec.ValidationError as error:
        raise InputError(f"invalid page record: {error}") from error
    block_records = page.blocks
    if block_records is None:
        block_records = [_BlockRecord("paragraph", line.points, [index]) for index, line in enumerate(page.lines)]
    _check_structure(page.lines, block_records)
    blocks: list[Block] = []
    for block_record in block_records:
        block = _build_block(block_record, page.lines, len(blocks))
        if block.lines:
            blocks.append(block)
    return Page(blocks, page.width, page.height, page.page, page.path, page.dpi, page.rejected_count)


def _check_structure(lines: list[_LineRecord], blocks: list[_BlockRecord]) -> None:
    if sorted(index for block in blocks for index in block.lines) != list(range(len(lines))):
        raise InputError(f"invalid page record: `blocks` must refer to each of the {len(lines)} lines exactly once")
    if any(len(line.points) % 2 for line in lines):
        raise InputError("invalid page record: the `points` of a line must be even in number")
    grid_size = 0
    for block_index, block in enumerate(blocks):
        if block.kind != "table":
            continue
        prefix = f"invalid page record: the cells of block {block_index}"
        if sorted(index for cell in block.cells for index in cell.lines) != sorted(block.lines):
            raise InputError(f"{prefix} must refer to each of its lines exactly once")
        row_count = max((cell.row + cell.row_span for cell in block.cells), default=0)
        column_count = max((cell.column + cell.column_span for cell in block.cells), default=0)
        grid_size += row_count * column_count
        if grid_size > MAX_GRID_SIZE:
            raise InputError(f"{prefix} exceed the limit of {MAX_GRID_SIZE:,} grid positions on a page")
        is_covered = np.zeros((row_count, column_count), bool)
        for cell in block.cells:
            area = is_covered[cell.row : cell.row + cell.row_span, cell.column : cell.column + cell.column_span]
            if area.any():
                raise InputError(f"{prefix} overlap at row {cell.row}, column {cell.column}")
            area[:] = True
        if not is_covered.all():
            raise InputError(f"{prefix} must cover its {row_count} x {column_count} grid")


def _build_block(record: _BlockRecord, line_records: list[_LineRecord], block_index: int) -> Block:
    def build_lines(indices: list[int]) -> list[Line]:
        return [_build_line(line_records[k], k, block_index) for k in indices if line_records[k].text.strip()]

    if record.kind != "table":
        return Block(record.kind, record.points, build_lines(record.lines), record.level, record.column)
    row_indices = {cell.row: line_records[cell.lines[0]].row for cell in record.cells if cell.lines}
    cells = []
    for cell in sorted(record.cells, key=lambda cell: (cell.row, cell.column)):
        lines = build_lines(cell.lines)
        if not cell.lines and cell.text.strip():
            typed_line = _LineRecord(cell.text, cell.points[:4], row=row_indices.get(cell.row))
            lines = [_build_line(typed_line, len(line_records) + cell.row, block_index)]
        cells.append(Cell(cell.row, cell.column, cell.points, lines, cell.row_span, cell.column_span))
    return Table.from_cells(cells, record.points, record.column)


def _build_line(record: _LineRecord, index: int, block_index: int) -> Line:
    text = " ".join(record.text.strip().splitlines())
    row = index if record.row is None else record.row
    fields = text, record.confidence, record.points, record.vertical, row, block_index, record.source
    return Line(*fields, alignment=_align_words(Line(*fields), record.words))


def _align_words(line: Line, words: list[_SpanRecord]) -> np.ndarray | None:
    """Return a `Line.alignment` that keeps the boxes of `words`, or None if the line's word count has changed."""
    texts = line.text.split()
    if len(texts) != len(words) or len(line.points) != 4:
        return None
    top, bottom = get_edges(line.polygon)
    origin, end = (top + bottom) / 2
    axis = (end - origin) / max(float((end - origin) @ (end - origin)), 1)
    alignment, offset = np.ones((len(line.text), 3)), 0
    for text, word in zip(texts, words, strict=True):
        fractions = np.sort((np.array(word.points) - origin) @ axis).clip(0, 1)
        bounds = np.linspace(fractions[:2].mean(), fractions[-2:].mean(), len(text) + 1)
        start = line.text.index(text, offset)
        alignment[offset:start, 1:] = alignment[offset - 1, 2], bounds[0]
        offset = start + len(text)
        alignment[start:offset] = np.column_stack([np.full(len(text), word.score), bounds[:-1], bounds[1:]])
    return alignment
