"""Views of a line image for test-time augmentation. Each spans the whole line, so characters keep their positions."""

import math
from collections.abc import Callable, Iterator
from itertools import cycle, islice, pairwise

import cv2
import numpy as np

from ppocr.imaging.degrade import apply_gaussian_blur, apply_unsharp_mask
from ppocr.imaging.gray import convert_to_legible_gray, project_to_gray
from ppocr.imaging.orientation import rotate_image
from ppocr.imaging.resize import resize_image

_HEIGHT = 48
_VIEW_COUNT = 30
# The minimum standard deviation of chroma that may show text: in levels, and as a fraction of the luma's.
_MIN_CHROMA, _MIN_CHROMA_RATIO = 12, 0.4
_MIN_MEAN_LEVEL, _MIN_RED_EXCESS, _MIN_BACKGROUND_LEVEL, _MAX_TEXT_LEVEL = 120, 4, 200, 130  # for a stamped line


def _stretch_line(line: np.ndarray, factor: float) -> np.ndarray:
    return resize_image(line, _HEIGHT, max(round(factor * _HEIGHT * line.shape[1] / len(line)), 4))


def _shear_line(line: np.ndarray, slant: float, rise: float) -> np.ndarray:
    """`slant` leans the letters, and `rise` lifts one end of the line by that fraction of its height."""
    height, width = line.shape[:2]
    slope = rise * height / width
    matrix = np.array([[1, slant, -slant * height / 2], [slope, 1, -slope * width / 2]])
    return cv2.warpAffine(line, matrix, (width, height), borderMode=cv2.BORDER_REPLICATE)


def remove_red_stamp(line: np.ndarray) -> np.ndarray | None:
    """The red channel, if the line is dark text on a light background with something red in it. Otherwise None."""
    if line.ndim == 2:
        return None
    blue, green, red = cv2.mean(line)[:3]
    is_light_and_reddish = min(blue, green) >= _MIN_MEAN_LEVEL and red >= max(blue, green) + _MIN_RED_EXCESS
    if not is_light_and_reddish or line[0, :, 0].max() < _MIN_BACKGROUND_LEVEL or line[..., 2].min() > _MAX_TEXT_LEVEL:
        return None
    return cv2.cvtColor(cv2.extractChannel(line, 2), cv2.COLOR_GRAY2BGR)


def extract_chroma(line: np.ndarray) -> np.ndarray | None:
    """Color without brightness, which separates colored text from a busy background. None if it hardly varies."""
    if line.ndim == 2:
        return None
    channels = cv2.cvtColor(line, cv2.COLOR_BGR2YCrCb)
    luma_deviation, *chroma_deviations = cv2.meanStdDev(channels)[1].ravel().tolist()
    if math.hypot(*chroma_deviations) < max(_MIN_CHROMA, _MIN_CHROMA_RATIO * luma_deviation):
        return None
    chroma = project_to_gray(channels[..., 1:])
    if np.vdot(chroma - chroma.mean(), channels[..., 0]) < 0:  # a dark foreground stays dark
        chroma = -chroma
    chroma = cv2.normalize(chroma, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    return cv2.cvtColor(_stretch_line(chroma, 1.15), cv2.COLOR_GRAY2BGR)


def unstack_column(line: np.ndarray) -> np.ndarray:
    """Rotate each Han character of a vertical line, which was rotated by 90 degrees, back to upright."""
    line = _stretch_line(line, 1)
    edges = cv2.absdiff(line[2:], line[:-2]).reshape(_HEIGHT - 2, line.shape[1], -1).sum((0, 2), np.float32)
    edges = (edges - edges.min()) / max(np.ptp(edges), 1)
    start, end = np.flatnonzero(edges >= 0.15 * edges.max())[[0, -1]].tolist()

    def find_cuts(character_count: int) -> tuple[float, list[int]]:
        """The cost and the positions of evenly spaced cuts, each moved to the emptiest pixel column near it."""
        pitch, cuts = (end - start) / character_count, []
        for index in range(1, character_count):
            left = round(start + (index - 0.12) * pitch)
            cuts.append(left + int(edges[left : left + round(0.24 * pitch) + 1].argmin()))
        return edges[cuts].mean() + 0.3 * abs(math.log(pitch / (0.88 * _HEIGHT))), cuts

    aspect_ratio = (end - start) / _HEIGHT
    if aspect_ratio < 1.2:
        return line
    expected_count = max(round(aspect_ratio / 0.88), 2)
    min_count = max(expected_count - 6, round(aspect_ratio / 1.6), 2)
    max_count = expected_count + min(expected_count // 2, 6)
    _, cuts = min(map(find_cuts, range(min_count, max_count + 1)))
    characters = (line[:, left:right] for left, right in pairwise([max(start - 2, 0), *cuts, end + 3]))
    return np.hstack([cv2.resize(rotate_image(character, 270), (_HEIGHT - 6, _HEIGHT)) for character in characters])


def _apply_gamma(gray: np.ndarray, power: float) -> np.ndarray:
    """Thickens or thins the strokes, and brings out those in shadow or in glare."""
    curve = (255 * np.linspace(0, 1, 256) ** power).astype(np.uint8)
    return cv2.LUT(cv2.normalize(gray, None, 0, 255, cv2.NORM_MINMAX), curve)


def _normalize_local_contrast(gray: np.ndarray) -> np.ndarray:
    window = _HEIGHT + 1, _HEIGHT + 1
    detail = gray - cv2.blur(gray.astype(np.float32), window)
    contrast = np.sqrt(np.abs(cv2.blur(detail * detail, window))) + 0.25 * detail.std() + 1e-3
    return (128 + 60 * detail / contrast).clip(0, 255).astype(np.uint8)


# The lengths of these three are coprime, so that no two views are the same.
_STRETCH_FACTORS = 1.35, 1.1, 1.8, 0.9
_GEOMETRIC_TRANSFORMS: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    lambda line: line,
    lambda line: line[5:-5],
    lambda line: _shear_line(line, -0.25, 0),
    lambda line: cv2.copyMakeBorder(line, 4, 4, 0, 0, cv2.BORDER_REPLICATE),
    lambda line: _shear_line(line, 0, -0.35),
    lambda line: _shear_line(line, 0.25, 0),
    lambda line: line[9:],
    lambda line: _shear_line(line, 0, 0.35),
    lambda line: line,
)
_PHOTOMETRIC_TRANSFORMS: tuple[Callable[[np.ndarray], np.ndarray], ...] = (
    lambda gray: gray,
    lambda gray: ~_normalize_local_contrast(gray),
    lambda gray: _apply_gamma(apply_gaussian_blur(gray, 1.2), 2),
    lambda gray: ~_apply_gamma(gray, 0.5),
    lambda gray: apply_unsharp_mask(gray, 2, 1.5),
    lambda gray: ~gray,
    _normalize_local_contrast,
)


def generate_views(line: np.ndarray) -> Iterator[np.ndarray]:
    """Yield BGR views that differ in width, margins, slant, sharpness and lighting, the most useful first."""
    gray = convert_to_legible_gray(line) if line.ndim == 3 else line
    combinations = zip(cycle(_STRETCH_FACTORS), cycle(_GEOMETRIC_TRANSFORMS), cycle(_PHOTOMETRIC_TRANSFORMS))
    for factor, geometric, photometric in islice(combinations, _VIEW_COUNT):
        yield cv2.cvtColor(photometric(geometric(_stretch_line(gray, factor))), cv2.COLOR_GRAY2BGR)
