"""3x3 convolutions by Winograd's minimal filtering (Lavin and Gray 2016), with a third or a quarter of the products.

A map is cut into tiles. Tiles and weights are transformed, multiplied at each interpolation point as matrices over the
channels, and transformed back. Each gradient reverses those steps with the transposed transforms.
"""

import math
from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from ppocr.modeling.kernels.elements import kernel

_Side = Literal["input", "output"]


class _Transforms(NamedTuple):
    """The three transforms along one axis, each with a row for every interpolation point."""

    input: np.ndarray
    weight: np.ndarray
    output: np.ndarray


def _build_transforms(*points: float) -> _Transforms:
    """Derive the transforms by evaluating polynomials at `points` and at infinity, and interpolating (Toom-Cook)."""

    def build_vandermonde(term_count: int) -> np.ndarray:
        return np.vstack([np.vander(points, term_count, increasing=True), np.eye(term_count)[-1]])

    size = len(points) + 1
    interpolation = np.linalg.inv(build_vandermonde(size)).T.round(12)
    matrices = interpolation, build_vandermonde(3), build_vandermonde(size - 2)
    return _Transforms(*(matrix.astype(np.float32, "C") for matrix in matrices))


_TWO_OUTPUTS = _build_transforms(0, 1, -1)
_FOUR_OUTPUTS = _build_transforms(0, 1, -1, 2, -2)


@kernel
def _add_scaled(target: np.ndarray, source: np.ndarray, factor: np.float32) -> None:
    if factor:
        for c in range(len(target)):
            target[c] += factor * source[c]


@kernel
def _multiply_tiles(
    vertical: np.ndarray, horizontal: np.ndarray, tiles: np.ndarray, buffer: np.ndarray, result: np.ndarray
) -> None:
    """Fill `result` with `vertical @ tile @ horizontal.T` for all `tiles`, which are stacked along the last axis."""
    buffer.fill(0)
    result.fill(0)
    for row in range(vertical.shape[1]):
        for j in range(horizontal.shape[0]):
            for column in range(horizontal.shape[1]):
                _add_scaled(buffer[row, j], tiles[row, column], horizontal[j, column])
            for i in range(vertical.shape[0]):
                _add_scaled(result[i, j], buffer[row, j], vertical[i, row])


@kernel
def _transform_tiles(
    x: np.ndarray, vertical: np.ndarray, horizontal: np.ndarray, padding: int, out: np.ndarray, is_adjoint: bool
) -> None:
    """Fill `out` from the N x H x W x C map `x`; or, if `is_adjoint`, add the adjoint transform of `out` to `x`.

    `out` is vertical points x horizontal points x bands x tiles per band x C, where a band is a row of tiles.
    """
    vertical_points, tile_height = vertical.shape
    horizontal_points, tile_width = horizontal.shape
    tile_count, channels = out.shape[3], x.shape[3]
    tiles = np.empty((tile_height, tile_width, tile_count * channels), np.float32)
    transformed = np.empty((vertical_points, horizontal_points, tile_count * channels), np.float32)
    buffer = np.empty((max(tile_height, vertical_points), horizontal_points, tile_count * channels), np.float32)
    bands_per_image = out.shape[2] // len(x)
    vertical_adjoint, horizontal_adjoint = vertical.T.copy(), horizontal.T.copy()
    for band in range(out.shape[2]):
        image_index = band // bands_per_image
        top = band % bands_per_image * (vertical_points - 2) - padding
        if is_adjoint:
            for i in range(vertical_points):
                for j in range(horizontal_points):
                    source, target = out[i, j, band].reshape(-1), transformed[i, j]
                    for c in range(len(target)):
                        target[c] = source[c]
            _multiply_tiles(vertical_adjoint, horizontal_adjoint, transformed, buffer, tiles)
        else:
            tiles.fill(0)
        for row in range(max(-top, 0), min(tile_height, x.shape[1] - top)):
            x_row = x[image_index, top + row]
            for column in range(tile_width):
                cells = tiles[row, column].reshape(tile_count, channels)
                for tile in range(tile_count):
                    left = tile * (horizontal_points - 2) + column - padding
                    if is_adjoint and 0 <= left < len(x_row):
                        for c in range(channels):
                            x_row[left, c] += cells[tile, c]
                    elif 0 <= left < len(x_row):
                        for c in range(channels):
                            cells[tile, c] = x_row[left, c]
        if not is_adjoint:
            _multiply_tiles(vertical, horizontal, tiles, buffer, transformed)
            for i in range(vertical_points):
                for j in range(horizontal_points):
                    source, target = transformed[i, j], out[i, j, band].reshape(-1)
                    for c in range(len(target)):
                        target[c] = source[c]


