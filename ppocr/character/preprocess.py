"""From the crop of one character to a standardized single-channel tensor."""

from typing import Literal

import numpy as np

from ppocr.character.binarization import binarize_character
from ppocr.imaging.gray import project_to_gray
from ppocr.imaging.preprocess import Preprocess, compute_mean_and_deviation, require_within
from ppocr.imaging.resize import resize_image

_MAX_ASPECT_RATIO = 2.0  # of the resized crop, in either direction


def compute_fitted_size(crop_shape: tuple[int, ...], side: int) -> tuple[int, int]:
    """Return the (height, width) of a crop within a square of `side` pixels.

    It keeps the square root of its aspect ratio, which helps to distinguish 0 from O.
    """
    aspect_ratio = (crop_shape[1] * side / crop_shape[0] / side) ** 0.5
    aspect_ratio = min(max(aspect_ratio, 1 / _MAX_ASPECT_RATIO), _MAX_ASPECT_RATIO)
    return round(side / max(aspect_ratio, 1)), round(side * min(aspect_ratio, 1))


class CharacterResize(Preprocess, frozen=True, kw_only=True, tag="CharResizeImg"):
    """The input is `side` x `side`. By `policy`, the crop is:

    - `filled`: stretched to fill it.
    - `fitted`: centered, keeping part of its aspect ratio.
    - `binarize_character`: as `filled`, after Yu and Peng's preprocessing.
    """

    side: int = 32
    policy: Literal["filled", "fitted", "binarised"] = "fitted"

    def __post_init__(self) -> None:
        require_within("side", self.side, 8, 512)

    @property
    def channels(self) -> int:
        return 1

    @property
    def shape(self) -> tuple[int, ...]:
        return 1, self.side, self.side

    def to_input_tensor(self, image: np.ndarray) -> np.ndarray:
        height = width = self.side
        if self.policy == "fitted":
            height, width = compute_fitted_size(image.shape, self.side)
        elif self.policy == "binarised":
            image = binarize_character(image)
        gray = project_to_gray(resize_image(image, height, width))
        mean, deviation = compute_mean_and_deviation(gray)
        tensor = np.zeros(self.shape, np.float32)
        top, left = (self.side - height) // 2, (self.side - width) // 2
        tensor[0, top : top + height, left : left + width] = (gray - mean) / deviation
        return tensor
