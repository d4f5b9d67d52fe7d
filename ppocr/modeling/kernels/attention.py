"""Layer norm and multi-head attention, without the transposes and broadcasts that are slow in Paddle on a CPU."""

from typing import Any

import numpy as np
import paddle
from paddle.autograd import PyLayer

from ppocr.modeling.kernels.elements import fast_exp, find_maximum, kernel
from ppocr.modeling.kernels.tensors import (
    allocate_tensor,
    flatten_rows,
    list_needed_gradients,
    select_gradients,
    view_array,
)


@kernel
def _normalize_rows(
    x: np.ndarray, gamma: np.ndarray, beta: np.ndarray, epsilon: np.float32, y: np.ndarray
) -> np.ndarray:
    """Fill `y` from the R x C `x`, and return the R x 2 mean and inverse standard deviation of each row."""
    statistics = np.empty((len(x), 2), np.float32)
    inverse_count = np.float32(1 / x.shape[1])
    for i in range(len(x)):
        mean, variance = np.float32(0), np.float32(0)
        for c in range(x.shape[1]):
            mean += x[i, c] * inverse_count
        for c in range(x.shape[1]):
            variance += (x[i, c] - mean) * (x[i, c] - mean) * inverse_count
        inverse_std = np.float32(1) / np.sqrt(variance + epsilon)
        for c in range(x.shape[1]):
            y[i, c] = (x[i, c] - mean) * inverse_std * gamma[c] + beta[c]
        statistics[i, 0], statistics[i, 1] = mean, inverse_std
    return statistics


@kernel
def _compute_layer_norm_gradients(
    x: np.ndarray, gamma: np.ndarray, statistics: np.ndarray, dy: np.ndarray, dx: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Fill `dx`, and return the gradients of gamma and beta."""
    dgamma, dbeta = np.zeros_like(gamma), np.zeros_like(gamma)
    inverse_count = np.float32(1 / x.shape[1])
    for i in range(len(x)):
        mean, inverse_std = statistics[i]
        mean_gradient, projection = np.float32(0), np.float32(0)
        for c in range(x.shape[1]):
            normalized = (x[i, c] - mean) * inverse_std
            dgamma[c] += dy[i, c] * normalized
            dbeta[c] += dy[i, c]
            mean_gradient += dy[i, c] * gamma[c] * inverse_count
            projection += dy[i, c] * gamma[c] * normalized * inverse_count
        for c in range(x.shape[1]):
            dx[i, c] = (dy[i, c] * gamma[c] - mean_gradient - (x[i, c] - mean) * inverse_std * projection) * inverse_std
    return dgamma, dbeta


class LayerNorm(PyLayer):
    @staticmethod
    def forward(ctx: Any, x: paddle.Tensor, gamma: paddle.Tensor, beta: paddle.Tensor, epsilon: float) -> paddle.Tensor:
        y = allocate_tensor(x.shape)
        x_rows = flatten_rows(view_array(x))
        y_rows = flatten_rows(view_array(y))
        statistics = _normalize_rows(x_rows, view_array(gamma), view_array(beta), np.float32(epsilon), y_rows)
        ctx.state = x_rows, view_array(gamma), statistics
        ctx.needs_gradient = list_needed_gradients(x, gamma, beta)
        return y

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> tuple[paddle.Tensor | None, ...]:
        x_rows, gamma, statistics = ctx.state
        dx = allocate_tensor(dy.shape)
        dy_rows = flatten_rows(view_array(dy))
        dgamma, dbeta = _compute_layer_norm_gradients(x_rows, gamma, statistics, dy_rows, flatten_rows(view_array(dx)))
        return select_gradients((dx, paddle.to_tensor(dgamma), paddle.to_tensor(dbeta)), ctx.needs_gradient)


@kernel
def _apply_softmax(scores: np.ndarray, scale: np.float32, bias: np.ndarray) -> None:
    """Replace each row of `scores` with `softmax(row * scale + bias_row)`. The rows of `bias` repeat cyclically."""
    for i in range(len(scores)):
        row, bias_row = scores[i], bias[i % len(bias)]
        for j in range(len(row)):
            row[j] = row[j] * scale + bias_row[j]
        maximum = find_maximum(row)
        total = np.float32(0)
        for j in range(len(row)):
            row[j] = fast_exp(row[j] - maximum)
            total += row[j]
        for j in range(len(row)):
            row[j] /= total


@kernel
def _backpropagate_softmax(weights: np.ndarray, scale: np.float32, gradient: np.ndarray) -> None:
    """Convert `gradient` in place, from that of the softmax's output `weights` to that of its scores."""
    for i in range(len(weights)):
        total = np.float32(0)
        for j in range(weights.shape[1]):
            total += weights[i, j] * gradient[i, j]
        for j in range(weights.shape[1]):
            gradient[i, j] = weights[i, j] * (gradient[i, j] - total) * scale


def _split_heads(tensor: paddle.Tensor, head_count: int, part_count: int) -> np.ndarray:
    """View N x T x (parts * C) as parts x N x heads x T x (C / heads)."""
    return view_array(tensor).reshape(*tensor.shape[:2], part_count, head_count, -1).transpose(2, 0, 3, 1, 4)


class Attention(PyLayer):
    @staticmethod
    def forward(ctx: Any, qkv: paddle.Tensor, head_count: int, scale: float, bias: np.ndarray) -> paddle.Tensor:
        """Map N x T x 3C `qkv` to N x T x C. `bias`, heads x T x T, is added to the scores after `scale`."""
        query, key, value = _split_heads(qkv, head_count, 3)
        weights = query @ key.swapaxes(2, 3)
        _apply_softmax(flatten_rows(weights), np.float32(scale), flatten_rows(bias))
        y = allocate_tensor([*qkv.shape[:2], qkv.shape[2] // 3])
        np.matmul(weights, value, out=_split_heads(y, head_count, 1)[0])
        ctx.state = query, key, value, weights, head_count, scale, qkv.shape
        return y

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> paddle.Tensor:
        query, key, value, weights, head_count, scale, shape = ctx.state
        (gradient,) = _split_heads(dy, head_count, 1)
        dqkv = allocate_tensor(shape)
        dquery, dkey, dvalue = _split_heads(dqkv, head_count, 3)
        np.matmul(weights.swapaxes(2, 3), gradient, out=dvalue)
        dscores = gradient @ value.swapaxes(2, 3)
        _backpropagate_softmax(flatten_rows(weights), np.float32(scale), flatten_rows(dscores))
        np.matmul(dscores, key, out=dquery)
        np.matmul(dscores.swapaxes(2, 3), query, out=dkey)
        return dqkv