class Winograd:
    """A float32 3x3 convolution of stride 1 and padding 1, with the interface of `onednn.Convolution`.

    It keeps its transformed tiles for the gradients, so each forward pass needs a new instance.
    """

    has_bias = False
    stride = 1, 1
    dtype = np.dtype(np.float32)

    def __init__(self, input_shape: tuple[int, ...], weight_shape: tuple[int, ...]) -> None:
        batch_size, height, width, _ = input_shape
        self.input_shape = input_shape
        self.weight_shape = weight_shape
        self.output_shape = batch_size, height, width, weight_shape[0]
        self._vertical = _TWO_OUTPUTS if height <= 2 else _FOUR_OUTPUTS
        self._horizontal = _FOUR_OUTPUTS
        vertical_points, horizontal_points = len(self._vertical.input), len(self._horizontal.input)
        band_count = batch_size * math.ceil(height / (vertical_points - 2))
        tiles_per_band = math.ceil(width / (horizontal_points - 2))
        self._tiled_shape = vertical_points, horizontal_points, band_count, tiles_per_band
        self._weight_transform = np.kron(self._vertical.weight, self._horizontal.weight)
        self._gradient_tiles: np.ndarray | None = None

    def _get_transform_arguments(self, side: _Side) -> tuple[np.ndarray, np.ndarray, int]:
        """Return the vertical transform, the horizontal transform and the padding."""
        if side == "input":
            return self._vertical.input, self._horizontal.input, 1
        return self._vertical.output, self._horizontal.output, 0

    def _split_tiles(self, x: np.ndarray, side: _Side) -> np.ndarray:
        """Transform the map `x` to points x tiles x C."""
        tiles = np.empty((*self._tiled_shape, x.shape[3]), np.float32)
        _transform_tiles(x, *self._get_transform_arguments(side), tiles, False)
        return tiles.reshape(len(self._weight_transform), -1, x.shape[3])

    def _merge_tiles(self, x: np.ndarray, side: _Side, tiles: np.ndarray) -> None:
        """Fill the map `x` from `tiles`, by the adjoint of `_split_tiles`."""
        x.fill(0)
        _transform_tiles(x, *self._get_transform_arguments(side), tiles.reshape(*self._tiled_shape, -1), True)

    def _get_gradient_tiles(self, dy: np.ndarray) -> np.ndarray:
        if self._gradient_tiles is None:
            self._gradient_tiles = self._split_tiles(dy.reshape(self.output_shape), "output")
        return self._gradient_tiles

    def prepare_forward(self, weights: np.ndarray) -> Callable[[np.ndarray, np.ndarray], None]:
        self._filters = (self._weight_transform @ weights.reshape(-1, 9).T).reshape(-1, *self.weight_shape[:2])

        def run_forward(x: np.ndarray, y: np.ndarray) -> None:
            self._input_tiles = self._split_tiles(x, "input")
            self._merge_tiles(y.reshape(self.output_shape), "output", self._input_tiles @ self._filters.mT)

        return run_forward

    def compute_input_gradient(self, dy: np.ndarray, weights: np.ndarray, dx: np.ndarray) -> None:
        self._merge_tiles(dx, "input", self._get_gradient_tiles(dy) @ self._filters)

    def compute_weight_gradient(self, x: np.ndarray, dy: np.ndarray, dw: np.ndarray) -> None:
        dfilters = self._get_gradient_tiles(dy).mT @ self._input_tiles
        np.matmul(dfilters.reshape(len(dfilters), -1).T, self._weight_transform, out=dw.reshape(-1, 9))
