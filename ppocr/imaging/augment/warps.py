"""The three moving-least-squares warps of "Learn to Augment" (Luo et al., 2020).

Each moves knots on the line's top and bottom edges. Points are complex numbers, x + iy. No knot moves outwards, so
the text stays in the image.
"""

import math

import cv2
import numpy as np

from ppocr.imaging.augment.common import estimate_background, transpose_if_tall

_INWARDS = np.array([[1j], [-1j]])  # from the top edge and from the bottom edge
_MAX_SQUEEZE = 0.2  # of the height, from each edge; small enough for two warps in a row
_REMAP_LIMIT = 2**15 - 1  # OpenCV's, in pixels


@transpose_if_tall
def warp_distort(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cut the line into 3 to 6 segments and move each of their corners independently."""
    height, width = image.shape[:2]
    segments = rng.integers(3, 7)
    max_shift = min(width / segments / 3, _MAX_SQUEEZE * height)
    sideways, inwards = rng.uniform(0, max_shift, (2, 2, segments + 1))
    sideways[:, 1:-1] -= max_shift / 2
    sideways[:, -1] *= -1
    return _warp_image(image, sideways + inwards * _INWARDS)


@transpose_if_tall
def warp_stretch(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Cut the line into 3 to 6 segments and slide the boundaries between them."""
    segments = rng.integers(3, 7)
    shifts = np.zeros((2, segments + 1))
    shifts[:, 1:-1] = rng.uniform(-0.25, 0.25, segments - 1) * image.shape[1] / segments
    return _warp_image(image, shifts)


@transpose_if_tall
def warp_perspective(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Move each corner towards the line's middle."""
    return _warp_image(image, rng.uniform(0, _MAX_SQUEEZE * image.shape[0], (2, 2)) * _INWARDS)


def _warp_image(image: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """Warp by `shifts`, 2 x K: the displacements of evenly spaced knots on the top and on the bottom edge."""
    height, width = image.shape[:2]
    if width >= _REMAP_LIMIT:
        return image
    segment_count = shifts.shape[1] - 1
    # A similarity fitted to distant knots zooms the text between them out of the image, so put more in between.
    subdivisions = min(math.ceil(2 * width / (height * segment_count)), 32 // segment_count)
    knot_count = segment_count * subdivisions + 1
    positions = np.linspace(0, segment_count, knot_count)
    source = (positions * (width / segment_count) + np.array([[0], [height * 1j]])).ravel()
    target = source + np.concatenate([np.interp(positions, np.arange(segment_count + 1), edge) for edge in shifts])

    # The displacement is computed on a coarse grid, and interpolated.
    rows, columns = 6, 2 * knot_count
    nodes = (np.arange(columns) + 0.5) * (width / columns) + (np.arange(rows)[:, None] + 0.5) * (1j * height / rows)
    coarse = (_fit_similarities(target, source, nodes) - nodes).astype(np.complex64)
    if np.isrealobj(shifts):  # a similarity zooms both ways, but stretched text must not grow taller
        coarse.imag = 0
    coordinates = cv2.resize(coarse[..., None].view(np.float32), (width, height))
    coordinates[..., 0] += np.arange(width, dtype=np.float32)
    coordinates[..., 1] += np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(image, coordinates, None, cv2.INTER_LINEAR, borderValue=estimate_background(image))


def _fit_similarities(start: np.ndarray, end: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Map each node by the similarity that best takes the points `start` near it to `end` (Schaefer et al., 2006)."""
    squared = (nodes.real[..., None] - start.real) ** 2 + (nodes.imag[..., None] - start.imag) ** 2
    weights = 1 / (squared + 1) ** 2
    moments = np.stack([np.ones_like(start), start, end, start.conj() * end, start.conj() * start], axis=1)
    sums = (weights @ moments.view(np.float64)).view(complex)
    start_mean, end_mean, cross, power = np.moveaxis(sums[..., 1:] / sums[..., :1].real, -1, 0)
    rotation_and_scale = (cross - start_mean.conj() * end_mean) / (power - start_mean.conj() * start_mean).real
    return end_mean + rotation_and_scale * (nodes - start_mean)
