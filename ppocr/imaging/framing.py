"""Trimming and deskewing a line, so that it is horizontal and has the narrow margins of the training data."""

import math
from typing import NamedTuple

import cv2
import numpy as np

# Foreground differs from the background by these gray levels, and by this fraction of the maximum difference.
_MIN_CONTRAST, _MIN_CONTRAST_RATIO = 8, 0.1
_MARGIN = 0.12  # that a trimmed line keeps, in foreground heights
_MIN_TRIM_RATIO = 1.4  # an image this many times the height of its foreground is trimmed vertically
_MIN_TEXT_HEIGHT = 6  # pixels; a lower foreground is punctuation, which its position in the line identifies
_MAX_FILL_RATIO = 0.8  # so is a foreground that fills this fraction of its box
_MAX_SAMPLED_SIZE = 96  # pixels; a larger foreground is subsampled to measure its slope
MIN_PHRASE_ASPECT_RATIO = 5  # the minimum aspect ratio of a line that may be widened
_FULL_BAND, _MAX_STRETCH = 0.63, 1.36  # the fraction of the height that needs no widening, and the limit


class LineRegion(NamedTuple):
    """The centerline of `image` runs from `start` to `end`, given as fractions of the original's width."""

    image: np.ndarray
    start: float = 0
    end: float = 1


def trim_and_deskew(gray: np.ndarray) -> LineRegion:
    """Trim, deskew and widen a line on a uniform background. Any other image is unchanged, so no text is cut off."""
    image_height, image_width = gray.shape
    corners = sorted([gray.item(0, 0), gray.item(0, -1), gray.item(-1, 0), gray.item(-1, -1)])
    if corners[3] - corners[0] > 3 * _MIN_CONTRAST:
        return LineRegion(gray)
    background = (corners[1] + corners[2]) // 2
    difference = cv2.absdiff(gray, (background,))
    min_contrast = max(_MIN_CONTRAST, _MIN_CONTRAST_RATIO * cv2.minMaxLoc(difference)[1])
    foreground = cv2.threshold(difference, min_contrast, 1, cv2.THRESH_BINARY)[1]
    left, top, width, height = cv2.boundingRect(foreground)
    step = min(width, height) // _MAX_SAMPLED_SIZE + 1
    moments = cv2.moments(foreground[::step, ::step], True)
    if height < _MIN_TEXT_HEIGHT or moments["m00"] * step**2 > _MAX_FILL_RATIO * width * height:
        return LineRegion(gray)
    slope = moments["mu11"] / max(moments["mu20"], 1)
    if abs(slope) * width > 0.2 * height and (deskewed := _deskew_line(gray, foreground, background, height)):
        return deskewed._replace(image=_widen_small_letters(deskewed.image, background))
    margin = math.ceil(_MARGIN * height)
    side = max(2 * margin, (height - width) // 2)  # a lone 1 must not come to look like a line written downwards
    start, end = max(left - side, 0), min(left + width + side, image_width)
    if image_height > _MIN_TRIM_RATIO * height:
        gray = gray[max(top - margin, 0) : top + height + margin]
    elif image_width - width < 2 * side + height:
        start, end = 0, image_width
    return LineRegion(_widen_small_letters(gray[:, start:end], background), start / image_width, end / image_width)


def _widen_small_letters(line: np.ndarray, background: int) -> np.ndarray:
    """Small letters fill only a band of their line, and are as much narrower: a phrase of them needs more room."""
    image_height, image_width = line.shape
    if image_width < MIN_PHRASE_ASPECT_RATIO * image_height:
        return line
    profile = cv2.reduce(cv2.absdiff(line, (background,)), 1, cv2.REDUCE_SUM, dtype=cv2.CV_32F).ravel()
    band = profile.sum() ** 2 / (profile @ profile) / image_height  # the fraction that a uniform band fills
    stretch = min((_FULL_BAND / float(band)) ** 2, _MAX_STRETCH)
    return cv2.resize(line, None, fx=stretch, fy=1, interpolation=cv2.INTER_CUBIC) if stretch > 1.05 else line


def _deskew_line(gray: np.ndarray, foreground: np.ndarray, background: int, height: int) -> LineRegion | None:
    """None unless the foreground is a long strip that a rotation makes much lower than `height`."""
    contours, _ = cv2.findContours(foreground, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    (x, y), (length, thickness), angle = cv2.minAreaRect(np.concatenate(contours))
    if length < thickness:
        length, thickness, angle = thickness, length, angle + 90
    angle = (angle + 90) % 180 - 90
    if abs(angle) > 45 or length < 2 * thickness or not _MIN_TEXT_HEIGHT <= thickness < 0.8 * height:
        return None
    size = round(length + 4 * _MARGIN * thickness) + 1, round(thickness * (1 + 2 * _MARGIN)) + 1
    matrix = cv2.getRotationMatrix2D((x, y), angle, 1)
    matrix[:, 2] += (size[0] - 1) / 2 - x, (size[1] - 1) / 2 - y
    deskewed = cv2.warpAffine(gray, matrix, size, flags=cv2.INTER_CUBIC, borderValue=background)
    reach, image_width = size[0] / 2 * math.cos(math.radians(angle)), gray.shape[1]
    return LineRegion(deskewed, max(x - reach, 0) / image_width, min(x + reach, image_width) / image_width)
