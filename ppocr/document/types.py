"""The document model. All geometry is in the page's pixels."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, NamedTuple

import numpy as np

from ppocr.document.joining import indent_code_lines, join_wrapped_lines
from ppocr.imaging.polygon import interpolate_edges, rotate_polygon

type Points = tuple[tuple[int, int], ...]
type BlockKind = Literal["heading", "paragraph", "list_item", "table", "code", "caption", "header", "footer"]


class Character(NamedTuple):
    """`points` are four corners, clockwise from the character's top left."""

    text: str
    score: float
    points: Points


class Word(NamedTuple):
    """A run of characters between spaces. `score` is the lowest of their scores, and `points` are as a character's."""

    text: str
    score: float
    points: Points


class Span(NamedTuple):
    """A character or word, with the fractions of its line's length at which it starts and ends."""

    text: str
    score: float
    start: float
    end: float


class Font(NamedTuple):
    """The predominant font of a line that a PDF holds as text. `size` is the em, in the page's pixels."""

    size: float
    is_bold: bool = False
    is_italic: bool = False
    is_monospace: bool = False


@dataclass(frozen=True)
class Line:
    """One line of text on a page.

    Attributes:
        text: The line's characters.
        confidence: The probability that all of `text` is correct.
        points: The polygon, clockwise from the text's top left: 4 points, or more for a curved line, half of them
            along the top and half back along the bottom.
        vertical: Whether it is a column of upright characters, read downwards.
        row: The index of its row in the page's text. The cells of a table's row share one.
        block: The index of its block in `Page.blocks`.
        source: Whether the text was recognized, or taken from the PDF.
        font: Known only if `source` is "pdf".
        alternatives: The next most probable texts and their confidences, if `n_best` asked for them.
        alignment: len(text) x 3: each character's score, and its start and end as fractions of the line's length.
            None spaces the characters evenly.
    """

    text: str
    confidence: float
    points: Points
    vertical: bool = False
    row: int = 0
    block: int = 0
    source: Literal["ocr", "pdf"] = "ocr"
    font: Font | None = field(default=None, repr=False)
    alternatives: tuple[tuple[str, float], ...] = field(default=(), repr=False)
    alignment: np.ndarray | None = field(default=None, repr=False, compare=False)

    @property
    def polygon(self) -> np.ndarray:
        """`points`, starting so that the first edge runs in the reading direction, in a vertical line too."""
        return rotate_polygon(np.array(self.points, np.float32), 90 * self.vertical)

    @property
    def character_spans(self) -> list[Span]:
        if self.alignment is not None:
            return [Span(text, *values) for text, values in zip(self.text, self.alignment.tolist(), strict=True)]
        length = len(self.text)
        return [Span(text, self.confidence, k / length, (k + 1) / length) for k, text in enumerate(self.text)]

    @property
    def word_spans(self) -> list[Span]:
        characters, words = self.character_spans, []
        for match in re.finditer(r"\S+", self.text):
            run = characters[match.start() : match.end()]
            words.append(Span(match[0], min(span.score for span in run), run[0].start, run[-1].end))
        return words

    @property
    def characters(self) -> list[Character]:
        return [Character(*fields) for fields in self._locate_spans(self.character_spans)]

    @property
    def words(self) -> list[Word]:
        return [Word(*fields) for fields in self._locate_spans(self.word_spans)]

    def _locate_spans(self, spans: list[Span]) -> list[tuple[str, float, Points]]:
        top, bottom = interpolate_edges(self.polygon, np.reshape([(span.start, span.end) for span in spans], (-1, 2)))
        boxes = np.roll(np.concatenate([top, bottom[:, ::-1]], axis=1), int(self.vertical), axis=1)
        return [(span.text, span.score, to_points(box)) for span, box in zip(spans, boxes, strict=True)]

    def to_dict(self, characters: bool = False) -> dict[str, Any]:
        """The fields of a JSON record."""
        record = {
            "text": self.text,
            "confidence": round(self.confidence, 4),
            "points": _to_lists(self.points),
            "row": self.row,
            "block": self.block,
            "source": self.source,
            "words": [_to_span_record(word) for word in self.words],
        }
        if self.vertical:
            record["vertical"] = True
        if characters:
            record["characters"] = [_to_span_record(character) for character in self.characters]
        if self.alternatives:
            record["alternatives"] = [{"text": t, "confidence": round(c, 4)} for t, c in self.alternatives]
        return record


@dataclass(frozen=True)
class Block:
    """A heading, paragraph, table or other unit of a page's layout.

    Attributes:
        kind: Its role. A block of the kind "table" is a `Table`.
        points: Four corners, clockwise from the text's top left.
        lines: Its lines, in reading order.
        level: A heading's level or a list item's nesting depth, from 1. It is 0 for other kinds.
        column: The index, in reading order, of the page's column or full-width section that contains it.
    """

    kind: BlockKind
    points: Points
    lines: list[Line]
    level: int = 0
    column: int = 0

    @property
    def text(self) -> str:
        """Its text, with wrapped lines joined. Code keeps its line breaks and indentation."""
        if self.kind == "code":
            return indent_code_lines([[(line.text, line.polygon) for line in row] for row in group_rows(self.lines)])
        return join_wrapped_lines(join_rows(self.lines))

    def to_dict(self, line_indices: dict[int, int]) -> dict[str, Any]:
        """The fields of a JSON record. `line_indices` maps the `id` of each line to its index in `Page.lines`."""
        record = {
            "kind": self.kind,
            "text": self.text,
            "points": _to_lists(self.points),
            "column": self.column,
            "lines": [line_indices[id(line)] for line in self.lines],
        }
        if self.level:
            record["level"] = self.level
        return record


