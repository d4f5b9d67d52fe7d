"""What the detector's network takes and gives. Both are channels-last grids of cells, 4 pixels a side."""

import numpy as np

CELL = 4
INPUTS = 3 * CELL**2  # the BGR values of a cell, from 0 to 255
MULTIPLE = 32  # of an image's sides: the stride of the coarsest features

# The output's channels. The first five are logits.
KERNEL = slice(0, 4)  # the middle band of a line, for each quarter of the cell
TEXT = 4  # any part of a line, even of one too small to be told from its neighbors
SIZE = 5  # log2 of the line's thickness over `REFERENCE_THICKNESS`
AXIS = slice(6, 8)  # cosine and sine of twice the line's angle, so that both ways along it are the same
UP = slice(8, 10)  # the unit vector to the top of the characters
RULES = slice(10, 12)  # logits of a horizontal and of a vertical ruling line; only if the head has `rules`
CHANNELS = 12
SKIPPED = -20  # stands for every channel of a cell that the network was not run on

GAIN = 4  # `SIZE`, `AXIS` and `UP` are multiplied by this, to share one 8-bit scale with the logits
REFERENCE_THICKNESS = 16
KERNEL_THICKNESS = 0.45  # of the line's thickness
KERNEL_INSET = 0.2  # at each end, likewise


def to_cells(image: np.ndarray, side: int = CELL) -> np.ndarray:
    """H x W x C to H/side x W/side x (side * side * C)."""
    height, width, channels = image.shape
    runs = np.ascontiguousarray(image).reshape(height, -1).view(f"V{side * channels * image.itemsize}")
    return np.ascontiguousarray(runs.reshape(-1, side, width // side).transpose(0, 2, 1)).view(image.dtype)


def from_cells(cells: np.ndarray) -> np.ndarray:
    """The `KERNEL` channels, H x W x 4, as one map of 2H x 2W."""
    height, width, _ = cells.shape
    whole = np.empty((2 * height, 2 * width), cells.dtype)
    for k in range(4):
        whole[k // 2 :: 2, k % 2 :: 2] = cells[..., k]
    return whole
