"""Metrics whose counts can be accumulated on each rank and then summed."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np


class Metric(ABC):
    """`compute` depends only on `counts`, so the sum of all ranks' counts gives the whole set's scores."""

    def __init__(self, counter_count: int) -> None:
        self.counts = np.zeros(counter_count, np.float64)
        self.unreadable: list[str] = []  # a message for each example that failed to load, and so counted as wrong

    @abstractmethod
    def update(self, predictions: Any, labels: Any) -> None:
        """Compare `predictions` with `labels`, and add the outcome to `counts`."""

    @abstractmethod
    def compute(self) -> dict[str, float]:
        """Return the scores, keyed by the values that `Metric.main_indicator` may take."""

    def compute_details(self) -> dict[str, float]:
        """Return additional scores, which tools/eval.py prints and the training log omits."""
        return {}
