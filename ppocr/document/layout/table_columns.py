"""The columns of a table, from its vertical rules and the gutters between its text."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ppocr.document.layout.boxes import Bounds, Box, Row, group_rows
from ppocr.document.layout.cues import LEADER, is_marker, is_number
from ppocr.document.layout.rules import Rule, cluster_rules, measure_coverage
from ppocr.text.charset import is_han

_CURRENCY_SIGNS = frozenset("$€£¥￥")
# In ems.
_CELL_GAP = 0.65  # a wider gap between words may separate cells
_MIN_GUTTER = 0.15
_MIN_COLUMN_WIDTH = 0.9  # of an empty column or row: rules that are closer are one double rule


class Separator(NamedTuple):
    """A boundary between columns or rows, with the rules that draw it. One without `rules` is white space."""

    position: float
    rules: list[Rule]

    def is_ruled(self, start: float, end: float) -> bool:
        return bool(self.rules) and measure_coverage(self.rules, start, end) > 0.6


def cluster_separators(rules: list[Rule], low: float, high: float, size: float) -> list[Separator]:
    """Return the separators that sorted `rules` draw between the table's edges at `low` and `high`."""
    margin = 0.7 * size
    clusters = cluster_rules([rule for rule in rules if low + margin < rule.position < high - margin], margin)
    return [Separator(max(cluster, key=lambda rule: rule.end - rule.start).position, cluster) for cluster in clusters]


def split_phrases(box: Box) -> list[Box]:
    """Split a line where it may run across cells: at wide gaps, and between numbers."""
    if " " not in box.text or box.is_crosswise or len(box.line.points) > 4:
        return [box]
    is_series = all(map(_is_amount, box.text.rsplit(maxsplit=3)[-3:]))
    if not (is_series or "  " in box.text or find_wide_spaces(box, _CELL_GAP)):
        return [box]
    words = box.locate_words()
    texts = [box.text[word.start : word.end] for word in words]
    gaps = [after.left - before.right for before, after in pairwise(words)]
    # Justified and monospaced text has wide spaces, but all alike.
    min_gap = max(_CELL_GAP * box.size, 1.5 * min(gaps) if len(gaps) > 1 else 0)
    offsets = [
        words[index].start
        for index, gap in enumerate(gaps, 1)
        if gap > min_gap or (is_series and _is_amount(texts[index]) and _may_precede_amount(texts[index - 1]))
    ]
    return box.split_text(offsets)


def find_wide_spaces(box: Box, min_gap: float) -> list[float]:
    """Return the x of each word of the box's line that follows more than `min_gap` ems of white space."""
    alignment = box.line.alignment
    if alignment is None or len(alignment) < 3:
        return []
    is_space = np.frombuffer(box.line.text[1:-1].encode("utf-32-le", "replace"), np.uint32) == ord(" ")
    is_wide = (alignment[2:, 1] - alignment[:-2, 2]) * box.length > min_gap * box.size
    return (box.origin + box.length * alignment[2:, 1][is_space & is_wide]).tolist()


def _is_amount(text: str) -> bool:
    """A group of up to three digits may be part of a number with spaces as thousands separators."""
    return is_number(text) and text[-1] not in ",;" and text[0] not in "([" and len(text) > 3 - ("." in text)


def _may_precede_amount(text: str) -> bool:
    return _is_amount(text) or bool(LEADER.search(text))


def split_at_separators(box: Box, separators: list[Separator], positions: list[float]) -> list[Box]:
    """Split a line at each rule that crosses it, and at each gutter that falls between two of its numbers."""
    margin = 0.4 * box.size
    crossed = separators[bisect_right(positions, box.left + margin) : bisect_left(positions, box.right - margin)]
    if not crossed or box.is_crosswise or len(box.line.points) > 4:
        return [box]
    offsets, words = set(), box.locate_words()
    for separator in crossed:
        is_ruled = separator.is_ruled(box.top, box.bottom)
        for before, after in pairwise(words):
            if before.right - 2 * margin < separator.position < after.left + 2 * margin and (
                is_ruled
                or (is_number(box.text[after.start : after.end]) and box.text[before.end - 1] in "0123456789)%")
            ):
                offsets.add(after.start)
                break
        else:
            if is_ruled and box.line.source == "ocr":  # text that a PDF places across a rule has overflowed its cell
                centers = [sum(box.locate_characters(k, k + 1)) / 2 for k in range(len(box.text))]
                offsets.add(bisect_left(centers, separator.position))
    return box.split_text(sorted(offsets))


