"""Grayscale conversion that keeps text visible."""

import cv2
import numpy as np


def project_to_gray(image: np.ndarray) -> np.ndarray:
    """Float32 levels along the axis on which the colors differ most, so that red on green stays legible."""
    levels = image.astype(np.float32)
    if image.ndim == 2:
        return levels
    axis = cv2.PCACompute(levels.reshape(-1, image.shape[2]), None, maxComponents=1)[1][0]
    return levels @ (axis if axis.sum() >= 0 else -axis)


def convert_to_legible_gray(image: np.ndarray) -> np.ndarray:
    """A BGR image's brightness, unless its text differs from the background mainly in hue, as red on green does."""
    gray = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    if max(cv2.meanStdDev(image)[1].ravel().tolist()) < 3 * cv2.meanStdDev(gray)[1].item() + 8:
        return gray
    return cv2.normalize(project_to_gray(image), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
