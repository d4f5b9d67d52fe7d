"""Resizing an image."""

import cv2
import numpy as np


def halve_image(image: np.ndarray, height: float, width: float) -> np.ndarray:
    """Halved for as long as it keeps this size. That is several times faster than averaging by any other factor."""
    while image.shape[0] >= 2 * max(height, 1) and image.shape[1] >= 2 * max(width, 1):
        image = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return image


def resize_image(image: np.ndarray, height: int, width: int) -> np.ndarray:
    image = halve_image(image, 1.5 * height, 1.5 * width)
    if image.shape[0] > 2 * height:  # bilinear sampling alone would skip pixels
        image = cv2.resize(image, (min(image.shape[1], 2 * width), 2 * height), interpolation=cv2.INTER_AREA)
    return cv2.resize(image, (width, height))
