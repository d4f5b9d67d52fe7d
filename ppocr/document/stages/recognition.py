"""The recognition stage: from text boxes to predictions, and from those to a page's lines."""

import math
from dataclasses import dataclass
from itertools import batched

import numpy as np

from ppocr.document.stages.boxes import MapTasks, TextBox
from ppocr.document.types import Line, Points, to_points
from ppocr.imaging.polygon import rectify_crop, rotate_polygon
from ppocr.recognition.inference import CACHE_GROUP_SIZE
from ppocr.recognition.prediction import LinePrediction
from ppocr.recognition.predictor import RecognitionPredictor
from ppocr.text.charset import is_han
from ppocr.text.options import DecodeOptions


@dataclass(frozen=True, kw_only=True)
class RecognitionOptions:
    """Settings of the recognition stage."""

    min_task_count: int = 12  # so that a page of few lines still uses several cores
    gpu_task_size: int = 256  # lines; only those of equal width share a batch
    # The log probability that an allow-list, pattern or lexicon may cost a line. Beyond it, the line does not match.
    # None keeps the constrained text at any cost.
    max_constraint_cost: float | None = math.log(1000)


def recognize_boxes(
    predictor: RecognitionPredictor,
    image: np.ndarray,
    boxes: list[TextBox],
    decode_options: DecodeOptions | None,
    options: RecognitionOptions,
    map_tasks: MapTasks = map,
) -> list[TextBox]:
    """Return `boxes` in order, each with a prediction. A box that has one already is not recognized again."""

    def recognize_task(indices: tuple[int, ...]) -> list[LinePrediction]:
        crops = [rectify_crop(image, boxes[index].polygon) for index in indices]
        return predictor.predict(crops, decode_options, try_rotations=not boxes[indices[0]].is_upright)

    pending = [index for index, box in enumerate(boxes) if box.prediction is None]
    task_size = min(len(pending) // options.min_task_count + 1, CACHE_GROUP_SIZE)
    if predictor.batch_size > 1:
        task_size = options.gpu_task_size
    upright_indices = [index for index in pending if boxes[index].is_upright]
    other_indices = [index for index in pending if not boxes[index].is_upright]
    tasks = [*batched(upright_indices, task_size), *batched(other_indices, task_size)]
    recognized = list(boxes)
    for indices, predictions in zip(tasks, map_tasks(recognize_task, tasks), strict=True):
        for index, prediction in zip(indices, predictions, strict=True):
            recognized[index] = boxes[index]._replace(prediction=_relax_constraint(prediction, predictor, options))
    return recognized


def _relax_constraint(
    prediction: LinePrediction, predictor: RecognitionPredictor, options: RecognitionOptions
) -> LinePrediction:
    """Return the unconstrained text of a line that does not match the constraint, since a page has all kinds."""
    unconstrained = prediction.unconstrained
    if unconstrained is None or options.max_constraint_cost is None:
        return prediction
    cost = unconstrained.log_probability - prediction.log_probability
    if prediction.text.strip() and cost <= options.max_constraint_cost:
        return prediction
    return LinePrediction.from_hypotheses(
        [unconstrained], predictor.spec.calibration, prediction.angle, prediction.geometry, None
    )


def is_vertical_text(prediction: LinePrediction) -> bool:
    """Whether the crop is a column of upright characters, not a rotated line."""
    return prediction.angle % 180 != 0 and any(map(is_han, prediction.unconstrained_text))


def build_line(box: TextBox, offset: tuple[int, int], page_size: tuple[int, int]) -> Line:
    """Convert a recognized box. `offset` is the position on the page of the image in which it was detected."""
    prediction = box.prediction
    assert prediction is not None
    is_vertical = is_vertical_text(prediction)
    polygon = rotate_polygon(box.polygon, prediction.angle)
    if is_vertical:
        polygon = rotate_polygon(polygon, 270)
    text = prediction.text.strip()
    start = prediction.text.index(text)
    return Line(
        text,
        prediction.confidence,
        to_page_points(polygon, offset, page_size),
        is_vertical,
        alternatives=prediction.alternatives,
        alignment=prediction.alignment[start : start + len(text)],
    )


def to_page_points(polygon: np.ndarray, offset: tuple[int, int], page_size: tuple[int, int]) -> Points:
    return to_points((polygon + offset).clip(0, page_size))
