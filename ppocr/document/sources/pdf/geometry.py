"""Vectorized affine transforms.

A matrix is 3 x 2, and maps the row vector (x, y, 1). A box is (left, top, right, bottom).
"""

import numpy as np

from ppocr.document.sources.pdf.records import PageGeometry

_UNIT_SQUARE_ROTATIONS = {  # from the unit square with y upwards, to that with y downwards
    0: [[1, 0], [0, -1], [0, 1]],
    90: [[0, 1], [1, 0], [0, 0]],
    180: [[-1, 0], [0, 1], [1, 0]],
    270: [[0, -1], [-1, 0], [1, 1]],
}
_MAX_COORDINATE = 1e9


def unpack_floats(data: bytes, *row_shape: int) -> np.ndarray:
    """Unpack float32 rows as finite float64 values."""
    values = np.frombuffer(data, np.float32).astype(np.float64).reshape(-1, *row_shape)
    return np.fmin(np.fmax(values, -_MAX_COORDINATE), _MAX_COORDINATE)


def compute_page_matrix(geometry: PageGeometry, size: tuple[int, int]) -> np.ndarray:
    """Return the matrix from user space to the pixels of the page rendered at `size`."""
    left, bottom, right, top = geometry.box
    width, height = right - left, top - bottom
    to_unit_square = np.array([[1 / width, 0], [0, 1 / height], [-left / width, -bottom / height]])
    return multiply_matrices(to_unit_square, np.multiply(_UNIT_SQUARE_ROTATIONS[geometry.rotation], size))


def multiply_matrices(inner: np.ndarray, outer: np.ndarray) -> np.ndarray:
    product = inner @ outer[..., :2, :]
    product[..., 2, :] += outer[..., 2, :]
    return product


def transform_points(points: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Transform N x 2 points by one matrix, or by one each."""
    return points[:, :1] * matrices[..., 0, :] + points[:, 1:] * matrices[..., 1, :] + matrices[..., 2, :]


def transform_boxes(boxes: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """Return the bounding boxes of N transformed boxes, each given by any two opposite corners."""
    centers = transform_points((boxes[:, :2] + boxes[:, 2:]) / 2, matrices)
    radii = np.abs(boxes[:, 2:] - boxes[:, :2]) / 2
    radii = radii[:, :1] * np.abs(matrices[..., 0, :]) + radii[:, 1:] * np.abs(matrices[..., 1, :])
    return np.hstack([centers - radii, centers + radii])


def intersect_boxes(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the intersections, which have a negative width or height where they are empty."""
    return np.hstack([np.maximum(first[:, :2], second[:, :2]), np.minimum(first[:, 2:], second[:, 2:])])


def measure_boxes(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return boxes[:, 2] - boxes[:, 0], boxes[:, 3] - boxes[:, 1]


def merge_boxes(boxes: np.ndarray, group_starts: np.ndarray) -> np.ndarray:
    """Return the bounding box of each group of consecutive boxes."""
    return np.hstack([np.minimum.reduceat(boxes[:, :2], group_starts), np.maximum.reduceat(boxes[:, 2:], group_starts)])
