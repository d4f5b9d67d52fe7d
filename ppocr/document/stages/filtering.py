"""The filtering stage: whether a box holds text is judged from scores, never from which characters were read."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ppocr.document.stages.boxes import TextBox


class FilterFeatures(NamedTuple):
    """The inputs of the filter's logistic regression, or its weights.

    Attributes:
        bias: Always 1.
        character_score: The geometric mean of the characters' probabilities, without any constraint on the text.
        detector_score: The box's score.
        inverse_length: 1 over the number of characters, since any blob resembles some single character.
        page_evidence: The logarithm of 1 plus the legible characters of the other boxes. A doubtful box is more
            likely to be text on a printed page than in a photograph with no other text.
    """

    bias: float
    character_score: float
    detector_score: float
    inverse_length: float
    page_evidence: float


_FITTED_WEIGHTS = FilterFeatures(-10.95, 9.06, 6.6, -2.3, 0.72)


@dataclass(frozen=True, kw_only=True)
class FilterOptions:
    """Settings of the filtering stage."""

    weights: FilterFeatures = _FITTED_WEIGHTS  # benchmarks/page_filter.py fits them to the embedded networks
    min_probability: float = 0.35  # under one half, since a missing line is harder to notice than a false one
    min_legible_score: float = 0.8  # the `character_score` from which a box's characters count as evidence
    max_evidence_count: int = 30  # further legible characters add no evidence


def filter_boxes(boxes: list[TextBox], options: FilterOptions) -> tuple[list[TextBox], list[TextBox]]:
    """Partition an image's recognized boxes into those that hold text and those that do not."""
    accepted, rejected = [], []
    for box, features in zip(boxes, compute_features(boxes, options), strict=True):
        probability = 1 / (1 + math.exp(-np.dot(options.weights, features)))
        if features.character_score > 0 and probability >= options.min_probability:
            accepted.append(box)
        else:
            rejected.append(box)
    return accepted, rejected


def compute_features(boxes: list[TextBox], options: FilterOptions) -> list[FilterFeatures]:
    """Return the features of each of an image's recognized boxes. One without text has a `character_score` of 0."""
    predictions = [box.prediction for box in boxes if box.prediction]
    scores = [math.exp(prediction.unconstrained_score) for prediction in predictions]
    lengths = [len(prediction.unconstrained_text.strip()) for prediction in predictions]
    legible_counts = [
        length if score >= options.min_legible_score else 0 for length, score in zip(lengths, scores, strict=True)
    ]
    total_count = sum(legible_counts)
    evidence = [math.log1p(min(total_count - count, options.max_evidence_count)) for count in legible_counts]
    return [
        FilterFeatures(1, score, box.score, 1 / max(length, 1), page_evidence)
        for box, score, length, page_evidence in zip(boxes, scores, lengths, evidence, strict=True)
    ]
