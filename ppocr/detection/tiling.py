"""Running the network over an image at one scale, in tiles, so that memory does not grow with the image."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ppocr.detection import maps
from ppocr.detection.decoding import Centerline, compute_logit, decode_centerlines, decode_thickness
from ppocr.detection.spec import DetectionSpec
from ppocr.imaging.resize import halve_image

type RunNetwork = Callable[[np.ndarray], np.ndarray]  # cells, 1 x 48 x H x W uint8, to maps, 1 x H x W x channels

# The scaled image is divided into blocks of `maps.MULTIPLE` pixels a side.
_MAX_TILE_WIDTH, _MAX_TILE_HEIGHT = 64, 34  # in blocks
_BLOCK_CELLS = maps.MULTIPLE // maps.CELL  # a side of a block
_MIN_CONTRAST = 20  # the range of a channel in a block that may hold text or a ruling line
_MIN_TEXT_PROBABILITY = 0.15  # of a cell that is reported in `ScaleResult.text_cells`
_MIN_CUT_PROBABILITY = 0.9  # of text that counts as cut off by a skipped block


class ScaleResult(NamedTuple):
    """What the network found at one scale. Coordinates and thicknesses are in the original image's pixels."""

    scale: float
    centerlines: list[Centerline]
    text_cells: np.ndarray  # K x 3: the x, y and line thickness of each cell that may hold text
    min_cut_thickness: float  # of the lines that run into a skipped block; infinite if there are none
    rule_logits: np.ndarray  # H x W x 2: the `maps.RULES` channels of every cell


