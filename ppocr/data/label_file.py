"""A label file as numbered lines, and the detection of its title, header and delimiter."""

import logging
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from ppocr.data.locate import IMAGE_NAME, IMAGE_SUFFIX_PATTERN
from ppocr.data.sample import ENCODING_ADVICE, LabelOptions
from ppocr.textfile import read_text

log = logging.getLogger(__name__)

HEAD_LINE_COUNT = 200  # the lines from which a file's format and delimiter are detected
_MAX_TITLE_LINES = 10
_BLANK_CHARACTERS = ' \t,;"\xa0\u3000\ufeff\x1a'  # a spreadsheet saves an empty row as its delimiters
_HEADER_DELIMITER = re.compile("[\t,;|]")
_IMAGE_COLUMN = re.compile(
    r"(image|img|picture|photo|file)(file)?(name|path)?s?|name|path|(图片|图像|文件)(名称?|路径)?|路径"
)
_TEXT_COLUMN = re.compile(
    r"(word|text|label|value|transcription)s?|gt|(ground)?truth|identity|文本|文字|标签|标注|内容"
)
_TAB_AFTER_NAME = re.compile(IMAGE_SUFFIX_PATTERN + "\t")
_DELIMITER_AFTER_NAME = re.compile(IMAGE_SUFFIX_PATTERN + r'(?:"\]|")?(?: *([\t,;|])|( ))')


@dataclass(frozen=True)
class LabelFile:
    path: Path
    lines: list[tuple[int, str]]  # numbered from 1, without the blank ones
    stated_delimiter: str | None
    stated_format: str | None = None
    sheet: str | None = None  # of a workbook

    @classmethod
    def read(cls, path: Path, options: LabelOptions) -> "LabelFile":
        text = read_text(path, options.encoding, ENCODING_ADVICE)
        lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(_BLANK_CHARACTERS)]
        return cls(path, lines, options.delimiter, options.label_format)

    @property
    def head(self) -> list[str]:
        return [line for _, line in self.lines[:HEAD_LINE_COUNT]]

    def find_header(self) -> str | None:
        """Return the line, before any image name, that names an image column and a text column."""
        for line in self.head:
            if IMAGE_NAME.search(line):
                break
            if find_columns(_HEADER_DELIMITER.split(line)):
                return line
        return None

    def detect_delimiter(self) -> str | None:
        """Return the stated delimiter, or else the one that most often follows an image name."""
        if self.stated_delimiter:
            return self.stated_delimiter
        head = self.head
        if is_majority("\t" in line.rstrip("\t") or _TAB_AFTER_NAME.search(line) for line in head):
            return "\t"
        delimiters = [match[1] or match[2] for line in head if (match := _DELIMITER_AFTER_NAME.search(line))]
        delimiters = delimiters or _HEADER_DELIMITER.findall(self.find_header() or "")
        return max(delimiters, key=delimiters.count, default=None)

    def _count_title_lines(self) -> int:
        """Return the number of lines before the first image name, or 0 if they are too many to be a title."""
        indices = [index for index, line in enumerate(self.head) if IMAGE_NAME.search(line)]
        if indices and indices[0] < min(_MAX_TITLE_LINES, 2 * len(indices) + 2):
            return indices[0]
        return 0

    def list_rows(self) -> list[tuple[str, str]]:
        """Return (origin, line) for each line other than the title and the header."""
        header = self.find_header()
        prefix = f"{self.path}:{self.sheet}!" if self.sheet else f"{self.path}:"
        title_count = self._count_title_lines()
        for number, line in self.lines[:title_count]:
            if line != header:
                log.info("%s%d: skipped as a title: %.60r", prefix, number, line)
        return [(f"{prefix}{number}", line) for number, line in self.lines[title_count:] if line != header]


def find_columns(header: list[str]) -> tuple[int, int] | None:
    """Return the indices of the image column and the text column, if `header` names exactly one of each."""
    names = [re.sub(r"[\W_]", "", name).lower() for name in header]
    image_columns = [index for index, name in enumerate(names) if _IMAGE_COLUMN.fullmatch(name)]
    text_columns = [index for index, name in enumerate(names) if _TEXT_COLUMN.fullmatch(name)]
    if len(image_columns) == 1 and len(text_columns) == 1:
        return image_columns[0], text_columns[0]
    return None


def is_majority(values: Iterable[object]) -> bool:
    """Whether more than half of `values` are true."""
    flags = [bool(value) for value in values]
    return flags.count(True) > len(flags) / 2
