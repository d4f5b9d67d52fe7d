"""Changes of fine detail: focus, movement, resolution, compression and the weight of strokes."""

import math

import cv2
import numpy as np

from ppocr.imaging import degrade
from ppocr.imaging.augment.common import get_thickness

_MIN_LEGIBLE_THICKNESS = 16  # in pixels; below it, dense Chinese characters run together


def _sample_blur_sigma(image: np.ndarray, rng: np.random.Generator) -> float:
    return max(0.45, rng.uniform(0.018, 0.036) * get_thickness(image))


def apply_blur(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return degrade.apply_gaussian_blur(image, _sample_blur_sigma(image, rng))


def apply_motion_blur(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Blur the image along a random direction."""
    radius = max(0.7, rng.uniform(0.035, 0.07) * get_thickness(image))
    return degrade.apply_motion_blur(image, radius, rng.uniform(0, math.pi))


def reduce_resolution(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Shrink the image and enlarge it again."""
    height, width = image.shape[:2]
    min_scale = min(max(_MIN_LEGIBLE_THICKNESS / get_thickness(image), 0.3), 0.85)
    scale = rng.uniform(min_scale, 0.85)
    small = cv2.resize(image, (math.ceil(width * scale), math.ceil(height * scale)), interpolation=cv2.INTER_AREA)
    return cv2.resize(small, (width, height))


def sharpen_edges(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    amount = rng.uniform(0.7, 2)
    return degrade.apply_unsharp_mask(image, _sample_blur_sigma(image, rng), amount)


def add_jpeg_artifacts(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Compress the image; less when it is small, as one 8x8 block then holds most of a character."""
    quality = int(rng.integers(max(15, 70 - 3 * get_thickness(image) // 2), 75))
    return degrade.apply_jpeg_compression(image, quality)


def change_stroke_weight(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Thicken or thin the strokes. Blending with the original keeps hairlines and narrow gaps."""
    radius = get_thickness(image) / 32
    kernel = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * max(1, round(radius)) + 1,) * 2)
    changed = cv2.erode(image, kernel) if rng.random() < 0.5 else cv2.dilate(image, kernel)
    blend_weight = rng.uniform(0.3, 0.6) * min(1, radius)
    return cv2.addWeighted(changed, blend_weight, image, 1 - blend_weight, 0)
