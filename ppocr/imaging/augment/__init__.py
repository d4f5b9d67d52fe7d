"""Augmentations of text lines, and two pipelines of them.

Each is a function `(image, rng) -> image` on uint8 images, (height, width) or (height, width, 3); the cutouts also
take the label's length. None modifies its input, though one may return it unchanged. Magnitudes are fractions of the
line's thickness, its shorter side, so that the label stays correct on small, long and vertical lines alike.
"""

from ppocr.imaging.augment.cutout import cut_line, cut_rectangle, cut_squares, cut_strips
from ppocr.imaging.augment.geometry import crop_edge, perturb_framing, shift_text
from ppocr.imaging.augment.mixes import PhotoAug, RecAug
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

__all__ = [
    "PhotoAug",
    "RecAug",
    "add_jpeg_artifacts",
    "add_noise",
    "add_uneven_light",
    "adjust_gamma",
    "apply_blur",
    "apply_motion_blur",
    "change_stroke_weight",
    "crop_edge",
    "cut_line",
    "cut_rectangle",
    "cut_squares",
    "cut_strips",
    "invert_colors",
    "jitter_color",
    "perturb_framing",
    "reduce_resolution",
    "sharpen_edges",
    "shift_text",
    "warp_distort",
    "warp_perspective",
    "warp_stretch",
]
