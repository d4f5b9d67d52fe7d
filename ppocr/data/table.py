"""Label files in CSV, as a spreadsheet saves them."""

import csv
from collections.abc import Iterator

from ppocr.data.label_file import HEAD_LINE_COUNT, LabelFile, find_columns, is_majority
from ppocr.data.locate import IMAGE_NAME, Row
from ppocr.data.sample import MALFORMED, Problem
from ppocr.errors import InputError

_UNNAMED_COLUMN_FRACTION = 0.9  # if more rows have extra cells, those are a column and not unquoted delimiters


def parse_csv(file: LabelFile) -> Iterator[Row | Problem]:
    """Parse a table with one row per line, an image column and a text column."""
    delimiter = file.detect_delimiter() or ","
    lines = file.list_rows()
    if len(delimiter) != 1 or delimiter in '"\r\n':
        raise InputError(f"{file.path}: {delimiter!r} cannot be the --delimiter of a CSV file")
    is_padded = _has_space_after_delimiter(file, delimiter)

    def split_cells(line: str) -> list[str]:
        """Parse one line at a time, so that a stray quote cannot consume the following rows."""
        try:
            return next(csv.reader([line], delimiter=delimiter, skipinitialspace=is_padded, strict=True))
        except csv.Error:
            return []

    rows = [(origin, line, split_cells(line)) for origin, line in lines]
    header = file.find_header()
    titles = split_cells(header) if header else _infer_header(file, [cells for *_, cells in rows[:HEAD_LINE_COUNT]])
    columns = find_columns(titles)
    if columns is None:
        raise InputError(f"{file.path}: {delimiter!r} does not separate the header's columns; pass --delimiter")
    image_column, text_column = columns
    column_count = len(titles)
    long_rows = [(origin, line) for origin, line, cells in rows if len(cells) > column_count]
    has_unnamed_column = len(long_rows) > _UNNAMED_COLUMN_FRACTION * len(rows)
    if has_unnamed_column and any(any(cells[column_count:]) for *_, cells in rows):
        origin, line = long_rows[0]
        raise InputError(
            f"{origin}: the rows have more columns than the header's {column_count}, as in {line[:60]!r}. "
            "Name every column in the header; if all that follows the name is text, pass --label-format list"
        )
    # EasyOCR does not quote a text that contains commas.
    may_be_unquoted = column_count == 2 and text_column == 1 and delimiter != "\t" and not has_unnamed_column
    for origin, line, cells in rows:
        if len(cells) > 2 and may_be_unquoted:
            remainder = line.partition(delimiter)[2]
            if not remainder.startswith('"'):
                cells[1:] = [remainder.removeprefix(" ") if is_padded else remainder]
        if not cells:
            yield Problem(origin, MALFORMED, f"unbalanced quotes, or a line break in a cell: {line[:60]!r}")
        elif len(cells) <= max(columns) or any(cells[column_count:]) or not cells[image_column].strip():
            yield Problem(origin, MALFORMED, f"does not fit the {column_count} columns: {line[:60]!r}")
        else:
            yield Row(origin, cells[image_column], cells[text_column])


def _has_space_after_delimiter(file: LabelFile, delimiter: str) -> bool:
    """Whether most unquoted rows are typed as `name, text`."""
    next_characters = [line.partition(delimiter)[2][:1] for line in file.head]
    return is_majority(character == " " for character in next_characters if character not in ("", '"'))


def _infer_header(file: LabelFile, rows: list[list[str]]) -> list[str]:
    """Return a header for a table without a known one. It needs an image column and one other non-empty column."""
    column_count = min((len(cells) for cells in rows if len(cells) > 1), default=2)
    rows = [cells for cells in rows if len(cells) >= column_count]
    used_columns = [
        column for column in range(column_count) if column_count == 2 or any(cells[column] for cells in rows)
    ]
    if len(used_columns) != 2:
        raise InputError(
            f"{file.path}: which of its {column_count} columns is the text? Name two of them 'filename' and 'text' "
            "in a header; if all that follows the name is text, pass --label-format list"
        )

    def count_image_names(column: int) -> int:
        return sum(1 for cells in rows if IMAGE_NAME.search(cells[column]))

    image_column, text_column = sorted(used_columns, key=count_image_names, reverse=True)
    titles = [""] * column_count
    titles[image_column] = "filename"
    titles[text_column] = "text"
    return titles