def estimate_border_color(image: np.ndarray) -> list[int]:
    """The median BGR color along the four edges of `image`, with which it is padded."""
    edges = image[0], image[-1], image[:, 0], image[:, -1]
    samples = np.concatenate([edge[:: len(edge) // 16 + 1] for edge in edges])
    return np.sort(samples, axis=0)[len(samples) // 2].tolist()


def _split_evenly(length: int, max_length: int) -> Iterator[tuple[int, int]]:
    step = math.ceil(length / math.ceil(length / max_length))
    return ((start, min(start + step, length)) for start in range(0, length, step))


class TiledInference:
    """One image, on which the network can be run at any scale."""

    def __init__(self, image: np.ndarray, run_network: RunNetwork, spec: DetectionSpec) -> None:
        self._image, self._run_network, self._spec = image, run_network, spec
        self._border_color = estimate_border_color(image)
        self.height, self.width = image.shape[:2]

    def _count_blocks(self, scale: float) -> tuple[int, int]:
        return math.ceil(self.height * scale / maps.MULTIPLE), math.ceil(self.width * scale / maps.MULTIPLE)

    def select_blocks_at(self, scale: float, points: np.ndarray) -> np.ndarray:
        """A mask of the blocks that hold any of K x 2 `points`."""
        row_count, column_count = self._count_blocks(scale)
        mask = np.zeros((row_count, column_count), bool)
        columns, rows = (points * (scale / maps.MULTIPLE)).astype(int).clip(0, (column_count - 1, row_count - 1)).T
        mask[rows, columns] = True
        return mask

    def select_nonuniform_blocks(self, scale: float) -> np.ndarray:
        """A mask of the blocks that are not of one color."""
        row_count, column_count = self._count_blocks(scale)
        side = maps.MULTIPLE / scale
        tops = (np.arange(row_count) * side).astype(int).clip(max=self.height - 1)
        lefts = (np.arange(column_count) * side).astype(int).clip(max=self.width - 1)
        strips = [self._image[top : top + math.ceil(side)] for top in tops]
        maxima = np.maximum.reduceat([strip.max(0) for strip in strips], lefts, axis=1)
        minima = np.minimum.reduceat([strip.min(0) for strip in strips], lefts, axis=1)
        return (maxima - minima).max(2) >= _MIN_CONTRAST

    def run_scale(self, scale: float, block_mask: np.ndarray | None = None, min_thickness: float = 0) -> ScaleResult:
        """Run the network on the scaled image.

        Args:
            scale: The factor by which the image is resized.
            block_mask: The blocks to run on, with their neighbors. The default is all.
            min_thickness: Of the lines to decode, in scaled pixels.
        """
        row_count, column_count = self._count_blocks(scale)
        mask = np.ones((row_count, column_count), np.uint8)
        if block_mask is not None:
            mask = cv2.dilate(block_mask.view(np.uint8), np.ones((3, 3), np.uint8))
        centerlines: list[Centerline] = []
        text_cells, rule_logits, min_cut_thickness = [], [], math.inf
        pending, pending_top = np.empty((0, column_count * _BLOCK_CELLS, maps.CHANNELS), np.float32), 0
        for top, bottom in _split_evenly(row_count, _MAX_TILE_HEIGHT):
            band = self._compute_band(scale, mask, top, bottom)
            text_cells.append((_find_text_cells(band) + np.array([0, top * maps.MULTIPLE, 0], np.float32)) / scale)
            rule_logits.append(np.ascontiguousarray(band[..., maps.RULES]))
            if block_mask is not None:
                min_cut_thickness = min(min_cut_thickness, _find_min_cut_thickness(band) / scale)
            pending = np.concatenate([pending, band]) if len(pending) else band
            complete = len(pending) if bottom == row_count else self._count_complete_rows(pending, len(band))
            if complete:
                spec, origin = self._spec, np.array([0, pending_top])
                decoded = decode_centerlines(pending[:complete], spec.threshold, spec.least_score, min_thickness)
                centerlines += [line.to_image_coordinates(origin, scale) for line in decoded]
                pending, pending_top = pending[complete:], pending_top + complete * maps.CELL
        return ScaleResult(
            scale, centerlines, np.concatenate(text_cells), min_cut_thickness, np.concatenate(rule_logits)
        )

    def _count_complete_rows(self, output: np.ndarray, new_row_count: int) -> int:
        """The rows of cells down to the last one, among the new ones, that no text kernel crosses."""
        for row in range(len(output) - 1, len(output) - new_row_count - 1, -1):
            if output[row, :, 2:4].max() <= compute_logit(self._spec.threshold):  # the lower half of its cells
                return row + 1
        return 0

    def _compute_band(self, scale: float, mask: np.ndarray, top: int, bottom: int) -> np.ndarray:
        """The maps of the rows of blocks from `top` to `bottom`."""
        shape = (bottom - top) * _BLOCK_CELLS, mask.shape[1] * _BLOCK_CELLS, maps.CHANNELS
        band = np.full(shape, maps.SKIPPED, np.float32)
        for left, right in _split_evenly(mask.shape[1], _MAX_TILE_WIDTH):
            start, end = np.array([left, top]), np.array([right, bottom])
            corner = np.maximum(start - 1, 0)  # a tile has one block of context on each side
            for first, last in _find_windows(mask[corner[1] : bottom + 1, corner[0] : right + 1]) + corner:
                inner_first, inner_last = np.maximum(start, first), np.minimum(end, last)
                if (inner_first < inner_last).all():
                    cells = maps.to_cells(self._crop_window(scale, first * maps.MULTIPLE, last * maps.MULTIPLE))
                    output = self._run_network(cells.transpose(2, 0, 1)[None])[0]
                    destination = band[_to_cell_slices(inner_first, inner_last, (0, top))]
                    destination[..., : output.shape[2]] = output[_to_cell_slices(inner_first, inner_last, first)]
        return band

    def _crop_window(self, scale: float, first: np.ndarray, last: np.ndarray) -> np.ndarray:
        """The scaled image between two corners, padded where they lie beyond it."""
        (left, top), (right, bottom) = (np.rint(corner / scale).astype(int).tolist() for corner in (first, last))
        part, (width, height) = self._image[top:bottom, left:right], (last - first).tolist()
        if not part.size:
            return np.full((height, width, 3), self._border_color, np.uint8)
        part_width = min(max(round(part.shape[1] * scale), 1), width)
        part_height = min(max(round(part.shape[0] * scale), 1), height)
        if scale != 1:  # interpolation alone would skip pixels
            part = cv2.resize(halve_image(part, 0.9 * part_height, 0.9 * part_width), (part_width, part_height))
        borders = 0, height - part_height, 0, width - part_width
        return cv2.copyMakeBorder(part, *borders, cv2.BORDER_CONSTANT, value=self._border_color)


def _to_cell_slices(first: np.ndarray, last: np.ndarray, origin: ArrayLike) -> tuple[slice, slice]:
    (left, top), (right, bottom) = (np.array([first, last]) - origin) * _BLOCK_CELLS
    return slice(top, bottom), slice(left, right)


def _find_windows(mask: np.ndarray) -> np.ndarray:
    """K x 2 x 2: the first and last corners of rectangles that cover `mask` and do not touch."""
    filled = mask.copy()
    while True:
        boxes = cv2.connectedComponentsWithStats(filled)[2][1:]
        if all(area == width * height for _, _, width, height, area in boxes.tolist()):
            return np.stack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:4]], axis=1)
        for left, top, width, height, _ in boxes.tolist():
            filled[top : top + height, left : left + width] = 1


def _find_min_cut_thickness(output: np.ndarray) -> float:
    text = output[..., maps.TEXT]
    is_beside_skipped = cv2.dilate((text == maps.SKIPPED).view(np.uint8), np.ones((3, 3), np.uint8)).view(bool)
    is_cut = is_beside_skipped & (text > compute_logit(_MIN_CUT_PROBABILITY))
    return float(decode_thickness(output[is_cut, maps.SIZE]).min(initial=math.inf))


def _find_text_cells(output: np.ndarray) -> np.ndarray:
    """`ScaleResult.text_cells`, in the pixels of `output`."""
    is_text = output[..., maps.TEXT] > compute_logit(_MIN_TEXT_PROBABILITY)
    _, components, boxes, _ = cv2.connectedComponentsWithStats(is_text.view(np.uint8))
    rows, columns = np.nonzero(is_text)
    # For a few pixels the network predicts a typical thickness, but no line is thicker than its component.
    max_thicknesses = boxes[:, 2:4].min(1)[components[rows, columns]] * maps.CELL
    thicknesses = np.minimum(decode_thickness(output[rows, columns, maps.SIZE]), max_thicknesses)
    return np.stack([(columns + 0.5) * maps.CELL, (rows + 0.5) * maps.CELL, thicknesses], axis=1, dtype=np.float32)
