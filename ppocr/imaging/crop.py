"""Label boxes: normalizing their corners, and cropping them as the page pipeline crops detected boxes."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ppocr.errors import ImageError
from ppocr.imaging.polygon import measure_polygon, rectify_crop

Quad = tuple[tuple[float, float], ...]  # four corners, clockwise from the text's top left

_MAX_COORDINATE = 1e7


def to_quad(points: ArrayLike) -> Quad:
    """Convert two opposite corners, four corners in either winding order, or a longer polygon.

    Raises:
        ValueError: If `points` is none of those.
    """
    corners = np.asarray(points, np.float64)
    if corners.shape[1:] != (2,) or len(corners) in (1, 3) or not (np.abs(corners) < _MAX_COORDINATE).all():
        raise ValueError("the points are not 2, 4 or more [x, y] pairs")
    corners = corners.astype(np.float32)
    if len(corners) == 2:
        (left, top), (right, bottom) = np.sort(corners, axis=0)
        corners = np.array([[left, top], [right, top], [right, bottom], [left, bottom]])
    elif len(corners) > 4:
        box = cv2.boxPoints(cv2.minAreaRect(corners))
        corners = np.roll(box, -np.linalg.norm(box - corners[0], axis=1).argmin(), axis=0)
    elif not cv2.isContourConvex(corners) and cv2.isContourConvex(corners[[0, 1, 3, 2]]):
        corners = corners[[0, 1, 3, 2]]  # listed row by row
    if cv2.contourArea(corners, oriented=True) < 0:
        # Anticlockwise labels start at the top left in some tools and at the bottom left in others, so their first
        # corner does not tell the text's direction. The box is taken as it stands in the image.
        corners = corners[::-1]
        edges = np.roll(corners, -1, axis=0) - corners
        corners = np.roll(corners, -np.abs(np.arctan2(edges[:, 1], edges[:, 0])).argmin(), axis=0)
    return tuple((x, y) for x, y in corners.tolist())


def crop_label_box(page: np.ndarray, quad: Quad, name: str) -> np.ndarray:
    """Validate a label's box, and return a copy of its rectified crop. `name` is the page's, for error messages."""
    corners = np.array(quad, np.float32)
    height, width = page.shape[:2]
    if round(min(measure_polygon(corners))) < 1 or cv2.contourArea(corners) < 1:
        raise ImageError(f"{name}: the box has no area")
    center = corners.mean(axis=0)
    is_oversized = (np.ptp(corners, axis=0) > (2 * width, 2 * height)).any()
    if (center < 0).any() or (center > (width, height)).any() or is_oversized:
        raise ImageError(f"{name}: the box lies outside the {width}x{height} image")
    return rectify_crop(page, corners).copy()
