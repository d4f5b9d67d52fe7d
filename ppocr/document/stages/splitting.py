"""The splitting stage: no box crosses a ruling line."""

from dataclasses import dataclass

import numpy as np

from ppocr.document.stages.boxes import TextBox
from ppocr.imaging.polygon import compute_angle, compute_axes, interpolate_edges, measure_polygon, rotate_polygon


@dataclass(frozen=True, kw_only=True)
class SplittingOptions:
    """Thresholds of the splitting stage, in thicknesses of the box."""

    min_rule_reach: float = 0.45  # to each side of the centerline; a character's stroke is shorter
    max_rule_slant: float = 0.3  # the rule's drift along the box, while it crosses the box
    rule_clearance: float = 0.08  # left out on each side of the rule, which would otherwise be read as "|" or "1"
    min_part_length: float = 0.35  # a shorter part is only the box's margin


def split_boxes(boxes: list[TextBox], rules: np.ndarray, options: SplittingOptions) -> list[TextBox]:
    """Replace each straight box that ruling lines cross by its parts. `rules` is K x 2 x 2 end points."""
    if not len(rules):
        return boxes
    return [part for box in boxes for part in _split_box(box, rules, options)]


def _split_box(box: TextBox, rules: np.ndarray, options: SplittingOptions) -> list[TextBox]:
    if len(box.polygon) > 4:
        return [box]
    width, height = measure_polygon(box.polygon)
    rotation = 90 if height > width and not box.is_upright else 0
    polygon = rotate_polygon(box.polygon, rotation)
    length, thickness = measure_polygon(polygon)
    origin = (polygon[0] + polygon[3]) / 2
    local_rules = (rules - origin) @ compute_axes(compute_angle(polygon)).T / thickness
    aspect_ratio = length / thickness
    crossings = _find_crossings(local_rules, aspect_ratio, options)
    if not crossings:
        return [box]
    starts = [0, *(crossing + options.rule_clearance for crossing in crossings)]
    ends = [*(crossing - options.rule_clearance for crossing in crossings), aspect_ratio]
    parts = []
    for start, end in zip(starts, ends, strict=True):
        if end - start >= options.min_part_length:
            top, bottom = interpolate_edges(polygon, np.array([start, end]) / aspect_ratio)
            part = rotate_polygon(np.concatenate([top, bottom[::-1]]), -rotation % 360)
            parts.append(TextBox(part, box.score, box.is_upright))
    return parts or [box]


def _find_crossings(rules: np.ndarray, length: float, options: SplittingOptions) -> list[float]:
    """Return the sorted positions where `rules` cross a box of thickness 1 around the x axis, from 0 to `length`."""
    y = rules[..., 1]
    spanning_rules = rules[(y.min(axis=1) < -options.min_rule_reach) & (y.max(axis=1) > options.min_rule_reach)]
    (x0, y0), (x1, y1) = spanning_rules.transpose(1, 2, 0)
    slants = (x1 - x0) / (y1 - y0)
    positions = x0 - y0 * slants
    is_crossing = (np.abs(slants) < options.max_rule_slant) & (positions > 0) & (positions < length)
    return sorted(positions[is_crossing].tolist())
