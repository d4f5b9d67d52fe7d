"""The augmentation pipelines that a config can name. Both may change the image's size."""

from dataclasses import dataclass

import numpy as np

from ppocr.imaging.augment.common import Augmentation, get_thickness
from ppocr.imaging.augment.cutout import cut_line, cut_rectangle, cut_squares, cut_strips
from ppocr.imaging.augment.geometry import crop_edge, perturb_framing, shift_text
from ppocr.imaging.augment.sharpness import (
    add_jpeg_artifacts,
    apply_blur,
    apply_motion_blur,
    change_stroke_weight,
    reduce_resolution,
    sharpen_edges,
)
from ppocr.imaging.augment.tone import add_noise, add_uneven_light, adjust_gamma, invert_colors, jitter_color
from ppocr.imaging.augment.warps import warp_distort, warp_perspective, warp_stretch

# Each step, with the minimum line thickness in pixels that stays legible after it.
_WARP_STEPS: tuple[tuple[Augmentation, int], ...] = ((warp_distort, 20), (warp_stretch, 20), (warp_perspective, 12))
_BASIC_STEPS: tuple[tuple[Augmentation, int], ...] = (
    (crop_edge, 20),
    (apply_blur, 11),
    (jitter_color, 1),
    (shift_text, 1),
    (add_noise, 1),
    (invert_colors, 1),
)
_CUTOUTS = (cut_rectangle, cut_squares, cut_strips, cut_line)

# Each stage's probability and alternatives, in physical order: print, framing, light, lens, sensor, compression.
_PHOTO_STAGES: tuple[tuple[float, tuple[Augmentation, ...]], ...] = (
    (0.25, (change_stroke_weight,)),
    (0.8, (perturb_framing,)),
    (0.25, (add_uneven_light,)),
    (0.5, (adjust_gamma, jitter_color)),
    (0.5, (apply_blur, apply_motion_blur, reduce_resolution, sharpen_edges)),
    (0.3, (add_noise,)),
    (0.25, (add_jpeg_artifacts,)),
)


@dataclass(frozen=True)
class RecAug:
    """PaddleOCR's pipeline, followed by one of the four cutouts. Each step is applied with probability `aug_prob`."""

    use_tia: bool = True
    use_cutout: bool = True
    aug_prob: float = 0.4

    def __post_init__(self) -> None:
        if not 0 <= self.aug_prob <= 1:
            raise ValueError(f"aug_prob must be between 0 and 1, not {self.aug_prob}")

    def __call__(self, image: np.ndarray, text: str, rng: np.random.Generator) -> np.ndarray:
        steps = _WARP_STEPS + _BASIC_STEPS if self.use_tia else _BASIC_STEPS
        for step, min_thickness in steps:
            if get_thickness(image) >= min_thickness and rng.random() < self.aug_prob:
                image = step(image, rng)
        if self.use_cutout and rng.random() < self.aug_prob:
            cutout = _CUTOUTS[rng.integers(len(_CUTOUTS))]
            image = cutout(image, rng, len(text))
        return image


@dataclass(frozen=True)
class PhotoAug:
    """A fast simulation of photographing the line again, for training on few real crops.

    `strength` multiplies the probability of each stage: 0 changes nothing, and 4 applies every stage. It does not
    change their magnitudes, so the text stays legible at any value.
    """

    strength: float = 1.0

    def __post_init__(self) -> None:
        if not self.strength >= 0:
            raise ValueError(f"strength must be 0 or more, not {self.strength}")

    def __call__(self, image: np.ndarray, text: str, rng: np.random.Generator) -> np.ndarray:
        for probability, alternatives in _PHOTO_STAGES:
            if rng.random() < probability * self.strength:
                step = alternatives[int(rng.random() * len(alternatives))]
                image = step(image, rng)
        return image
