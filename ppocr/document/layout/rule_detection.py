"""Ruling lines and the edges of shaded cells in an image: long, straight runs of one gradient outside the text."""

import math

import cv2
import numpy as np

from ppocr.document.layout.boxes import get_median
from ppocr.document.layout.frame import find_main_direction, measure_quadrilaterals
from ppocr.imaging.polygon import compute_axes

_LINE_HEIGHT = 14  # pixels; the image is reduced until its text lines are about this high
_MAX_PIXEL_COUNT = 4_000_000
_MIN_CONTRAST = 10  # gray levels
_MIN_SKEW = math.radians(1.5)
# In line heights.
_MIN_HORIZONTAL_LENGTH, _MIN_VERTICAL_LENGTH = 1.8, 1.15
_MAX_THICKNESS = 0.55


def detect_rules(image: np.ndarray, quadrilaterals: np.ndarray) -> np.ndarray:
    """Return the K x 2 x 2 end points of the rules that are parallel or perpendicular to the text.

    Args:
        image: BGR.
        quadrilaterals: N x 4 x 2, with N > 0: the text lines.
    """
    angles, lengths, heights = measure_quadrilaterals(quadrilaterals)
    line_height = get_median(heights.tolist())
    gray, matrix = _reduce_image(image, line_height, find_main_direction(angles, lengths**2)[0])
    line_height *= math.hypot(*matrix[0, :2])
    polygons = quadrilaterals @ matrix[:, :2].T + matrix[:, 2]
    text_mask = np.zeros_like(gray)
    # A box may touch the rules around it, so only its middle counts as text.
    middles = (polygons + polygons[:, ::-1]) / 2
    for polygon in np.rint(middles + 0.7 * (polygons - middles)).astype(np.int32):
        cv2.fillConvexPoly(text_mask, polygon, 255)
    horizontal = _find_horizontal_edges(gray, text_mask, line_height, _MIN_HORIZONTAL_LENGTH)
    vertical = _find_horizontal_edges(cv2.transpose(gray), cv2.transpose(text_mask), line_height, _MIN_VERTICAL_LENGTH)
    inverse = cv2.invertAffineTransform(matrix)
    return np.concatenate([horizontal, vertical[..., ::-1]]) @ inverse[:, :2].T + inverse[:, 2]


def _reduce_image(image: np.ndarray, line_height: float, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """Return a reduced gray image without skew, and the 2 x 3 affine map to it."""
    gray, matrix = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.eye(2, 3)
    while min(gray.shape) >= 8 and (line_height * matrix[0, 0] > 1.4 * _LINE_HEIGHT or gray.size > _MAX_PIXEL_COUNT):
        gray = cv2.resize(gray, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        matrix /= 2
    skew = (angle + math.pi / 4) % (math.pi / 2) - math.pi / 4
    if abs(skew) < _MIN_SKEW or max(gray.shape) > 8 * min(gray.shape):
        return gray, matrix
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * gray.shape[::-1] @ compute_axes(skew).T
    rotation = np.column_stack([compute_axes(skew), -corners.min(axis=0)])
    size = tuple(np.ptp(corners, axis=0).round().astype(int).tolist())
    rotated = cv2.warpAffine(gray, rotation, size, borderMode=cv2.BORDER_REPLICATE)
    return rotated, rotation @ np.vstack([matrix, [0, 0, 1]])


def _find_horizontal_edges(
    gray: np.ndarray, text_mask: np.ndarray, line_height: float, min_length: float
) -> np.ndarray:
    if len(gray) < 3:
        return np.empty((0, 2, 2))
    run = np.ones((1, round(min_length * line_height) | 1), np.uint8)
    edges = np.zeros_like(gray[2:])
    for upper, lower in ((gray[:-2], gray[2:]), (gray[2:], gray[:-2])):
        mask = cv2.threshold(cv2.subtract(upper, lower), _MIN_CONTRAST, 255, cv2.THRESH_BINARY)[1]
        # Dilation lets a run drift by a pixel, as in a photograph.
        edges |= cv2.morphologyEx(cv2.dilate(mask, np.ones((2, 1), np.uint8)), cv2.MORPH_OPEN, run)
    segments = []
    for contour in cv2.findContours(edges, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        (x, y), (length, thickness), degrees = cv2.minAreaRect(contour)
        if thickness > length:
            length, thickness, degrees = thickness, length, degrees + 90
        if thickness > _MAX_THICKNESS * line_height + 2 + 0.01 * length:
            continue
        dx, dy = length / 2 * math.cos(math.radians(degrees)), length / 2 * math.sin(math.radians(degrees))
        segments.append([(x - dx, y + 1 - dy), (x + dx, y + 1 + dy)])
    result = np.array(segments).reshape(-1, 2, 2)
    # Runs along a baseline, and the strokes of large characters, lie mostly in the text.
    fractions = np.linspace(0.03, 0.97, 16)[:, None]
    samples = result[:, :1] + fractions * (result[:, 1:] - result[:, :1])
    x, y = samples.clip(0, np.array(gray.shape[::-1]) - 1).astype(int).T
    return result[(text_mask[y, x] > 0).mean(axis=0) < 0.45]
