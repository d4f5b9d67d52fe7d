"""Degradations by a lens, a sensor or compression. The synthesizer and the augmentations choose their strength.

Images may be gray or BGR, and uint8 or float32, unless a function says otherwise.
"""

import math

import cv2
import numpy as np


def apply_gaussian_blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def apply_motion_blur(image: np.ndarray, radius: float, angle: float) -> np.ndarray:
    """Blur `image` over `radius` pixels to either side, along `angle`, in radians."""
    x = np.arange(-math.ceil(radius), math.ceil(radius) + 1, dtype=np.float32)
    rotated = (x + 1j * x[:, None]) * complex(math.cos(angle), math.sin(angle))
    across_weights = np.maximum(1 - abs(rotated.imag), 0)
    along_weights = np.clip(radius + 0.5 - abs(rotated.real), 0, 1)
    kernel = across_weights * along_weights
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def apply_unsharp_mask(image: np.ndarray, sigma: float, amount: float) -> np.ndarray:
    """Sharpen `image` by `amount`, with halos of radius `sigma` like those of phone cameras."""
    return cv2.addWeighted(image, 1 + amount, apply_gaussian_blur(image, sigma), -amount, 0)


def add_noise(image: np.ndarray, noise: np.ndarray, sigma: float) -> np.ndarray:
    """Add `sigma` times `noise`, which is float32, has a standard deviation of 1, and is shaped like `image`."""
    return cv2.addWeighted(image, 1, noise, sigma, 0, dtype=cv2.CV_8U if image.dtype == np.uint8 else cv2.CV_32F)


def apply_jpeg_compression(image: np.ndarray, quality: int) -> np.ndarray:
    """Encode the uint8 `image` as a JPEG of `quality`, and decode it."""
    _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return cv2.imdecode(encoded, cv2.IMREAD_UNCHANGED)
