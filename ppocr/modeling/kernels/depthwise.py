"""Both gradients of a depthwise convolution in one pass. oneDNN has no fast kernel for most of a text line's shapes."""

import numpy as np

from ppocr.modeling.kernels.channels import choose_pixels_per_row
from ppocr.modeling.kernels.elements import convert_elements, kernel, load_element


@kernel
def _accumulate_gradients(
    x: np.ndarray, dy: np.ndarray, taps: np.ndarray, channels: int, stride: int, dx: np.ndarray, dtaps: np.ndarray
) -> None:
    """Maps are N x H x (W * C), and `taps` is kernel height x kernel width x (pixels per chunk * C)."""
    kernel_height, kernel_width, chunk_length = taps.shape
    row_length = x.shape[2]
    padding = kernel_width // 2 * channels
    x_row = np.zeros(row_length + 2 * padding, np.float32)
    dx_row = np.zeros(row_length + 2 * padding, np.float32)
    for n, input_row in np.ndindex(x.shape[:2]):
        convert_elements(x[n, input_row], x_row[padding : padding + row_length])
        dx_row[:] = 0
        for i in range(kernel_height):
            output_row, remainder = divmod(input_row + kernel_height // 2 - i, stride)
            if remainder or not 0 <= output_row < dy.shape[1]:
                continue
            for start in range(0, row_length, chunk_length):
                dy_chunk = dy[n, output_row, start : start + chunk_length]
                for j in range(kernel_width):
                    x_chunk, dx_chunk = x_row[start + j * channels :], dx_row[start + j * channels :]
                    tap, dtap = taps[i, j], dtaps[i, j]
                    for c in range(len(tap)):
                        gradient = load_element(dy_chunk, c)
                        dx_chunk[c] += gradient * tap[c]
                        dtap[c] += gradient * x_chunk[c]
        convert_elements(dx_row[padding : padding + row_length], dx[n, input_row])


def compute_depthwise_gradients(
    x: np.ndarray, dy: np.ndarray, weights: np.ndarray, stride: int, dx: np.ndarray, dweights: np.ndarray
) -> None:
    """Fill `dx` and `dweights`, for N x H x W x C maps, C x 1 x K x K `weights` with K odd, and a vertical `stride`."""
    batch_size, _, width, channels = x.shape
    channels_last_weights = weights[:, 0].transpose(1, 2, 0)
    taps = np.ascontiguousarray(np.tile(channels_last_weights, choose_pixels_per_row(width, channels)))
    dtaps = np.zeros_like(taps)
    shape = batch_size, -1, width * channels
    _accumulate_gradients(x.reshape(shape), dy.reshape(shape), taps, channels, stride, dx.reshape(shape), dtaps)
    dweights[:, 0] = dtaps.reshape(*weights.shape[2:], -1, channels).sum(2).transpose(2, 0, 1)
