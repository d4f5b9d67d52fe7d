"""The two-level classifier, its softmaxes and the CTC loss as one operation.

The second level, over the Han characters, is most of the work. It runs only for lines whose labels contain one, and
there only on frames where the gate is probable. Elsewhere all Han characters count as equally likely.
"""

from typing import Any

import numpy as np
import paddle

from ppocr.modeling.kernels.ctc import FusedLoss, build_label_states, compute_state_posteriors
from ppocr.modeling.kernels.elements import kernel
from ppocr.modeling.kernels.tensors import flatten_rows, list_needed_gradients, view_array


@kernel
def _subtract_posteriors(gradient: np.ndarray, classes: np.ndarray, posteriors: np.ndarray) -> None:
    """Subtract the F x S `posteriors` from the F x C `gradient`, at the F x S `classes`."""
    for frame in range(len(gradient)):
        for s in range(classes.shape[1]):
            gradient[frame, classes[frame, s]] -= posteriors[frame, s]


def _apply_softmax(logits: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Convert F x C `logits` to probabilities in place, and return the log probabilities of the F x S `classes`."""
    logits -= logits.max(1, keepdims=True)
    selected = np.take_along_axis(logits, classes, 1)
    np.maximum(logits, -40, out=logits)  # denormal numbers are slow
    np.exp(logits, out=logits)
    total = logits.sum(1, keepdims=True)
    logits /= total
    return selected - np.log(total)


class AdaptiveCTC(FusedLoss):
    @staticmethod
    def forward(
        ctx: Any,
        features: paddle.Tensor,
        weight: paddle.Tensor,
        bias: paddle.Tensor,
        gate_weight: paddle.Tensor,
        gate_bias: paddle.Tensor,
        han_mask: np.ndarray,
        labels: np.ndarray,
        lengths: np.ndarray,
        threshold: float,
        taper: float,
    ) -> paddle.Tensor:
        """Return the mean loss of N x T x C `features`.

        `han_mask` marks the Han classes. A frame whose gate probability is under `threshold` skips the second level.
        """
        x = flatten_rows(view_array(features))
        weights = view_array(weight)
        frame_count = features.shape[1]
        states = build_label_states(labels)
        classes = states.repeat(frame_count, 0)
        is_han = han_mask[classes]
        other_classes = np.flatnonzero(~han_mask)
        gate_column = len(other_classes)
        columns = np.where(han_mask, gate_column, np.cumsum(~han_mask) - 1)[classes]

        # `first` and `second` hold each level's logits, then its probabilities, then the gradient of its logits.
        first_weights = np.hstack([weights[:, other_classes], view_array(gate_weight)])
        first = x @ first_weights + np.append(view_array(bias)[other_classes], view_array(gate_bias))
        scores = _apply_softmax(first, columns).astype(np.float64)
        han_frames = np.flatnonzero((first[:, gate_column] >= threshold) & is_han.any(1))
        second = x[han_frames] @ weights
        second += np.where(han_mask, view_array(bias), np.float32(-1e4))
        second_scores = np.full(scores.shape, -np.log(max(han_mask.sum(), 1)))
        second_scores[han_frames] = _apply_softmax(second, classes[han_frames])
        scores += second_scores * is_han

        losses = compute_state_posteriors(states, lengths, scores.reshape(len(labels), frame_count, -1))
        posteriors = scores  # overwritten in place
        kept = np.flatnonzero((posteriors * is_han)[han_frames].sum(1) >= threshold)
        if taper:
            slopes = (taper / (taper + losses)).astype(np.float32).repeat(frame_count)[:, None]
            losses = taper * np.log1p(losses / taper)
            first *= slopes
            posteriors *= slopes
        _subtract_posteriors(first, columns, posteriors)
        han_frames = han_frames[kept]
        han_posteriors = (posteriors * is_han)[han_frames]
        second = second[kept]
        second *= han_posteriors.sum(1, keepdims=True).astype(np.float32)
        _subtract_posteriors(second, classes[han_frames], han_posteriors)

        dx = first @ first_weights.T
        dx[han_frames] += second @ weights.T
        dweight, dbias = x[han_frames].T @ second, second.sum(0)
        dfirst_weight, dfirst_bias = x.T @ first, first.sum(0)
        dweight[:, other_classes] = dfirst_weight[:, :-1]
        dbias[other_classes] = dfirst_bias[:-1]
        ctx.gradients = dx.reshape(features.shape), dweight, dbias, dfirst_weight[:, -1:], dfirst_bias[-1:]
        ctx.needs_gradient = list_needed_gradients(features, weight, bias, gate_weight, gate_bias)
        ctx.line_count = len(labels)
        return paddle.to_tensor(losses.mean(), "float32")
