"""The maps that the network should give for a labelled image."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from ppocr.detection import maps
from ppocr.detection.polygons import TextPolygon, normalize_vectors

_MIN_KERNEL_THICKNESS = 5.5  # pixels; a thinner line is taught as text, but its kernel is not
_SHIFT = 4  # bits of a drawn point's fraction

# The channels of a cell's weights.
KERNEL_WEIGHT, TEXT_WEIGHT, SHAPE_WEIGHT, UP_WEIGHT, RULE_WEIGHT = range(5)
WEIGHT_COUNT = 5
BACKGROUND_WEIGHTS = 1, 1, 0, 0, 0


class LabelGeometry(NamedTuple):
    """An image's lines, cut into S straight pieces, which is a form that is quick to move and to draw."""

    boxes: np.ndarray  # S x 4 x 2, clockwise, with the first side along the line
    kernels: np.ndarray  # S x 4 x 2
    ups: np.ndarray  # S x 2; zero where it is not known
    lengths: np.ndarray  # S: of the whole line, in thicknesses
    ignored: list[np.ndarray]
    rules: np.ndarray | None  # R x 2 x 2: the ends of straight pieces of ruling lines, if those are labelled

    def transform(self, matrix: np.ndarray) -> "LabelGeometry":
        """After a 2 x 3 affine transform."""
        linear, shift = matrix[:, :2].T.astype(np.float32), matrix[:, 2].astype(np.float32)
        boxes, kernels, *ignored = (points @ linear + shift for points in (self.boxes, self.kernels, *self.ignored))
        rules = None if self.rules is None else self.rules @ linear + shift
        return LabelGeometry(boxes, kernels, normalize_vectors(self.ups @ linear), self.lengths, ignored, rules)

    @property
    def sizes(self) -> np.ndarray:
        along, across = _measure_boxes(self.boxes)
        return np.maximum(np.abs(along[:, 0] * across[:, 1] - along[:, 1] * across[:, 0]), 0.5)


