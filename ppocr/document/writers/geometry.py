"""The baselines of lines and the orientation of pages, for the formats that position text."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from ppocr.document.types import Line
from ppocr.imaging.polygon import compute_angle, interpolate_edges, measure_polygon

ASCENT = 0.8  # the fraction of the font size that is above the baseline
FONT_SIZE_RATIO = 0.8  # the font size, as a fraction of the thickness of a line's polygon
_BASELINE_DEPTH = 0.5 + FONT_SIZE_RATIO * (ASCENT - 0.5)  # from the polygon's top edge, as a fraction of its thickness
_MIN_ROTATED_FRACTION = 0.75  # of a page's characters
_MIN_ROTATED_CHARACTERS = 6


def locate_baseline(line: Line, fractions: np.ndarray) -> np.ndarray:
    """Return the N x 2 points of the estimated baseline at N `fractions` of the line's length."""
    top, bottom = interpolate_edges(line.polygon, fractions)
    return top + (bottom - top) * _BASELINE_DEPTH


def compute_line_rotation(line: Line) -> int:
    """Return how far the line's characters are rotated clockwise from upright: 0, 90, 180 or 270 degrees."""
    x, y = np.subtract(line.points[len(line.points) // 2 - 1], line.points[0]).tolist()
    if abs(x) >= abs(y):
        return 0 if x >= 0 else 180
    return 90 if y > 0 else 270


def compute_page_rotation(lines: Iterable[Line]) -> int:
    """Return the clockwise rotation that most of the text shares, or 0 if there is too little evidence."""
    character_counts: Counter[int] = Counter()
    for line in lines:
        character_counts[compute_line_rotation(line)] += len(line.text)
    required_count = max(_MIN_ROTATED_FRACTION * character_counts.total(), _MIN_ROTATED_CHARACTERS)
    return next((rotation for rotation, count in character_counts.items() if count >= required_count), 0)


def compute_page_skew(lines: Iterable[Line]) -> float:
    """Return the median clockwise angle of the text from the nearest axis, in degrees. Long lines count for more."""
    polygons = [line.polygon for line in lines]
    if not polygons:
        return 0.0
    angles = [(math.degrees(compute_angle(polygon)) + 45) % 90 - 45 for polygon in polygons]
    weights = [measure_polygon(polygon)[0] ** 2 + 1 for polygon in polygons]
    return float(np.quantile(angles, 0.5, weights=weights, method="inverted_cdf"))
