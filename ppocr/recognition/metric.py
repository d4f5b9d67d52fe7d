"""Recognition's scores, under the names that configs and logs use."""

from collections.abc import Sequence

import numpy as np

from ppocr.engine.metric import Metric
from ppocr.text.metrics import score_predictions

_NAMES = ("acc", "strict_acc", "folded_acc", "norm_edit_dis", "cer", "empty")


class RecognitionMetric(Metric):
    """`counts` holds the scores' numerators, then their denominators. `acc` is PaddleOCR's: it ignores spaces."""

    def __init__(self) -> None:
        super().__init__(2 * len(_NAMES))

    def update(self, predictions: Sequence[str | None], truths: Sequence[str]) -> None:
        scores = score_predictions(predictions, truths)
        fractions = (
            scores.space_blind,
            scores.strict,
            scores.folded,
            scores.similarity,
            scores.character_error,
            scores.empty,
        )
        totals = np.array([sum(map(len, truths)) if name == "cer" else len(truths) for name in _NAMES])
        self.counts += np.concatenate([np.maximum(totals, 1) * fractions, totals])

    def compute(self) -> dict[str, float]:
        sums, totals = self.counts.reshape(2, -1)
        return dict(zip(_NAMES, (sums / np.maximum(totals, 1)).tolist(), strict=True))

    def compute_details(self) -> dict[str, float]:
        scores = self.compute()
        return {"label_error": scores["cer"], "sequence_error": 1 - scores["strict_acc"]}
