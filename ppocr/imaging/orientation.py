"""Line orientation. An angle is the anticlockwise rotation, in degrees, that makes a line horizontal and upright."""

import cv2
import numpy as np

MIN_VERTICAL_ASPECT_RATIO = 1.5  # from this height to width, a crop may be a line written downwards
_MAX_GLYPH_ASPECT_RATIO = 6  # no single character is cropped taller than this many widths
_ROTATE_CODES = {90: cv2.ROTATE_90_COUNTERCLOCKWISE, 180: cv2.ROTATE_180, 270: cv2.ROTATE_90_CLOCKWISE}


def rotate_image(image: np.ndarray, angle: int) -> np.ndarray:
    return cv2.rotate(image, _ROTATE_CODES[angle]) if angle else image


def infer_labeled_angle(height: int, width: int, text: str) -> int:
    """The angle of a training crop. A tall one is a vertical line, unless its label is narrow enough to stand so."""
    return 90 if height >= MIN_VERTICAL_ASPECT_RATIO * width and len(text) > (2 if text.isascii() else 1) else 0


def list_candidate_angles(height: int, width: int) -> tuple[int, ...]:
    """The angles that a crop without a label may have, the most probable first."""
    if height < MIN_VERTICAL_ASPECT_RATIO * width:
        return 0, 180
    return (0, 90, 270) if height <= _MAX_GLYPH_ASPECT_RATIO * width else (90, 270)


def locate_span(start: float, end: float, angle: int, height: int, width: int) -> tuple[int, int, int, int]:
    """Left, top, right and bottom, in a `height` x `width` image, of a span of its line given as fractions."""
    if angle >= 180:
        start, end = 1 - end, 1 - start
    if angle % 180:
        return 0, round(start * height), width, round(end * height)
    return round(start * width), 0, round(end * width), height
