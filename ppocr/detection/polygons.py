"""Labelled polygons as text polygons, which have a length, a thickness and a top; and words joined into lines."""

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import cv2
import numpy as np

_WORD_GAP = 0.9  # the widest gap within a line, in thicknesses


class TextPolygon(NamedTuple):
    """`edges` is 2 x n x 2: the two long sides, point facing point, in the order of reading.

    In a `row`, the first side is the top. In a `column`, the top is where the sides start.
    """

    edges: np.ndarray
    kind: Literal["row", "column", "unknown"]

    @property
    def centerline(self) -> np.ndarray:
        return self.edges.mean(0)

    @property
    def thickness(self) -> float:
        return float(np.linalg.norm(self.edges[0] - self.edges[1], axis=1).mean())

    @property
    def length(self) -> float:
        return float(np.linalg.norm(np.diff(self.centerline, axis=0), axis=1).sum())

    @property
    def outline(self) -> np.ndarray:
        return np.concatenate([self.edges[0], self.edges[1, ::-1]])


def normalize_vectors(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-6)


def _has_parallel_edges(edges: np.ndarray) -> bool:
    """Whether the cross sections between the two sides are of like length, and cross the text polygon."""
    cross_vectors, along = edges[0] - edges[1], normalize_vectors(np.gradient(edges.mean(0), axis=0))
    lengths = np.linalg.norm(cross_vectors, axis=1)
    return bool(
        lengths.max() < 3 * lengths.min() and np.abs((normalize_vectors(cross_vectors) * along).sum(1)).mean() < 0.6
    )


def parse_polygon(points: np.ndarray, text: str) -> TextPolygon | None:
    """From a polygon that starts at the text's top left. None if it has no two long sides."""
    points = np.asarray(points, np.float32)
    area = cv2.contourArea(points, oriented=True)
    if abs(area) < 4:
        return None
    if len(points) != 4:
        half = len(points) // 2
        edges = np.stack([points[:half], points[: -half - 1 : -1]])
        if len(points) % 2 == 0 and _has_parallel_edges(edges):
            text_polygon = TextPolygon(edges if area > 0 else edges[::-1], "row")
            across, down = np.abs(text_polygon.centerline[-1] - text_polygon.centerline[0])
            return text_polygon if area > 0 and across > down / 2 else text_polygon._replace(kind="unknown")
        box = cv2.boxPoints(cv2.minAreaRect(points))
        if abs(area) < 0.7 * cv2.contourArea(box):
            return None
        points = np.roll(box, -int(box.sum(1).argmin()), axis=0)
    elif area < 0:
        points = points[[0, 3, 2, 1]]
    row = TextPolygon(points[[[0, 1], [3, 2]]], "row")
    if len(text) == 1 or row.thickness < row.length * (1.5 if len(text) > 2 or not text.isascii() else 2.5):
        return row
    # Latin letters in a tall box may be stacked, or lie on either side.
    return TextPolygon(points[[[1, 2], [0, 3]]], "unknown" if text.isascii() else "column")


def _merge_word_boxes(edges: np.ndarray) -> np.ndarray:
    """One box around a chain of words, unless the chain bends or tapers."""
    centerline, thickness = edges.mean(0), np.linalg.norm(edges[0] - edges[1], axis=1)
    along = normalize_vectors(
        centerline[-1] - centerline[0] if len(centerline) > 4 else np.diff(centerline, axis=0)[::2].sum(0)
    )
    frame = np.array([along, [-along[1], along[0]]])
    (left, top), (right, bottom) = np.sort((edges @ frame.T).reshape(-1, 2), axis=0)[[0, -1]]
    if bottom - top > 1.4 * thickness.max() or not 0.6 < thickness[0] / thickness[-1] < 1.7:
        return edges
    return np.array([[[left, top], [right, top]], [[left, bottom], [right, bottom]]]) @ frame


def join_words(words: Sequence[TextPolygon]) -> list[TextPolygon]:
    """Rows that continue one another across no more than a space become one."""
    rows = [word for word in words if word.kind == "row"]
    if len(rows) < 2:
        return list(words)
    ends = np.array([row.centerline[[0, 1, -2, -1]] for row in rows])
    first, last = normalize_vectors(ends[:, 1] - ends[:, 0]), normalize_vectors(ends[:, 3] - ends[:, 2])
    sizes = np.array([row.thickness for row in rows])
    nearest: dict[int, tuple[float, int]] = {}
    for k in range(len(rows)):
        step, heading, larger = ends[:, 0] - ends[k, 3], normalize_vectors(first + last[k]), np.maximum(sizes, sizes[k])
        gap = (step * heading).sum(1) / larger
        drift = np.abs(step[:, 0] * heading[:, 1] - step[:, 1] * heading[:, 0]) / larger
        is_similar = (first @ last[k] > 0.8) & (larger < 1.7 * np.minimum(sizes, sizes[k]))
        is_ahead = ((ends[:, 3] - ends[k, 3]) * heading).sum(1) > 0
        candidates = np.flatnonzero(is_similar & is_ahead & (drift < 0.35) & (gap > -0.5) & (gap < _WORD_GAP))
        if len(candidates):
            best = int(candidates[gap[candidates].argmin()])
            nearest[best] = min(nearest.get(best, (np.inf, k)), (float(gap[best]), k))
    following = {before: after for after, (_, before) in nearest.items()}
    lines, left = [word for word in words if word.kind != "row"], set(range(len(rows)))
    for start in sorted(left, key=nearest.__contains__):  # a ring of words has no first one, and comes last
        chain, at = [], start
        while at in left:
            left.remove(at)
            chain.append(rows[at].edges)
            at = following.get(at, -1)
        if chain:
            edges = np.concatenate(chain, axis=1)
            boxes = len(chain) > 1 and edges.shape[1] == 2 * len(chain)
            lines.append(TextPolygon(_merge_word_boxes(edges) if boxes else edges, "row"))
    return lines


def parse_polygons(
    regions: Iterable[tuple[np.ndarray, str, bool]], words: bool
) -> tuple[list[TextPolygon], list[np.ndarray]]:
    """The lines and the polygons to ignore, from each region's points, text and flag. `words` are joined into lines."""
    text_polygons, ignored = [], []
    for points, text, ignore in regions:
        if text_polygon := None if ignore else parse_polygon(points, text):
            text_polygons.append(text_polygon)
        else:
            ignored.append(np.asarray(points, np.float32))
    return join_words(text_polygons) if words else text_polygons, ignored