def _measure_boxes(boxes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The unit vector along each box, and the vector from its first side to the opposite one."""
    a, b, c, d = boxes.transpose(1, 0, 2)
    return normalize_vectors(b - a + c - d), (d - a + c - b) / 2


def _split_into_quads(edges: np.ndarray) -> np.ndarray:
    return np.stack([edges[0, :-1], edges[0, 1:], edges[1, 1:], edges[1, :-1]], axis=1)


def _shrink_to_kernel(text_polygon: TextPolygon) -> np.ndarray:
    centerline, size = text_polygon.centerline, text_polygon.thickness
    edges = centerline + (text_polygon.edges - centerline) * maps.KERNEL_THICKNESS
    # The kernel of a narrow character, such as 1, is widened to a square.
    inset = min(maps.KERNEL_INSET * size, (text_polygon.length - maps.KERNEL_THICKNESS * size) / 2)
    for end, inner in ((0, 1), (-1, -2)):
        step = centerline[inner] - centerline[end]
        edges[:, end] += normalize_vectors(step) * min(inset, float(np.linalg.norm(step)))
    return edges


def create_geometry(
    text_polygons: Iterable[TextPolygon], ignored: list[np.ndarray], rules: np.ndarray | None = None
) -> LabelGeometry:
    parts = [(np.zeros((0, 4, 2)), np.zeros((0, 4, 2)), np.zeros((0, 2)), np.zeros(0))]
    for text_polygon in text_polygons:
        boxes = _split_into_quads(text_polygon.edges)
        along, across = _measure_boxes(boxes)
        normal = along[:, ::-1] * (1, -1)
        up = {"row": normal, "column": -along, "unknown": 0 * across}[text_polygon.kind]
        parts.append(
            (
                boxes,
                _split_into_quads(_shrink_to_kernel(text_polygon)),
                up,
                np.full(len(boxes), text_polygon.length / text_polygon.thickness),
            )
        )
    boxes, kernels, ups, lengths = (np.concatenate(arrays).astype(np.float32) for arrays in zip(*parts, strict=True))
    return LabelGeometry(boxes, kernels, ups, lengths, ignored, rules)


def split_rules(polygons: Iterable[np.ndarray]) -> np.ndarray:
    """`Outlines.rules`, from the polygons of labelled ruling lines."""
    pieces = [piece for polygon in polygons for piece in pairwise(polygon[: len(polygon) // 2])]
    return np.array(pieces, np.float32).reshape(-1, 2, 2)


def _to_fixed_point(points: np.ndarray, stride: int = 1) -> np.ndarray:
    """OpenCV's coordinates, which count from the first pixel's center."""
    return np.rint((points / stride - 0.5) * (1 << _SHIFT)).astype(np.int32)


def _draw_rules(rules: np.ndarray, height: int, width: int) -> np.ndarray:
    """The `maps.RULES` channels. They are antialiased, so that a rule's position is finer than a cell."""
    planes = np.zeros((2, height // maps.CELL, width // maps.CELL), np.uint8)
    extents = np.abs(rules[:, 1] - rules[:, 0])
    is_vertical = extents[:, 1] > extents[:, 0]
    for plane, pieces in zip(planes, (rules[~is_vertical], rules[is_vertical]), strict=True):
        cv2.polylines(plane, _to_fixed_point(pieces, maps.CELL), False, 255, 1, cv2.LINE_AA, _SHIFT)
    return planes.transpose(1, 2, 0) / np.float32(255)


def draw_targets(outlines: LabelGeometry, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
    """For each cell, the channels that `maps` lists, as probabilities and without the gain; and the weights."""
    seen = ((outlines.boxes.max(1) > 0) & (outlines.boxes.min(1) < (width, height))).all(1)
    boxes, kernels, sizes = outlines.boxes[seen], outlines.kernels[seen], outlines.sizes[seen]
    along, across = _measure_boxes(boxes)
    # OpenCV fills a polygon's border too, which would thicken every kernel by a pixel.
    kernels = kernels + normalize_vectors(across)[:, None] * np.array([[0.5], [0.5], [-0.5], [-0.5]])
    kernel = np.zeros((height, width), np.uint8)
    line_indices = np.zeros((height // 2, width // 2), np.int32)
    for k, (box, band) in enumerate(zip(_to_fixed_point(boxes, 2), _to_fixed_point(kernels), strict=True), 1):
        cv2.fillConvexPoly(line_indices, box, k, shift=_SHIFT)
        cv2.fillConvexPoly(kernel, band, 255, shift=_SHIFT)
    known = np.ones((height // maps.CELL, width // maps.CELL), np.uint8)
    for polygon in outlines.ignored:
        cv2.fillPoly(known, [_to_fixed_point(polygon, maps.CELL)], 0, shift=_SHIFT)

    # Row 0 is the background. A line's cells weigh less the more of them it has.
    values, weights = (
        np.zeros((len(boxes) + 1, maps.CHANNELS), np.float32),
        np.zeros((len(boxes) + 1, WEIGHT_COUNT), np.float32),
    )
    values[1:, maps.TEXT] = 1
    values[1:, maps.SIZE] = np.log2(sizes / maps.REFERENCE_THICKNESS)
    values[1:, maps.AXIS] = np.stack([along[:, 0] ** 2 - along[:, 1] ** 2, 2 * along.prod(1)], axis=1)
    values[1:, maps.UP] = outlines.ups[seen]
    line_weight = np.clip((20 / sizes) ** 0.5, 0.5, 1.2) * np.clip(3 / np.maximum(outlines.lengths[seen], 0.1), 1, 2.5)
    legible = sizes >= _MIN_KERNEL_THICKNESS
    weights[0] = BACKGROUND_WEIGHTS
    weights[1:, :RULE_WEIGHT] = line_weight[:, None] * np.stack(
        [legible, sizes > 0, sizes > 0, legible & outlines.ups[seen].any(1)], 1
    )
    cells = np.maximum(line_indices[::2, ::2], line_indices[1::2, 1::2])
    target, weight = values[cells], weights[cells]
    halved = cv2.resize(kernel, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
    target[..., maps.KERNEL] = maps.to_cells(halved[..., None], 2) / np.float32(255)
    weight *= (known | (cells > 0))[..., None]
    if outlines.rules is not None:
        target[..., maps.RULES] = _draw_rules(outlines.rules, height, width)
        weight[..., RULE_WEIGHT] = 1
    return target, weight
