"""Ruling lines from a page's vector graphics."""

import numpy as np

from ppocr.document.sources.pdf.geometry import intersect_boxes, measure_boxes
from ppocr.document.sources.pdf.graphics import PageGraphics

_MIN_LENGTH = 3.0  # points
_MAX_DEVIATION = 0.6  # points by which a horizontal or vertical line may drift from end to end
_MAX_RULES = 40_000  # the longest are kept
_ROUNDED_RECTANGLE_SEGMENTS = 20  # a curved fill with more is a glyph or an illustration
_SAMPLE_FRACTIONS = (0.1, 0.5, 0.9)  # of an edge's length, where its contrast is tested


def find_rules(graphics: PageGraphics) -> np.ndarray:
    """Return K x 2 x 2 end points of the visible horizontal and vertical lines, running rightwards or downwards.

    They are strokes, the center lines of thin fills and images, and the contrasting edges of other fills.
    """
    subpaths = graphics.subpaths
    is_thin = _is_thin(subpaths.boxes, graphics.max_rule_thickness)
    is_bar = is_thin & graphics.is_filled[subpaths.objects] & ~subpaths.is_curved
    bar_objects = subpaths.objects[is_bar]

    edge_objects = subpaths.objects[subpaths.edge_subpaths]
    is_level = np.minimum(*measure_boxes(subpaths.edges)) <= _MAX_DEVIATION * graphics.scale
    is_stroke = is_level & graphics.is_stroked[edge_objects] & ~is_bar[subpaths.edge_subpaths]
    is_fill_edge = is_level & graphics.is_filled[edge_objects] & ~is_thin[subpaths.edge_subpaths]
    is_fill_edge &= ~subpaths.is_curved[subpaths.edge_subpaths] | (
        graphics.segment_counts[edge_objects] <= _ROUNDED_RECTANGLE_SEGMENTS
    )

    boxes = np.vstack([subpaths.boxes[is_bar], subpaths.edges[is_stroke], subpaths.edges[is_fill_edge]])
    objects = np.concatenate([bar_objects, edge_objects[is_stroke], edge_objects[is_fill_edge]])
    colors = graphics.fill_colors[objects]
    colors[len(bar_objects) : len(bar_objects) + is_stroke.sum()] = graphics.stroke_colors[edge_objects[is_stroke]]
    # A stroke on the boundary of its clip is still half visible.
    margin = _MAX_DEVIATION * graphics.scale * np.array([-1, -1, 1, 1])
    boxes = intersect_boxes(boxes, graphics.clips[objects] + margin)
    boxes = boxes[_is_visible(graphics, boxes, colors, objects)]

    image_boxes = graphics.boxes[graphics.is_image]
    is_solid = graphics.image_sizes[graphics.is_image].max(axis=1) <= 2  # as dvips draws rules
    boxes = np.vstack([boxes, image_boxes[is_solid & _is_thin(image_boxes, graphics.max_rule_thickness)]])
    return _to_center_lines(boxes, _MIN_LENGTH * graphics.scale)


def _is_thin(boxes: np.ndarray, max_thickness: float) -> np.ndarray:
    return np.minimum(*measure_boxes(boxes)) <= max_thickness


def _is_visible(graphics: PageGraphics, boxes: np.ndarray, colors: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """Whether most of each line contrasts with one of its sides, and is not under a later object."""
    widths, heights = measure_boxes(boxes)
    is_horizontal = (widths >= heights)[:, None]
    visible_counts = np.zeros(len(boxes), int)
    for fraction in _SAMPLE_FRACTIONS:
        fractions = np.where(is_horizontal, [fraction, 0.5], [0.5, fraction])
        points = boxes[:, :2] + fractions * (boxes[:, 2:] - boxes[:, :2])
        before, after = graphics.find_top_objects(points, (-1, -1)), graphics.find_top_objects(points)
        is_covered = (before == after) & (after > objects) & ~graphics.is_image[after]
        visible_counts += (graphics.has_contrast(colors, before) | graphics.has_contrast(colors, after)) & ~is_covered
    return (2 * visible_counts > len(_SAMPLE_FRACTIONS)) & (np.minimum(widths, heights) >= 0)


def _to_center_lines(boxes: np.ndarray, min_length: float) -> np.ndarray:
    widths, heights = measure_boxes(boxes)
    lengths = np.maximum(widths, heights)
    centers = np.tile((boxes[:, :2] + boxes[:, 2:]) / 2, 2)
    is_along = np.where((widths >= heights)[:, None], [True, False, True, False], [False, True, False, True])
    lines = np.unique(np.where(is_along, boxes, centers)[lengths >= min_length].round(1), axis=0)
    longest = np.argsort(-np.maximum(*measure_boxes(lines)), kind="stable")[:_MAX_RULES]
    return lines[np.sort(longest)].astype(np.float32).reshape(-1, 2, 2)
