"""Turning a text's CTC probability into the probability that the whole line is right."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

_MAX_LOG_PROBABILITY = -1e-5  # a log probability nearer to 0 than this is rounding


def _to_log_odds(log_probability: float) -> float:
    log_probability = max(min(log_probability, _MAX_LOG_PROBABILITY), -100)
    return log_probability - math.log(-math.expm1(log_probability))


@dataclass(frozen=True)
class Calibration:
    """A linear map of log odds (Platt scaling). The default leaves the probability as it is."""

    slope: float = 1.0
    offset: float = 0.0

    def __call__(self, log_probability: float) -> float:
        return 0.5 + 0.5 * math.tanh((self.slope * _to_log_odds(log_probability) + self.offset) / 2)

    def fit_to_lines(self, log_probabilities: Sequence[float], correct: Sequence[bool]) -> Self:
        """The logistic fit to these lines, held near this calibration when they are few."""
        features = np.array([(_to_log_odds(value), 1) for value in log_probabilities]).reshape(-1, 2)
        start, regularization = np.array([self.slope, self.offset]), np.diag([8.0, 1.0])
        # Stepping by a bound on the curvature, not the curvature itself, cannot diverge.
        step, parameters = np.linalg.inv(features.T @ features / 4 + regularization), start.copy()
        for _ in range(500):
            probability = 0.5 + 0.5 * np.tanh(features @ parameters / 2)
            parameters -= step @ (
                features.T @ (probability - np.array(correct)) + regularization @ (parameters - start)
            )
        return type(self)(max(round(float(parameters[0]), 4), 0.1), round(float(parameters[1]), 4))
