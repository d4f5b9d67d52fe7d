"""Ruling lines in the deskewed frame."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ppocr.document.layout.boxes import Bounds, Box, group_rows

_MAX_SLOPE = 0.1
_MAX_RULE_COUNT = 3000  # in each direction; the longest are kept
# In ems.
_COLLINEAR = 0.3  # the distance between pieces of one rule, across it and along it
_TOUCHING = 0.5  # the gap between rules that meet


class Rule(NamedTuple):
    """A horizontal rule at y = `position` from x = `start` to `end`, or a vertical one with the axes exchanged."""

    position: float
    start: float
    end: float


class Rules(NamedTuple):
    """Both lists are sorted by position."""

    horizontal: list[Rule]
    vertical: list[Rule]

    def select_within(self, bounds: Bounds, margin: float) -> "Rules":
        """Return the rules that run through `bounds`, or along its edges within `margin`."""
        left, top, right, bottom = bounds
        horizontal = select_between(self.horizontal, top - margin, bottom + margin)
        vertical = select_between(self.vertical, left - margin, right + margin)
        return Rules(
            [rule for rule in horizontal if rule.start < right - margin and rule.end > left + margin],
            [rule for rule in vertical if rule.start < bottom - margin and rule.end > top + margin],
        )


def select_between(rules: list[Rule], low: float, high: float) -> list[Rule]:
    key = attrgetter("position")
    return rules[bisect_left(rules, low, key=key) : bisect_right(rules, high, key=key)]


def merge_rules(segments: np.ndarray, boxes: Sequence[Box], size: float) -> Rules:
    """Join collinear segments into rules, and drop underlines and the strokes of characters.

    Args:
        segments: K x 2 x 2 end points, in the frame.
        boxes: The text.
        size: The page's font size.
    """
    horizontal, vertical = _merge_collinear(segments, size), _merge_collinear(segments[..., ::-1], size)
    marks = set()
    for box in boxes if horizontal else []:
        margin = 0.3 * box.size
        for rule in select_between(horizontal, box.top - margin, box.bottom + margin):
            if rule.start > box.left - margin and rule.end < box.right + margin:
                marks.add(rule)
    return Rules([rule for rule in horizontal if rule not in marks], vertical)


def extend_over_blanks(boxes: list[Box], rules: Rules) -> list[Box]:
    """Extend each box over a blank to fill in that joins it to the next, so that the gap is not taken for a gutter."""
    if not rules.horizontal:
        return boxes
    extended = {}
    for row in group_rows(boxes):
        for box, following in pairwise(row):
            tolerance = _TOUCHING * box.size
            for rule in select_between(rules.horizontal, box.center_y, box.bottom + tolerance):
                if abs(rule.start - box.right) < tolerance and abs(rule.end - following.left) < tolerance:
                    extended[id(box)] = replace(box, right=following.left)
    return [extended.get(id(box), box) for box in boxes]


def _merge_collinear(segments: np.ndarray, size: float) -> list[Rule]:
    """Merge those of `segments` that are horizontal."""
    extents = np.abs(segments[:, 1] - segments[:, 0])
    segments = segments[extents[:, 1] < _MAX_SLOPE * extents[:, 0]]
    pieces = np.column_stack([segments[..., 1].mean(axis=1), np.sort(segments[..., 0], axis=1)])
    tolerance = _COLLINEAR * size
    rules: list[Rule] = []
    for cluster in cluster_rules([Rule(*piece) for piece in sorted(pieces.tolist())], tolerance):
        merged: list[Rule] = []
        for piece in sorted(cluster, key=attrgetter("start")):
            if merged and piece.start <= merged[-1].end + tolerance:
                merged[-1] = Rule(merged[-1].position, merged[-1].start, max(merged[-1].end, piece.end))
            else:
                merged.append(piece)
        rules += [rule for rule in merged if rule.end - rule.start > 0.8 * size]
    return sorted(sorted(rules, key=lambda rule: rule.start - rule.end)[:_MAX_RULE_COUNT])


def cluster_rules(rules: list[Rule], tolerance: float) -> list[list[Rule]]:
    """Group sorted rules whose positions are within `tolerance` of the group's first."""
    clusters: list[list[Rule]] = []
    for rule in rules:
        if clusters and rule.position - clusters[-1][0].position <= tolerance:
            clusters[-1].append(rule)
        else:
            clusters.append([rule])
    return clusters


def measure_coverage(rules: Sequence[Rule], start: float, end: float) -> float:
    """Return the fraction of the interval from `start` to `end` that `rules` cover."""
    covered = sum(max(min(rule.end, end) - max(rule.start, start), 0) for rule in rules)
    return covered / max(end - start, 1e-6)


def find_lattices(rules: Rules, size: float) -> list[tuple[Bounds, Rules]]:
    """Return each connected set of horizontal and vertical rules with its bounds, the smallest first."""
    if not rules.horizontal or not rules.vertical:
        return []
    y, left, right = np.array(rules.horizontal).T[:, :, None]
    x, top, bottom = np.array(rules.vertical).T
    margin = _TOUCHING * size
    meets = (x > left - margin) & (x < right + margin) & (y > top - margin) & (y < bottom + margin)
    is_pending, lattices = meets.any(axis=1), []
    while is_pending.any():
        rows, columns = np.zeros(len(y), bool), np.zeros(len(x), bool)
        new_rows = np.arange(len(y)) == is_pending.argmax()
        while new_rows.any():
            rows |= new_rows
            new_columns = meets[new_rows].any(axis=0) & ~columns
            columns |= new_columns
            new_rows = meets[:, new_columns].any(axis=1) & ~rows
        is_pending &= ~rows
        extremes = left[rows].min(), top[columns].min(), right[rows].max(), bottom[columns].max()
        members = Rules([*compress(rules.horizontal, rows)], [*compress(rules.vertical, columns)])
        lattices.append((Bounds(*map(float, extremes)), members))
    return sorted(lattices, key=lambda pair: (pair[0].right - pair[0].left) * (pair[0].bottom - pair[0].top))
