"""Loops over a channels-last map reshaped to rows. A view taken inside an innermost loop would stop vectorization."""

import math

import numpy as np

from ppocr.modeling.kernels.elements import kernel, load_element, store_element

_NONE, _RELU, _HARDSWISH = range(3)
ACTIVATIONS = {None: _NONE, "relu": _RELU, "hardswish": _HARDSWISH}
_TARGET_ROW_LENGTH = 256
_BLOCK_ROWS = 256  # rows summed in float32 before the sum is added to a float64 total


def choose_pixels_per_row(pixel_count: int, channels: int) -> int:
    """Return a divisor of `pixel_count` to put in each row. A loop over few `channels` underuses the vector units."""
    return math.gcd(pixel_count, 1 << (_TARGET_ROW_LENGTH // channels).bit_length())


@kernel
def sum_columns(x: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the 2 x C column sums of `x` and of `x * weights`, which are both R x C."""
    totals = np.zeros((2, x.shape[1]))
    for start in range(0, len(x), _BLOCK_ROWS):
        sums, weighted_sums = np.zeros(x.shape[1], np.float32), np.zeros(x.shape[1], np.float32)
        for i in range(start, min(start + _BLOCK_ROWS, len(x))):
            x_row, weight_row = x[i], weights[i]
            for c in range(x.shape[1]):
                value = load_element(x_row, c)
                sums[c] += value
                weighted_sums[c] += value * load_element(weight_row, c)
        totals[0] += sums
        totals[1] += weighted_sums
    return totals


@kernel
def apply_affine_activation(
    x: np.ndarray, scale: np.ndarray, shift: np.ndarray, shortcut: np.ndarray | None, activation: int, y: np.ndarray
) -> None:
    """Fill `y` with `activation(x * scale + shift + shortcut)`. Maps are R x C, and `scale` and `shift` are C."""
    for i in range(len(x)):
        x_row, y_row = x[i], y[i]
        shortcut_row = x[i] if shortcut is None else shortcut[i]
        for c in range(x.shape[1]):
            z = load_element(x_row, c) * scale[c] + shift[c]
            if shortcut is not None:
                z += load_element(shortcut_row, c)
            if activation == _RELU:
                z = max(z, np.float32(0))
            elif activation == _HARDSWISH:
                z *= min(max(z + np.float32(3), np.float32(0)), np.float32(6)) * np.float32(1 / 6)
            store_element(y_row, c, z)


@kernel
def compute_activation_gradient(
    x: np.ndarray,
    scale: np.ndarray,
    shift: np.ndarray,
    shortcut: np.ndarray | None,
    activation: int,
    dy: np.ndarray,
    dz: np.ndarray,
) -> np.ndarray:
    """Fill `dz`, the gradient before the activation, and return the 2 x C column sums of `dz` and of `dz * x`."""
    # Every slope is 0 up to `low`, 1 from `high`, and hard-swish's ramp between: a loop without branches vectorizes.
    high = np.float32((-np.inf, 0.0, 3.0)[activation])
    low = -abs(high)
    totals = np.zeros((2, x.shape[1]))
    for start in range(0, len(x), _BLOCK_ROWS):
        sums, weighted_sums = np.zeros(x.shape[1], np.float32), np.zeros(x.shape[1], np.float32)
        for i in range(start, min(start + _BLOCK_ROWS, len(x))):
            x_row, dy_row, dz_row = x[i], dy[i], dz[i]
            shortcut_row = x[i] if shortcut is None else shortcut[i]
            for c in range(len(x_row)):
                z = load_element(x_row, c) * scale[c] + shift[c]
                if shortcut is not None:
                    z += load_element(shortcut_row, c)
                ramp = z * np.float32(1 / 3) + np.float32(0.5)
                slope = ramp * np.float32((z > low) & (z < high)) + np.float32(z >= high)
                store_element(dz_row, c, load_element(dy_row, c) * slope)
            for c in range(len(x_row)):
                sums[c] += load_element(dz_row, c)
                weighted_sums[c] += load_element(dz_row, c) * load_element(x_row, c)
        totals[0] += sums
        totals[1] += weighted_sums
    return totals


@kernel
def compute_norm_gradient(
    x: np.ndarray, dz: np.ndarray, scale: np.ndarray, slope: np.ndarray, offset: np.ndarray
) -> None:
    """Overwrite `x`, a batch norm's input, with its gradient: `dz * scale + x * slope + offset`."""
    for i in range(len(x)):
        x_row, dz_row = x[i], dz[i]
        for c in range(x.shape[1]):
            store_element(x_row, c, load_element(dz_row, c) * scale[c] + load_element(x_row, c) * slope[c] + offset[c])
