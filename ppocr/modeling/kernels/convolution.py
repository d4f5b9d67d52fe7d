"""Convolution, batch norm, shortcut and activation as one channels-last operation; and layers without a norm."""

import math
from typing import Any

import numpy as np
import paddle
from paddle.autograd import PyLayer

from ppocr.modeling.kernels.channels import (
    ACTIVATIONS,
    apply_affine_activation,
    choose_pixels_per_row,
    compute_activation_gradient,
    compute_norm_gradient,
    sum_columns,
)
from ppocr.modeling.kernels.depthwise import compute_depthwise_gradients
from ppocr.modeling.kernels.elements import kernel, load_element, store_element
from ppocr.modeling.kernels.onednn import Convolution, get_convolution, get_linear
from ppocr.modeling.kernels.tensors import (
    allocate_tensor,
    cast_array,
    copy_to_tensor,
    flatten_rows,
    list_needed_gradients,
    select_gradients,
    view_array,
)
from ppocr.modeling.kernels.winograd import Winograd

_MIN_WINOGRAD_CHANNELS = 48  # with fewer, its transforms cost more than they save


def _get_layer_convolution(layer: Any, x: np.ndarray) -> Convolution:
    weight_shape = tuple(layer.conv.weight.shape)
    has_bias = layer.conv.bias is not None
    return get_convolution(x.shape, weight_shape, layer.stride, layer.padding, x.dtype, x.dtype, has_bias)


def _choose_algorithm(conv: Convolution) -> Convolution | Winograd:
    out_channels, in_channels, *kernel_size = conv.weight_shape
    is_dense_3x3 = kernel_size == [3, 3] and conv.stride == (1, 1) and in_channels == conv.input_shape[3]
    is_wide = min(out_channels, in_channels) >= _MIN_WINOGRAD_CHANNELS
    if is_dense_3x3 and is_wide and conv.dtype == np.float32 and not conv.has_bias:
        return Winograd(conv.input_shape, conv.weight_shape)
    return conv


def _supports_depthwise_kernel(conv: Convolution) -> bool:
    out_channels, in_channels, height, width = conv.weight_shape
    is_depthwise = in_channels == 1 and out_channels == conv.input_shape[3]
    is_odd = height % 2 == 1 and width % 2 == 1
    return is_depthwise and is_odd and conv.stride[1] == 1 and not conv.has_bias


def _view_optional(tensor: paddle.Tensor | None) -> list[np.ndarray]:
    return [] if tensor is None else [view_array(tensor)]


def _update_statistics(norm: Any, rows: np.ndarray, channels: int) -> np.ndarray:
    """Return the 2 x C batch mean and variance of `rows`, and blend them into the running statistics of `norm`."""
    pixel_count = rows.size // channels
    mean, mean_square = sum_columns(rows, rows).reshape(2, -1, channels).sum(1) / pixel_count
    statistics = np.array([mean, np.maximum(mean_square - mean**2, 0)], np.float32)
    for running, current in zip((view_array(norm._mean), view_array(norm._variance)), statistics, strict=True):
        running += (1 - norm._momentum) * (current - running)
    return statistics


