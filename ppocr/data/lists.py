"""Label files with one image per line that are not CSV."""

import json
import logging
import re
from collections.abc import Callable, Iterator

from ppocr.data.label_file import LabelFile
from ppocr.data.locate import IMAGE_SUFFIX_PATTERN, Row
from ppocr.data.sample import MALFORMED, Problem
from ppocr.errors import InputError

log = logging.getLogger(__name__)

BAIDU = re.compile(rf"\d+\t\d+\t(?P<name>[^\t]+{IMAGE_SUFFIX_PATTERN})\t(?P<text>[^\t]*)\t*")
ICDAR_WORD = re.compile(r'(?P<name>[^,\t]+), *"(?P<text>.*)"\s*')
MJSYNTH = re.compile(r"(?P<name>(?:[^\t]*[/\\])?\d+_(?P<text>[^_/\\\t]*)_(?P<index>\d+)\.jpg)(?: (?P=index))?\s*")
_SIZE_FIELDS = re.compile(r"\d+\t\d+")
_SPACE_DELIMITED = re.compile(rf"(.*?{IMAGE_SUFFIX_PATTERN})( )(.*)")  # the name itself may contain spaces
_QUOTED_CELL = re.compile(r'"(?=.*[,"].*")(?:[^"]|"")*"')  # a spreadsheet quotes only for a comma or a quote


def parse_list(file: LabelFile) -> list[Row | Problem]:
    """Parse `name<TAB>text` rows. The name may be a JSON list of names, and a width and height may follow the text."""
    rows = list(_parse_list_rows(file))
    if file.stated_format or not _has_spreadsheet_quotes(rows):
        return rows
    return [row._replace(text=unquote_cell(row.text)) if isinstance(row, Row) else row for row in rows]


def unquote_cell(cell: str) -> str:
    """Remove the quotes that a spreadsheet puts around `cell`, if it has them."""
    if cell.startswith('"') and cell.endswith('"'):
        return cell[1:-1].replace('""', '"')
    return cell


def _has_spreadsheet_quotes(rows: list[Row | Problem]) -> bool:
    """Whether all quotes in `rows` follow a spreadsheet's rules. Raises `InputError` if that may be a coincidence."""
    quoted_rows = [row for row in rows if '"' in row.text]
    if not quoted_rows or not all(_QUOTED_CELL.fullmatch(row.text) for row in quoted_rows):
        return False
    first = quoted_rows[0]
    has_escaped_quotes = any('"' in row.text[1:-1] for row in quoted_rows)
    if not has_escaped_quotes:
        if any("," in row.text and '"' not in row.text for row in rows):  # Excel would have quoted these too
            return False
        if len(quoted_rows) == 1:
            raise InputError(
                f"{first.origin}: are the quotes part of the label {first.text}? If a spreadsheet added them, "
                "pass --label-format csv; to keep them, --label-format list"
            )
    log.info("%s: removed a spreadsheet's quotes; to keep them, pass --label-format list", first.origin)
    return True


def _parse_list_rows(file: LabelFile) -> Iterator[Row | Problem]:
    delimiter = file.detect_delimiter() or "\t"
    for origin, line in file.list_rows():
        match = _SPACE_DELIMITED.fullmatch(line) if delimiter == " " else None
        name_field, separator, remainder = match.groups() if match else line.partition(delimiter)
        text, _, extra_fields = remainder.rstrip("\t").partition("\t")
        if not separator or not name_field.strip():
            yield Problem(origin, MALFORMED, f"not an image name, {delimiter!r} and a text: {line[:60]!r}")
        elif extra_fields and not _SIZE_FIELDS.fullmatch(extra_fields):
            yield Problem(origin, MALFORMED, f"extra fields, and no 'filename' and 'text' header: {line[:60]!r}", text)
        else:
            for name in _parse_names(name_field):
                yield Row(origin, name, text)


def _parse_names(field: str) -> list[str]:
    try:
        return [str(name) for name in json.loads(field)] if field.startswith('["') else [field]
    except ValueError:
        return [field]


def _parse_by_pattern(
    file: LabelFile, pattern: re.Pattern[str], expected_format: str, unescape: Callable[[str], str] = str
) -> Iterator[Row | Problem]:
    for origin, line in file.list_rows():
        if match := pattern.fullmatch(line):
            yield Row(origin, match["name"], unescape(match["text"]))
        else:
            yield Problem(origin, MALFORMED, f"not {expected_format}: {line[:60]!r}")


def parse_baidu(file: LabelFile) -> Iterator[Row | Problem]:
    return _parse_by_pattern(file, BAIDU, "width, height, name and text between tabs")


def parse_icdar_words(file: LabelFile) -> Iterator[Row | Problem]:
    return _parse_by_pattern(file, ICDAR_WORD, 'name, "text"', lambda text: re.sub(r'\\(["\\])', r"\1", text))


def parse_mjsynth(file: LabelFile) -> Iterator[Row | Problem]:
    return _parse_by_pattern(file, MJSYNTH, "1_Word_2.jpg 2")


def parse_doctr(file: LabelFile) -> Iterator[Row | Problem]:
    """Parse one JSON object from name to text. Origins count entries, since the object is often on one line."""
    lines_by_number = dict(file.lines)
    line_count = max(lines_by_number, default=0)
    # With its blank lines restored, so that a JSON error reports the right line.
    source = "\n".join(lines_by_number.get(number, "") for number in range(1, line_count + 1))
    try:
        entries = json.loads(source, object_pairs_hook=tuple)  # keeps the entries of a repeated name
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file.path}: not JSON: {error}") from error
    if not isinstance(entries, tuple):
        raise InputError(f'{file.path}: not one JSON object such as {{"a.jpg": "text"}}')
    for number, (name, text) in enumerate(entries, 1):
        if isinstance(text, str):
            yield Row(f"{file.path}:{number}", name, text)
        else:
            yield Problem(f"{file.path}:{number}", MALFORMED, f"the label of {name} is not a string")
