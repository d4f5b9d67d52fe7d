"""From centerlines to regions: which way each line reads, and its outline with a margin."""

import math
import re
from collections.abc import Sequence

import numpy as np

from ppocr.detection.decoding import Centerline
from ppocr.detection.region import Region

_UPRIGHT = np.array([0, -1.0])
_UPRIGHT_VOTES = 3  # the belief that an image is upright counts as a confident line of this many characters
_PAGE_DIRECTION_WEIGHT = 0.6  # how far a line follows its page, against a confident prediction of its own
_MIN_TILT = 0.2  # thicknesses by which a line's end must leave its page's slope to keep a slope of its own
_MARK_REACH, _MARK_DEPTH = 0.6, 0.08  # box heights
_MARK_CONTRAST = 60  # gray levels


def expand_centerline(path: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Clockwise, from the top left of text that runs along `path`."""
    steps = path[1:] - path[:-1]
    along = steps if len(steps) == 1 else np.concatenate([steps[:1], steps[:-1] + steps[1:], steps[-1:]])
    up = along[:, ::-1] * (1, -1) * (sizes / 2 / np.maximum(np.hypot(*along.T), 1e-6))[:, None]
    return np.concatenate([path + up, (path - up)[::-1]])


def _estimate_page_up(centerlines: Sequence[Centerline]) -> np.ndarray:
    votes = _UPRIGHT_VOTES * _UPRIGHT + sum(line.up * min(line.length / line.thickness, 20) for line in centerlines)
    return votes / max(math.hypot(*votes), 1e-6)


def _align_to_page(centerlines: Sequence[Centerline]) -> list[Centerline]:
    """Straight lines that nearly share their page's slope are given it, since ascenders tilt a short kernel."""
    aligned, straight = list(centerlines), [k for k, line in enumerate(centerlines) if len(line.path) == 2]
    if not straight:
        return aligned
    paths = np.array([centerlines[k].path for k in straight]) @ (1, 1j)
    chords = paths[:, 1] - paths[:, 0]
    lengths = np.abs(chords) / [centerlines[k].thickness for k in straight]
    slopes = np.angle(chords**4) / 4  # from the nearest of level and plumb
    order = slopes.argsort()
    weights = np.cumsum(lengths[order] ** 2)
    page = slopes[order[np.searchsorted(weights, weights[-1] / 2)]]
    if abs(page) * lengths.max() < _MIN_TILT:  # a level box can be cut without resampling
        page = 0
    for k, path, chord, slope, length in zip(straight, paths, chords, slopes, lengths, strict=True):
        if abs(slope - page) * length < _MIN_TILT:
            ends = path.mean() + np.array([-0.5, 0.5]) * chord * np.exp(1j * (page - slope))
            aligned[k] = centerlines[k]._replace(path=np.stack([ends.real, ends.imag], axis=1))
    return aligned


def _create_region(line: Centerline, page_up: np.ndarray, margin: float) -> Region:
    path, sizes, size = line.path.copy(), line.thicknesses, line.thickness
    for end, inner in ((0, 1), (-1, -2)):
        step = path[end] - path[inner]
        path[end] += step * ((margin + 0.08) * size / max(math.hypot(*step), 1e-6))
    dx, dy = (path[-1] - path[0]).tolist()
    up_x, up_y = (line.up + _PAGE_DIRECTION_WEIGHT * page_up).tolist()
    as_row, as_column = up_x * dy - up_y * dx, -up_x * dx - up_y * dy
    # A line that lies across its page may be a column, or a row on its side: only its own characters can tell.
    line_up_x, line_up_y = line.up.tolist()
    is_column = abs(as_column) > abs(as_row) and abs(line_up_x * dx + line_up_y * dy) > abs(
        line_up_x * dy - line_up_y * dx
    )
    if (as_column if is_column else as_row) < 0:
        path, sizes = path[::-1], sizes[::-1]
    points = expand_centerline(path, sizes * (1 + 2 * margin))
    if is_column and len(points) == 4:
        points = points[[3, 0, 1, 2]]
    return Region(points.astype(np.float32), line.score)


def create_regions(centerlines: Sequence[Centerline], margin: float) -> list[Region]:
    """`margin` is added on every side, in thicknesses."""
    page_up = _estimate_page_up(centerlines)
    return [_create_region(line, page_up, margin) for line in _align_to_page(centerlines)]


def _measure_mark_width(beyond: np.ndarray) -> int:
    """How far a thin mark reaches into this gray strip from its left side, if it ends there and nothing follows."""
    if not beyond.size or int(beyond[:, 0].max()) - int(beyond[:, 0].min()) < _MARK_CONTRAST:
        return 0
    heights = (np.abs(beyond - float(beyond[0, -1])) > _MARK_CONTRAST).mean(0)
    width = int(np.count_nonzero(heights))
    return width + 2 if width < len(heights) and heights[:width].all() and heights.max() < 0.3 else 0


def _measure_mark_depth(below: np.ndarray) -> int:
    """The rows that a box must gain to end on background, if its foot grazes a mark. `below` starts at its last row."""
    mark = re.match(b"\0?\1+(?=\0)", (np.ptp(below, axis=1) > _MARK_CONTRAST).tobytes()) if below.size else None
    return mark.end() if mark else 0


def extend_to_edge_marks(region: Region, image: np.ndarray) -> Region:
    """Enlarge a level box whose end or foot cuts a mark, such as an underscore, too faint a sign for the network."""
    (left, top), (right, level), (_, bottom) = np.rint(region.points[:3]).clip(0).astype(int).tolist()
    if len(region.points) > 4 or top != level or left >= right:
        return region
    rows, extent_limit = image[top:bottom, :, 1], round(_MARK_REACH * (bottom - top))
    before, after = (
        _measure_mark_width(rows[:, :left][:, ::-1][:, :extent_limit]),
        _measure_mark_width(rows[:, right : right + extent_limit]),
    )
    below = image[max(bottom - 1, 0) : bottom + 2 + round(_MARK_DEPTH * (bottom - top)), left:right, 1]
    points = region.points.copy()
    points[2:, 1] += _measure_mark_depth(below)
    points[:, 0] += -before, after, after, -before
    return region._replace(points=points)
