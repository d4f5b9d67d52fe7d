"""Analyzes confidences: their calibration, what each threshold accepts, and the labels that they contradict."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ppocr.recognition.result import Result
from ppocr.recognition.scoring import Evaluation
from ppocr.text.metrics import normalize_text

THRESHOLDS = (0.0, 0.5, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
_MIN_CONTRADICTING_CONFIDENCE = 0.9


class ThresholdResult(NamedTuple):
    """The field names are keys of `ppocr eval --format jsonl`."""

    threshold: float
    accepted: float  # the fraction of all lines
    right: float | None  # the exact accuracy of the accepted lines


def compute_calibration_error(confidences: Sequence[float], is_correct: Sequence[bool], bin_count: int = 10) -> float:
    """Expected calibration error: the gap between confidence and accuracy, averaged over equal-width bins."""
    values = np.asarray(confidences, float)
    bins = np.minimum(values * bin_count, bin_count - 1).astype(int)
    gaps = np.bincount(bins, values - np.asarray(is_correct))
    return float(np.abs(gaps).sum() / max(len(values), 1))


def evaluate_thresholds(evaluation: Evaluation) -> list[ThresholdResult]:
    confidences, is_correct = map(np.array, evaluation.collect_confidences())
    line_count, results = len(evaluation.truths), []
    for threshold in THRESHOLDS:
        is_accepted = confidences >= threshold
        accuracy = is_correct[is_accepted].mean() if is_accepted.any() else None
        results.append(ThresholdResult(threshold, is_accepted.sum() / line_count, accuracy))
    return results


def find_suspect_labels(evaluations: Sequence[Evaluation]) -> list[int]:
    """Return the rows whose label all models contradict alike, at least one confidently; most confident first."""
    suspects = []
    for index, sample in enumerate(evaluations[0].labels.samples):
        results = [result for evaluation in evaluations if isinstance(result := evaluation.results[index], Result)]
        texts = {normalize_text(result.text) for result in results}
        confidence = max((result.confidence for result in results), default=0)
        if len(texts) == 1 and normalize_text(sample.text) not in texts and confidence >= _MIN_CONTRADICTING_CONFIDENCE:
            suspects.append((-confidence, index))
    return [index for _, index in sorted(suspects)]
