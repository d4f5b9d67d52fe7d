"""The deskewed frame, in which lines run rightwards and rows are level, and the measurement of lines in it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ppocr.document.layout.boxes import Bounds, Box, get_median
from ppocr.document.types import Line, Points, to_points
from ppocr.imaging.polygon import compute_axes, to_corners

_PARALLEL = math.radians(12)  # lines within this angle of each other count towards one direction
_CROSSWISE = math.radians(50)  # a line further than this from a direction does not run in it
_MAX_ASPECT = 12  # a line of this length, in line heights, gives its direction reliably
_MAX_SLOPE = 0.12  # of the search for the slope of rows
_MAX_SEARCH_LINE_COUNT = 200
_BOX_HEIGHT = 1.2  # ems, of a detected box
_BOX_MARGIN = 0.15  # ems, between a detected box's end and its text
_REGULAR_STROKE_WIDTH = 0.09  # ems
_BOLD_WEIGHT = 1.5
# Advance widths in hundredths of an em, typical of text faces. Other characters under U+2E80 take 50.
_ADVANCES = {" .,:;'|!ijlI": 27, 'frt()[]-/"': 34, "mwMW%@—": 83, "ABCDEFGHKLNOPQRSTUVXYZ&": 68}
_ADVANCE_TABLE = np.full(0x2E81, 0.5)
_ADVANCE_TABLE[-1] = 1
for _characters, _advance in _ADVANCES.items():
    _ADVANCE_TABLE[[*map(ord, _characters)]] = _advance / 100


def compute_angle_difference(a: float | np.ndarray, b: float | np.ndarray) -> np.ndarray:
    """From `b` to `a`, in radians from -pi to pi."""
    return (np.subtract(a, b) + math.pi) % math.tau - math.pi


def find_main_direction(angles: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
    """Return the direction in which most of the weight runs, and the fraction that does."""
    candidates = np.array(sorted(set(np.round(angles, 1).tolist())))
    is_near = np.abs(compute_angle_difference(angles, candidates[:, None])) < _PARALLEL
    best = int((is_near @ weights).argmax())
    chosen = weights * is_near[best]
    offset = compute_angle_difference(angles, candidates[best]) @ chosen / max(chosen.sum(), 1e-9)
    return float(candidates[best] + offset), float(chosen.sum() / max(weights.sum(), 1e-9))


@dataclass(frozen=True)
class Frame:
    """`matrix` is the homography from the page's pixels to the frame. `angle` is the direction of its x axis."""

    matrix: np.ndarray
    angle: float

    def to_frame(self, points: np.ndarray) -> np.ndarray:
        return _transform_points(points, self.matrix)

    def to_page(self, bounds: Sequence[Bounds], page_size: tuple[int, int]) -> list[Points]:
        """Return the four corners of each of `bounds`, in the page's pixels."""
        points = np.array(bounds, float).reshape(-1, 4)[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
        return [*map(to_points, _transform_points(points, np.linalg.inv(self.matrix)).clip(0, page_size))]


def _transform_points(points: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    projected = points @ matrix[:, :2].T + matrix[:, 2]
    return projected[..., :2] / np.maximum(projected[..., 2:], 0.1)


def get_quadrilaterals(lines: Sequence[Line]) -> np.ndarray:
    """Return N x 4 x 2 corners, with each first edge in the reading direction. A curved line becomes its chord."""
    result = np.empty((len(lines), 4, 2))
    for index, line in enumerate(lines):
        is_plain = len(line.points) == 4 and not line.vertical
        result[index] = line.points if is_plain else to_corners(line.polygon)
    return result


def measure_quadrilaterals(quadrilaterals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the angle, length and height of each quadrilateral."""
    top_left, top_right, bottom_right, bottom_left = quadrilaterals.transpose(1, 0, 2)
    along = (top_right + bottom_right - top_left - bottom_left) / 2
    across = (bottom_left + bottom_right - top_left - top_right) / 2
    lengths, heights = np.maximum(np.hypot(*along.T), 1), np.maximum(np.hypot(*across.T), 1)
    return np.arctan2(along[:, 1], along[:, 0]), lengths, heights


def fit_frames(lines: Sequence[Line], quadrilaterals: np.ndarray, rules: np.ndarray) -> list[tuple[Frame, np.ndarray]]:
    """Return a frame for each direction of text, the main one first, with the indices of the lines that run in it."""
    angles = measure_quadrilaterals(quadrilaterals)[0]
    counts = np.array([len(line.text) for line in lines])
    frames, remaining = [], np.arange(len(lines))
    while len(remaining):
        angle = find_main_direction(angles[remaining], (counts[remaining] + 1.0) ** 2)[0]
        is_along = np.abs(compute_angle_difference(angles[remaining], angle)) < _CROSSWISE
        is_single = counts[remaining] < 2
        if not (~is_along & ~is_single).any():  # a single character is no evidence of another direction
            is_along |= is_single
        members, remaining = remaining[is_along], remaining[~is_along]
        matrix = np.eye(3)
        matrix[:2, :2] = compute_axes(angle)
        matrix[:2, 2] = -matrix[:2, :2] @ quadrilaterals[members].mean(axis=(0, 1))
        if 2 * sum(lines[index].source == "ocr" for index in members) > len(members):
            matrix = (
                _fit_perspective(_transform_points(quadrilaterals[members], matrix), _transform_points(rules, matrix))
                @ matrix
            )
        frames.append((Frame(matrix, angle), members))
    return frames


def _fit_perspective(quadrilaterals: np.ndarray, rules: np.ndarray) -> np.ndarray:
    """Return the homography that levels the rows and straightens the columns of a roughly upright, centered page."""
    angles, lengths, heights = measure_quadrilaterals(quadrilaterals)
    centers, height = quadrilaterals.mean(axis=1), get_median(heights.tolist())
    vectors, rule_centers = rules[:, 1] - rules[:, 0], rules.mean(axis=1)
    rule_aspects = np.hypot(*vectors.T) / height
    rule_angles = (np.arctan2(vectors[:, 1], vectors[:, 0]) + math.pi / 4) % math.pi - math.pi / 4
    aspects = np.concatenate([lengths / heights, rule_aspects])
    tilts, positions = np.concatenate([angles, rule_angles]), np.concatenate([centers, rule_centers])
    extent = np.maximum(np.abs(quadrilaterals).max(axis=(0, 1)), 1)
    row_slope, row_fan = _fit_slopes(positions[:, 1], tilts, aspects, extent[1])
    if (aspects[np.abs(tilts) < _PARALLEL] > _MAX_ASPECT).sum() < 3 and 6 <= len(centers) <= _MAX_SEARCH_LINE_COUNT:
        row_slope, row_fan = _search_row_slopes(centers, height, row_slope, row_fan)
    column_tilts = math.pi / 2 - rule_angles
    column_slope, column_fan = -row_slope, 0.0
    if (rule_aspects[np.abs(column_tilts) < _PARALLEL] > 3).sum() >= 2:
        column_slope, column_fan = _fit_slopes(rule_centers[:, 0], column_tilts, rule_aspects, extent[0])
    if abs(row_fan) * extent[0] + abs(column_fan) * extent[1] > 0.6:  # the horizon would be near the text
        row_fan = column_fan = 0
    return np.array([[1, -column_slope, 0], [-row_slope, 1, 0], [row_fan, column_fan, 1]])


def _fit_slopes(positions: np.ndarray, tilts: np.ndarray, aspects: np.ndarray, extent: float) -> tuple[float, float]:
    """Fit slope = offset + fan x position by weighted least squares, and return the offset and the fan."""
    weights = np.where(np.abs(tilts) < _PARALLEL, np.minimum(aspects, 3 * _MAX_ASPECT) ** 2, 0) + 1e-9
    slopes = np.tan(tilts.clip(-_PARALLEL, _PARALLEL))
    mean_position, mean_slope = np.average(positions, weights=weights), np.average(slopes, weights=weights)
    offsets = positions - mean_position
    # The ridge term keeps the fan near 0 where the lines are few, short or close together.
    fan = (weights * offsets) @ slopes / (weights @ offsets**2 + (10 + 0.005 * weights.sum()) * extent**2)
    return float(mean_slope - fan * mean_position), float(fan)


def _search_row_slopes(centers: np.ndarray, height: float, slope: float, fan: float) -> tuple[float, float]:
    """Short lines do not show their direction. Return the slope and fan that bring the most of them into rows."""
    x, y = centers.T
    half_height = max(float(np.abs(y).max()), height)
    step = max(0.25 * height / max(float(np.ptp(x)), height), _MAX_SLOPE / 16)
    changes = np.arange(-(_MAX_SLOPE // step), _MAX_SLOPE // step + 1) * step
    top_changes, bottom_changes = (values.ravel() for values in np.meshgrid(changes, changes))
    slopes = slope + (top_changes + bottom_changes) / 2
    fans = fan + (bottom_changes - top_changes) / (2 * half_height)
    levels = np.sort((y - slopes[:, None] * x) / np.maximum(1 + fans[:, None] * x, 0.1), axis=1)
    scores = np.maximum(1 - (np.diff(levels) / (0.4 * height)) ** 2, 0).sum(axis=1)
    best = int((scores - 2 * (np.abs(top_changes) + np.abs(bottom_changes))).argmax())
    is_significant = scores[best] > max(scores[len(scores) // 2] + 0.7, 0.4 * len(centers))
    return (float(slopes[best]), float(fans[best])) if is_significant else (slope, fan)


def measure_boxes(
    lines: Sequence[Line], quadrilaterals: np.ndarray, frame: Frame, image: np.ndarray | None
) -> list[Box]:
    """Return the box of each line in `frame`. The font of a recognized line is estimated."""
    points = frame.to_frame(quadrilaterals)
    geometry = np.column_stack([*measure_quadrilaterals(points), points.mean(axis=1)]).tolist()
    boxes = []
    for line, quadrilateral, (angle, length, height, x, y) in zip(lines, quadrilaterals, geometry, strict=True):
        if line.font:
            size, margin, weight = max(line.font.size, 1), 0.0, _BOLD_WEIGHT if line.font.is_bold else 1
        else:
            size = _estimate_size(line.text, length, height)
            margin, weight = min(_BOX_MARGIN * size, length / 4), 1
            if image is not None and len(line.text) > 1:
                weight = _measure_stroke_width(image, quadrilateral) / (_REGULAR_STROKE_WIDTH * size) or 1
        is_crosswise = abs(angle) > _CROSSWISE
        half_width, half_height = length / 2 - margin, size / 2
        if is_crosswise and abs(angle) < math.pi - _CROSSWISE:
            half_width, half_height = half_height, half_width
        bounds = x - half_width, y - half_height, x + half_width, y + half_height
        boxes.append(Box(*bounds, size, line.text, line, 0, x - length / 2, length, weight, is_crosswise))
    return boxes


def _estimate_size(text: str, length: float, height: float) -> float:
    """A box's height varies with its ascenders and descenders, so a long line's size is mostly from its length."""
    size = height / _BOX_HEIGHT
    codes = np.frombuffer(text.encode("utf-32-le", "replace"), np.uint32)
    advance = float(_ADVANCE_TABLE.take(codes, mode="clip").sum())
    ratio = min(max(length / (advance + 2 * _BOX_MARGIN) / size, 0.7), 1.3)
    return size * ratio ** min(advance / 8, 0.7)


def _measure_stroke_width(image: np.ndarray, quadrilateral: np.ndarray) -> float:
    """Return twice the foreground's area over its perimeter, from the middle of a line, or 0 if it has no contrast."""
    (left, top), (right, bottom) = quadrilateral.min(axis=0).tolist(), quadrilateral.max(axis=0).tolist()
    top_left, _, _, bottom_left = quadrilateral.tolist()
    if min(right - left, bottom - top) > 1.5 * math.dist(top_left, bottom_left):  # a slanted line: take its middle
        x, y, reach = (left + right) / 2, (top + bottom) / 2, math.dist(top_left, bottom_left)
        left, top, right, bottom = x - 2 * reach, y - reach / 2, x + 2 * reach, y + reach / 2
    crop = image[max(round(top), 0) : max(round(bottom), 0), max(round(left), 0) : max(round(right), 0), 1]
    if min(crop.shape) < 4:
        return 0
    crop = np.ascontiguousarray(crop)
    _, mask = cv2.threshold(crop, 0, 255, cv2.THRESH_OTSU)
    if 2 * cv2.countNonZero(mask) > mask.size:
        crop, mask = ~crop, ~mask
    background = cv2.mean(crop, ~mask)[0]
    area = (cv2.mean(crop, mask)[0] - background) * cv2.countNonZero(mask)
    perimeter = cv2.norm(crop[:, 1:], crop[:, :-1], cv2.NORM_L1) + cv2.norm(crop[1:], crop[:-1], cv2.NORM_L1)
    return 2.5 * area / perimeter if perimeter else 0