class ConvNorm(PyLayer):
    @staticmethod
    def forward(
        ctx: Any,
        x: paddle.Tensor,
        weight: paddle.Tensor,
        gamma: paddle.Tensor,
        beta: paddle.Tensor,
        shortcut: paddle.Tensor | None,
        bias: paddle.Tensor | None,
        layer: Any,
    ) -> paddle.Tensor:
        """`layer` is the `ConvBN` that owns the parameters. `x`, `shortcut` and the result are N x H x W x C."""
        inputs = view_array(x)
        norm = layer.norm
        conv = _choose_algorithm(_get_layer_convolution(layer, inputs))
        pixel_count = math.prod(conv.output_shape[:3])
        channels = conv.output_shape[3]
        pixels_per_row = choose_pixels_per_row(pixel_count, channels)
        rows_shape = pixel_count // pixels_per_row, pixels_per_row * channels
        convolved = view_array(allocate_tensor(rows_shape, inputs.dtype))
        conv.prepare_forward(view_array(weight), *_view_optional(bias))(inputs, convolved)
        if norm.training:
            mean, variance = _update_statistics(norm, convolved, channels)
        else:
            mean, variance = view_array(norm._mean), view_array(norm._variance)
        inverse_std = 1 / np.sqrt(variance + np.float32(norm._epsilon))
        scale = view_array(gamma) * inverse_std
        row_scale, row_shift = np.tile([scale, view_array(beta) - mean * scale], pixels_per_row)
        shortcut_rows = None if shortcut is None else view_array(shortcut).reshape(rows_shape)
        epilogue = row_scale, row_shift, shortcut_rows, ACTIVATIONS[layer.act]
        y = allocate_tensor(conv.output_shape, inputs.dtype)
        apply_affine_activation(convolved, *epilogue, view_array(y).reshape(rows_shape))
        # Running statistics are constants, so no gradient flows through them.
        statistics_scale = scale * (1 / pixel_count if norm.training else 0.0)
        ctx.conv_state = conv, inputs, view_array(weight), convolved
        ctx.norm_state = pixels_per_row, mean, inverse_std, statistics_scale, epilogue
        ctx.needs_gradient = list_needed_gradients(x, weight, gamma, beta, shortcut, bias)
        return y

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> tuple[paddle.Tensor | None, ...]:
        conv, inputs, weight, convolved = ctx.conv_state
        pixels_per_row, mean, inverse_std, statistics_scale, epilogue = ctx.norm_state
        row_scale, _, shortcut_rows, _ = epilogue
        dz = allocate_tensor(conv.output_shape, conv.dtype)
        dx = allocate_tensor(conv.input_shape, conv.dtype)
        dweight = allocate_tensor(conv.weight_shape)
        dbias = allocate_tensor(conv.weight_shape[:1]) if conv.has_bias else None

        dz_rows = view_array(dz).reshape(convolved.shape)
        totals = compute_activation_gradient(convolved, *epilogue, view_array(dy).reshape(convolved.shape), dz_rows)
        dbeta, weighted_sum = totals.reshape(2, pixels_per_row, -1).sum(1)
        dgamma = (weighted_sum - mean * dbeta) * inverse_std
        slope = -statistics_scale * dgamma * inverse_std
        offset = -statistics_scale * dbeta - slope * mean
        row_slope, row_offset = np.tile(np.array([slope, offset], np.float32), pixels_per_row)
        compute_norm_gradient(convolved, dz_rows, row_scale, row_slope, row_offset)
        dconvolved = convolved  # overwritten with its gradient

        needs_dx, needs_dweight = ctx.needs_gradient[:2]
        needs_dbias = conv.has_bias and ctx.needs_gradient[-1]
        if _supports_depthwise_kernel(conv):
            compute_depthwise_gradients(inputs, dconvolved, weight, conv.stride[0], view_array(dx), view_array(dweight))
        else:
            if needs_dx:
                conv.compute_input_gradient(dconvolved, weight, view_array(dx))
            if needs_dweight or needs_dbias:
                conv.compute_weight_gradient(inputs, dconvolved, view_array(dweight), *_view_optional(dbias))
        norm_gradients = [copy_to_tensor(gradient.astype(np.float32)) for gradient in (dgamma, dbeta)]
        dshortcut = None if shortcut_rows is None else dz
        return select_gradients((dx, dweight, *norm_gradients, dshortcut, dbias), ctx.needs_gradient)


@kernel
def _mask_by_sign(values: np.ndarray, condition: np.ndarray, result: np.ndarray) -> None:
    """Fill `result` with `values` where `condition` is positive, and 0 elsewhere: ReLU, and its gradient."""
    for k in range(len(values)):
        store_element(result, k, load_element(values, k) * np.float32(load_element(condition, k) > 0))


class ConvBias(PyLayer):
    """Convolution and bias on an N x H x W x C map, then ReLU if `layer.relu`."""

    @staticmethod
    def forward(ctx: Any, x: paddle.Tensor, weight: paddle.Tensor, bias: paddle.Tensor, layer: Any) -> paddle.Tensor:
        inputs = view_array(x)
        conv = _get_layer_convolution(layer, inputs)
        y = allocate_tensor(conv.output_shape, conv.dtype)
        convolved = view_array(allocate_tensor(conv.output_shape, conv.dtype) if layer.relu else y).reshape(-1)
        conv.prepare_forward(view_array(weight), view_array(bias))(inputs, convolved)
        if layer.relu:
            _mask_by_sign(convolved, convolved, view_array(y).reshape(-1))
        ctx.state = conv, inputs, view_array(weight), convolved if layer.relu else None
        ctx.needs_gradient = list_needed_gradients(x, weight, bias)
        return y

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> tuple[paddle.Tensor | None, ...]:
        conv, inputs, weight, relu_input = ctx.state
        dz = view_array(dy).reshape(-1)
        if relu_input is not None:
            masked = view_array(allocate_tensor(dz.shape, conv.dtype))
            _mask_by_sign(dz, relu_input, masked)
            dz = masked
        dx = allocate_tensor(conv.input_shape, conv.dtype)
        dweight = allocate_tensor(conv.weight_shape)
        dbias = allocate_tensor(conv.weight_shape[:1])
        if ctx.needs_gradient[0]:
            conv.compute_input_gradient(dz, weight, view_array(dx))
        conv.compute_weight_gradient(inputs, dz, view_array(dweight), view_array(dbias))
        return select_gradients((dx, dweight, dbias), ctx.needs_gradient)


