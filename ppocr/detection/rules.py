"""From the network's maps of ruling lines to straight segments."""

from collections.abc import Sequence

import cv2
import numpy as np

from ppocr.detection import maps
from ppocr.detection.decoding import compute_logit
from ppocr.detection.tiling import ScaleResult

_MIN_PROBABILITY = 0.25  # of a cell; a rule between two cells gives each about 0.5
_MIN_LENGTH = 4  # in cells


def _combine_scales(results: Sequence[ScaleResult]) -> np.ndarray:
    """The logits of the finest scale, filled in from coarser ones where it skipped blocks."""
    logits, scale = results[0].rule_logits, results[0].scale
    for result in results[1:]:
        finer, factor = result.rule_logits, result.scale / scale
        matrix = np.array([[factor, 0, (factor - 1) / 2], [0, factor, (factor - 1) / 2]])
        enlarged = cv2.warpAffine(logits, matrix, finer.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        logits, scale = np.where(finer == maps.SKIPPED, enlarged, finer), result.scale
    return logits


def _fit_horizontal_segments(logits: np.ndarray) -> np.ndarray:
    """K x 2 x 2, in cells: the least-squares line through each connected component of an H x W map."""
    mask = logits > compute_logit(_MIN_PROBABILITY)
    count, components, boxes, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(mask).view(np.uint8))
    y, x = np.nonzero(mask)
    labels, weights = components[y, x] - 1, 1 / (1 + np.exp(-logits[y, x].astype(np.float64)))

    def mean(values: np.ndarray) -> np.ndarray:
        return np.bincount(labels, values * weights, count - 1) / np.bincount(labels, weights, count - 1)

    center_x, center_y = mean(x), mean(y)
    slope = (mean(x * y) - center_x * center_y) / np.maximum(mean(x * x) - center_x**2, 1e-6)
    left, width = boxes[1:, cv2.CC_STAT_LEFT], boxes[1:, cv2.CC_STAT_WIDTH]
    ends_x = np.array([left, left + width - 1])
    segments = np.array([ends_x, center_y + slope * (ends_x - center_x)]).T + 0.5
    return segments[width >= _MIN_LENGTH]


def decode_rules(results: Sequence[ScaleResult]) -> np.ndarray:
    """`Detection.rules`, from results in order of increasing scale."""
    logits = _combine_scales(results)
    horizontal = _fit_horizontal_segments(logits[..., 0])
    vertical = _fit_horizontal_segments(logits[..., 1].T)[..., ::-1]
    return (np.concatenate([horizontal, vertical]) * (maps.CELL / results[-1].scale)).astype(np.float32)
