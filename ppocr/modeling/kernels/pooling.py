"""Channels-last max-pooling without padding."""

from typing import Any

import numpy as np
import paddle
from paddle.autograd import PyLayer

from ppocr.modeling.kernels.elements import kernel, load_element, store_element
from ppocr.modeling.kernels.tensors import allocate_tensor, view_array

Pair = tuple[int, int]


@kernel
def _pool_maxima(x: np.ndarray, window: Pair, stride: Pair, y: np.ndarray, argmax: np.ndarray) -> None:
    """Fill `y`, and `argmax` with each maximum's index in its window. A tie goes to the first, as in Paddle."""
    best, best_index = np.empty(x.shape[3], np.float32), np.empty(x.shape[3], np.int32)
    for n, i, j in np.ndindex(y.shape[:3]):
        best[:], best_index[:] = -np.inf, 0
        for k in range(window[0] * window[1]):
            row = x[n, i * stride[0] + k // window[1], j * stride[1] + k % window[1]]
            for c in range(len(row)):
                value = load_element(row, c)
                best_index[c] = max(best_index[c], np.int32(k) * np.int32(value > best[c]))
                best[c] = max(value, best[c])
        out, argmax_row = y[n, i, j], argmax[n, i, j]
        for c in range(len(out)):
            store_element(out, c, best[c])
            argmax_row[c] = best_index[c]


@kernel
def _compute_pool_gradient(dy: np.ndarray, window: Pair, stride: Pair, argmax: np.ndarray, dx: np.ndarray) -> None:
    for n, i, j in np.ndindex(dy.shape[:3]):
        dy_row, argmax_row = dy[n, i, j], argmax[n, i, j]
        for k in range(window[0] * window[1]):
            row = dx[n, i * stride[0] + k // window[1], j * stride[1] + k % window[1]]
            for c in range(len(row)):
                store_element(
                    row, c, load_element(row, c) + load_element(dy_row, c) * np.float32(argmax_row[c] == np.uint8(k))
                )


class MaxPool(PyLayer):
    @staticmethod
    def forward(ctx: Any, x: paddle.Tensor, window: Pair, stride: Pair) -> paddle.Tensor:
        source = view_array(x)
        sizes = ((size - k) // step + 1 for size, k, step in zip(source.shape[1:3], window, stride, strict=True))
        y = allocate_tensor((len(source), *sizes, source.shape[3]), source.dtype)
        argmax = np.empty(y.shape, np.uint8)
        _pool_maxima(source, window, stride, view_array(y), argmax)
        ctx.state = source.shape, source.dtype, window, stride, argmax
        return y

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> paddle.Tensor:
        shape, dtype, window, stride, argmax = ctx.state
        dx = allocate_tensor(shape, dtype)
        view_array(dx).fill(0)
        _compute_pool_gradient(view_array(dy), window, stride, argmax, view_array(dx))
        return dx