def get_extents(row: Row) -> list[tuple[float, float]]:
    """Return the left and right of a row's phrases. A bullet or currency sign counts with the phrase after it."""
    extents: list[tuple[float, float]] = []
    previous: Box | None = None
    for box in row:
        right = box.right
        if (leader := LEADER.search(box.text)) and leader.end() >= len(box.text) - 1:
            if not leader.start():
                continue
            right = box.locate_characters(0, leader.start())[1]
        if previous and (_is_prefix(previous, box) or box.left - extents[-1][1] < _MIN_GUTTER * box.size):
            extents[-1] = extents[-1][0], max(right, extents[-1][1])
        else:
            extents.append((box.left, right))
        previous = box
    return extents


def _is_prefix(box: Box, following: Box) -> bool:
    if box.text in _CURRENCY_SIGNS:
        return True
    is_bullet = len(box.text) == 1 and is_marker(box.text) and not is_number(following.text)
    return is_bullet and following.left - box.right < 2.5 * box.size


def find_columns(boxes: list[Box], rules: list[Rule], bounds: Bounds, size: float) -> list[Separator]:
    """Return the inner column separators from left to right. `rules` are the vertical ones."""
    ruled = cluster_separators(rules, bounds.left, bounds.right, size)
    positions = [separator.position for separator in ruled]
    strips: list[list[Box]] = [[] for _ in range(len(ruled) + 1)]
    for box in boxes:
        for part in split_at_separators(box, ruled, positions):
            strips[bisect_left(positions, part.center_x)].append(part)
    separators = list(ruled)
    for strip in strips:
        rows = group_rows(strip)
        for position in _find_gutters(rows, size):
            if not ruled or _divides_ruled_column(rows, position, size):
                separators.append(Separator(position, []))
    return sorted(separators, key=lambda separator: separator.position)


def _divides_ruled_column(rows: list[Row], position: float, size: float) -> bool:
    """In a ruled table, a gutter separates columns only if it does so in most rows."""
    split_count = 0
    for row in rows:
        for before, after in pairwise(row):
            is_spaced_label = len(before.text) == 1 and is_han(before.text)
            if before.right < position < after.left and not (is_spaced_label or is_marker(before.text)):
                split_count += 1
    return split_count >= max(3, 0.6 * len(rows))


def _find_gutters(rows: list[Row], size: float) -> list[float]:
    """Return the x of each valley in the rows' projection that many more rows are divided by than run across."""
    extents = [row_extents for row in rows if len(row_extents := get_extents(row)) > 1]
    if not extents:
        return []
    phrases = np.array([(index, *extent) for index, row in enumerate(extents) for extent in row])
    gutters, pending = [], [phrases]
    while pending:
        part = pending.pop()
        if (position := _find_best_gutter(part, size)) is not None:
            gutters.append(position)
            pending += [part[part[:, 2] <= position], part[part[:, 1] >= position]]
    return _drop_spurious_gutters(sorted(gutters), extents)


def _find_best_gutter(phrases: np.ndarray, size: float) -> float | None:
    """`phrases` is N x 3, in reading order: the row index, left and right."""
    if len(phrases) < 2:
        return None
    row_indices, lefts, rights = phrases.T
    edges = np.sort(np.concatenate([lefts, rights]))
    widths, middles = np.diff(edges), (edges[1:] + edges[:-1]) / 2
    starts = np.searchsorted(np.sort(lefts), middles)
    ends = np.searchsorted(np.sort(rights), middles)
    has_next = row_indices[1:] == row_indices[:-1]
    gap_starts, gap_ends = np.sort(rights[:-1][has_next]), np.sort(lefts[1:][has_next])
    divided = np.searchsorted(gap_starts, middles) - np.searchsorted(gap_ends, middles)
    crossing = starts - ends
    is_clear = (crossing == 0) & (np.minimum(ends, len(phrases) - starts) > 1) & (widths > 0.5 * size)
    is_valid = (is_clear | (divided > 1.5 * crossing)) & (widths > _MIN_GUTTER * size)
    if not is_valid.any():
        return None
    # Among equal valleys the most central is chosen, which keeps the recursion shallow.
    scores = (divided + 1) / (crossing + 0.2) + np.minimum(starts, len(phrases) - starts) / len(phrases)
    return float(middles[np.where(is_valid, scores, -1).argmax()])


def _drop_spurious_gutters(gutters: list[float], extents: list[list[tuple[float, float]]]) -> list[float]:
    """Merge a column of few phrases into a neighbor if no row has a phrase in both, as for an offset header."""
    occupied: list[set[int]] = [set() for _ in range(len(gutters) + 1)]
    for row_index, row in enumerate(extents):
        for left, right in row:
            if (column := bisect_left(gutters, left)) == bisect_left(gutters, right):
                occupied[column].add(row_index)
    kept, current = [], occupied[0]
    for gutter, following in zip(gutters, occupied[1:], strict=True):
        smaller = min(current, following, key=len)
        if current.isdisjoint(following) and (len(smaller) < 2 or max(smaller) < min(3, len(extents) // 2)):
            current |= following
        else:
            kept.append(gutter)
            current = following
    return kept
