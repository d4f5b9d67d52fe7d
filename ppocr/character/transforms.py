"""The entries of a config's `transforms` that are for single characters."""

import cv2
import numpy as np

from ppocr.character.preprocess import CharacterResize
from ppocr.config.registry import TRANSFORMS
from ppocr.config.settings import Fraction
from ppocr.imaging.augment import (
    add_noise,
    add_uneven_light,
    adjust_gamma,
    apply_blur,
    change_stroke_weight,
    reduce_resolution,
)
from ppocr.recognition.transforms import Augmentation

TRANSFORMS.register("CharResizeImg")(CharacterResize)


@TRANSFORMS.register("Mirror")
def _build_mirror(prob: Fraction = 0.5) -> Augmentation:
    """Flip horizontally with probability `prob`. The label is unchanged, so b and d become indistinguishable."""
    return lambda image, text, rng: cv2.flip(image, 1) if rng.random() < prob else image


def _apply_random_affine(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rotate, slant, widen, zoom and shift `image` slightly."""
    size = np.array(image.shape[1::-1])
    rotation, slant, widening, zoom_x, zoom_y, shift_x, shift_y = rng.triangular(-1, 0, 1, 7)
    zoom = 1 + 0.16 * np.array([zoom_x, zoom_y])
    shift = 0.09 * size * (shift_x, shift_y)
    new_size = size * (1.2**widening, 1)
    linear = np.array([[1, 0.25 * slant - 0.2 * rotation], [0.2 * rotation, 1]]) * (zoom * new_size / size)[:, None]
    matrix = np.column_stack([linear, (new_size - 1) / 2 + shift - linear @ (size - 1) / 2])
    return cv2.warpAffine(image, matrix, np.ceil(new_size).astype(int).tolist(), borderMode=cv2.BORDER_REPLICATE)


@TRANSFORMS.register("CharAug")
def _build_character_augmentation(prob: Fraction = 0.15) -> Augmentation:
    """Apply a small affine transform, each photographic degradation with probability `prob`, and invert half."""

    def augment_character(image: np.ndarray, text: str, rng: np.random.Generator) -> np.ndarray:
        image = _apply_random_affine(image, rng)
        for step in (change_stroke_weight, add_uneven_light, adjust_gamma, apply_blur, reduce_resolution, add_noise):
            if rng.random() < prob:
                image = step(image, rng)
        return ~image if rng.random() < 0.5 else image

    return augment_character
