"""The classifier, its softmax and the CTC loss as one operation.

A frame's probability is concentrated on a few classes, so the gradient can be computed sparsely, a few frames at a
time: exactly for classes above a threshold, and for the rest by systematic sampling with the same expectation.
"""

from typing import Any

import cv2
import numpy as np
import paddle
from paddle.autograd import PyLayer

from ppocr.modeling.kernels.elements import fast_exp, find_maximum, kernel
from ppocr.modeling.kernels.onednn import get_linear
from ppocr.modeling.kernels.tensors import (
    allocate_tensor,
    cast_array,
    copy_to_tensor,
    flatten_rows,
    list_needed_gradients,
    select_gradients,
    view_array,
)

Gradients = tuple[np.ndarray, np.ndarray, np.ndarray]  # of the input (F x C), weights (classes x C) and bias

_FRAMES_PER_BLOCK = 64  # so that a block's logits fit in the cache
_CLASSES_PER_BLOCK = 128  # a block is skipped when its total probability is small


@kernel
def _compute_forward_variables(scores: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Return the T x S log probabilities of reaching each state at each frame, excluding that frame's score."""
    alpha = np.full(scores.shape, -1e30)
    alpha[0, :2] = 0
    for t in range(1, len(scores)):
        for s in range(min(len(states), 2 * t + 2)):
            stay = alpha[t - 1, s] + scores[t - 1, s]
            step = alpha[t - 1, s - 1] + scores[t - 1, s - 1] if s else -1e30
            skip = alpha[t - 1, s - 2] + scores[t - 1, s - 2] if s > 1 and states[s] != states[s - 2] else -1e30
            maximum = max(stay, step, skip)
            alpha[t, s] = maximum + np.log(
                fast_exp(np.float32(stay - maximum))
                + fast_exp(np.float32(step - maximum))
                + fast_exp(np.float32(skip - maximum))
            )
    return alpha


@kernel
def _backpropagate_logit(
    frame: int, class_index: int, dlogit: np.float32, x: np.ndarray, weights: np.ndarray, gradients: Gradients
) -> None:
    """Add the contribution of `dlogit`, the gradient of one logit, to `gradients`."""
    dx, dweights, dbias = gradients
    for c in range(x.shape[1]):
        dx[frame, c] += dlogit * weights[class_index, c]
    for c in range(x.shape[1]):
        dweights[class_index, c] += dlogit * x[frame, c]
    dbias[class_index] += dlogit


@kernel
def _apply_softmax(logits: np.ndarray, first_frame: int, states: np.ndarray, scores: np.ndarray) -> None:
    """Convert a block of `logits` to probabilities in place, and write its states' log probabilities to `scores`."""
    for frame in range(first_frame, first_frame + len(logits)):
        row = logits[frame - first_frame]
        line, t = divmod(frame, scores.shape[1])
        maximum = find_maximum(row)
        total = np.float32(0)
        for s in range(states.shape[1]):
            scores[line, t, s] = row[states[line, s]] - maximum
        for c in range(len(row)):
            row[c] = fast_exp(row[c] - maximum)
            total += row[c]
        for c in range(len(row)):
            row[c] /= total
        scores[line, t] -= np.log(total)


@kernel
def _backpropagate_sparsely(
    probabilities: np.ndarray,
    first_frame: int,
    threshold: np.float32,
    x: np.ndarray,
    weights: np.ndarray,
    gradients: Gradients,
) -> None:
    """Add the softmax term of the gradient for a block of frames, sampling the classes under `threshold`."""
    for frame in range(first_frame, first_frame + len(probabilities)):
        row = probabilities[frame - first_frame]
        carry = threshold * np.float32(abs(x[frame, 0]) * 997 % 1)  # pseudorandom, and the same in a resumed run
        for start in range(0, len(row), _CLASSES_PER_BLOCK):
            block = row[start : start + _CLASSES_PER_BLOCK]
            mass = np.float32(0)
            for c in range(len(block)):
                mass += block[c]
            if carry + mass < threshold:
                carry += mass
                continue
            for c in range(len(block)):
                if block[c] >= threshold:
                    _backpropagate_logit(frame, start + c, block[c], x, weights, gradients)
                elif (carry := carry + block[c]) >= threshold:
                    carry -= threshold
                    _backpropagate_logit(frame, start + c, threshold, x, weights, gradients)


def build_label_states(labels: np.ndarray) -> np.ndarray:
    """Expand N x L `labels` to N x (2L + 1) states, with a blank before, between and after the classes."""
    states = np.zeros((len(labels), 2 * labels.shape[1] + 1), np.int64)
    states[:, 1::2] = labels
    return states


@kernel
def compute_state_posteriors(states: np.ndarray, lengths: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """Run CTC's forward-backward algorithm, and return each line's negative log-likelihood.

    Args:
        states: N x S, from `build_label_states`.
        lengths: The length of each of the N labels.
        scores: N x T x S log probabilities, which are overwritten with the states' posterior probabilities.
    """
    losses = np.empty(len(lengths))
    for line, length in enumerate(lengths):
        line_states = states[line, : 2 * length + 1].copy()
        line_scores = scores[line, :, : 2 * length + 1].copy()
        alpha = _compute_forward_variables(line_scores, line_states)
        beta = _compute_forward_variables(line_scores[::-1, ::-1].copy(), line_states[::-1].copy())[::-1, ::-1]
        joint = alpha + line_scores + beta
        log_likelihood = np.logaddexp(joint[0, 0], joint[0, 1]) if length else joint[0, 0]
        losses[line] = -log_likelihood
        scores[line] = 0
        for t in range(len(line_scores)):
            for s in range(len(line_states)):
                if joint[t, s] - log_likelihood > -20:
                    scores[line, t, s] = fast_exp(np.float32(joint[t, s] - log_likelihood))
    return losses


@kernel
def _backpropagate_labels(
    states: np.ndarray, posteriors: np.ndarray, x: np.ndarray, weights: np.ndarray, gradients: Gradients
) -> None:
    for line, t, s in np.ndindex(posteriors.shape):
        if posteriors[line, t, s]:
            frame = line * posteriors.shape[1] + t
            _backpropagate_logit(frame, states[line, s], -np.float32(posteriors[line, t, s]), x, weights, gradients)


class FusedLoss(PyLayer):
    """A loss whose forward pass sets `ctx.needs_gradient`, and `ctx.gradients` summed over `ctx.line_count` lines."""

    @staticmethod
    def backward(ctx: Any, dloss: paddle.Tensor) -> tuple[paddle.Tensor | None, ...]:
        scale = dloss.item() / ctx.line_count
        gradients = [copy_to_tensor(gradient).scale_(scale) for gradient in ctx.gradients]
        return select_gradients(gradients, ctx.needs_gradient)


class ClassifyCTC(FusedLoss):
    @staticmethod
    def forward(
        ctx: Any,
        features: paddle.Tensor,
        weight: paddle.Tensor,
        bias: paddle.Tensor,
        labels: np.ndarray,
        lengths: np.ndarray,
        dtype: np.dtype,
        threshold: float,
    ) -> paddle.Tensor:
        """Return the mean loss of N x T x C `features` under a linear classifier. A `threshold` of 0 is exact."""
        x = flatten_rows(view_array(features))
        weights = cv2.transpose(view_array(weight))
        class_count = len(weights)
        dx, dweights, dbias = gradients = np.zeros_like(x), np.zeros_like(weights), np.zeros(class_count, np.float32)
        states = build_label_states(labels)
        scores = np.empty((*features.shape[:2], states.shape[1]))
        block_size = _FRAMES_PER_BLOCK if threshold else len(x)
        layer = get_linear(block_size, x.shape[1], class_count, dtype)
        compute_logits = layer.prepare_forward(view_array(weight), view_array(bias))
        padded_x = cast_array(np.pad(x, ((0, -len(x) % block_size), (0, 0))), dtype)
        logits = view_array(allocate_tensor([block_size, class_count]))
        for first_frame in range(0, len(x), block_size):
            compute_logits(padded_x[first_frame:], logits)
            probabilities = logits[: len(x) - first_frame]
            _apply_softmax(probabilities, first_frame, states, scores)
            if threshold:
                _backpropagate_sparsely(probabilities, first_frame, np.float32(threshold), x, weights, gradients)
        if not threshold:  # one block holds all frames
            dlogits = cast_array(probabilities, dtype)
            dweight = np.empty(weight.shape, np.float32)
            layer.compute_input_gradient(dlogits, view_array(weight), dx)
            layer.compute_weight_gradient(padded_x, dlogits, dweight, dbias)
            cv2.transpose(dweight, dweights)
        loss = compute_state_posteriors(states, lengths, scores).sum()
        _backpropagate_labels(states, scores, x, weights, gradients)
        ctx.gradients = dx.reshape(features.shape), cv2.transpose(dweights), dbias
        ctx.needs_gradient = list_needed_gradients(features, weight, bias)
        ctx.line_count = len(labels)
        return paddle.to_tensor(loss / len(labels), "float32")
