"""The OpenAPI schema of /v1/pages's JSON. `Page.to_dict` builds the records, and a test checks them against these."""

from typing import Literal

from pydantic import BaseModel, Field

from ppocr.document.types import BlockKind
from ppocr.serving.forms import FileError, Unset

Points = list[tuple[int, int]]


class SpanRecord(BaseModel):
    """A word or character."""

    text: str
    score: float
    points: Points


class LineRecord(BaseModel):
    text: str
    confidence: float = Field(description="The probability that the whole line is correct")
    points: Points = Field(description="The polygon in pixels, clockwise from the text's top left")
    row: int = Field(description="Lines that share a row of the page's text have the same value")
    block: int = Field(description="An index into `blocks`")
    source: Literal["ocr", "pdf"] = Field(description="Whether the text was recognized, or taken from the PDF")
    vertical: bool = Field(description="A column of upright characters")
    words: list[SpanRecord]
    characters: list[SpanRecord] = []


class CellRecord(BaseModel):
    row: int = Field(description="From 0")
    column: int = Field(description="From 0")
    row_span: int
    column_span: int
    text: str
    points: Points
    lines: list[int] = Field(description="Indices into the page's `lines`")


class BlockRecord(BaseModel):
    kind: BlockKind
    text: str
    points: Points
    column: int = Field(description="The index of the page's column that contains it")
    lines: list[int] = Field(description="Indices into the page's `lines`")
    level: int | Unset = Field(None, description="A heading's level, or a list item's depth, from 1")
    row_count: int | Unset = Field(None, description="Of a table")
    column_count: int | Unset = Field(None, description="Of a table")
    cells: list[CellRecord] = Field([], description="Of a table, in row-major order")


class PageRecord(BaseModel):
    name: str
    page: int = Field(description="From 1")
    pages: int = Field(description="The number of pages in the file")
    width: int
    height: int
    dpi: float | Unset = None
    text: str
    lines: list[LineRecord] = Field(description="In reading order")
    blocks: list[BlockRecord] = Field(description="In reading order")
    rejected_count: int = Field(description="The number of detected boxes that were judged to hold no text")
    picture: str | Unset = Field(None, description="A data: URL")


class PagesResponse(BaseModel):
    results: list[PageRecord | FileError] = Field(description="One for each page, or for a file that cannot be opened")
