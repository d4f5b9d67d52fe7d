"""Scores the lines of a page against its labels, whether those box words or whole lines."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass
from itertools import groupby, pairwise
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz.distance import LCSseq

from ppocr.workflows.scored_text import ScoredCharacter, has_same_punctuation, split_scored_characters

type TextBox = tuple[str, ArrayLike]  # a text and its polygon
type _Position = tuple[int, int]  # the index of a line, and of a scored character in it

# Both are fractions of the smaller polygon's area.
MIN_OVERLAP = 0.3  # between a line and a labelled region, for the two to be compared
_MIN_IGNORED_OVERLAP = 0.5
_CONSUMED = "\0"


@dataclass(frozen=True)
class PageCounts:
    """Counts that add up over pages. The field names are the keys of `ppocr eval --format jsonl`."""

    right: int = 0  # scored characters that are correct, in the region where they are printed
    read: int = 0  # predicted characters
    printed: int = 0  # labelled characters
    regions: int = 0
    whole: int = 0  # regions without an error
    missed: int = 0  # regions that no line overlaps
    false: int = 0  # lines that overlap no region
    steps: int = 0  # pairs of consecutive labels, among the regions that were found
    steps_in_order: int = 0

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def f_score(self) -> float:
        return 2 * self.right / max(self.read + self.printed, 1)

    def compute_scores(self) -> dict[str, float]:
        return {
            "f_score": self.f_score,
            "precision": self.right / max(self.read, 1),
            "recall": self.right / max(self.printed, 1),
            "whole": self.whole / max(self.regions, 1),
            "order": self.steps_in_order / self.steps if self.steps else 1,
        }


class PageMatch(NamedTuple):
    """Regions and lines are indices into the arguments of `match_page`."""

    counts: PageCounts
    missed: list[int]
    false: list[int]
    misread: list[int]
    lines_by_region: dict[int, list[int]]  # the lines that overlap each region that has scored characters
    reading_order: list[int]  # the regions that were found, in the order of the lines
    matched_regions: list[list[int | None]]  # for each line, the region of each of its scored characters


class _Region(NamedTuple):
    number: int  # its index among the labels
    label: list[ScoredCharacter]
    line_indices: list[int]
    center: np.ndarray

    @property
    def text(self) -> str:
        return "".join(character.text for character in self.label)


def match_page(
    lines: Sequence[TextBox],
    regions: Sequence[TextBox],
    ignored: Sequence[ArrayLike] = (),
    *,
    ignore_punctuation: bool = False,
) -> PageMatch:
    """Align each region, longest first, with the lines that overlap it. A predicted character is matched only once.

    Args:
        lines: The predictions, in reading order. A polygon's first edge runs along its text.
        regions: The labels.
        ignored: Polygons of unlabelled text. The unmatched characters of a line inside one do not lower precision.
        ignore_punctuation: Use the page benchmark's rule, under which a region is correct if its letters and digits
            occur in one run, whatever punctuation they have and whatever surrounds them.
    """
    polygons = [polygon for _, polygon in lines]
    is_overlapping = compute_overlaps([polygon for _, polygon in regions], polygons) > MIN_OVERLAP
    ignored_overlaps = compute_overlaps(ignored, polygons).max(axis=0, initial=0)
    centers = np.reshape([np.asarray(polygon).mean(axis=0) for polygon in polygons], (-1, 2))
    labels = {k: characters for k, (text, _) in enumerate(regions) if (characters := split_scored_characters(text))}
    lines_by_region = {}
    for k in labels:
        long_axis = int(np.ptp(np.asarray(regions[k][1]), axis=0).argmax())
        line_indices = np.flatnonzero(is_overlapping[k])
        lines_by_region[k] = line_indices[np.argsort(centers[line_indices, long_axis], kind="stable")].tolist()

    alignment, deferred_regions = _Alignment(lines, ignore_punctuation), []
    for k in sorted(labels, key=lambda k: -len(labels[k])):
        region = _Region(k, labels[k], lines_by_region[k], np.asarray(regions[k][1]).mean(axis=0))
        if not region.line_indices or alignment.match_run(region):
            continue
        if ignore_punctuation:
            alignment.match_subsequence(region)
        else:
            deferred_regions.append(region)  # so that a misread word takes no characters from its correct neighbors
    for region in deferred_regions:
        alignment.match_subsequence(region)
    if not ignore_punctuation:
        for j in np.flatnonzero(ignored_overlaps <= MIN_OVERLAP).tolist():
            alignment.attribute_insertions(j, np.flatnonzero(is_overlapping[:, j]).tolist())

    counted_lines = np.flatnonzero(ignored_overlaps <= _MIN_IGNORED_OVERLAP).tolist()
    missed = [k for k in labels if not lines_by_region[k]]
    false = [j for j in counted_lines if alignment.matched_regions[j] and not is_overlapping[:, j].any()]
    reading_order = sorted(alignment.positions, key=alignment.positions.__getitem__)
    ranks = {k: rank for rank, k in enumerate(reading_order)}
    rank_steps = [ranks[b] - ranks[a] for a, b in pairwise(sorted(ranks))]
    counts = PageCounts(
        right=alignment.correct_count,
        read=alignment.matched_count + sum(alignment.matched_regions[j].count(None) for j in counted_lines),
        printed=sum(map(len, labels.values())),
        regions=len(labels),
        whole=len(labels) - len(missed) - len(alignment.misread),
        missed=len(missed),
        false=len(false),
        steps=len(rank_steps),
        steps_in_order=rank_steps.count(1),
    )
    return PageMatch(
        counts, missed, false, sorted(alignment.misread), lines_by_region, reading_order, alignment.matched_regions
    )


class _Alignment:
    """The assignment of a page's predicted characters to its labelled regions."""

    def __init__(self, lines: Sequence[TextBox], ignore_punctuation: bool) -> None:
        self._lines = [split_scored_characters(text) for text, _ in lines]
        self._polygons = [np.asarray(polygon, np.float32) for _, polygon in lines]
        self._ignore_punctuation = ignore_punctuation
        self.matched_regions: list[list[int | None]] = [[None] * len(line) for line in self._lines]
        self.positions: dict[int, _Position] = {}  # of each region's middle character
        self.misread: set[int] = set()
        self.matched_count = self.correct_count = 0

    def match_run(self, region: _Region) -> bool:
        """Match the label as one run of its lines' unmatched characters, and return whether there was such a run."""
        positions, available = self._get_candidates(region)
        runs = [positions[start : start + len(region.label)] for start in _find_occurrences(region.text, available)]
        if not runs:
            return False
        run = runs[0] if self._ignore_punctuation else min(runs, key=lambda run: self._rank_run(region, run))
        self._assign_characters(region, list(enumerate(run)))
        return True

    def match_subsequence(self, region: _Region) -> None:
        positions, available = self._get_candidates(region)
        blocks = LCSseq.editops(region.text, available).as_matching_blocks()
        pairs = [(block.a + i, positions[block.b + i]) for block in blocks for i in range(block.size)]
        self._assign_characters(region, pairs)
        self.misread.add(region.number)

    def attribute_insertions(self, line_index: int, overlapping_regions: list[int]) -> None:
        """Mark a region as misread for each run of unmatched characters in a line, unless an error explains it."""
        matched = self.matched_regions[line_index]
        if any(k in self.misread and k not in matched for k in overlapping_regions):
            return
        for region, group in groupby(range(len(matched)), matched.__getitem__):
            if region is not None:
                continue
            run = list(group)
            neighbors = [matched[i] for i in (run[0] - 1, run[-1] + 1) if 0 <= i < len(matched)]
            if " " in self._lines[line_index][run[0]].gap_before:
                neighbors.reverse()  # the run starts a word, so the following region is the likelier one
            candidates = [k for k in neighbors or overlapping_regions if k in self.misread or k in self.positions]
            if candidates and self.misread.isdisjoint(candidates):
                self.misread.add(candidates[0])

    def _get_candidates(self, region: _Region) -> tuple[list[_Position], str]:
        """Return the positions of the characters of the region's lines, and their text with matched ones masked."""
        positions = [(j, i) for j in region.line_indices for i in range(len(self._lines[j]))]
        text = "".join(
            self._lines[j][i].text if self.matched_regions[j][i] is None else _CONSUMED for j, i in positions
        )
        return positions, text

    def _rank_run(self, region: _Region, run: list[_Position]) -> tuple[int, int, float]:
        """Prefer the same punctuation, then word boundaries, then proximity: `10 0.50 1.00` holds 100 twice."""
        punctuation_errors = self._count_punctuation_errors(region, list(enumerate(run)))
        (first_line, first), (last_line, last) = run[0], run[-1]
        starts_inside_word = first > 0 and not self._lines[first_line][first].gap_before
        ends_inside_word = last + 1 < len(self._lines[last_line]) and not self._lines[last_line][last].gap_after
        j, i = run[len(run) // 2]
        polygon = self._polygons[j]
        line_start, line_end = polygon[0], polygon[len(polygon) // 2 - 1]
        estimated_point = line_start + (line_end - line_start) * (i + 0.5) / len(self._lines[j])
        distance = float(np.linalg.norm(estimated_point - region.center))
        return punctuation_errors, [starts_inside_word, ends_inside_word].count(True), distance

    def _count_punctuation_errors(self, region: _Region, pairs: list[tuple[int, _Position]]) -> int:
        if self._ignore_punctuation:
            return 0
        return sum(not has_same_punctuation(region.label[k], self._lines[j][i], k == 0) for k, (j, i) in pairs)

    def _assign_characters(self, region: _Region, pairs: list[tuple[int, _Position]]) -> None:
        """`pairs` hold an index into the label, and the position of the predicted character that equals it."""
        error_count = self._count_punctuation_errors(region, pairs)
        self.matched_count += len(pairs)
        self.correct_count += len(pairs) - error_count
        if error_count:
            self.misread.add(region.number)
        for _, (j, i) in pairs:
            self.matched_regions[j][i] = region.number
        if pairs:
            self.positions[region.number] = pairs[len(pairs) // 2][1]


def _find_occurrences(text: str, available: str) -> Iterator[int]:
    start = -1
    while (start := available.find(text, start + 1)) >= 0:
        yield start


def compute_overlaps(row_polygons: Sequence[ArrayLike], column_polygons: Sequence[ArrayLike]) -> np.ndarray:
    """Return, for each pair, the intersection of their convex hulls as a fraction of the smaller hull's area."""
    row_hulls = [cv2.convexHull(np.asarray(polygon, np.float32))[:, 0] for polygon in row_polygons]
    column_hulls = [cv2.convexHull(np.asarray(polygon, np.float32))[:, 0] for polygon in column_polygons]
    minima = np.reshape([hull.min(axis=0) for hull in column_hulls], (-1, 2))
    maxima = np.reshape([hull.max(axis=0) for hull in column_hulls], (-1, 2))
    overlaps = np.zeros((len(row_hulls), len(column_hulls)), np.float32)
    for k, hull in enumerate(row_hulls):
        bounds_intersect = ((minima <= hull.max(axis=0)) & (maxima >= hull.min(axis=0))).all(axis=1)
        for j in np.flatnonzero(bounds_intersect).tolist():
            smaller_area = min(cv2.contourArea(hull), cv2.contourArea(column_hulls[j]))
            overlaps[k, j] = cv2.intersectConvexConvex(hull, column_hulls[j])[0] / max(smaller_area, 1)
    return overlaps
