"""Grouping characters into lines, which end at wide gaps as a detector's boxes do. Distances are in ems."""

from bisect import bisect_left
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ppocr.document.sources.pdf.characters import EXPLICIT_SPACE, GENERATED_SPACE, NO_SPACE, Characters, project_boxes
from ppocr.document.sources.pdf.geometry import measure_boxes

_MAX_GAP = 1.05  # inside a line
_MAX_SPACE_GAP = 1.5  # where the PDF has a space character, as in justified or monospace text
_MAX_OVERLAP = 0.3  # by which a character may start before the previous one, as under an accent
_MAX_BASELINE_SHIFT = 0.55  # of a superscript or subscript
_MAX_SIZE_RATIO = 2.2  # beyond it, a character is a drop cap or belongs to other text
_MAX_MERGE_GAP = 0.65  # between fragments that are not consecutive in the PDF; less than any gutter
_MIN_SPACE_GAP = 0.15
_TOUCHING_TOLERANCE = 0.003
_MIN_GENERATED_GAP = 0.04  # where PDFium generated a space
_MIN_MIXED_SPACE_GAP = 0.2  # between CJK and other characters
_MIN_CJK_SPACE_GAP = 0.7
_MAX_LETTER_SPACING = 0.55
_MIN_SPACED_LETTERS = 4
_MAX_COLUMN_PITCH = 1.18  # of vertical text; the rows of a table are further apart
_MAX_DUPLICATE_SHIFT = 0.15  # of text that is painted twice, for a bold face or a shadow
_CJK_RANGES = np.array([0x2E80, 0xA000, 0xF900, 0xFB00, 0xFE10, 0xFE70, 0xFF00, 0xFFF0, 0x20000, 0x40000])
_CJK_PUNCTUATION_RANGES = np.array([0x2014, 0x2027, 0x3001, 0x3020, 0xFF01, 0xFF10, 0xFF1A, 0xFF21])
_LATIN_LETTER_RANGES = np.array([0x41, 0x5B, 0x61, 0x7B, 0xC0, 0x250])
_RIGHT_TO_LEFT_RANGES = np.array([0x0590, 0x0900, 0xFB1D, 0xFE00, 0xFE70, 0xFF00])


@dataclass
class CharacterGroup:
    """The rows in `Characters` of one line, in reading order, and its extent in the frame of its characters."""

    rows: list[int]
    angle: int
    start: float
    end: float
    baseline: float
    size: float


def is_cjk(code_points: np.ndarray) -> np.ndarray:
    return _is_in_ranges(code_points, _CJK_RANGES)


def group_characters(characters: Characters, rules: np.ndarray) -> list[CharacterGroup]:
    """Return lines in the PDF's order. No line crosses one of `rules`.

    Characters that turn out to form a column are made vertical in place.
    """
    if not len(characters):
        return []
    borders = _Borders(rules, characters.angles)
    continues_line = _link_characters(characters, borders)
    if (is_stacked := _find_stacked_characters(characters, continues_line)).any():
        characters.rotate_to_columns(is_stacked, (characters.starts + characters.ends)[is_stacked] / 2)
        continues_line = _link_characters(characters, borders)
    starts = np.flatnonzero(~continues_line)
    ends = np.append(starts[1:], len(characters))
    # The largest character gives the baseline, so that a superscript does not.
    sizes = np.maximum.reduceat(characters.sizes, starts)
    is_largest = characters.sizes >= np.repeat(sizes, ends - starts)
    largest = np.minimum.reduceat(np.where(is_largest, np.arange(len(characters)), len(characters)), starts)
    columns = (
        characters.angles[starts],
        np.minimum.reduceat(characters.starts, starts),
        np.maximum.reduceat(characters.ends, starts),
        characters.baselines[largest],
        sizes,
    )
    fragments = [
        CharacterGroup(list(range(start, end)), *values)
        for start, end, *values in zip(starts.tolist(), ends.tolist(), *(c.tolist() for c in columns), strict=True)
    ]
    return _merge_fragments(fragments, characters, borders)


