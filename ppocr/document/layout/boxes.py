"""Upright boxes in the deskewed frame, which all stages of layout analysis work on."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

from ppocr.document.types import Line

_WORD = re.compile(r"\S+")


class Bounds(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float


@dataclass(slots=True, eq=False)
class Box:
    """A line, a part of one, or a whole table.

    Attributes:
        size: The font size. All distances in layout analysis are multiples of it, in ems.
        line: The line that holds `text`, from the offset `start`.
        origin, length: The position and length on the x axis of the polygon of `line`.
        weight: The stroke width as a fraction of `size`, in units where regular type is about 1.
        is_crosswise: Whether the text runs in another direction than the frame's x axis.
        grid: The table, if the box stands for one.
    """

    left: float
    top: float
    right: float
    bottom: float
    size: float
    text: str
    line: Line
    start: int = 0
    origin: float = 0
    length: float = 0
    weight: float = 1
    is_crosswise: bool = False
    grid: "Grid | None" = None
    center_x: float = field(init=False)
    center_y: float = field(init=False)

    def __post_init__(self) -> None:
        self.center_x, self.center_y = (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def width(self) -> float:
        return self.right - self.left

    def locate_characters(self, start: int, end: int) -> tuple[float, float]:
        """Return the left and right of `text[start:end]`."""
        first, last, alignment = self.start + start, self.start + end - 1, self.line.alignment
        if alignment is None:
            step = self.length / len(self.line.text)
            return self.origin + first * step, self.origin + (last + 1) * step
        return self.origin + self.length * alignment.item(first, 1), self.origin + self.length * alignment.item(last, 2)

    def locate_words(self) -> list["WordBox"]:
        return [WordBox(*match.span(), *self.locate_characters(*match.span())) for match in _WORD.finditer(self.text)]

    def split_text(self, offsets: Sequence[int]) -> list["Box"]:
        """Split before each of the ascending `offsets` into `text`."""
        if not offsets:
            return [self]
        parts = []
        for start, end in pairwise([0, *offsets, len(self.text)]):
            if text := self.text[start:end].strip():
                offset = self.text.index(text, start)
                left, right = self.locate_characters(offset, offset + len(text))
                left, right = max(left, self.left), min(right, self.right)
                parts.append(replace(self, left=left, right=max(left, right), text=text, start=self.start + offset))
        return parts


class WordBox(NamedTuple):
    """`start` and `end` are offsets into the text of a `Box`."""

    start: int
    end: int
    left: float
    right: float


@dataclass(slots=True)
class GridCell:
    row: int
    column: int
    row_span: int
    column_span: int
    boxes: list[Box]


@dataclass(slots=True)
class Grid:
    """A table's structure. `xs` and `ys` are the boundaries of its columns and rows, the outer ones included."""

    xs: list[float]
    ys: list[float]
    cells: list[GridCell]

    @property
    def row_count(self) -> int:
        return len(self.ys) - 1

    @property
    def column_count(self) -> int:
        return len(self.xs) - 1

    @property
    def boxes(self) -> list[Box]:
        return [box for cell in self.cells for box in cell.boxes]

    def to_box(self) -> Box:
        first = self.boxes[0]
        return Box(self.xs[0], self.ys[0], self.xs[-1], self.ys[-1], first.size, "", first.line, grid=self)


type Row = list[Box]


def get_median(values: Iterable[float], default: float = 0) -> float:
    """Return the lower median, or `default` if there are no values."""
    ordered = sorted(values)
    return ordered[(len(ordered) - 1) // 2] if ordered else default


def compute_bounds(boxes: Sequence[Box]) -> Bounds:
    lefts, tops, rights, bottoms = zip(*((box.left, box.top, box.right, box.bottom) for box in boxes), strict=True)
    return Bounds(min(lefts), min(tops), max(rights), max(bottoms))


def compute_typical(boxes: Sequence[Box], attribute: str) -> float:
    """Return the median of an attribute of `boxes`, weighted by their character counts."""
    pairs = sorted((getattr(box, attribute), len(box.text)) for box in boxes)
    remaining = sum(count for _, count in pairs) / 2
    for value, count in pairs:
        remaining -= count
        if remaining <= 0:
            return value
    return 1


def are_level(first: Box, second: Box) -> bool:
    """Whether two boxes are side by side: they overlap vertically by more than half of the smaller height."""
    if min(first.right, second.right) - max(first.left, second.left) > min(first.width, second.width) / 2:
        return False
    overlap = min(first.bottom, second.bottom) - max(first.top, second.top)
    size = max(first.size, second.size)
    is_adjacent = max(first.left - second.right, second.left - first.right) < 0.5 * size
    if is_adjacent and min(first.size, second.size) < 0.8 * size:  # a superscript or subscript
        return overlap > 0
    return overlap > 0.4 * min(first.bottom - first.top, second.bottom - second.top)


def group_rows(boxes: Iterable[Box]) -> list[Row]:
    """Return the printed rows from top to bottom, each from left to right. A table is a row of its own."""
    rows: list[Row] = []
    for box in sorted(boxes, key=attrgetter("center_y")):
        if rows and not box.grid and not rows[-1][0].grid and _joins_row(rows[-1], box):
            rows[-1].append(box)
        else:
            rows.append([box])
    for row in rows:
        row.sort(key=attrgetter("left"))
    return rows


def _joins_row(row: Row, box: Box) -> bool:
    if box.center_y - row[0].center_y < 0.25 * min(box.size, row[0].size):
        return True
    if box.top > max(row[0].bottom, row[-1].bottom):
        return False
    return are_level(min(row, key=lambda other: max(other.left - box.right, box.left - other.right)), box)


def join_texts(row: Row) -> str:
    return " ".join(box.text for box in row)
