"""Which characters a viewer shows.

Geometry decides for almost all. A character that may be covered, may have its background's color or may be in a hidden
layer is tested by rendering the page with and without it.
"""

from collections.abc import Sequence
from typing import Protocol

import cv2
import numpy as np

from ppocr.document.sources.content import Box
from ppocr.document.sources.pdf import geometry
from ppocr.document.sources.pdf.characters import Characters
from ppocr.document.sources.pdf.graphics import MIN_CONTRAST, PageGraphics

STROKE_MODES = (1, 2, 5, 6)  # text rendering modes
INVISIBLE_MODE, CLIP_MODE = 3, 7
_MIN_SIZE = 0.5  # points
_TEST_SCALE = 0.5  # of the page's pixels
_MAX_TEST_BATCHES = 4
_CORE_FRACTIONS = np.array([0.5, 0.7])  # of a character's box: the width and height in which it is tested


class Renderer(Protocol):
    def __call__(self, size: tuple[int, int], box: Box, omitted_objects: Sequence[int]) -> np.ndarray: ...


def find_painted_characters(characters: Characters, graphics: PageGraphics) -> tuple[np.ndarray, np.ndarray]:
    """Return whether each character is inside its clip and the page, and whether it is painted at all."""
    centers = characters.compute_centers()
    clips = graphics.clips[characters.objects]
    is_inside = (clips[:, :2] <= centers) & (centers <= clips[:, 2:])
    is_opaque = (graphics.fill_alphas[characters.objects] > 0) | np.isin(characters.render_modes, STROKE_MODES)
    is_painted = (characters.render_modes != INVISIBLE_MODE) & is_opaque
    return is_inside[:, 0] & is_inside[:, 1], is_painted


def find_uncertain_characters(characters: Characters, graphics: PageGraphics) -> np.ndarray:
    """Return whether each character needs `verify_visibility`."""
    objects = characters.objects
    top_objects = graphics.find_top_objects(characters.compute_centers())
    is_faint = ~graphics.has_contrast(graphics.fill_colors[objects], top_objects)
    is_faint |= graphics.fill_alphas[objects] * 255 < MIN_CONTRAST
    has_no_outline = np.minimum(*geometry.measure_boxes(graphics.boxes))[objects] < 0.01 * characters.sizes
    return (top_objects > objects) | is_faint | has_no_outline | (characters.sizes < _MIN_SIZE * graphics.scale)


def verify_visibility(characters: Characters, graphics: PageGraphics, render: Renderer) -> np.ndarray:
    """Return whether omitting each character's text object changes the pixels of the character."""
    width, height = (max(round(side * _TEST_SCALE), 1) for side in graphics.size)
    radii = (characters.boxes[:, 2:] - characters.boxes[:, :2]) / 2
    is_alphanumeric = np.array([chr(code_point).isalnum() for code_point in characters.code_points.tolist()])
    radii[is_alphanumeric] *= _CORE_FRACTIONS  # punctuation can be anywhere in its box
    centers = characters.compute_centers()
    boxes = np.hstack([np.floor((centers - radii) * _TEST_SCALE), np.floor((centers + radii) * _TEST_SCALE) + 1])
    boxes = np.clip(boxes, [0, 0, 1, 1], [width - 1, height - 1, width, height]).astype(int)
    left, top = boxes[:, :2].min(axis=0).tolist()
    right, bottom = boxes[:, 2:].max(axis=0).tolist()
    boxes -= [left, top, left, top]

    region = left, top, right, bottom
    reference = render((width, height), region, [])
    batches = _assign_batches(characters.objects, boxes, reference.shape[:2])
    is_visible = np.zeros(len(characters), bool)
    for batch in np.unique(batches):
        rows = batches == batch
        without_text = render((width, height), region, np.unique(characters.objects[rows]).tolist())
        is_changed = (cv2.absdiff(reference, without_text) >= MIN_CONTRAST).view(np.uint8)
        sums = cv2.integral(is_changed.reshape(len(is_changed), -1))[:, ::3]
        x0, y0, x1, y1 = boxes[rows].T
        is_visible[rows] = sums[y1, x1] - sums[y0, x1] - sums[y1, x0] + sums[y0, x0] > 0
    return is_visible


def _assign_batches(objects: np.ndarray, boxes: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Return a batch index for each character, such that overlapping text objects are tested separately."""
    order = np.argsort(objects, kind="stable")
    unique_objects, starts = np.unique(objects[order], return_index=True)
    is_occupied = np.zeros((_MAX_TEST_BATCHES, *shape), bool)
    batches = []
    for left, top, right, bottom in geometry.merge_boxes(boxes[order], starts).tolist():
        inset = (bottom - top) // 4  # adjacent objects touch
        areas = is_occupied[:, top + inset : bottom - inset, left + 1 : max(right - 1, left + 2)]
        batch = next((index for index, area in enumerate(areas) if not area.any()), _MAX_TEST_BATCHES - 1)
        areas[batch] = True
        batches.append(batch)
    return np.array(batches)[np.searchsorted(unique_objects, objects)]
