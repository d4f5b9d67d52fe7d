"""Overlap between outlines, and pairing found lines with labelled ones."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

_SIDE = 100  # pixels of the mask by which an outline is measured


def compute_coverage(outline: np.ndarray, others: Sequence[np.ndarray]) -> float:
    """How much of `outline` lies inside any of `others`. They may be concave."""
    origin, zoom = outline.min(0), np.divide(_SIDE, np.ptp(outline, axis=0).clip(1))
    inside, covered = np.zeros((2, _SIDE, _SIDE), np.uint8)
    for mask, polygon in ((inside, outline), *((covered, other) for other in others)):
        cv2.fillPoly(mask, [np.rint(((polygon - origin) * zoom - 0.5).clip(-3e4, 3e4)).astype(np.int32)], 1)
    return cv2.countNonZero(inside & covered) / max(cv2.countNonZero(inside), 1)


class PolygonIndex:
    """Finds which of many outlines are near enough to overlap another."""

    def __init__(self, outlines: Sequence[np.ndarray]) -> None:
        self._lows = np.array([outline.min(0) for outline in outlines]).reshape(-1, 2)
        self._highs = np.array([outline.max(0) for outline in outlines]).reshape(-1, 2)

    def find_near(self, outline: np.ndarray) -> list[int]:
        return np.flatnonzero(((self._lows < outline.max(0)) & (self._highs > outline.min(0))).all(1)).tolist()


def _compute_iou(first: np.ndarray, second: np.ndarray) -> float:
    first_area, second_area = (cv2.contourArea(outline.astype(np.float32)) for outline in (first, second))
    shared = min(compute_coverage(first, [second]) * first_area, second_area)
    return shared / max(first_area + second_area - shared, 1e-6)


class Matching(NamedTuple):
    pairs: list[tuple[int, int]]  # an index of the found outlines, and one of the labelled
    false: list[int]  # found, but neither labelled nor within an ignored region
    missed: list[int]


def match_polygons(
    found: Sequence[np.ndarray], labelled: Sequence[np.ndarray], ignored: Sequence[np.ndarray] = ()
) -> Matching:
    """One to one, where the intersection is over half the union, as in ICDAR 2015."""
    nearby, unmatched = PolygonIndex(labelled), set(range(len(labelled)))
    pairs, false = [], []
    for k, outline in enumerate(found):
        overlap, best = max(
            ((_compute_iou(outline, labelled[i]), i) for i in nearby.find_near(outline) if i in unmatched),
            default=(0, 0),
        )
        if overlap > 0.5:
            pairs.append((k, best))
            unmatched.remove(best)
        elif not ignored or compute_coverage(outline, ignored) <= 0.5:
            false.append(k)
    return Matching(pairs, false, sorted(unmatched))
