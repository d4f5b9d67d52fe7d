"""Detecting the format of labels from their files."""

import re
from pathlib import Path

from ppocr.data.database import DATA_FILE
from ppocr.data.directories import PAIR_SUFFIX
from ppocr.data.label_file import LabelFile, find_columns, is_majority
from ppocr.data.lists import BAIDU, MJSYNTH
from ppocr.data.locate import IMAGE_NAME, list_files
from ppocr.data.regions import ICDAR_BOX, PPOCRLABEL
from ppocr.data.sample import LabelOptions
from ppocr.data.tfrecord import SHARD_SUFFIXES
from ppocr.data.workbook import WORKBOOK_SUFFIXES
from ppocr.errors import InputError

_TEXT_SUFFIXES = {".txt", ".csv", ".tsv", ".json", ".list"}
_SPACED_QUOTE = re.compile(r'[^,\t"]+, +".*"\s*')  # a spreadsheet puts no space after the comma
_ROW_PATTERNS = {"baidu": BAIDU, "mjsynth": MJSYNTH, "icdar-words": _SPACED_QUOTE}
_EXCEL_LOCK_PREFIX = "~$"
_PPOCRLABEL_STATE_FILE = "fileState.txt"  # lists finished images, and holds no labels


def detect_format_by_name(path: Path) -> str | None:
    """Return the label format that the name of `path` implies, if any."""
    if path.name == DATA_FILE:
        return "lmdb"
    if path.suffix in SHARD_SUFFIXES:
        return "tfrecord"
    if path.suffix.lower() in WORKBOOK_SUFFIXES:
        return "xlsx"
    return "gt-pairs" if path.name.endswith(PAIR_SUFFIX) else None


def detect_format_by_content(file: LabelFile) -> str | None:
    """Return the label format of most of the first rows of `file`, or None if they have no delimiter."""
    head = file.head
    image_rows = [line for line in head if IMAGE_NAME.search(line)]
    if is_majority(map(ICDAR_BOX.match, head)) and 2 * len(image_rows) < len(head):
        return "icdar-pages"
    if re.match(r'\s*\{\s*["}]', "".join(head[:2])):
        return "doctr"
    if any(map(PPOCRLABEL.match, image_rows)):
        return "ppocrlabel"
    if not file.stated_delimiter:
        for label_format, pattern in _ROW_PATTERNS.items():
            if is_majority(map(pattern.fullmatch, image_rows)):
                return label_format
    delimiter = file.detect_delimiter()
    if delimiter is None:
        return None
    return "csv" if _is_table(image_rows, delimiter, file.find_header()) else "list"


def _is_table(image_rows: list[str], delimiter: str, header: str | None) -> bool:
    """Whether the rows need CSV parsing, because they are not just a name, `delimiter` and a text."""
    if delimiter in (",", ";") or any(line.startswith('"') for line in image_rows):
        return True
    if header and (find_columns(header.split(delimiter)) != (0, 1) or header.strip().count(delimiter) > 1):
        return True
    first_fields = [line.partition(delimiter)[0] for line in image_rows]
    return delimiter != " " and is_majority(not IMAGE_NAME.search(field) for field in first_fields)


def find_labels_in_directory(directory: Path, options: LabelOptions) -> tuple[Path, str]:
    """Return the path and the format of the only label set in `directory`. Raises `InputError` for none or several."""
    candidates: list[tuple[Path, str]] = []
    workbooks: list[tuple[Path, str]] = []  # used only if there is nothing else, or on request
    read_error = ""
    for path in list_files(directory):
        label_format = detect_format_by_name(path)
        if label_format == "xlsx":
            if not path.name.startswith(_EXCEL_LOCK_PREFIX):
                workbooks.append((path, label_format))
        elif label_format:
            candidates.append((directory, label_format))
        elif path.suffix.lower() in _TEXT_SUFFIXES:
            try:
                file = LabelFile.read(path, options)
            except InputError as error:
                read_error = f" ({error})"
                continue
            label_format = detect_format_by_content(file)
            if label_format == "icdar-pages":
                candidates.append((directory, label_format))
            elif label_format and path.name != _PPOCRLABEL_STATE_FILE and any(map(IMAGE_NAME.search, file.head)):
                candidates.append((path, label_format))
    requested = [
        (path, label_format) for path, label_format in candidates + workbooks if label_format == options.label_format
    ]
    label_sets = list(dict.fromkeys(requested or candidates or workbooks))
    if len(label_sets) > 1:
        names = ", ".join(f"{path} ({label_format})" for path, label_format in label_sets[:6])
        raise InputError(f"{directory}: holds several sets of labels: {names}; name one file, or pass --label-format")
    if not label_sets:
        raise InputError(
            f"{directory}: holds no label file{read_error}. If the texts are the names of its directories or images, "
            "pass --label-format class-folders or --label-format file-names"
        )
    return label_sets[0]
