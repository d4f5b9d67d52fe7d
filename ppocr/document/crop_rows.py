"""Reading a crop through the page pipeline, and choosing between that result and the crop's as one line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np

from ppocr.document.crops import DEFAULT_CROP_OPTIONS
from ppocr.document.layout.analysis import analyze_layout
from ppocr.document.pipeline import OcrPipeline
from ppocr.document.stages.recognition import build_line
from ppocr.document.types import Line, Page
from ppocr.imaging.polygon import compute_angle, measure_polygon, rectify_crop
from ppocr.recognition.prediction import LinePrediction
from ppocr.recognition.result import Character, Result
from ppocr.text.options import DecodeOptions

_CONCATENATION_HEIGHT = 48  # pixels


@dataclass(frozen=True, kw_only=True)
class RowChoiceOptions:
    """When the rows replace the one-line result. A count is the expected number of correct characters."""

    min_count_ratio: float = 1.15  # to the one-line count
    min_count_gain: float = 0.7  # on top of that
    # A lone box thinner than this fraction of the crop needs only a higher confidence.
    max_small_line_fraction: float = 1.4 * DEFAULT_CROP_OPTIONS.min_line_fraction  # a box includes margins
    min_constrained_gain: float = 1  # in log probability, under a pattern or lexicon


_OPTIONS = RowChoiceOptions()


@dataclass(frozen=True)
class MultilineResult(Result):
    """A result whose text is that of `lines`, with a space or line break between them."""

    lines: Sequence[Line] = field(default=(), repr=False, compare=False)

    @property
    def characters(self) -> list[Character]:
        """A separator has no width, and lies at the end of the line before it."""
        characters: list[Character] = []
        for line in self.lines:
            if characters:
                _, top, right, bottom = characters[-1].box
                characters.append(Character(self.text[len(characters)], 1.0, (right, top, right, bottom)))
            for text, score, points in line.characters:
                x_values, y_values = zip(*points, strict=True)
                characters.append(Character(text, score, (min(x_values), min(y_values), max(x_values), max(y_values))))
        return characters


def read_rows(pipeline: OcrPipeline, image: np.ndarray, line_result: Result, options: DecodeOptions | None) -> Result:
    """Return the detected lines as one result, or `line_result` unless they hold clearly more text."""
    spans_rows = options is not None and (options.pattern is not None or options.lexicon is not None)
    if options and options.allow and not spans_rows:  # a crop's result obeys its constraint, whatever the cost
        recognition = replace(pipeline.options.recognition, max_constraint_cost=None)
        pipeline = replace(pipeline, options=replace(pipeline.options, recognition=recognition))
    boxes, _, rules = pipeline.read_image(image, None if spans_rows else options)
    boxes = [box for box in boxes if box.prediction and box.prediction.text.strip()]
    predictions = [box.prediction for box in boxes if box.prediction]
    if not boxes:
        return line_result
    image_size = image.shape[1], image.shape[0]
    lines = [build_line(box, (0, 0), image_size) for box in boxes]
    page = Page(analyze_layout(lines, rules, image_size), *image_size)
    if spans_rows:  # as on a number plate
        (result,) = pipeline.get_predictor().read([_concatenate_lines(image, page.lines)], options)
        if result.log_probability > line_result.log_probability + _OPTIONS.min_constrained_gain:
            return replace(result, hypotheses=())  # its frames are not positions in `image`
        return line_result
    longest_line = max(lines, key=lambda line: len(line.text))
    result = MultilineResult(
        page.text,
        math.prod(prediction.confidence for prediction in predictions),
        round(math.degrees(compute_angle(longest_line.polygon)) / 90) * 90 % 360,
        sum(prediction.log_probability for prediction in predictions),
        lines[0].alternatives if len(lines) == 1 else (),
        image_size=(image.shape[0], image.shape[1]),
        lines=page.lines,
    )
    return result if _is_improvement(result, predictions, line_result, _OPTIONS) else line_result


def _is_improvement(
    result: MultilineResult, predictions: list[LinePrediction], line_result: Result, options: RowChoiceOptions
) -> bool:
    count = sum(map(_estimate_correct_count, predictions))
    line_count = _estimate_correct_count(line_result)
    if count > options.min_count_ratio * line_count + options.min_count_gain:
        return True
    height, width = result.image_size
    _, thickness = measure_polygon(result.lines[0].polygon)
    is_small = thickness < options.max_small_line_fraction * (width if result.angle % 180 else height)
    return len(predictions) == 1 and is_small and result.confidence > line_result.confidence


def _estimate_correct_count(prediction: LinePrediction) -> float:
    length = len(prediction.text)
    return length * math.exp(prediction.log_probability / length) if length else 0


def _concatenate_lines(image: np.ndarray, lines: Sequence[Line]) -> np.ndarray:
    crops = [rectify_crop(image, line.polygon) for line in lines]
    widths = [math.ceil(_CONCATENATION_HEIGHT * crop.shape[1] / crop.shape[0]) for crop in crops]
    return np.hstack(
        [cv2.resize(crop, (width, _CONCATENATION_HEIGHT)) for crop, width in zip(crops, widths, strict=True)]
    )