def find_spaces(characters: Characters, rows: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Return whether a space precedes each of `rows`, which list consecutive lines that start at `firsts`."""
    previous = np.roll(rows, 1)
    code_points = characters.code_points[rows]
    gaps = characters.starts[rows] - characters.ends[previous]
    gaps /= np.maximum(characters.sizes[rows], characters.sizes[previous])
    is_touching = np.abs(gaps) < _TOUCHING_TOLERANCE  # a writer can paint a space and then move back over it
    gaps -= _estimate_letter_spacing(gaps, code_points, firsts)
    is_consecutive = rows == previous + 1
    spaces = np.where(is_consecutive, characters.preceding_spaces[rows], NO_SPACE)
    # PDFium knows the width of the font's space, which makes it the better judge inside a text object.
    is_same_object = is_consecutive & (characters.objects[rows] == characters.objects[previous])
    has_space = ((spaces == GENERATED_SPACE) & (gaps > _MIN_GENERATED_GAP)) | (
        ~is_same_object & (gaps > _MIN_SPACE_GAP)
    )

    is_wide = is_cjk(code_points)
    is_near_wide = is_wide | np.roll(is_wide, 1)
    is_punctuation = _is_in_ranges(code_points, _CJK_PUNCTUATION_RANGES)
    is_unspaced = (is_wide & np.roll(is_wide, 1)) | (is_near_wide & (is_punctuation | np.roll(is_punctuation, 1)))
    has_space &= np.where(is_unspaced, gaps > _MIN_CJK_SPACE_GAP, ~is_near_wide | (gaps > _MIN_MIXED_SPACE_GAP))
    has_space |= (spaces == EXPLICIT_SPACE) & ~is_touching
    has_space[firsts] = False
    return has_space


def _estimate_letter_spacing(gaps: np.ndarray, code_points: np.ndarray, firsts: np.ndarray) -> np.ndarray:
    """Return, for each character, the median gap of its line if that is mostly letter-spaced Latin text, or else 0."""
    counts = np.diff(firsts, append=len(gaps))
    is_spaced_letter = (gaps > _MIN_GENERATED_GAP) & (gaps < _MAX_LETTER_SPACING)
    is_spaced_letter &= _is_in_ranges(code_points, _LATIN_LETTER_RANGES)
    spaced_counts = np.add.reduceat(is_spaced_letter.astype(int), firsts)
    spacings = np.zeros(len(firsts))
    for index in np.flatnonzero((spaced_counts >= _MIN_SPACED_LETTERS) & (2 * spaced_counts > counts)):
        spacings[index] = np.median(gaps[firsts[index] + 1 : firsts[index] + counts[index]])
    return np.repeat(spacings, counts)


def _is_in_ranges(code_points: np.ndarray, ranges: np.ndarray) -> np.ndarray:
    """`ranges` holds each range's start and exclusive end, in ascending order."""
    return np.searchsorted(ranges, code_points, side="right") & 1 == 1


class _Borders:
    """The ruling lines that run across text at each multiple of 90 degrees, in that text's frame."""

    def __init__(self, rules: np.ndarray, angles: np.ndarray) -> None:
        self._boxes: dict[int, np.ndarray] = {}
        self.positions: dict[int, np.ndarray] = {}  # along the baseline, sorted
        for angle in (0, 90, 180, 270):
            if len(rules) and (angles == angle).any():
                boxes = project_boxes(rules.reshape(-1, 4).astype(float), np.full(len(rules), angle))
                boxes = boxes[np.less(*measure_boxes(boxes))]
                self._boxes[angle] = boxes[np.argsort(boxes[:, 0])]
                self.positions[angle] = self._boxes[angle][:, 0].copy()

    def has_rule_between(self, start: float, end: float, angle: int, baseline: float, size: float) -> bool:
        """Whether a rule between `start` and `end` spans the height of the text."""
        if angle not in self.positions:
            return False
        first, last = np.searchsorted(self.positions[angle], [start, end])
        if first >= last:
            return False
        _, tops, _, bottoms = self._boxes[angle][first:last].T
        return bool(((tops < baseline - 0.7 * size) & (bottoms > baseline + 0.1 * size)).any())


def _link_characters(characters: Characters, borders: _Borders) -> np.ndarray:
    """Return whether each character continues the line of the previous one."""
    starts, ends, baselines = characters.starts, characters.ends, characters.baselines
    sizes = np.maximum(characters.sizes[1:], characters.sizes[:-1])
    gaps = (starts[1:] - ends[:-1]) / sizes
    is_forward = starts[1:] - starts[:-1] > -_MAX_OVERLAP * sizes
    is_reversed = _is_in_ranges(characters.code_points, _RIGHT_TO_LEFT_RANGES)
    is_reversed = is_reversed[1:] | is_reversed[:-1]
    gaps = np.where(is_reversed, np.maximum(gaps, (starts[:-1] - ends[1:]) / sizes), gaps)
    max_gaps = np.where(characters.preceding_spaces[1:] == EXPLICIT_SPACE, _MAX_SPACE_GAP, _MAX_GAP)
    is_linked = (is_forward | is_reversed) & (gaps <= max_gaps) & (np.diff(characters.angles) == 0)
    is_linked &= np.abs(np.diff(baselines)) <= _MAX_BASELINE_SHIFT * sizes
    is_linked &= sizes <= _MAX_SIZE_RATIO * np.minimum(characters.sizes[1:], characters.sizes[:-1])

    for angle, positions in borders.positions.items():
        may_cross = np.searchsorted(positions, ends[:-1]) < np.searchsorted(positions, starts[1:])
        for index in np.flatnonzero(is_linked & may_cross & (characters.angles[1:] == angle) & (gaps > _MIN_SPACE_GAP)):
            gap = ends[index], starts[index + 1]
            is_linked[index] = not borders.has_rule_between(*gap, angle, baselines[index], sizes[index])
    return np.append(False, is_linked)


def _find_stacked_characters(characters: Characters, continues_line: np.ndarray) -> np.ndarray:
    """Return whether each character is in a column of upright CJK characters that are positioned one by one."""
    is_alone = ~continues_line & ~np.append(continues_line[1:], False) & ~characters.is_vertical
    is_wide = is_cjk(characters.code_points)
    shifts = np.diff(characters.starts + characters.ends) / 2 / characters.sizes[1:]
    pitches = np.diff(characters.baselines) / characters.sizes[1:]
    is_linked = is_alone[1:] & is_alone[:-1] & (is_wide[1:] | is_wide[:-1]) & (np.diff(characters.angles) == 0)
    # On a rotated page, PDFium can list a column backwards.
    is_linked &= (np.abs(shifts) < 0.5) & (np.abs(pitches) > 0.4) & (np.abs(pitches) < _MAX_COLUMN_PITCH)
    return np.append(False, is_linked) | np.append(is_linked, False)


def _merge_fragments(
    fragments: list[CharacterGroup], characters: Characters, borders: _Borders
) -> list[CharacterGroup]:
    """Join fragments of a line that the PDF paints out of order, and drop those that it paints twice."""
    lines = []
    # For each angle, the rightmost line so far at each baseline, sorted by baseline.
    open_lines: defaultdict[int, list[CharacterGroup]] = defaultdict(list)
    seen: dict[tuple[bytes, int], CharacterGroup] = {}
    for fragment in sorted(fragments, key=lambda fragment: (fragment.start, -fragment.end)):
        if _is_duplicate(fragment, characters, seen):
            continue
        candidates = open_lines[fragment.angle]
        index = bisect_left(candidates, fragment.baseline, key=lambda line: line.baseline)
        nearest = sorted(
            candidates[max(index - 2, 0) : index + 2], key=lambda line: abs(line.baseline - fragment.baseline)
        )
        line = next((line for line in nearest if _continues_line(line, fragment, borders)), None)
        if line:
            line.rows += fragment.rows
            line.end = max(line.end, fragment.end)
            line.size = max(line.size, fragment.size)
            continue
        lines.append(fragment)
        if index < len(candidates) and candidates[index].baseline == fragment.baseline:
            candidates[index] = fragment
        else:
            candidates.insert(index, fragment)
    return sorted(lines, key=lambda line: line.rows[0])


def _is_duplicate(
    fragment: CharacterGroup, characters: Characters, seen: dict[tuple[bytes, int], CharacterGroup]
) -> bool:
    """`seen` holds the last fragment with each text in each band of baselines, and is updated."""
    tolerance = _MAX_DUPLICATE_SHIFT * fragment.size
    text = characters.code_points[fragment.rows].tobytes()
    band = int(fragment.baseline // tolerance)
    for neighbor in (band - 1, band, band + 1):
        other = seen.get((text, neighbor))
        if other and max(fragment.start - other.start, abs(fragment.baseline - other.baseline)) <= tolerance:
            return True
    seen[text, band] = fragment
    return False


def _continues_line(line: CharacterGroup, fragment: CharacterGroup, borders: _Borders) -> bool:
    size = max(line.size, fragment.size)
    if not -0.6 * size <= fragment.start - line.end <= _MAX_MERGE_GAP * size:
        return False
    if abs(line.baseline - fragment.baseline) > _MAX_BASELINE_SHIFT * size:
        return False
    if size > _MAX_SIZE_RATIO * min(line.size, fragment.size):
        return False
    return not borders.has_rule_between(line.end, fragment.start, line.angle, line.baseline, size)