class DoubleHeight(PyLayer):
    """A transposed 3x3 convolution, computed as the input gradient of the convolution that halves the height."""

    @staticmethod
    def forward(
        ctx: Any, x: paddle.Tensor, weight: paddle.Tensor, bias: paddle.Tensor, same_padding: bool
    ) -> paddle.Tensor:
        inputs = view_array(x)
        batch_size, height, width, _ = x.shape
        channels = weight.shape[1]
        shape = batch_size, 2 * height, width, channels
        dtype = inputs.dtype
        conv = get_convolution(shape, tuple(weight.shape), (2, 1), (1, 1), dtype, dtype, pad_top=not same_padding)
        pixels_per_row = choose_pixels_per_row(2 * width, channels)
        y = allocate_tensor(shape, dtype)
        convolved = view_array(allocate_tensor(shape, dtype)).reshape(-1, pixels_per_row * channels)
        conv.compute_input_gradient(inputs, view_array(weight), convolved)
        shift = np.tile(view_array(bias), pixels_per_row)
        y_rows = view_array(y).reshape(convolved.shape)
        apply_affine_activation(convolved, np.ones_like(shift), shift, None, ACTIVATIONS[None], y_rows)
        ctx.state = conv, inputs, view_array(weight), pixels_per_row
        ctx.needs_gradient = list_needed_gradients(x, weight, bias)
        return y

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> tuple[paddle.Tensor | None, ...]:
        conv, inputs, weight, pixels_per_row = ctx.state
        dx = allocate_tensor(inputs.shape, inputs.dtype)
        dweight = allocate_tensor(weight.shape)
        dy_rows = view_array(dy).reshape(-1, pixels_per_row * dy.shape[3])
        conv.prepare_forward(weight)(dy_rows, view_array(dx))
        conv.compute_weight_gradient(dy_rows, inputs, view_array(dweight))
        column_sums = sum_columns(dy_rows, dy_rows)[0]
        dbias = copy_to_tensor(column_sums.reshape(pixels_per_row, -1).sum(0, np.float32))
        return select_gradients((dx, dweight, dbias), ctx.needs_gradient)


class Linear(PyLayer):
    @staticmethod
    def forward(
        ctx: Any, x: paddle.Tensor, weight: paddle.Tensor, bias: paddle.Tensor | None, dtype: np.dtype
    ) -> paddle.Tensor:
        """`x` and the result are float32, and the products are computed in `dtype`."""
        inputs = cast_array(flatten_rows(view_array(x)), dtype)
        in_channels, out_channels = weight.shape
        conv = get_linear(len(inputs), in_channels, out_channels, dtype)
        y = allocate_tensor([*x.shape[:-1], out_channels])
        bias_array = np.zeros(out_channels, np.float32) if bias is None else view_array(bias)
        conv.prepare_forward(view_array(weight), bias_array)(inputs, view_array(y))
        ctx.state = conv, inputs, view_array(weight), x.shape, bias is not None
        ctx.needs_gradient = list_needed_gradients(x, weight, bias)
        return y

    @staticmethod
    def backward(ctx: Any, dy: paddle.Tensor) -> tuple[paddle.Tensor | None, ...]:
        conv, inputs, weight, input_shape, has_bias = ctx.state
        gradient = cast_array(view_array(dy), conv.dtype)
        dx = allocate_tensor(input_shape)
        dweight = allocate_tensor(weight.shape)
        dbias = allocate_tensor(weight.shape[1:])
        conv.compute_input_gradient(gradient, weight, view_array(dx))
        conv.compute_weight_gradient(inputs, gradient, view_array(dweight), view_array(dbias))
        return select_gradients((dx, dweight, dbias if has_bias else None), ctx.needs_gradient)
