"""The regions of a page that may show text which the PDF does not store as text."""

import cv2
import numpy as np

from ppocr.document.sources.content import Box
from ppocr.document.sources.pdf.geometry import measure_boxes
from ppocr.document.sources.pdf.graphics import PageGraphics

# Lengths are in points.
_CELL_SIZE = 3.0  # boxes that are closer than this are merged
_MARGIN = 4.0
_MIN_IMAGE_SHORT_SIDE, _MIN_IMAGE_LONG_SIDE = 7.0, 24.0  # a smaller image is an icon or a decoration
_MAX_IMAGE_PIXEL_SIZE = 3.0  # a coarser image of few pixels is a gradient or a shadow
_MIN_IMAGE_PIXELS = 8
_MIN_GLYPH_SEGMENTS = 8
_MIN_WORD_SEGMENTS = 60
_MIN_GLYPH_HEIGHT, _MAX_GLYPH_HEIGHT = 2.5, 100.0
_MAX_REGIONS = 24  # more are replaced by their bounding box
_WHOLE_PAGE_FRACTION = 0.7


def find_ocr_regions(graphics: PageGraphics, unreadable_boxes: np.ndarray) -> list[Box]:
    """Return disjoint boxes around images, text drawn as outlines, and `unreadable_boxes`."""
    boxes = np.vstack([_find_images(graphics), _find_outlined_text(graphics), unreadable_boxes])
    boxes += _MARGIN * graphics.scale * np.array([-1, -1, 1, 1])
    previous_count = -1
    while len(boxes) != previous_count:  # the bounding boxes of separate clusters can overlap
        previous_count = len(boxes)
        boxes, _ = _cluster_boxes(boxes, graphics)
    if len(boxes) > _MAX_REGIONS:
        boxes = np.hstack([boxes[:, :2].min(axis=0), boxes[:, 2:].max(axis=0)])[None]
    width, height = graphics.size
    if np.multiply(*measure_boxes(boxes)).sum() > _WHOLE_PAGE_FRACTION * width * height:
        return [(0, 0, width, height)]
    boxes = np.clip(np.rint(boxes), 0, [width, height, width, height]).astype(int)
    return [(left, top, right, bottom) for left, top, right, bottom in boxes.tolist() if left < right and top < bottom]


def _find_images(graphics: PageGraphics) -> np.ndarray:
    """Images are clustered before their size is judged, because some writers cut them into strips or tiles."""
    rows = graphics.is_image
    pixel_counts = graphics.image_sizes[rows]
    pixel_sizes = np.linalg.norm(graphics.matrices[rows, :2], axis=2) / np.maximum(pixel_counts, 1)
    is_stretched = (pixel_counts < _MIN_IMAGE_PIXELS) & (pixel_sizes > _MAX_IMAGE_PIXEL_SIZE * graphics.scale)
    boxes, _ = _cluster_boxes(graphics.boxes[rows][~is_stretched.any(axis=1)], graphics)
    sides = np.sort(measure_boxes(boxes), axis=0) / graphics.scale
    return boxes[(sides[0] >= _MIN_IMAGE_SHORT_SIDE) & (sides[1] >= _MIN_IMAGE_LONG_SIDE)]


def _find_outlined_text(graphics: PageGraphics) -> np.ndarray:
    """Find clusters of small, intricate fills. A path may hold one glyph, or a whole line or paragraph."""
    counts = graphics.segment_counts
    widths, heights = np.divide(measure_boxes(graphics.boxes), graphics.scale)
    subpath_counts = np.bincount(graphics.subpaths.objects[graphics.subpaths.is_curved], minlength=len(counts))
    is_glyph = (np.minimum(widths, heights) <= _MAX_GLYPH_HEIGHT) | (subpath_counts >= 5)
    is_glyph &= graphics.is_filled & (np.maximum(widths, heights) >= _MIN_GLYPH_HEIGHT)
    is_glyph &= np.minimum(widths, heights) > 0.3
    is_intricate = is_glyph & (counts >= _MIN_GLYPH_SEGMENTS) & ~graphics.is_circle
    if not is_intricate.any():
        return np.empty((0, 4))
    boxes = graphics.boxes[is_intricate]
    margins = np.minimum(np.minimum(widths, heights)[is_intricate], 12)[:, None] * graphics.scale / 2
    clusters, labels = _cluster_boxes(boxes + margins * [-1, -1, 1, 1], graphics)
    has_word = np.bincount(labels, counts[is_intricate]) >= _MIN_WORD_SEGMENTS
    has_word &= np.bincount(labels, np.maximum(subpath_counts[is_intricate], 1)) >= 3
    return clusters[has_word]


def _cluster_boxes(boxes: np.ndarray, graphics: PageGraphics) -> tuple[np.ndarray, np.ndarray]:
    """Return the bounding box of each cluster of touching boxes, and each box's cluster index."""
    if len(boxes) < 2:
        return boxes, np.zeros(len(boxes), int)
    cell_size = max(_CELL_SIZE * graphics.scale, max(graphics.size) / 1000)
    column_count, row_count = (int(side / cell_size) + 1 for side in graphics.size)
    cells = np.clip(boxes / cell_size, 0, [column_count - 1, row_count - 1] * 2).astype(int)
    # A summed-area table paints any number of boxes in time that does not depend on their area.
    corners = np.zeros((row_count + 1, column_count + 1))
    left, top, right, bottom = (cells + np.array([0, 0, 1, 1])).T
    for rows, columns, sign in ((top, left, 1), (top, right, -1), (bottom, left, -1), (bottom, right, 1)):
        np.add.at(corners, (rows, columns), sign)
    is_covered = cv2.integral(corners)[1:, 1:] > 0
    _, label_map = cv2.connectedComponents(is_covered.view(np.uint8))
    unique_labels, labels = np.unique(label_map[top, left], return_inverse=True)
    clusters = np.tile([np.inf, np.inf, -np.inf, -np.inf], (len(unique_labels), 1))
    np.minimum.at(clusters[:, :2], labels, boxes[:, :2])
    np.maximum.at(clusters[:, 2:], labels, boxes[:, 2:])
    return clusters, labels
