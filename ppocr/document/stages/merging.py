"""The merging stage: fragments of one line that overlap become one box, so that no character is read twice."""

import math
from dataclasses import dataclass

import numpy as np

from ppocr.document.stages.boxes import TextBox
from ppocr.imaging.polygon import compute_axes, compute_bounding_box, measure_polygon


@dataclass(frozen=True, kw_only=True)
class MergingOptions:
    """Thresholds of the merging stage. Lengths are in heights of the box, on the upright page."""

    min_overlap: float = 0.2  # along the line; the margins of adjacent cells overlap less
    max_center_offset: float = 0.25  # across the line
    max_height_ratio: float = 1.35  # between two fragments, and of a box's height to its thickness


def merge_fragments(boxes: list[TextBox], page_angle: float, options: MergingOptions) -> list[TextBox]:
    """Replace each chain of overlapping boxes that run at `page_angle`, in radians, by one box around it."""
    basis = compute_axes(page_angle)
    fragments = [index for index, box in enumerate(boxes) if _is_parallel(box.polygon, basis, options)]
    if len(fragments) < 2:
        return boxes
    local_polygons = np.array([boxes[index].polygon for index in fragments]) @ basis.T
    (lefts, tops), (rights, bottoms) = local_polygons.min(axis=1).T, local_polygons.max(axis=1).T
    heights, centers = bottoms - tops, (tops + bottoms) / 2
    by_center = centers.argsort()
    max_offsets = options.max_center_offset * heights
    windows = np.searchsorted(centers[by_center], [centers - max_offsets, centers + max_offsets]).T.tolist()

    chain_starts = list(range(len(fragments)))
    for current in lefts.argsort().tolist():
        row = by_center[slice(*windows[current])]
        is_before = lefts[row] < lefts[current]
        is_overlapping = rights[row] - lefts[current] >= options.min_overlap * heights[current]
        is_similar = np.abs(np.log(heights[row] / heights[current])) < math.log(options.max_height_ratio)
        predecessors = row[is_before & is_overlapping & is_similar]
        if len(predecessors):
            chain_starts[current] = chain_starts[predecessors[0]]

    chain_keys = {index: fragments[start] for index, start in zip(fragments, chain_starts, strict=True)}
    chains: dict[int, list[TextBox]] = {}
    for index, box in enumerate(boxes):
        chains.setdefault(chain_keys.get(index, index), []).append(box)
    return [_merge_chain(chain, page_angle) for chain in chains.values()]


def _is_parallel(polygon: np.ndarray, basis: np.ndarray, options: MergingOptions) -> bool:
    """Whether `polygon` is straight, and neither oblique nor tall in the frame of `basis`."""
    return len(polygon) == 4 and np.ptp(polygon @ basis[1]) < options.max_height_ratio * min(measure_polygon(polygon))


def _merge_chain(chain: list[TextBox], page_angle: float) -> TextBox:
    if len(chain) == 1:
        return chain[0]
    polygon = compute_bounding_box(np.concatenate([box.polygon for box in chain]), page_angle)
    return TextBox(polygon, max(box.score for box in chain), any(box.is_upright for box in chain))
