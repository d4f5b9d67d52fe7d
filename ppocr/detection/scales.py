"""Choosing the scales at which the network runs, and taking each line from the scale that resolves it best.

The first scale is small. It finds large text, and tells where there is smaller text and how small it is. A higher
resolution follows only there.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from ppocr.detection import maps
from ppocr.detection.decoding import Centerline
from ppocr.detection.matching import PolygonIndex, compute_coverage
from ppocr.detection.outlines import expand_centerline
from ppocr.detection.tiling import ScaleResult, TiledInference

_FIRST_PIXELS = 100_000
_MIN_FIRST_SCALE = 1 / 3  # at which a line of 8 pixels still registers as text
_SNAP_SCALE = 0.8  # from here the image's own scale is used, which needs no resampling
_MAX_SCALE = 2

# The thickness of a line in the scaled image, in pixels.
_TINY_THICKNESS = 7  # under which the image is enlarged
_TARGET_THICKNESS = 13  # what a finer scale aims at
_LARGE_THICKNESS = 20  # from which no finer scale does better
_HUGE_THICKNESS = 64  # from which a coarser scale may do better

_MIN_TINY_FRACTION = 0.2  # of the characters, for the image to be enlarged
_MIN_TEXT_AREA = 20_000  # pixels; less text gives its thickness poorly, and costs little at the image's own scale
_MIN_DOCUMENT_COVERAGE = 0.15  # the fraction of a document's page that small text covers
_MAX_EXTRA_BLOCKS = 30  # blocks that are not uniform and show no text are run too, if they are so few

_MIN_LARGE_SCORE = 0.75  # for a line of a coarse scale to take precedence
_MAX_COVERAGE = 0.4  # the fraction of a line that others cover, from which it duplicates them
_MIN_THICKNESS_RATIO, _MIN_SEPARATE_LENGTH, _MIN_SEPARATE_SCORE = 3, 3, 0.85


def _compute_quantile(values: ArrayLike, fraction: float) -> float:
    """NumPy's own takes 6 ms to import."""
    ordered = np.sort(values)
    return float(ordered[int(fraction * len(ordered))])


def _select_thinner_cells(result: ScaleResult, thickness: float) -> np.ndarray:
    """The text cells of lines under `thickness` scaled pixels."""
    return result.text_cells[result.text_cells[:, 2] * result.scale < thickness]


def _run_finer_scale(inference: TiledInference, first: ScaleResult) -> ScaleResult | None:
    small = _select_thinner_cells(first, _TARGET_THICKNESS)
    points = _select_thinner_cells(first, 1.3 * _LARGE_THICKNESS)[:, :2]
    area = len(points) * (maps.CELL / first.scale) ** 2
    if 0 < area < _MIN_TEXT_AREA:
        scale = 1.0
    elif len(small):
        scale = max(_TARGET_THICKNESS / _compute_quantile(small[:, 2], 0.25), 1.4 * first.scale)
        scale = scale if scale < _SNAP_SCALE else 1
    else:
        return None
    nonuniform = inference.select_nonuniform_blocks(scale)
    if area > _MIN_DOCUMENT_COVERAGE * inference.width * inference.height:
        return inference.run_scale(scale, nonuniform)
    mask = inference.select_blocks_at(scale, points)
    # A lone mark, such as a page number, may not register at the first scale.
    extra = nonuniform & ~inference.select_blocks_at(scale, first.text_cells[:, :2])
    if extra.sum() <= _MAX_EXTRA_BLOCKS:
        mask |= extra
    result = inference.run_scale(scale, mask)
    # Small text that runs on beyond the mask did not register at the first scale, so there may be more.
    return inference.run_scale(scale, nonuniform) if result.min_cut_thickness * scale < _TARGET_THICKNESS else result


def _run_enlarged_scale(inference: TiledInference, finest: ScaleResult) -> ScaleResult | None:
    """Enlarging costs most, so it depends on lines that were decoded, and on enough of them."""
    tiny = [line for line in finest.centerlines if line.thickness * finest.scale < _TINY_THICKNESS]
    if _count_characters(tiny) <= _MIN_TINY_FRACTION * _count_characters(finest.centerlines):
        return None
    scale = min(_TARGET_THICKNESS / _compute_quantile([line.thickness for line in tiny], 0.5), _MAX_SCALE)
    points = _select_thinner_cells(finest, 1.3 * _LARGE_THICKNESS)[:, :2]
    return inference.run_scale(scale, inference.select_blocks_at(scale, points))


def _count_characters(lines: list[Centerline]) -> float:
    return sum(line.length / line.thickness for line in lines)


def _needs_coarser_scale(inference: TiledInference, results: list[ScaleResult]) -> bool:
    coarsest = results[0]
    if min(inference.width, inference.height) * coarsest.scale <= _HUGE_THICKNESS:
        return False
    has_huge_text = (coarsest.text_cells[:, 2] * coarsest.scale > 0.75 * _HUGE_THICKNESS).any()
    return bool(has_huge_text) or not any(result.centerlines for result in results)


def run_scales(inference: TiledInference) -> list[ScaleResult]:
    """Run the network at each scale that the image needs. The results are in order of increasing scale."""
    scale = max(math.sqrt(_FIRST_PIXELS / (inference.width * inference.height)), _MIN_FIRST_SCALE)
    if scale >= _SNAP_SCALE:
        results = [inference.run_scale(1)]
    else:
        results = [inference.run_scale(scale, min_thickness=_TARGET_THICKNESS)]
        if finer := _run_finer_scale(inference, results[0]):
            results.append(finer)
    if enlarged := _run_enlarged_scale(inference, results[-1]):
        results.append(enlarged)
    while _needs_coarser_scale(inference, results):
        results.insert(0, inference.run_scale(results[0].scale / 3, min_thickness=_TARGET_THICKNESS))
    return results


def merge_scales(results: list[ScaleResult]) -> list[Centerline]:
    """Take a large line from the coarsest scale that shows it as large, and any other from the finest."""
    *coarser, finest = results
    large = [
        [line for line in _select_thicker_lines(result, _LARGE_THICKNESS) if line.score > _MIN_LARGE_SCORE]
        for result in coarser
    ]
    others = [_select_thicker_lines(result, _TARGET_THICKNESS) for result in reversed(coarser)]
    kept: list[Centerline] = []
    for group in (*large, finest.centerlines, *others):
        kept += _drop_duplicates(group, kept) if kept and group else group
    return kept


def _select_thicker_lines(result: ScaleResult, thickness: float) -> list[Centerline]:
    return [line for line in result.centerlines if line.thickness * result.scale >= thickness]


def _drop_duplicates(lines: list[Centerline], kept: list[Centerline]) -> list[Centerline]:
    polygons = [expand_centerline(line.path, line.thicknesses) for line in kept]
    index, distinct = PolygonIndex(polygons), []
    for line in lines:
        polygon = expand_centerline(line.path, line.thicknesses)
        overlapping = [polygons[k] for k in index.find_near(polygon) if not _is_separate_text(line, kept[k])]
        if not overlapping or compute_coverage(polygon, overlapping) < _MAX_COVERAGE:
            distinct.append(line)
    return distinct


def _is_separate_text(line: Centerline, larger: Centerline) -> bool:
    """Whether `line` is text of its own even inside `larger`, and not part of one of its characters.

    `larger` may be a watermark over it, or a block of small text that a coarse scale took for one line.
    """
    if larger.thickness < _MIN_THICKNESS_RATIO * line.thickness:
        return False
    return line.length >= _MIN_SEPARATE_LENGTH * line.thickness or line.score >= _MIN_SEPARATE_SCORE
