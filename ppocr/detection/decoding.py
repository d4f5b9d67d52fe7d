"""From the network's maps to centerlines. Each connected text kernel is one line, measured from all of its pixels."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ppocr.detection import maps

_STEP = maps.CELL // 2  # image pixels between two pixels of the kernel map
# These four are in line thicknesses.
_ELONGATED_LENGTH = 2.5  # a kernel this long gives its angle better than the network's axis map does
_MIN_SAG = 0.2  # the distance from its chord at which a line is given as a curve
_SEGMENT_LENGTH = 2  # between two points of a curve
_MAX_RESIDUAL = 0.23  # of one line's kernel around its centerline; about 0.13 is typical
_MAX_SEGMENTS = 16
_SPLIT_ATTEMPTS, _SPLIT_LOGIT_STEP = 4, 0.7  # to split touching kernels, the threshold is raised so often, by so much


class Centerline(NamedTuple):
    """The path along the middle of a text line. It may run against the reading direction."""

    path: np.ndarray  # n x 2
    thicknesses: np.ndarray  # n: at each point
    up: np.ndarray  # the mean predicted direction of the characters' top; shorter where that is uncertain
    score: float

    @property
    def thickness(self) -> float:
        return float(self.thicknesses[len(self.thicknesses) // 2])

    @property
    def length(self) -> float:
        points = self.path.tolist()
        return sum(map(math.dist, points, points[1:]))

    def to_image_coordinates(self, origin: np.ndarray, scale: float) -> "Centerline":
        return Centerline((self.path + origin) / scale, self.thicknesses / scale, self.up, self.score)


def compute_logit(probability: float) -> float:
    return math.log(probability / (1 - probability))


def decode_thickness(size_channel: np.ndarray) -> np.ndarray:
    """In pixels."""
    return maps.REFERENCE_THICKNESS * np.exp2(size_channel.clip(-5 * maps.GAIN, 5 * maps.GAIN) / maps.GAIN)


class _KernelPixels(NamedTuple):
    """K pixels of the kernel map."""

    indices: np.ndarray  # 2 x K: column and row
    logits: np.ndarray
    cells: np.ndarray  # channels x K

    def select(self, selection: np.ndarray) -> "_KernelPixels":
        return _KernelPixels(self.indices[:, selection], self.logits[selection], self.cells[:, selection])

    @property
    def points(self) -> np.ndarray:
        return (self.indices.astype(np.float32) + 0.5) * _STEP


class _Curve(NamedTuple):
    path: np.ndarray
    thicknesses: np.ndarray
    residual: float  # the root mean square distance of the kernel's pixels from the path


def decode_centerlines(
    output: np.ndarray, threshold: float, min_score: float, min_thickness: float = 0
) -> list[Centerline]:
    """Find the lines in the network's maps.

    Args:
        output: H x W x channels.
        threshold: The probability above which a pixel belongs to a kernel.
        min_score: Of a line, whose score is the mean probability over its kernel.
        min_thickness: Of a line, in pixels.
    """
    kernel_map = maps.from_cells(output[..., maps.KERNEL])
    rows, columns = np.divmod(np.flatnonzero(kernel_map > compute_logit(threshold)), kernel_map.shape[1])
    pixels = _KernelPixels(np.array([columns, rows]), kernel_map[rows, columns], output[rows // 2, columns // 2].T)
    lines = _measure_kernels(pixels, min_thickness, compute_logit(threshold), _SPLIT_ATTEMPTS)
    return [line for line in lines if line.score >= min_score]


def _label_components(pixels: _KernelPixels) -> tuple[_KernelPixels, np.ndarray]:
    """The pixels sorted by kernel, and the index of each one's kernel."""
    columns, rows = pixels.indices - pixels.indices.min(1, keepdims=True)
    mask = np.zeros((rows.max() + 1, columns.max() + 1), np.uint8)
    mask[rows, columns] = 1
    labels = cv2.connectedComponents(mask, connectivity=4)[1][rows, columns] - 1
    order = labels.argsort(kind="stable")
    return pixels.select(order), labels[order]