@dataclass(frozen=True)
class Cell:
    """A cell of a table. `row` and `column` index its top left position, from 0. An empty cell has no `lines`."""

    row: int
    column: int
    points: Points
    lines: list[Line]
    row_span: int = 1
    column_span: int = 1

    @property
    def text(self) -> str:
        return join_wrapped_lines([line.text for line in self.lines])

    def to_dict(self, line_indices: dict[int, int]) -> dict[str, Any]:
        """The fields of a JSON record. `line_indices` is as in `Block.to_dict`."""
        return {
            "row": self.row,
            "column": self.column,
            "row_span": self.row_span,
            "column_span": self.column_span,
            "text": self.text,
            "points": _to_lists(self.points),
            "lines": [line_indices[id(line)] for line in self.lines],
        }


@dataclass(frozen=True)
class Table(Block):
    """A grid of `cells`, in row-major order, which cover each position once. `lines` are those of the cells."""

    cells: list[Cell] = field(default_factory=list)

    @classmethod
    def from_cells(cls, cells: list[Cell], points: Points, column: int = 0) -> "Table":
        lines = sorted((line for cell in cells for line in cell.lines), key=lambda line: line.row)
        return cls("table", points, lines, column=column, cells=cells)

    @property
    def row_count(self) -> int:
        return max((cell.row + cell.row_span for cell in self.cells), default=0)

    @property
    def column_count(self) -> int:
        return max((cell.column + cell.column_span for cell in self.cells), default=0)

    @property
    def text(self) -> str:
        """The rows, one to a line, with tabs between cells."""
        return "\n".join("\t".join(row) for row in self.to_rows())

    def to_rows(self) -> list[list[str]]:
        """The texts, as `row_count` lists of `column_count` strings. A merged cell's is at its top left position."""
        column_count = self.column_count
        rows = [[""] * column_count for _ in range(self.row_count)]
        for cell in self.cells:
            rows[cell.row][cell.column] = cell.text
        return rows

    def to_dict(self, line_indices: dict[int, int]) -> dict[str, Any]:
        return {
            **super().to_dict(line_indices),
            "row_count": self.row_count,
            "column_count": self.column_count,
            "cells": [cell.to_dict(line_indices) for cell in self.cells],
        }


@dataclass(frozen=True)
class Page:
    """An image, or a page of a PDF or TIFF.

    Attributes:
        blocks: Its blocks, in reading order.
        width, height: Its size in pixels.
        number: Its position in its file, from 1.
        path: Its file, if it was read from one.
        dpi: The resolution of its pixels, if it is a PDF's page.
        rejected_count: The number of detected boxes that were judged to hold no text.
        rejected_boxes: The polygons of those boxes. A JSON record holds only their number.
    """

    blocks: list[Block]
    width: int
    height: int
    number: int = 1
    path: str | None = None
    dpi: float | None = None
    rejected_count: int = 0
    rejected_boxes: tuple[Points, ...] = field(default=(), repr=False)

    @classmethod
    def from_lines(cls, lines: list[Line], width: int, height: int, **fields: Any) -> "Page":
        """A page of one block, for lines that are in reading order already and need no layout analysis."""
        points = (0, 0), (width, 0), (width, height), (0, height)
        return cls([Block("paragraph", points, lines)] if lines else [], width, height, **fields)

    @cached_property
    def lines(self) -> list[Line]:
        """Its lines, in reading order."""
        return [line for block in self.blocks for line in block.lines]

    @property
    def tables(self) -> list[Table]:
        return [block for block in self.blocks if isinstance(block, Table)]

    @property
    def text(self) -> str:
        """The rows, one to a line of text. A space separates lines that share a row."""
        return "\n".join(join_rows(self.lines))

    def to_markdown(self) -> str:
        """The page as GitHub Flavored Markdown, without its headers and footers."""
        from ppocr.document.writers.markdown import render_markdown  # that module imports this one

        return render_markdown([self])

    def to_dict(self, characters: bool = False) -> dict[str, Any]:
        """The fields of a JSON record. `ppocr.document.records.parse_page_record` is the inverse."""
        line_indices = {id(line): index for index, line in enumerate(self.lines)}
        return {
            "page": self.number,
            "width": self.width,
            "height": self.height,
            **({"dpi": self.dpi} if self.dpi else {}),
            "text": self.text,
            "lines": [line.to_dict(characters) for line in self.lines],
            "blocks": [block.to_dict(line_indices) for block in self.blocks],
            "rejected_count": self.rejected_count,
        }


def group_rows(lines: list[Line]) -> list[list[Line]]:
    """Group consecutive lines that have the same `row`."""
    return [list(row) for _, row in groupby(lines, lambda line: line.row)]


def join_rows(lines: list[Line]) -> list[str]:
    """Return the text of each row, with a space between its lines."""
    return [" ".join(line.text for line in row) for row in group_rows(lines)]


def to_points(points: np.ndarray) -> Points:
    return tuple((round(x), round(y)) for x, y in points.tolist())


def _to_lists(points: Points) -> list[list[int]]:
    return [list(point) for point in points]


def _to_span_record(span: Word | Character) -> dict[str, Any]:
    return {"text": span.text, "score": round(span.score, 4), "points": _to_lists(span.points)}
