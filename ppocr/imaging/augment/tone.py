"""Changes of light, color and noise."""

import cv2
import numpy as np

from ppocr.imaging import degrade
from ppocr.imaging.augment.common import sample_signed_uniform, to_grayscale

_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)


def jitter_color(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Lower the contrast, move the brightness and tint a color image, clipping no level."""
    gain = rng.uniform(0.55, 0.85)
    offset = 255 * (1 - gain) * rng.random()
    if image.ndim == 2:
        return cv2.convertScaleAbs(image, alpha=gain, beta=offset)
    return cv2.transform(image, np.column_stack([np.diag(gain * rng.uniform(0.8, 1, 3)), [offset] * 3]))


def adjust_gamma(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Darken or lighten the middle tones, as another exposure would."""
    gamma = 2 ** sample_signed_uniform(rng, 0.25, 0.75)
    return cv2.LUT(image, (255 * _LEVELS**gamma + 0.5).astype(np.uint8))


def add_uneven_light(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Lay smooth patches of shade, or of glare, over the image."""
    height, width = image.shape[:2]
    patches = rng.integers(130, 256, (2, rng.integers(2, 6)), np.uint8)
    light = cv2.resize(patches if width >= height else patches.T, (width, height))
    if image.ndim == 3:
        light = cv2.cvtColor(light, cv2.COLOR_GRAY2BGR)
    if rng.random() < 0.6:
        return cv2.multiply(image, light, scale=1 / 255)
    return ~cv2.multiply(~image, light, scale=1 / 255)


def add_noise(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Add Gaussian noise in proportion to the image's contrast, so that faint text stays legible."""
    sigma = 1 + rng.uniform(0.06, 0.22) * cv2.meanStdDev(to_grayscale(image))[1].item()
    return degrade.add_noise(image, rng.standard_normal(image.shape, np.float32), sigma)


def invert_colors(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return ~image
