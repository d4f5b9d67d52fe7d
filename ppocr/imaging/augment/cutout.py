"""Four ways to occlude part of a line. A cell is the line's length divided by `length`, that of its label."""

import math

import cv2
import numpy as np

from ppocr.imaging.augment.common import to_grayscale, transpose_if_tall


@transpose_if_tall
def cut_rectangle(image: np.ndarray, rng: np.random.Generator, length: int) -> np.ndarray:
    """Occlude one rectangle anywhere: flat and up to three cells long, or tall and narrower than a character."""
    height, width = image.shape[:2]
    cell = _get_cell_width(image, length)
    if rng.random() < 0.5:
        box_width = min(rng.uniform(1, 3) * cell, width)
        box_height = rng.uniform(0.12, 0.25) * height
    else:
        box_width = rng.uniform(0.2, 0.35) * min(cell, height)
        box_height = rng.uniform(0.4, 1) * height
    left = rng.uniform(0, width - box_width)
    top = rng.uniform(0, height - box_height)
    return _occlude_boxes(image, [left], [top], box_width, box_height)


@transpose_if_tall
def cut_squares(image: np.ndarray, rng: np.random.Generator, length: int) -> np.ndarray:
    """Occlude one small square in every cell."""
    height = len(image)
    cell = _get_cell_width(image, length)
    side = rng.uniform(0.3, 0.45) * min(cell, height)
    lefts = [(index + rng.uniform(0, 1 - side / cell)) * cell for index in range(length)]
    return _occlude_boxes(image, lefts, rng.uniform(0, height - side, length).tolist(), side, side)


@transpose_if_tall
def cut_strips(image: np.ndarray, rng: np.random.Generator, length: int) -> np.ndarray:
    """Occlude a full-height strip at the left or right edge of half the cells."""
    height = len(image)
    cell = _get_cell_width(image, length)
    strip = rng.uniform(0.12, 0.25) * min(cell, height)
    lefts = [index * cell + rng.integers(2) * (cell - strip) for index in rng.permutation(length)[::2]]
    return _occlude_boxes(image, lefts, [0] * len(lefts), strip, height)


@transpose_if_tall
def cut_line(image: np.ndarray, rng: np.random.Generator, length: int) -> np.ndarray:
    """Draw a thin line through the center, within 45 degrees of the text's direction."""
    height, width = image.shape[:2]
    slope = math.tan(rng.uniform(-math.pi / 4, math.pi / 4))
    offset = np.arange(height)[:, None] - height // 2 - slope * (np.arange(width) - width // 2)
    return _occlude_mask(image, abs(offset) <= math.ceil(0.05 * height) / 2 * math.hypot(1, slope))


def _get_cell_width(image: np.ndarray, length: int) -> float:
    return image.shape[1] / max(length, 1)


def _occlude_boxes(image: np.ndarray, lefts: list[float], tops: list[float], width: float, height: float) -> np.ndarray:
    mask = np.zeros(image.shape[:2], bool)
    for left, top in zip(map(int, lefts), map(int, tops), strict=True):
        mask[top : top + max(1, round(height)), left : left + max(1, round(width))] = True
    return _occlude_mask(image, mask)


def _occlude_mask(image: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Fill `mask` with the gray level midway between foreground and background, which is distinct from both.

    Cells only approximate the characters' positions, so a connected component that would lose over half of its area,
    such as a decimal point or an `l`, is not occluded.
    """
    gray = to_grayscale(image)
    light = cv2.threshold(gray, 0, 1, cv2.THRESH_BINARY | cv2.THRESH_OTSU)[1]
    dark = 1 - light
    for foreground in (light, dark):  # the text may be either
        count, components = cv2.connectedComponents(foreground)
        areas = np.bincount(components.ravel(), minlength=count)
        occluded_areas = np.bincount(components[mask], minlength=count)
        is_protected = 2 * occluded_areas > areas
        is_protected[0] = False
        if is_protected.any():
            mask = mask & ~is_protected[components]
    result = image.copy()
    result[mask] = (cv2.mean(gray, light)[0] + cv2.mean(gray, dark)[0]) / 2
    return result
