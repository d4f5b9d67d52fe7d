"""Labels in an Excel workbook."""

import re
import warnings
from collections.abc import Iterator
from decimal import ROUND_HALF_UP, Decimal
from pathlib import Path
from typing import Any

from ppocr.data.label_file import LabelFile
from ppocr.data.locate import IMAGE_NAME, Entry, Row, list_image_roots, resolve_rows
from ppocr.data.sample import LabelOptions, Problem
from ppocr.data.table import parse_csv
from ppocr.errors import InputError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
OTHER_WORKBOOK_SUFFIXES = (".xls", ".xlsb", ".ods", ".numbers", ".et")
_FIXED_POINT_FORMAT = re.compile(r"(?P<grouped>#,##)?(?P<integer>0+)(?:\.(?P<decimals>0+))?(?:_.)?")
_NOT_TEXT_MARKER = "\0"  # starts a cell whose displayed text is unknown; no workbook can hold this character
_MAX_GENERAL_LENGTH = 11  # a spreadsheet displays longer numbers rounded, and keeps only 15 digits


def read_workbook(path: Path, options: LabelOptions) -> Iterator[Entry]:
    """Parse each sheet of `path` that names images as a CSV table."""
    for title, lines in _read_sheets(path):
        file = LabelFile(path, lines, "\t", sheet=title)
        if any(map(IMAGE_NAME.search, file.head)):
            rows = map(_reject_non_text, parse_csv(file))
            yield from resolve_rows(rows, list_image_roots(path, options))


def _reject_non_text(row: Row | Problem) -> Row | Problem:
    if isinstance(row, Row) and row.text.startswith(_NOT_TEXT_MARKER):
        advice = "format the column as Text, and type it again"
        return Problem(row.origin, "not stored as text", f"the cell holds the value {row.text[1:]}; {advice}")
    return row


def _read_sheets(path: Path) -> list[tuple[str, list[tuple[int, str]]]]:
    """Return each sheet's title and its lines."""
    import openpyxl

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # about unsupported styles
            workbook = openpyxl.load_workbook(file, read_only=True, data_only=True)
            return [(sheet.title, _format_sheet(sheet)) for sheet in workbook.worksheets]
    except Exception as error:  # zipfile, the XML parser and openpyxl raise unrelated types
        raise InputError(f"{path}: damaged, encrypted, or not an Excel workbook ({error})") from error


def _format_sheet(sheet: Any) -> list[tuple[int, str]]:
    """Return the non-empty rows of `sheet` as numbered lines of quoted, tab-separated cells."""
    sheet.reset_dimensions()  # some programs declare too few rows
    rows = [list(map(_format_cell, cells)) for cells in sheet.iter_rows()]
    column_count = max((number for cells in rows for number, cell in enumerate(cells, 1) if cell), default=0)
    return [(number, _join_cells(cells, column_count)) for number, cells in enumerate(rows, 1) if any(cells)]


def _join_cells(cells: list[str], column_count: int) -> str:
    padded = (cells + [""] * column_count)[:column_count]
    return "\t".join('"' + cell.replace('"', '""') + '"' for cell in padded)


def _format_cell(cell: Any) -> str:
    """Return `cell` as displayed: 7 in the format 000 is 007. Dates and other formats depend on the locale."""
    value = cell.value
    if value is None or cell.data_type == "s":
        return value or ""
    if cell.data_type == "n" and abs(value) < 1e15:
        number = Decimal(f"{value:.15g}")
        if cell.number_format in ("General", "@") and len(f"{abs(number):f}") <= _MAX_GENERAL_LENGTH:
            return f"{number:f}"
        if number_format := _FIXED_POINT_FORMAT.fullmatch(cell.number_format):
            return _format_fixed_point(number, number_format)
    return f"{_NOT_TEXT_MARKER}{value}"


def _format_fixed_point(number: Decimal, number_format: re.Match[str]) -> str:
    decimal_count = len(number_format["decimals"] or "")
    rounded = abs(number).quantize(Decimal(1).scaleb(-decimal_count), ROUND_HALF_UP)
    width = len(number_format["integer"])
    if decimal_count:
        width += 1 + decimal_count
    sign = "-" if number < 0 else ""
    grouping = "," if number_format["grouped"] else ""
    return sign + format(rounded, f"0{width}{grouping}f")
