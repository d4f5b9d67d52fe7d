"""Grouping the printed rows of a column into paragraphs."""

import re
from dataclasses import dataclass, field
from itertools import pairwise

from ppocr.document.layout.boxes import Box, Row, compute_typical, get_median, join_texts
from ppocr.document.layout.cues import (
    BULLET,
    CAPTION,
    ENUMERATOR,
    LEADER,
    NOTE,
    SECTION_NUMBER,
    continues_sentence,
    count_letters,
    ends_sentence,
    is_code,
    is_wordy,
    starts_in_lowercase,
)
from ppocr.document.markers import BULLETS
from ppocr.document.types import BlockKind
from ppocr.text.charset import is_wide

BOLD_RATIO = 1.22  # of the stroke weights of bold and regular text
_CONTENTS_ENTRY_END = re.compile(r"[\s.·…](?:\d{1,4}|[ivx]+)$")
# In ems.
_WIDE_GAP = 3  # within a row: what it separates is not running text
_INDENT, _MAX_INDENT = 0.6, 3.5  # of a paragraph's first line
_MIN_PROSE_WIDTH = 12
_DEFAULT_PITCH = 1.45
_MAX_PITCH = 2.7


class TextRow:
    """A printed row, measured as a whole."""

    def __init__(self, boxes: Row) -> None:
        self.boxes = boxes
        self.text = join_texts(boxes)
        main = max(boxes, key=lambda box: len(box.text))
        self.size, self.weight, self.center_y, self.font = main.size, main.weight, main.center_y, main.line.font
        self.left, self.right = boxes[0].left, max(box.right for box in boxes)
        self.grid = main.grid
        self.is_code = is_code(self.text)
        self.is_monospace = bool(self.font and self.font.is_monospace) and not any(map(is_wide, self.text))
        self.marker = BULLET.match(self.text) or ENUMERATOR.match(self.text)
        gaps = [after.left - before.right for before, after in pairwise(boxes)]
        has_label = count_letters(boxes[0].text) < 3 or bool(CAPTION.match(self.text))
        self.has_wide_gap = any(gap > _WIDE_GAP * self.size for gap in (gaps[1:] if has_label else gaps))
        has_leader = self.has_wide_gap or bool(LEADER.search(self.text)) or " . " in self.text[-8:]
        self.is_contents_entry = has_leader and bool(_CONTENTS_ENTRY_END.search(self.text[-8:]))

    @property
    def width(self) -> float:
        return self.right - self.left

    def measure_first_word(self) -> float:
        """Return the width of the first unit that cannot be broken."""
        box = self.boxes[0]
        if is_wide(box.text[0]):
            return 2 * box.size  # a following punctuation mark stays with it
        return box.width * len(box.text.partition(" ")[0]) / len(box.text)


@dataclass(eq=False)
class Paragraph:
    """The rows of a block, of any kind. `column` is as in `Block`."""

    rows: list[TextRow]
    column: int = 0
    kind: BlockKind = "paragraph"
    level: int = 0
    boxes: list[Box] = field(init=False)
    text: str = field(init=False)
    size: float = field(init=False)
    weight: float = field(init=False)

    def __post_init__(self) -> None:
        self.boxes = [box for row in self.rows for box in row.boxes]
        self.text = " ".join(row.text for row in self.rows)
        self.size, self.weight = compute_typical(self.boxes, "size"), compute_typical(self.boxes, "weight")

    @property
    def top(self) -> float:
        return min(box.top for box in self.rows[0].boxes)

    @property
    def bottom(self) -> float:
        return max(box.bottom for box in self.rows[-1].boxes)


class _Pitches:
    """The line pitch of each font size, from the pairs of rows that are evidently in one paragraph."""

    def __init__(self, columns: list[list[TextRow]]) -> None:
        self._samples = [
            (upper.size, (lower.center_y - upper.center_y) / upper.size)
            for rows in columns
            for upper, lower in pairwise(rows)
            if not (upper.grid or lower.grid)
            and upper.width > max(10 * upper.size, 0.8 * lower.width)
            and lower.center_y - upper.center_y < _MAX_PITCH * upper.size
            and continues_sentence(upper.text, lower.text)
        ]
        self._cache: dict[int, float] = {}

    def get_pitch(self, size: float) -> float:
        """Return the pitch in ems."""
        key = round(size)
        if key not in self._cache:
            similar = (pitch for other, pitch in self._samples if 0.88 < other / size < 1.14)
            self._cache[key] = get_median(similar, _DEFAULT_PITCH)
        return self._cache[key]


def group_paragraphs(columns: list[list[TextRow]]) -> list[Paragraph]:
    """Divide each column's rows at changes of font and spacing, and then at indents, markers and short lines."""
    pitches = _Pitches(columns)
    has_proportional_text = sum(not row.is_monospace and is_wordy(row.text) for rows in columns for row in rows) > 1
    paragraphs: list[Paragraph] = []
    for column, rows in enumerate(columns):
        stacks: list[list[TextRow]] = []
        for row in rows:
            if stacks and _are_stacked(stacks[-1], row, pitches):
                stacks[-1].append(row)
            else:
                stacks.append([row])
        column_right = max(row.right for row in rows)
        listing: list[TextRow] = []
        for stack in stacks:
            if not stack[0].grid and _is_listing(stack, has_proportional_text):
                listing += stack
                continue
            if listing:
                paragraphs.append(Paragraph(listing, column, "code"))
                listing = []
            if stack[0].grid:
                paragraphs.append(Paragraph(stack, column, "table"))
            else:
                paragraphs += [Paragraph(part, column) for part in _split_stack(stack, column_right)]
        if listing:
            paragraphs.append(Paragraph(listing, column, "code"))
    return paragraphs