def _measure_kernels(pixels: _KernelPixels, min_thickness: float, logit: float, attempts: int) -> list[Centerline]:
    """Fit a rectangle to all kernels at once, then fit a curve to, or split, each one that is not a rectangle."""
    if not len(pixels.logits):
        return []
    pixels, labels = _label_components(pixels)
    starts = np.searchsorted(labels, np.arange(labels[-1] + 1))
    ends = np.append(starts[1:], len(labels))
    weights, points, cells = 1 / (1 + np.exp(-pixels.logits)), pixels.points, pixels.cells
    total_weights = np.add.reduceat(weights, starts)

    def mean(values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values * weights, starts, axis=-1) / total_weights

    center, thickness = mean(points), decode_thickness(mean(cells[maps.SIZE]))
    score = total_weights / (ends - starts)
    predicted_axis, up = mean(cells[maps.AXIS]) / maps.GAIN, mean(cells[maps.UP]) / maps.GAIN
    dx, dy = points - center[:, labels]
    principal_axis = np.array([mean(dx * dx - dy * dy), 2 * mean(dx * dy)])
    is_elongated = 12 * np.hypot(*principal_axis) > (_ELONGATED_LENGTH * thickness) ** 2
    angle = np.arctan2(*np.where(is_elongated, principal_axis, predicted_axis)[::-1]) / 2
    direction = np.array([np.cos(angle), np.sin(angle)])
    cos, sin = direction[:, labels]
    along, across = dx * cos + dy * sin, dy * cos - dx * sin
    first, last = np.minimum.reduceat(along, starts), np.maximum.reduceat(along, starts)
    extension = maps.KERNEL_INSET * thickness + _STEP / 2
    paths = (center + direction * np.array([first - extension, last + extension])[:, None]).transpose(2, 0, 1)

    # How far the best parabola, and the best linear change of thickness, depart from the rectangle.
    variance = np.maximum(mean(along**2), 1e-6)
    parabola = along**2 - variance[labels]
    sag = np.abs(mean(parabola * across)) / np.maximum(mean(parabola**2), 1e-6) * ((last - first) / 2) ** 2
    taper = np.abs(mean(along * cells[maps.SIZE])) / variance * (last - first) / maps.GAIN
    residual = np.sqrt(mean(across**2))
    is_curved = (sag > _MIN_SAG * thickness) | (taper > 0.5) | (residual > _MIN_SAG * thickness)
    is_curved &= last - first > 1.8 * thickness
    crosses_rows = is_elongated & ((principal_axis * predicted_axis).sum(0) < -0.3 * np.hypot(*principal_axis))

    lines = []
    for index in np.flatnonzero((thickness >= min_thickness) & ((ends - starts) * _STEP**2 > 0.06 * thickness**2)):
        span = slice(starts[index], ends[index])
        curve = _Curve(paths[index], thickness[[index, index]], residual[index])
        if is_curved[index]:
            thicknesses = decode_thickness(cells[maps.SIZE, span])
            curve = _fit_curve(points[:, span], along[span], weights[span], thicknesses) or curve
        parts = []
        if attempts and (crosses_rows[index] or curve.residual > _MAX_RESIDUAL * thickness[index]):
            # Where the kernels of two lines touch, the probability is lower.
            higher_logit = logit + _SPLIT_LOGIT_STEP
            confident = pixels.select(span.start + np.flatnonzero(pixels.logits[span] > higher_logit))
            parts = _measure_kernels(confident, min_thickness, higher_logit, attempts - 1)
        lines += parts or [Centerline(curve.path, curve.thicknesses, up[:, index], float(score[index]))]
    return lines


def _solve_least_squares(basis: np.ndarray, values: np.ndarray) -> np.ndarray:
    """By the normal equations, which for so few unknowns is several times as fast as `lstsq`."""
    basis = basis.astype(np.float64)
    return np.linalg.solve(basis.T @ basis + 1e-9 * np.eye(basis.shape[1]), basis.T @ values)


def _measure_arc_positions(points: np.ndarray, thickness: float) -> np.ndarray | None:
    """Each point's distance along the circle that fits them all, if they are a wide arc of one."""
    x, y = points - points.mean(1, keepdims=True)
    center_x, center_y, _ = _solve_least_squares(np.stack([2 * x, 2 * y, np.ones_like(x)], axis=1), x * x + y * y)
    radii, angles = np.hypot(x - center_x, y - center_y), np.arctan2(y - center_y, x - center_x)
    ordered = np.sort(angles)
    gaps = np.diff(ordered, append=ordered[0] + 2 * np.pi)
    if radii.mean() < thickness or radii.std() > 0.2 * radii.mean() or gaps.max() > 1.5 * np.pi:
        return None
    return (angles - ordered[(gaps.argmax() + 1) % len(gaps)]) % (2 * np.pi) * radii.mean()


def _fit_curve(points: np.ndarray, along: np.ndarray, weights: np.ndarray, thicknesses: np.ndarray) -> _Curve | None:
    """A polynomial through a bent kernel, and the thickness along it. None if the kernel is too short."""
    thickness = float(thicknesses.mean())
    arc_positions = _measure_arc_positions(points, thickness)
    is_arc = arc_positions is not None
    along = along if arc_positions is None else arc_positions
    length = float(np.ptp(along))
    if length < thickness or len(along) < 12:
        return None
    parameter = 2 * (along - along.min()) / length - 1
    degree = int(np.clip(length / thickness / 3 + 1, 2, 5)) + (1 if is_arc else 0)
    segment_count = int(np.clip(length / thickness / _SEGMENT_LENGTH * (2 if is_arc else 1), 4, _MAX_SEGMENTS))
    basis = np.vander(parameter, degree + 1, increasing=True)
    nodes = np.vander(np.linspace(-1, 1, segment_count + 1), degree + 1, increasing=True)
    coefficients = _solve_least_squares(basis * weights[:, None], (points * weights).T)
    path, residual = nodes @ coefficients, math.sqrt(np.square(basis @ coefficients - points.T).sum(1).mean())
    fitted = (nodes[:, :2] @ _solve_least_squares(basis[:, :2], thicknesses)).clip(0.6 * thickness, 1.6 * thickness)
    for end, inner in ((0, 1), (-1, -2)):
        step = path[end] - path[inner]
        path[end] += step / max(math.hypot(*step), 1e-6) * (maps.KERNEL_INSET * fitted[end] + _STEP / 2)
    is_ring = is_arc and math.dist(path[0], path[-1]) < thickness  # it has no start until it is split
    return _Curve(path, fitted, math.inf if is_ring else residual)
