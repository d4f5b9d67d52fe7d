"""The orientation stage: one decision on a page's direction, which its boxes then take.

Angles are in radians, clockwise from rightwards. A page's angle is the direction of a horizontal line of its
characters, so a column of upright characters on an upright page gives 0.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ppocr.document.stages.boxes import TextBox
from ppocr.document.stages.recognition import is_vertical_text
from ppocr.imaging.polygon import compute_angle, compute_axes, measure_polygon, rotate_polygon

_QUARTER_TURN = math.pi / 2


@dataclass(frozen=True, kw_only=True)
class OrientationOptions:
    """Thresholds of the orientation stage. An aspect ratio is a box's length over its thickness."""

    max_deviation: float = math.radians(20)  # between directions that count as parallel
    min_agreement: float = 0.7  # the fraction of the weight that must share an axis, and then a direction
    sample_count: int = 4  # boxes that are recognized at every angle, to tell up from down
    min_sample_score: float = -0.8  # mean log probability per character; an illegible box does not vote
    min_sample_votes: int = 3  # a box has a vote for each distinct character after its first
    min_long_aspect_ratio: float = 1.5  # a shorter box has no direction of its own
    min_tall_ratio: float = 1.5  # of height to width on the upright page; such a box may run downwards
    min_redetection_angle: float = math.radians(25)  # a page that is rotated further is detected again, upright


def estimate_page_angle(
    boxes: list[TextBox], recognize: Callable[[list[TextBox]], list[TextBox]], options: OrientationOptions
) -> tuple[float | None, list[TextBox]]:
    """Find the axis of the page's lines from their geometry, and the direction along it from a recognized sample.

    Args:
        boxes: As detected.
        recognize: Returns its boxes with their predictions.
        options: The thresholds.

    Returns:
        The page's angle, or None if its text has no predominant direction; and `boxes`, of which the sampled ones have
        predictions and need not be recognized again.
    """
    axis_angles, weights = np.reshape([_measure_axis(box.polygon) for box in boxes], (-1, 2)).T
    axis_angle = _find_predominant_angle(axis_angles, weights, math.pi, options)
    if axis_angle is None:
        return None, boxes
    is_parallel = np.abs(_wrap_angle(axis_angles - axis_angle, math.pi)) < options.max_deviation
    indices = _select_sample(weights * is_parallel, options.sample_count)
    sample = recognize([boxes[index] for index in indices])
    recognized = dict(zip(indices, sample, strict=True))
    boxes = [recognized.get(index, box) for index, box in enumerate(boxes)]

    text_angles, votes = np.array([_measure_text(box, options) for box in sample]).T
    text_angle = _find_predominant_angle(text_angles, votes, math.tau, options)
    if text_angle is None or votes.sum() < options.min_sample_votes:
        return None, boxes
    # All parallel boxes give the skew more precisely than the sample does.
    page_angle = text_angle + _wrap_angle(axis_angle - text_angle, _QUARTER_TURN)
    return float(_wrap_angle(page_angle, math.tau)), boxes


def select_detection_angle(page_angle: float, options: OrientationOptions) -> float:
    """Return the angle at which to detect the page again, or 0 if it is nearly upright."""
    if abs(page_angle) < options.min_redetection_angle:
        return 0
    nearest_quarter_turn = round(page_angle / _QUARTER_TURN) * _QUARTER_TURN
    if abs(page_angle - nearest_quarter_turn) < options.min_redetection_angle:
        return nearest_quarter_turn  # needs no resampling
    return page_angle


def orient_box(box: TextBox, page_angle: float, options: OrientationOptions) -> TextBox:
    """Give `box` the page's direction. A curved, tall or oblique box is left for the recognizer to orient."""
    if len(box.polygon) > 4:
        return box
    quarter_turns = round(_wrap_angle(page_angle - compute_angle(box.polygon), math.tau) / _QUARTER_TURN)
    polygon = rotate_polygon(box.polygon, 90 * quarter_turns % 360)
    length, thickness = measure_polygon(polygon)
    if thickness >= options.min_tall_ratio * length:  # a column, a rotated line or one narrow character
        return box if box.prediction else box._replace(polygon=polygon)
    deviation = abs(_wrap_angle(compute_angle(polygon) - page_angle, math.tau))
    is_short = length < options.min_long_aspect_ratio * thickness
    if not is_short and deviation > options.max_deviation:
        return box
    if box.prediction and box.prediction.angle == 90 * quarter_turns % 360:
        return box
    if is_short:
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]], np.float32) * (length / 2, thickness / 2)
        polygon = polygon.mean(axis=0) + corners @ compute_axes(page_angle)
    return TextBox(polygon, box.score, is_upright=True)


def _measure_axis(polygon: np.ndarray) -> tuple[float, float]:
    """Return the angle of the polygon's long side, and a weight that is 0 for a square."""
    length, thickness = measure_polygon(polygon)
    if length >= thickness:
        return compute_angle(polygon), length / thickness - 1
    return compute_angle(polygon) + _QUARTER_TURN, thickness / length - 1


def _select_sample(weights: np.ndarray, count: int) -> list[int]:
    """Return up to `count` indices, spread over the heavier half. The longest boxes alone may all be separator rows."""
    ranked = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)].tolist()
    step = max(len(ranked) // (2 * count), 1)
    return ranked[step - 1 :: step][:count]


def _measure_text(box: TextBox, options: OrientationOptions) -> tuple[float, int]:
    """Return the page angle that a recognized box implies, and its votes. `6` and `****` read as well upside down."""
    prediction = box.prediction
    assert prediction is not None
    angle = compute_angle(rotate_polygon(box.polygon, prediction.angle))
    if is_vertical_text(prediction):
        angle -= _QUARTER_TURN
    if prediction.unconstrained_score < options.min_sample_score:
        return angle, 0
    return angle, len(set(prediction.unconstrained_text) - {" "}) - 1


def _find_predominant_angle(
    angles: np.ndarray, weights: np.ndarray, period: float, options: OrientationOptions
) -> float | None:
    """Return the weighted median of `angles` modulo `period`, if enough of the weight is parallel to it."""
    if weights.sum() <= 0:
        return None
    frequency = math.tau / period
    mean_angle = np.angle(weights @ np.exp(1j * frequency * angles)) / frequency
    offsets = _wrap_angle(angles - mean_angle, period)
    order = offsets.argsort()
    cumulative_weights = np.cumsum(weights[order] ** 2)  # the error of a box's angle falls with its length
    median_angle = mean_angle + offsets[order[np.searchsorted(cumulative_weights, cumulative_weights[-1] / 2)]]
    is_parallel = np.abs(_wrap_angle(angles - median_angle, period)) < options.max_deviation
    return float(median_angle) if weights @ is_parallel >= options.min_agreement * weights.sum() else None


def _wrap_angle[Angle: (float, np.ndarray)](angle: Angle, period: float) -> Angle:
    """Return the equivalent angle from -period / 2 to period / 2."""
    return (angle + period / 2) % period - period / 2
