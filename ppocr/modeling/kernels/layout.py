"""Transposing, concatenating and upsampling maps, including in bfloat16, which Paddle's CPU operations lack."""

from typing import Any

import numpy as np
import paddle
from paddle.autograd import PyLayer

from ppocr.modeling.kernels.elements import kernel, load_element, store_element
from ppocr.modeling.kernels.tensors import allocate_tensor, copy_to_tensor, view_array


class Relayout(PyLayer):
    """A transpose that also changes the precision."""

    @staticmethod
    def forward(ctx: Any, x: paddle.Tensor, order: tuple[int, ...], dtype: np.dtype) -> paddle.Tensor:
        source = view_array(x)
        ctx.inverse_order = np.argsort(order)
        ctx.source_dtype = source.dtype
        return copy_to_tensor(source.transpose(order), dtype)

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> paddle.Tensor:
        return copy_to_tensor(view_array(dy).transpose(ctx.inverse_order), ctx.source_dtype)


class Concat(PyLayer):
    """Concatenation of two channels-last maps along the channel axis."""

    @staticmethod
    def forward(ctx: Any, first: paddle.Tensor, second: paddle.Tensor) -> paddle.Tensor:
        ctx.split_index = first.shape[3]
        return paddle.concat([first, second], axis=3)

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> tuple[paddle.Tensor, ...]:
        return tuple(copy_to_tensor(part, part.dtype) for part in np.split(view_array(dy), [ctx.split_index], axis=3))


@kernel
def _sum_blocks(dy: np.ndarray, factor: int, dx: np.ndarray) -> None:
    total = np.empty(dx.shape[3], np.float32)
    for n, i, j in np.ndindex(dx.shape[:3]):
        total[:] = 0
        for k in range(factor * factor):
            row = dy[n, i * factor + k // factor, j * factor + k % factor]
            for c in range(len(row)):
                total[c] += load_element(row, c)
        out = dx[n, i, j]
        for c in range(len(out)):
            store_element(out, c, total[c])


class Upsample(PyLayer):
    """Nearest-neighbour upsampling of a channels-last map by an integer factor."""

    @staticmethod
    def forward(ctx: Any, x: paddle.Tensor, factor: int) -> paddle.Tensor:
        source = view_array(x)
        n, height, width, channels = source.shape
        y = allocate_tensor((n, height * factor, width * factor, channels), source.dtype)
        view_array(y).reshape(n, height, factor, width * factor, channels)[:] = source.repeat(factor, 2)[:, :, None]
        ctx.state = source.shape, source.dtype, factor
        return y

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> paddle.Tensor:
        shape, dtype, factor = ctx.state
        dx = allocate_tensor(shape, dtype)
        _sum_blocks(view_array(dy), factor, view_array(dx))
        return dx
