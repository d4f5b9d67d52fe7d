"""Training crops: a random view of an image, aimed at its text, in random light."""

import math

import cv2
import numpy as np

from ppocr.detection import maps
from ppocr.detection.targets import BACKGROUND_WEIGHTS, LabelGeometry, draw_targets
from ppocr.detection.tiling import estimate_border_color
from ppocr.imaging.degrade import apply_gaussian_blur, apply_jpeg_compression

# Ranges of a line's thickness in a crop, in pixels, and how often each is drawn.
_SIZES = ((2.2, 7), (7, 14), (12, 30), (28, 60), (60, 130))
_SIZE_PROBABILITIES = (0.08, 0.34, 0.36, 0.17, 0.05)
_TIGHT_CROP_PROBABILITY = 0.05


def _sample_log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def _sample_angle(rng: np.random.Generator) -> float:
    draw = rng.random()
    if draw < 0.06:
        return rng.uniform(-180, 180)
    tilt = rng.choice((0, 0, 0, 1.5, 4, 15)) * rng.standard_normal()
    return tilt + (90 * rng.integers(1, 4) if draw < 0.22 else 0)


def choose_view(
    shape: tuple[int, ...], outlines: LabelGeometry, height: int, width: int, rng: np.random.Generator
) -> np.ndarray:
    """The 2 x 3 transform from an image of this `shape` to a crop."""
    extent = np.array(shape[1::-1], float)
    if len(outlines.boxes) and rng.random() < 0.88:
        line = rng.integers(len(outlines.boxes))
        size = _sample_log_uniform(rng, *_SIZES[rng.choice(len(_SIZES), p=_SIZE_PROBABILITIES)])
        # An image should fill its crop, unless that would keep its print from ever being tiny.
        filling = max(height, width) / extent.max() * (0.55 if size < _SIZES[0][1] else 1.05)
        scale = float(np.clip(size / outlines.sizes[line], min(filling, 1), 2.5))
        center = rng.dirichlet(np.ones(4)) @ outlines.boxes[line] + rng.uniform(-0.4, 0.4, 2) * (width, height) / scale
    else:
        scale, center = _sample_log_uniform(rng, 0.4, 1.4), rng.random(2) * extent
    extent_limit = np.minimum(0.45 * np.array([width, height]) / scale, extent / 2)
    center = np.clip(center, extent_limit, extent - extent_limit)
    angle = math.radians(_sample_angle(rng))
    linear = scale * np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    if rng.random() < 0.4:
        linear = linear @ [[_sample_log_uniform(rng, 0.75, 1.3), rng.normal(0, 0.06)], [0, 1]]
    return np.column_stack([linear, np.rint((width / 2, height / 2) - linear @ center)])


def warp_view(image: np.ndarray, matrix: np.ndarray, height: int, width: int, rng: np.random.Generator) -> np.ndarray:
    corners = np.array([[0, 0, 1], [width, 0, 1], [0, height, 1], [width, height, 1]])
    needed = corners @ cv2.invertAffineTransform(matrix).T
    start = np.clip(needed.min(0) - 2, 0, np.array(image.shape[1::-1]) - 1).astype(int)
    right, bottom = np.maximum(needed.max(0) + 4, start + 1).astype(int)
    part = image[start[1] : bottom, start[0] : right]
    linear, shift = matrix[:, :2], matrix[:, 2] + matrix[:, :2] @ start
    while abs(np.linalg.det(linear)) < 0.3 and min(part.shape[:2]) > 1:  # plain interpolation would skip pixels
        part, linear = cv2.resize(part, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), 2 * linear
    border_color = image[0, 0] if rng.random() < 0.7 else np.full(3, rng.integers(256))
    pixel_center_matrix = np.column_stack([linear, shift + linear.sum(1) / 2 - 0.5])
    return cv2.warpAffine(part, pixel_center_matrix, (width, height), borderValue=border_color.tolist())


def augment_colors(crop: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.3:
        crop = cv2.transform(crop, np.eye(3)[rng.permutation(3)] if rng.random() < 0.7 else np.full((3, 3), 1 / 3))
    if rng.random() < 0.6:
        contrast = 1.15 - 0.85 * rng.random() ** 2
        tones = (
            np.linspace(0, 1, 256)[:, None] ** _sample_log_uniform(rng, 0.6, 1.7) * contrast * rng.normal(1, 0.04, 3)
        )
        tones += rng.random() * (1 - contrast)
        tones = 1 - tones if rng.random() < 0.15 else tones
        crop = cv2.LUT(crop, (255 * tones).clip(0, 255).astype(np.uint8)[None])
    if rng.random() < 0.12:
        crop = apply_gaussian_blur(crop, rng.uniform(0.5, 1.2))
    if rng.random() < 0.12:
        grain = cv2.cvtColor(rng.integers(0, 256, crop.shape[:2], np.uint8), cv2.COLOR_GRAY2BGR)
        strength = rng.uniform(0.02, 0.12)
        crop = cv2.addWeighted(crop, 1, grain, strength, -128 * strength)
    if rng.random() < 0.12:
        crop = apply_jpeg_compression(crop, int(rng.integers(20, 80)))
    return crop


def _choose_tight_cells(
    outlines: LabelGeometry, height: int, width: int, rng: np.random.Generator
) -> np.ndarray | None:
    """The first and last corners, in cells, of a tight rectangle around one line that is level and in view."""
    first, last = outlines.boxes.min(1), outlines.boxes.max(1)
    centers, extents, sizes = (first + last) / 2, last - first, outlines.sizes
    is_candidate = ((centers > 0) & (centers < (width, height))).all(1) & (extents.min(1) < 1.5 * sizes) & (sizes > 10)
    is_candidate &= extents.max(1) > 0.9 * outlines.lengths * sizes  # not a piece of a curve
    if not is_candidate.any():
        return None
    index = rng.choice(np.flatnonzero(is_candidate))
    margins = sizes[index] * rng.uniform(-0.03, 0.25, (2, 2))
    corners = np.array([first[index] - margins[0], last[index] + margins[1]])
    cells = np.rint(corners.clip(0, (width, height)) / maps.CELL).astype(int)
    return cells if (cells[0] < cells[1]).all() else None


def sample_crop(
    image: np.ndarray, outlines: LabelGeometry, height: int, width: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A random BGR crop of `image`, with the targets and weights that `draw_targets` gives for it."""
    view = choose_view(image.shape, outlines, height, width, rng)
    crop, outlines = augment_colors(warp_view(image, view, height, width, rng), rng), outlines.transform(view)
    target, weight = draw_targets(outlines, height, width)
    if (
        rng.random() < _TIGHT_CROP_PROBABILITY
        and (corners := _choose_tight_cells(outlines, height, width, rng)) is not None
    ):
        # An image that is only one line, padded as inference pads it.
        (left, top), (right, bottom) = corners
        is_padding = np.ones(target.shape[:2], bool)
        is_padding[top:bottom, left:right] = False
        target[is_padding], weight[is_padding] = 0, BACKGROUND_WEIGHTS
        (left, top), (right, bottom) = corners * maps.CELL
        line = crop[top:bottom, left:right]
        borders = int(top), int(height - bottom), int(left), int(width - right)
        crop = cv2.copyMakeBorder(line, *borders, cv2.BORDER_CONSTANT, value=estimate_border_color(line))
    return crop, target, weight
