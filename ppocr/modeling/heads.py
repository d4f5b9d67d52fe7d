"""Heads map a sequence, N x T x C, to logits, N x T x classes. The last axis of their parameters is the class.

A head is built with `in_channels`, and with `classes` and the dictionary's `characters` if it takes them.
"""

from typing import Annotated

import numpy as np
import paddle
from paddle import nn
from paddle.nn import functional
from pydantic import Field, NonNegativeFloat

from ppocr.config.registry import HEADS
from ppocr.modeling.kernels import adaptive_ctc, ctc, mode
from ppocr.modeling.layers import Linear, build_dropout
from ppocr.text.charset import BLANK, mask_han_classes

# Both thresholds apply only when the CPU kernels may approximate.
_GRADIENT_THRESHOLD = 1 / 2048  # the gradient of a class with a lower probability is sampled
_GATE_THRESHOLD = 0.003  # a frame with a lower gate probability skips the second level
_MASK_LOGIT = -1e4


def compute_ctc_loss(logits: paddle.Tensor, labels: np.ndarray, lengths: np.ndarray, taper: float = 0) -> paddle.Tensor:
    """Return the mean CTC loss, computed with Paddle's operations.

    Args:
        logits: N x T x classes.
        labels: N x L classes, padded.
        lengths: The length of each of the N labels.
        taper: If not 0, a line's loss grows only logarithmically beyond this value.
    """
    logits = logits.astype("float32")
    empty_indices = np.flatnonzero(lengths == 0)
    text_indices = np.flatnonzero(lengths)
    parts = []
    if len(empty_indices):  # Paddle's CTC rejects empty labels, whose only path is all blanks
        log_probabilities = functional.log_softmax(logits[paddle.to_tensor(empty_indices)])
        parts.append(-log_probabilities[:, :, BLANK].sum(1))
    if len(text_indices):
        text_logits = logits[paddle.to_tensor(text_indices)] if len(empty_indices) else logits
        text_losses = functional.ctc_loss(
            text_logits.transpose([1, 0, 2]),
            paddle.to_tensor(labels[text_indices], "int32"),
            paddle.full([len(text_indices)], logits.shape[1], "int64"),
            paddle.to_tensor(lengths[text_indices], "int64"),
            blank=BLANK,
            reduction="none",
        )
        parts.append(text_losses)
    losses = paddle.concat(parts)
    if taper:
        losses = taper * paddle.log1p(losses / taper)
    return losses.mean()


@HEADS.register()
class CTCHead(nn.Layer):
    """A linear classifier. `blank_bias` is added to the blank's initial bias, which shortens CTC's first plateau."""

    def __init__(
        self, in_channels: int, classes: int, fc_decay: NonNegativeFloat | None = None, blank_bias: float = 0
    ) -> None:
        super().__init__()
        initializer = nn.initializer.Uniform(-(in_channels**-0.5), in_channels**-0.5)
        regularizer = None if fc_decay is None else paddle.regularizer.L2Decay(fc_decay)
        weight_attr = paddle.ParamAttr(initializer=initializer, regularizer=regularizer)
        bias_attr = paddle.ParamAttr(initializer=initializer, regularizer=regularizer)
        self.classifier = Linear(in_channels, classes, weight_attr, bias_attr)
        bias = self.classifier.bias.numpy()
        bias[BLANK] += blank_bias
        self.classifier.bias.set_value(bias)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.classifier(x)

    def ctc_loss(self, x: paddle.Tensor, labels: np.ndarray, lengths: np.ndarray, taper: float = 0) -> paddle.Tensor:
        """Return the mean CTC loss of the N x T x C features `x`. The CPU kernel never stores all the logits."""
        if taper or not mode.enabled or type(self).forward is not CTCHead.forward:
            return compute_ctc_loss(self(x), labels, lengths, taper)
        threshold = _GRADIENT_THRESHOLD if mode.approximate else 0
        weight, bias = self.classifier.weight, self.classifier.bias
        return ctc.ClassifyCTC.apply(x, weight, bias, labels, lengths, mode.dtype, threshold)


@HEADS.register()
class AdaptiveCTCHead(CTCHead):
    """An adaptive softmax (Grave et al. 2017), for a dictionary with Han characters.

    The first level chooses among the other classes and a gate. The second divides the gate's probability among the Han
    characters. CPU training and the int8 graph run the second level only on frames where the gate is probable.
    """

    def __init__(
        self, in_channels: int, characters: str, fc_decay: NonNegativeFloat | None = None, blank_bias: float = 0
    ) -> None:
        super().__init__(in_channels, len(characters) + 1, fc_decay, blank_bias)
        self.gate = Linear(in_channels, 1)
        self._han_mask = mask_han_classes(characters)
        self.register_buffer("is_han", paddle.to_tensor(self._han_mask, "float32"), persistable=False)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        """Return logits whose ordinary softmax is the product of the two levels."""
        weight = paddle.concat([self.classifier.weight, self.gate.weight], 1)
        bias = paddle.concat([self.classifier.bias, self.gate.bias])
        outputs = functional.linear(x, weight, bias).astype("float32")
        logits, gate = outputs[:, :, :-1], outputs[:, :, -1:]
        han_logits = logits + (self.is_han - 1) * -_MASK_LOGIT
        maximum = han_logits.max(-1, keepdim=True)
        total = (han_logits - maximum).clip(min=-40).exp().sum(-1, keepdim=True)  # denormal numbers are slow
        return logits + (gate - maximum - total.log()) * self.is_han

    def ctc_loss(self, x: paddle.Tensor, labels: np.ndarray, lengths: np.ndarray, taper: float = 0) -> paddle.Tensor:
        if not (mode.enabled and self._han_mask.any()):
            return super().ctc_loss(x, labels, lengths, taper)
        parameters = self.classifier.weight, self.classifier.bias, self.gate.weight, self.gate.bias
        threshold = _GATE_THRESHOLD if mode.approximate else 0
        return adaptive_ctc.AdaptiveCTC.apply(x, *parameters, self._han_mask, labels, lengths, threshold, taper)


@HEADS.register()
class ClassHead(nn.Layer):
    """Classifies an image of one character. The blank class is kept, so that the decoders apply, but is masked."""

    def __init__(self, in_channels: int, classes: int, dropout: Annotated[float, Field(ge=0, lt=1)] = 0) -> None:
        super().__init__()
        self.dropout = build_dropout(dropout)
        self.classifier = Linear(in_channels, classes)
        blank_mask = np.zeros(classes, np.float32)
        blank_mask[BLANK] = _MASK_LOGIT
        self.register_buffer("blank_mask", paddle.to_tensor(blank_mask), persistable=False)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        return self.classifier(self.dropout(x)) + self.blank_mask
