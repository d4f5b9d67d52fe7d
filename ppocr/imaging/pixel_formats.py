"""Conversion of any Pillow mode or array layout to uint8 BGR."""

from typing import Literal

import cv2
import numpy as np
from PIL import Image

type ChannelOrder = Literal["bgr", "rgb"]

_STRIP_PIXELS = 2**17
_BIT_DEPTHS = (1, 8, 10, 12, 14, 16)
_FLOAT_OVERSHOOT = 1.25  # resampled floats exceed their range a little
_BACKGROUND_LEVELS = (255, 0, 128)  # in order of preference
_SUFFICIENT_CONTRAST = 80
_MIN_CONTRAST_FRACTION = 0.98  # of the best background's score, at which a preferred one is chosen instead
_MIN_CUTOUT_FRACTION = 0.7
_MIN_CUTOUT_DEVIATION = 16


def convert_pillow_image(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):  # convert() would clip these at 255
        converted = image
    elif image.has_transparency_data:
        converted = image if image.mode == "RGBA" else image.convert("RGBA")
    else:
        converted = image if image.mode in ("L", "RGB") else image.convert("RGB")
    has_constant_alpha = converted.mode == "RGBA" and len(set(converted.getchannel("A").getextrema())) == 1
    if converted.mode == "RGB" or has_constant_alpha:
        return _copy_as_bgr(converted)
    return convert_array(np.asarray(converted), "rgb")


def convert_array(pixels: np.ndarray, channel_order: ChannelOrder) -> np.ndarray:
    """Convert height x width pixels, with 1 to 4 channels or no channel axis. BGR uint8 input is not copied."""
    if pixels.ndim == 2:
        pixels = pixels[..., None]
    channel_count = pixels.shape[2]
    has_alpha = channel_count in (2, 4)
    color = np.ascontiguousarray(_scale_to_uint8(pixels[..., :-1] if has_alpha else pixels))
    if channel_count <= 2:
        color = cv2.cvtColor(color, cv2.COLOR_GRAY2BGR)
    elif channel_order == "rgb":
        color = cv2.cvtColor(color, cv2.COLOR_RGB2BGR)
    if not has_alpha:
        return color
    return _composite_on_background(color, np.ascontiguousarray(_scale_to_uint8(pixels[..., -1])))


def _copy_as_bgr(image: Image.Image) -> np.ndarray:
    """Copy in strips, because Pillow would make two more copies of the whole image."""
    width, height = image.size
    pixels = np.empty((height, width, 3), np.uint8)
    strip_height = max(_STRIP_PIXELS // width, 1)
    for top in range(0, height, strip_height):
        bottom = min(top + strip_height, height)
        strip = image.crop((0, top, width, bottom)) if strip_height < height else image
        pixels[top:bottom] = np.frombuffer(strip.tobytes("raw", "BGR"), np.uint8).reshape(-1, width, 3)
    return pixels


def _scale_to_uint8(values: np.ndarray) -> np.ndarray:
    """Scale to 0..255 from the smallest usual bit depth that holds the values, as cameras seldom use all 16 bits."""
    if values.dtype == np.uint8:
        return values
    if values.dtype.kind not in "buif":
        raise ValueError(f"pixels must be numbers, not {values.dtype}")
    minimum, maximum = float(values.min()), float(values.max())
    if not -maximum / 4 <= minimum <= maximum < 2**16:  # NaN fails here too
        raise ValueError(f"pixel values must lie in 0..1, 0..255 or 0..65535, not {minimum:g}..{maximum:g}")
    tolerance = _FLOAT_OVERSHOOT if values.dtype.kind == "f" else 1
    white = next((2**bits - 1 for bits in _BIT_DEPTHS if maximum <= (2**bits - 1) * tolerance), 2**16 - 1)
    return cv2.convertScaleAbs(np.maximum(values, 0, dtype=np.float32), alpha=255 / white)


def _composite_on_background(color: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    if alpha.min() == alpha.max():  # includes the unused fourth channel of screen captures, which is all zero
        return color
    background = np.full_like(color, _choose_background(color, alpha))
    weights = alpha / np.float32(255)
    return cv2.blendLinear(color, background, weights, 1 - weights)


def _choose_background(color: np.ndarray, alpha: np.ndarray) -> np.ndarray | int:
    """Return a color against which everything that borders on transparency stays visible."""
    is_opaque = (alpha > alpha.max() // 2).view(np.uint8)
    gray = cv2.cvtColor(color, cv2.COLOR_BGR2GRAY)
    if (
        is_opaque.mean() > _MIN_CUTOUT_FRACTION
        and cv2.meanStdDev(gray, mask=is_opaque)[1].item() > _MIN_CUTOUT_DEVIATION
    ):
        component_count = cv2.connectedComponents(is_opaque)[0] - 1
        if component_count == 1:  # a cutout has its own background, which the transparent corners should match
            return np.median(color[is_opaque.view(bool)], axis=0)
    is_border = is_opaque > cv2.erode(is_opaque, np.ones((3, 3), np.uint8))
    histogram = np.bincount(gray[is_border], minlength=256)
    scores = [histogram @ np.minimum(abs(np.arange(256) - level), _SUFFICIENT_CONTRAST) for level in _BACKGROUND_LEVELS]
    min_score = _MIN_CONTRAST_FRACTION * max(scores)
    return next(level for level, score in zip(_BACKGROUND_LEVELS, scores, strict=True) if score >= min_score)
