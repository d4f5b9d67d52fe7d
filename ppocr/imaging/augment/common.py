"""Helpers of the augmentations: a line's direction, thickness and background."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate

import cv2
import numpy as np

Augmentation = Callable[[np.ndarray, np.random.Generator], np.ndarray]


def transpose_if_tall[**Params](
    augment: Callable[Concatenate[np.ndarray, Params], np.ndarray],
) -> Callable[Concatenate[np.ndarray, Params], np.ndarray]:
    """Adapt `augment`, written for wide images, to tall ones, by transposing them before and after the call."""

    @wraps(augment)
    def augment_along_length(image: np.ndarray, /, *args: Params.args, **kwargs: Params.kwargs) -> np.ndarray:
        if image.shape[0] <= image.shape[1]:
            return augment(image, *args, **kwargs)
        return cv2.transpose(augment(cv2.transpose(image), *args, **kwargs))

    return augment_along_length


def get_thickness(image: np.ndarray) -> int:
    return min(image.shape[:2])


def to_grayscale(image: np.ndarray) -> np.ndarray:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)


def estimate_background(image: np.ndarray) -> list[int]:
    """Return the median color of the border, for padding. Replicating the border would extend strokes that touch it."""
    border = np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])
    return np.sort(border, axis=0, kind="stable")[len(border) // 2].reshape(-1).tolist()


def sample_signed_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    """Return a number of magnitude `low` to `high`, with a random sign."""
    return rng.uniform(low, high) * (1 if rng.random() < 0.5 else -1)
