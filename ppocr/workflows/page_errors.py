"""Lists the end-to-end errors of a scored page, each with the pipeline stage that most likely caused it."""

from collections import Counter
from collections.abc import Iterable
from enum import StrEnum, auto
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike
from rapidfuzz.distance import LCSseq

from ppocr.text.metrics import normalize_text
from ppocr.workflows.page_evaluation import ScoredPage
from ppocr.workflows.page_scoring import MIN_OVERLAP, compute_overlaps

_MIN_COVERED_FRACTION = 0.7  # of a region's length; under this, a part of it had no line
_MIN_MERGED_THICKNESS = 1.7  # a line this many times as thick as a region spans several rows


class PageErrorCause(StrEnum):
    """In the order of the pipeline's stages."""

    UNREADABLE_IMAGE = auto()
    NOT_DETECTED = auto()
    FALSE_DETECTION = auto()
    SPLIT_OR_MERGED = auto()
    MISREAD = auto()
    REJECTED = auto()
    OUT_OF_ORDER = auto()


class PageError(NamedTuple):
    cause: PageErrorCause
    page: ScoredPage
    regions: list[int]  # indices into `page.regions`
    lines: list[int]  # indices into `page.lines`


def find_page_errors(page: ScoredPage) -> list[PageError]:
    """Return one error for each incorrect region, each false line, and each run of regions that is out of order."""
    if page.error:
        return [PageError(PageErrorCause.UNREADABLE_IMAGE, page, [], [])]
    match = page.match
    errors = [
        PageError(_classify_region_error(page, k), page, [k], match.lines_by_region[k])
        for k in sorted(match.missed + match.misread)
    ]
    errors += [PageError(PageErrorCause.FALSE_DETECTION, page, [], [j]) for j in match.false]
    for run in _find_displaced_runs(match.reading_order):
        line_indices = sorted({j for k in run for j in match.lines_by_region[k]})
        errors.append(PageError(PageErrorCause.OUT_OF_ORDER, page, run, line_indices))
    return errors


def count_page_errors(pages: Iterable[ScoredPage]) -> dict[PageErrorCause, int]:
    counts = Counter(error.cause for page in pages for error in find_page_errors(page))
    return {cause: counts[cause] for cause in PageErrorCause}


def get_region_predictions(page: ScoredPage, region_index: int) -> list[str]:
    """Return the text of each line that overlaps a region, without the words that belong to other regions."""
    pieces = []
    for j in page.match.lines_by_region[region_index]:
        matched_regions, words = iter(page.match.matched_regions[j]), []
        for word in page.lines[j].text.split():
            word_regions = set(islice(matched_regions, len(normalize_text(word)))) - {None}
            if not word_regions or region_index in word_regions:
                words.append(word)
        if words:
            pieces.append(" ".join(words))
    return pieces


def _classify_region_error(page: ScoredPage, region_index: int) -> PageErrorCause:
    polygon = page.regions[region_index].polygon
    line_indices = page.match.lines_by_region[region_index]
    line_polygons = [page.lines[j].points for j in line_indices]
    if _measure_covered_fraction(polygon, line_polygons) < _MIN_COVERED_FRACTION:
        is_rejected = (compute_overlaps([polygon], page.rejected_boxes) > MIN_OVERLAP).any()
        return PageErrorCause.REJECTED if is_rejected else PageErrorCause.NOT_DETECTED
    pieces = get_region_predictions(page, region_index)
    if len(pieces) > 1:
        label, prediction = normalize_text(page.regions[region_index].text), normalize_text("".join(pieces))
        is_substitution = len(label) == len(prediction) and label != prediction  # a cut loses or repeats characters
        return PageErrorCause.MISREAD if is_substitution else PageErrorCause.SPLIT_OR_MERGED
    # Labels may box words, so a line over several regions is a merge only if it is thick enough to span rows.
    region_count = sum(line_indices[0] in indices for indices in page.match.lines_by_region.values())
    spans_rows = _measure_thickness(line_polygons[0]) > _MIN_MERGED_THICKNESS * _measure_thickness(polygon)
    return PageErrorCause.SPLIT_OR_MERGED if region_count > 1 and spans_rows else PageErrorCause.MISREAD


def _measure_covered_fraction(polygon: ArrayLike, line_polygons: Iterable[ArrayLike]) -> float:
    """Return the fraction of the polygon's extent, along its longer axis, that lies within the lines' extents."""
    points = np.asarray(polygon)
    axis = int(np.ptp(points, axis=0).argmax())
    positions = np.linspace(points[:, axis].min(), points[:, axis].max(), 100)
    is_covered = np.zeros(len(positions), bool)
    for line_polygon in line_polygons:
        coordinates = np.asarray(line_polygon)[:, axis]
        is_covered |= (coordinates.min() <= positions) & (positions <= coordinates.max())
    return float(is_covered.mean())


def _measure_thickness(polygon: ArrayLike) -> float:
    """Area over length, which also holds for a curved line."""
    points = np.asarray(polygon, np.float32)
    return cv2.contourArea(points) / max(*cv2.minAreaRect(points)[1], 1)


def _find_displaced_runs(reading_order: list[int]) -> list[list[int]]:
    """Return the fewest regions that must move to give the labels' order, in runs that were read consecutively."""
    opcodes = LCSseq.opcodes(reading_order, sorted(reading_order))
    return [reading_order[opcode.src_start : opcode.src_end] for opcode in opcodes if opcode.tag == "delete"]
