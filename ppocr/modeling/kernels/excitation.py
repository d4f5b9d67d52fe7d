"""Squeeze-and-excitation on a channels-last map, without Paddle's slow broadcasts."""

from collections.abc import Callable
from typing import Any

import numpy as np
import paddle
from paddle.autograd import PyLayer

from ppocr.modeling.kernels.channels import ACTIVATIONS, apply_affine_activation, choose_pixels_per_row, sum_columns
from ppocr.modeling.kernels.tensors import allocate_tensor, copy_to_tensor, view_array


def apply_excitation(x: paddle.Tensor, compute_gate: Callable[[paddle.Tensor], paddle.Tensor]) -> paddle.Tensor:
    """Scale each channel of the N x H x W x C map `x`. `compute_gate` maps N x C channel means to N x C factors."""
    shared_state: dict[str, np.ndarray] = {}
    gate = compute_gate(_Mean.apply(x, shared_state))
    return _Scale.apply(gate, view_array(x), shared_state)


def _reshape_to_rows(x: np.ndarray) -> np.ndarray:
    batch_size, height, width, channels = x.shape
    return x.reshape(batch_size, -1, choose_pixels_per_row(height * width, channels) * channels)


def _sum_pixels(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the 2 x N x C spatial sums of `x` and of `x * weights`."""
    pairs = zip(_reshape_to_rows(x), _reshape_to_rows(weights), strict=True)
    totals = np.stack([sum_columns(*pair) for pair in pairs], 1)
    return totals.reshape(2, len(x), -1, x.shape[3]).sum(2, np.float32)


def _apply_affine(x: np.ndarray, scale: np.ndarray, shift: np.ndarray) -> paddle.Tensor:
    """Return `x * scale + shift`, for N x H x W x C `x`, and N x C `scale` and `shift`."""
    y = allocate_tensor(x.shape, x.dtype)
    x_rows = _reshape_to_rows(x)
    scales, shifts = np.tile([scale, shift], x_rows.shape[2] // x.shape[3])
    for n, y_rows in enumerate(_reshape_to_rows(view_array(y))):
        apply_affine_activation(x_rows[n], scales[n], shifts[n], None, ACTIVATIONS[None], y_rows)
    return y


class _Mean(PyLayer):
    """Its backward pass follows that of `_Scale`, and computes the map's gradient through both in one loop."""

    @staticmethod
    def forward(ctx: Any, x: paddle.Tensor, shared_state: dict[str, np.ndarray]) -> paddle.Tensor:
        ctx.shared_state = shared_state
        ctx.pixel_count = x.shape[1] * x.shape[2]
        return copy_to_tensor(_sum_pixels(view_array(x), view_array(x))[0] / ctx.pixel_count)

    @staticmethod
    def backward(ctx: Any, dmean: paddle.Tensor) -> paddle.Tensor:
        dy, gate = ctx.shared_state.pop("dy"), ctx.shared_state.pop("gate")
        return _apply_affine(dy, gate, view_array(dmean) / ctx.pixel_count)


class _Scale(PyLayer):
    @staticmethod
    def forward(ctx: Any, gate: paddle.Tensor, x: np.ndarray, shared_state: dict[str, np.ndarray]) -> paddle.Tensor:
        ctx.state = view_array(gate), x, shared_state
        return _apply_affine(x, view_array(gate), np.zeros_like(view_array(gate)))

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> paddle.Tensor:
        gate, x, shared_state = ctx.state
        shared_state.update(gate=gate, dy=view_array(dy))
        return copy_to_tensor(_sum_pixels(shared_state["dy"], x)[1])
