"""The tables of pages as CSV or as an Excel workbook. Recognized text never becomes a formula."""

import codecs
import csv
import io
import re
from abc import ABC, abstractmethod
from typing import Any, BinaryIO

from ppocr.document.continuation import BlockJoiner
from ppocr.document.types import Block, Page, Table
from ppocr.text.charset import count_letter_widths

_FORMULA_PREFIXES = ("=", "+", "-", "@", "＝", "＋", "－", "＠")
_SIGNED_NUMBER = re.compile(r"[-+][$€£¥]? ?[\d.,]*%?|-+")
_NUMBER = re.compile(r"-?(?P<integer>0|[1-9]\d*|[1-9]\d{0,2}(?:,\d{3})+)(?:\.(?P<fraction>\d+))?(?P<unit>%?)", re.ASCII)
_INVALID_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_MAX_DIGIT_COUNT = 15  # the precision of a spreadsheet
_MAX_INTEGER_DIGIT_COUNT = 9  # a longer run of digits is an identifier, such as a telephone or account number
_MIN_COLUMN_WIDTH, _MAX_COLUMN_WIDTH = 8, 60  # characters


class TableWriter(ABC):
    """Writes the tables of pages to `file`, in order. A table that continues on the next page is written once.

    Attributes:
        table_count: The number of tables written, which is final after `close`.
    """

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._joiner = BlockJoiner()
        self.table_count = 0

    def add_page(self, page: Page) -> None:
        self._write_blocks(self._joiner.add_page(page))

    def close(self) -> None:
        """Complete the output. `file` stays open."""
        self._write_blocks(self._joiner.flush())

    def _write_blocks(self, blocks: list[Block]) -> None:
        for block in blocks:
            if isinstance(block, Table):
                self.table_count += 1
                self._write_table(block)

    @abstractmethod
    def _write_table(self, table: Table) -> None: ...


class CsvWriter(TableWriter):
    """UTF-8 with a byte order mark, without which Excel misreads Chinese. An empty line separates tables."""

    def _write_table(self, table: Table) -> None:
        buffer = io.StringIO()
        csv.writer(buffer).writerows([_quote_formula(text) for text in row] for row in table.to_rows())
        prefix = codecs.BOM_UTF8 if self.table_count == 1 else b"\r\n"
        self._file.write(prefix + buffer.getvalue().encode(errors="backslashreplace"))


class XlsxWriter(TableWriter):
    """A sheet for each table. Sheets are buffered in temporary files until `close`."""

    def __init__(self, file: BinaryIO) -> None:
        import openpyxl

        super().__init__(file)
        self._workbook = openpyxl.Workbook(write_only=True)

    def close(self) -> None:
        super().close()
        if not self.table_count:
            self._workbook.create_sheet("No tables")
        self._workbook.save(self._file)

    def _write_table(self, table: Table) -> None:
        from openpyxl.utils import get_column_letter
        from openpyxl.worksheet.cell_range import CellRange, MultiCellRange

        sheet = self._workbook.create_sheet(f"Table {self.table_count}")
        rows = table.to_rows()
        for number, texts in enumerate(zip(*rows, strict=True), 1):
            width = max(map(count_letter_widths, texts)) + 2
            sheet.column_dimensions[get_column_letter(number)].width = min(
                max(width, _MIN_COLUMN_WIDTH), _MAX_COLUMN_WIDTH
            )
        sheet.merged_cells = MultiCellRange(
            CellRange(None, cell.column + 1, cell.row + 1, cell.column + cell.column_span, cell.row + cell.row_span)
            for cell in table.cells
            if cell.row_span > 1 or cell.column_span > 1
        )
        for row in rows:
            sheet.append([_create_cell(sheet, text) if text else None for text in row])
        sheet.close()  # releases its file descriptor


def _is_formula(text: str) -> bool:
    return text.lstrip().startswith(_FORMULA_PREFIXES) and not _SIGNED_NUMBER.fullmatch(text)


def _quote_formula(text: str) -> str:
    return "'" + text if _is_formula(text) else text


def _parse_number(text: str) -> tuple[float, str] | None:
    """Return the value and a number format that displays it as `text`, or None if it must be stored as text."""
    match = _NUMBER.fullmatch(text)
    if not match:
        return None
    max_digit_count = _MAX_INTEGER_DIGIT_COUNT if text.isdigit() else _MAX_DIGIT_COUNT
    if sum(map(str.isdigit, text)) > max_digit_count:
        return None
    value = float(text.replace(",", "").replace("%", "e-2"))
    if value == 0 and text.startswith("-"):
        return None
    integer_format = "#,##0" if "," in text else "0"
    fraction_format = "." + "0" * len(match["fraction"]) if match["fraction"] else ""
    return value, integer_format + fraction_format + match["unit"]


def _create_cell(sheet: Any, text: str) -> Any:
    from openpyxl.cell import WriteOnlyCell

    if number := _parse_number(text):
        cell = WriteOnlyCell(sheet, number[0])
        cell.number_format = number[1]
        return cell
    cell = WriteOnlyCell(sheet, _INVALID_IN_XML.sub("\ufffd", text))
    cell.data_type = "s"  # openpyxl infers a formula from "=", and an error from "#N/A"
    cell.number_format = "@"  # it stays text when a user edits it
    return cell
