"""Losses take the head, its N x T x C input and the batch, and give the batch's mean."""

import paddle
from pydantic import NonNegativeFloat

from ppocr.config.registry import LOSSES
from ppocr.modeling.heads import compute_ctc_loss
from ppocr.recognition.batching import TextBatch


@LOSSES.register()
class CTCLoss:
    """Each line's negative log-likelihood, not divided by its length. A head with a `ctc_loss` computes it itself.

    With `taper`, illegible lines and wrong labels count for less: see `compute_ctc_loss`.
    """

    def __init__(self, taper: NonNegativeFloat = 0) -> None:
        self._taper = taper

    def __call__(self, head: paddle.nn.Layer, features: paddle.Tensor, batch: TextBatch) -> paddle.Tensor:
        if hasattr(head, "ctc_loss"):
            return head.ctc_loss(features, batch.labels, batch.lengths, self._taper)
        return compute_ctc_loss(head(features), batch.labels, batch.lengths, self._taper)
