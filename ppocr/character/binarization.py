"""Yu and Peng's preprocessing, which makes a scene character look like a rendered one: black on white."""

import functools
from typing import NamedTuple

import cv2
import numpy as np

from ppocr.imaging.resize import resize_image

_SIDE = 48  # every step works at this size, which bounds GrabCut's time and fixes the erosion's effect
_WINDOW = 24  # gray levels
_GRABCUT_ITERATIONS = 2
_MIN_FOREGROUND_FRACTION = 0.05


class BinarizationSteps(NamedTuple):
    foreground: np.ndarray  # GrabCut's mask
    gray: np.ndarray
    window: tuple[int, int]  # the character's gray levels, inclusive
    binary: np.ndarray
    eroded: np.ndarray


def _segment_foreground(image: np.ndarray) -> np.ndarray:
    """Return GrabCut's mask, seeded with the outermost pixels as background; or all pixels, if it is almost empty."""
    mask = np.zeros(image.shape[:2], np.uint8)
    inside = 1, 1, _SIDE - 2, _SIDE - 2
    cv2.setRNGSeed(1)  # its mixtures start from k-means, and an image must always give the same result
    cv2.grabCut(image, mask, inside, None, None, _GRABCUT_ITERATIONS, cv2.GC_INIT_WITH_RECT)
    foreground = mask == cv2.GC_PR_FGD
    return foreground if foreground.mean() > _MIN_FOREGROUND_FRACTION else np.ones_like(foreground)


def find_character_window(levels: np.ndarray, border_mean: float) -> tuple[int, int]:
    """Return the most populated window of gray `levels` whose center is over half a window from `border_mean`."""
    histogram = np.bincount(levels.ravel(), minlength=256)
    while True:
        counts = np.convolve(histogram, np.ones(_WINDOW, int), "valid")
        maxima = np.flatnonzero(counts == counts.max())
        tied = maxima[maxima < maxima[0] + _WINDOW]  # a narrow peak is in many windows: take the one centered on it
        low = int(tied[len(tied) // 2])
        if abs(low + (_WINDOW - 1) / 2 - border_mean) > _WINDOW / 2 or not counts[low]:
            return low, low + _WINDOW - 1
        histogram[low : low + _WINDOW] = 0


def compute_binarization_steps(image: np.ndarray) -> BinarizationSteps:
    """Return the intermediate results for a gray or BGR `image`, each 48 x 48."""
    image = resize_image(image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2BGR), _SIDE, _SIDE)
    foreground = _segment_foreground(image)
    gray = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    border_mean = np.concatenate([gray[0], gray[-1], gray[1:-1, 0], gray[1:-1, -1]]).mean()
    low, high = find_character_window(gray[foreground], border_mean)
    binary = np.where(foreground & (gray >= low) & (gray <= high), np.uint8(0), np.uint8(255))
    return BinarizationSteps(foreground, gray, (low, high), binary, cv2.erode(binary, np.ones((3, 3), np.uint8)))


@functools.lru_cache(maxsize=8192)  # every epoch repeats the images, and GrabCut costs more than the network
def _binarize_cached(pixels: bytes, shape: tuple[int, ...]) -> np.ndarray:
    return compute_binarization_steps(np.frombuffer(pixels, np.uint8).reshape(shape)).eroded


def binarize_character(image: np.ndarray) -> np.ndarray:
    """Return `image` as 48 x 48 black on white. The result is cached, and must not be modified."""
    small = resize_image(image, _SIDE, _SIDE)
    return _binarize_cached(small.tobytes(), small.shape)
