"""A cheap test for crops that are not one line: several rows, or a small line in a large image."""

import re
from dataclasses import dataclass

import cv2
import numpy as np

from ppocr.imaging.orientation import rotate_image
from ppocr.recognition.result import Result
from ppocr.text.charset import count_letter_widths

_PROFILE_HEIGHT, _PROFILE_WIDTH = 96, 384  # the largest image from which an edge profile is computed


@dataclass(frozen=True, kw_only=True)
class CropOptions:
    """Thresholds of `needs_detection`. In letter counts, a Han character counts twice."""

    min_side: int = 20  # pixels; a smaller crop cannot hold two rows
    min_two_row_height: int = 28  # pixels, for two rows with background between them
    min_row_height: int = 6  # pixels, for a legible row
    min_large_side: int = 100  # pixels; such an image may have any layout
    min_confidence: float = 0.5  # for a prediction whose letter count is evidence
    max_short_letter_count: int = 2  # any image can be misread as so few letters
    min_short_confidence: float = 0.9  # for such a prediction
    min_letter_width: float = 0.4  # in crop heights, for letters that fill the crop's height
    faint_edge_fraction: float = 0.02  # of the strongest edges: any foreground
    strong_edge_fraction: float = 0.2  # of the strongest edges: the body of letters
    min_body_fraction: float = 0.75  # of a lone row's foreground
    min_line_fraction: float = 0.45  # of the crop's height; a smaller line is recognized poorly
    min_row_fraction: float = 0.35  # of the tallest row's height, for another row
    min_border_row_fraction: float = 0.6  # the same at the crop's border, where slivers of adjacent lines are usual


DEFAULT_CROP_OPTIONS = CropOptions()


def needs_detection(image: np.ndarray, result: Result, options: CropOptions = DEFAULT_CROP_OPTIONS) -> bool:
    """Whether a crop that was recognized as `result` may hold more text. Most are cleared by their size alone."""
    height, width = image.shape[:2]
    if result.angle % 180:
        height, width = width, height
    is_blank = not result.text and result.confidence == 1
    if min(height, width) < options.min_side or is_blank:
        return False
    letter_count = count_letter_widths(result.text)
    is_short = letter_count <= options.max_short_letter_count
    is_confident = result.confidence >= (options.min_short_confidence if is_short else options.min_confidence)
    if min(height, width) >= options.min_large_side and not is_confident:
        return True
    max_line_height = width / options.min_letter_width / letter_count if is_confident and letter_count else 0
    if height <= min(max_line_height, options.min_two_row_height):
        return False
    return _has_unread_rows(rotate_image(image, result.angle), max_line_height, options)


def _has_unread_rows(image: np.ndarray, max_line_height: float, options: CropOptions) -> bool:
    """Judge from the edge profile. `max_line_height` is the most that the recognized text can account for."""
    profile = _compute_edge_profile(image)
    pixels_per_bin = len(image) / len(profile)
    faint_bands = _find_bands(profile, options.faint_edge_fraction)

    def touches_border(band: range) -> bool:
        return band.start == 0 or band.stop == len(profile)

    # The recognizer reads one row and ignores the others, even with high confidence.
    inner_heights = [len(band) * pixels_per_bin for band in faint_bands if not touches_border(band)]
    if sum(height >= options.min_row_height for height in inner_heights) > 1:
        return True
    strong_bands = _find_bands(profile, options.strong_edge_fraction)
    foreground_height: float = len(image)
    is_one_band = len(faint_bands) == len(strong_bands) == 1
    if is_one_band and len(strong_bands[0]) >= options.min_body_fraction * len(faint_bands[0]):
        foreground_height = len(faint_bands[0]) * pixels_per_bin
    if foreground_height <= max_line_height:
        return False
    tallest = max(map(len, strong_bands), default=len(profile))
    row_count = sum(
        len(band) > tallest * (options.min_border_row_fraction if touches_border(band) else options.min_row_fraction)
        for band in strong_bands
    )
    return row_count > 1 or tallest < options.min_line_fraction * len(profile)


def _compute_edge_profile(image: np.ndarray) -> np.ndarray:
    """Return the strength of vertical edges at each height, less the minimum."""
    height, width = min(image.shape[0], _PROFILE_HEIGHT), min(image.shape[1], _PROFILE_WIDTH)
    gray = cv2.cvtColor(cv2.resize(image, (width, height)), cv2.COLOR_BGR2GRAY)
    gradients = cv2.absdiff(gray[:, 2:], gray[:, :-2])
    profile = np.sqrt(cv2.reduce(gradients, 1, cv2.REDUCE_SUM2, dtype=cv2.CV_32F).ravel())
    return profile - profile.min()


def _find_bands(profile: np.ndarray, fraction: float) -> list[range]:
    """Return the runs of `profile` that exceed `fraction` of its maximum."""
    mask = (profile > fraction * profile.max()).tobytes()
    return [range(*run.span()) for run in re.finditer(b"\1+", mask)]