def _is_listing(stack: list[TextRow], has_proportional_text: bool) -> bool:
    """Whether the rows are code. A page that is all monospaced may be typewritten prose, so there the text decides."""
    code_count = sum(row.is_code for row in stack)
    if all(row.is_monospace for row in stack):
        return code_count >= 0.2 * len(stack) or (has_proportional_text and "://" not in stack[0].text[:8])
    return code_count >= max(2, 0.4 * len(stack)) and all(row.text.count(" ") <= 12 for row in stack)


def _are_stacked(stack: list[TextRow], row: TextRow, pitches: _Pitches) -> bool:
    """Whether `row` follows the last of `stack` in the same font size and at the usual pitch."""
    upper = stack[-1]
    if upper.grid or row.grid:
        return False
    size = max(upper.size, row.size)
    distance = (row.center_y - upper.center_y) / size
    if upper.is_code and row.is_code and distance < 2 * _DEFAULT_PITCH + 0.5:
        return True
    if min(upper.right, row.right) < max(upper.left, row.left) and not (row.is_monospace or row.is_code):
        return False
    is_exact = bool(upper.font and row.font)
    is_mid_sentence = starts_in_lowercase(row.text) and not ends_sentence(upper.text)
    max_ratio = 1.07 if is_exact else 1.2 if min(len(row.text), len(upper.text)) > 8 else 1.35
    if size > (max_ratio + (0.2 if is_mid_sentence else 0)) * min(upper.size, row.size):
        return False
    pitch = pitches.get_pitch(upper.size)
    if is_mid_sentence and upper.width > 0.8 * row.width and not upper.has_wide_gap:
        return distance < max(pitch + 0.6, 2.2 if len(stack) == 1 else 0)
    if len(stack) > 1:
        stack_pitch = (upper.center_y - stack[0].center_y) / (len(stack) - 1) / size
        pitch = min(max(pitch, 1.1), stack_pitch + 0.1)
    return distance < pitch + (0.2 if is_exact else 0.28)


def _split_stack(stack: list[TextRow], column_right: float) -> list[list[TextRow]]:
    size, right = stack[0].size, max(row.right for row in stack)
    is_narrow = all(row.width < _MIN_PROSE_WIDTH * size for row in stack)
    if is_narrow and len(stack) > 3 and not any(row.text[-1] in ".,。，" for row in stack):  # a list without markers
        return [[row] for row in stack]
    has_local_margin = sum(row.right > right - 3 * size for row in stack) >= 3
    is_indented = any(abs(row.left - stack[0].left) > _INDENT * size for row in stack)
    is_centered = is_indented and all(_have_same_center(*pair) for pair in pairwise(stack))
    parts = [[stack[0]]]
    for index, row in enumerate(stack[1:], 1):
        if has_local_margin:  # it is local, since text may flow around a figure
            margin = max(other.right for other in stack[max(index - 3, 0) : index + 2])
            if abs(row.right - stack[index - 1].right) < 1.5 * size and row.width > 1.5 * _MIN_PROSE_WIDTH * size:
                margin = row.right
        else:
            margin = max(right, min(column_right, right + 4 * size))
        if _starts_paragraph(parts[-1], row, margin, is_centered):
            parts.append([])
        parts[-1].append(row)
    return parts


def _have_same_center(upper: TextRow, lower: TextRow) -> bool:
    return abs(upper.left + upper.right - lower.left - lower.right) < 1.2 * upper.size


def _starts_paragraph(rows: list[TextRow], row: TextRow, margin: float, is_centered: bool) -> bool:
    """Whether `row` starts a paragraph after `rows`. `margin` is the x at which lines wrap.

    The cues are tried from the most reliable to the least.
    """
    upper, first, size = rows[-1], rows[0], row.size
    is_finished = ends_sentence(upper.text)
    is_short = not is_centered and margin - upper.right - row.measure_first_word() > 1.2 * size
    may_end = is_finished or is_short
    indent = (row.left - upper.left) / size
    if upper.is_contents_entry or (upper.has_wide_gap and row.has_wide_gap):
        return True
    if row.marker:  # a dash, a number or a reference may also fall at the start of a wrapped line
        is_next_item = bool(first.marker) and (row.left < first.left + _INDENT * size or row.text[0].isalnum())
        if may_end or is_next_item or row.text[0] in BULLETS:
            return True
    if starts_in_lowercase(row.text) and not is_finished:
        return is_short and upper.width < 0.5 * row.width
    if may_end and (NOTE.match(row.text) or SECTION_NUMBER.match(row.text)):
        return True
    if len(rows) == 1 and len(upper.text) < 14 and CAPTION.match(upper.text):
        return False
    bold_ratio = BOLD_RATIO if row.font else 1.08 * BOLD_RATIO
    if may_end and row.weight > bold_ratio * upper.weight:
        return True
    if upper.weight > bold_ratio * row.weight and (is_short or len(rows) > 1 or upper.width < 0.9 * row.width):
        return is_finished or not CAPTION.match(first.text)
    if is_centered:
        return is_finished and upper.width < 0.6 * row.width
    if is_short:
        return True
    if indent > _INDENT:
        has_label = bool(first.marker) or any(abs(box.left - row.left) < 0.3 * size for box in first.boxes[1:2])
        is_hanging = len(rows) == 1 and (has_label or not is_finished or indent > _MAX_INDENT)
        return not is_hanging and (is_finished or indent < _MAX_INDENT)
    has_hanging_indent = first.left < upper.left - _INDENT * size
    return len(rows) > 1 and indent < -_INDENT and (is_finished or has_hanging_indent)
