"""What a recognizer's export adds to the float graphs: the int8 graph, the confidence's calibration, the dictionary."""

import dataclasses
import logging
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ppocr.config.settings import Config
from ppocr.engine.int8 import quantize_graph
from ppocr.errors import ImageError, InputError
from ppocr.recognition.datasets import Limits, build_source
from ppocr.recognition.predictor import RecognitionPredictor
from ppocr.recognition.pruning import add_pruning
from ppocr.recognition.result import Result
from ppocr.recognition.spec import TextSpec
from ppocr.recognition.stage import RecognitionStage
from ppocr.recognition.transforms import Line
from ppocr.runtime import model_directory as files
from ppocr.runtime.backends import OnnxBackend
from ppocr.text.charset import mask_han_classes
from ppocr.text.confidence import Calibration
from ppocr.text.metrics import score_predictions

log = logging.getLogger(__name__)

_MAX_TRAINING_LINES, _MAX_HELD_OUT_LINES = 600, 1500  # at most, for a model of the default's input size
_SCALE_LINES = 200
_MAX_ACCURACY_DROP, _MIN_AGREEMENT = 0.005, 0.8


def sample_lines(config: Config, spec: TextSpec, limits: Limits) -> tuple[list[Line], list[Line]]:
    """Some of the training lines, and some of the evaluation lines. Data that is out of reach gives none."""
    rng, training, held_out = np.random.default_rng(0), [], []
    cost = max(math.prod(spec.preprocess.shape[1:]) / 10_000, 1)
    checks = logging.getLogger("ppocr.recognition.datasets")
    checks.setLevel(logging.WARNING)  # training has reported on this data already
    try:
        source = build_source(config.Train.dataset)
        source.prepare(dataclasses.replace(limits, max_rows=4 * _MAX_TRAINING_LINES))
        training = [
            source.load(int(key), rng) for key in rng.permutation(source.epoch(rng))[: int(_MAX_TRAINING_LINES / cost)]
        ]
    except InputError as error:
        log.warning("the training data cannot be read: %s", error)
    finally:
        checks.setLevel(logging.NOTSET)
    try:
        samples = build_source(config.Eval.dataset).read_rows().samples if config.Eval else []
        for index in rng.permutation(len(samples))[: int(_MAX_HELD_OUT_LINES / cost)]:
            try:
                held_out.append(Line(samples[index].load(), samples[index].text))
            except ImageError as error:
                log.warning("%s", error)
    except InputError as error:
        log.warning("the evaluation data cannot be read: %s", error)
    return training, held_out


def check_quantization_loss(float_texts: Sequence[str], int8_texts: Sequence[str], labels: Sequence[str]) -> str | None:
    """Compare the int8 graph's predictions with the float graph's.

    Returns:
        The reason to reject the int8 graph, or None if its loss is within `_MAX_ACCURACY_DROP` or sampling error.
    """
    rows = list(zip(float_texts, int8_texts, labels, strict=True))
    lost = sum(float_text == label != int8_text for float_text, int8_text, label in rows)
    gained = sum(int8_text == label != float_text for float_text, int8_text, label in rows)
    if lost - gained > max(_MAX_ACCURACY_DROP * len(labels), 2 * math.sqrt(lost + gained)):
        return f"it reads {lost - gained} fewer of {len(labels)} lines correctly"
    drop = score_predictions(float_texts, labels).similarity - score_predictions(int8_texts, labels).similarity
    if drop > _MAX_ACCURACY_DROP:
        return f"its edit similarity is {100 * drop:.1f} points lower"
    if (same := score_predictions(int8_texts, float_texts).strict) < _MIN_AGREEMENT:
        return f"it reads only {same:.0%} of lines as the float graph does"
    return None


def _read_lines(graph: Path, spec: TextSpec, lines: Sequence[Line]) -> list[Result]:
    return RecognitionPredictor(RecognitionStage(spec, OnnxBackend(graph))).read([line.image for line in lines])


def _add_int8(directory: Path, spec: TextSpec, training: Sequence[Line], held_out: Sequence[Line]) -> str | None:
    """Returns why the int8 graph is left out, if it is. Its scales come from training lines only."""
    if not training:
        return "there are no training lines to calibrate it on"
    preprocess, float_graph, int8_graph = spec.preprocess, directory / files.FLOAT_GRAPH, directory / files.INT8_GRAPH
    images = (preprocess.convert_color(line.image) for line in training[:_SCALE_LINES])
    quantize_graph(float_graph, int8_graph, map(preprocess.to_input_tensor, images))
    han = mask_han_classes(spec.characters)
    if spec.architecture["Head"]["name"] == "AdaptiveCTCHead" and han.any():
        add_pruning(int8_graph, han)
    lines = [*held_out, *training]
    float_texts = [result.text for result in _read_lines(float_graph, spec, lines)]
    int8_texts = [result.text for result in _read_lines(int8_graph, spec, lines)]
    reason = check_quantization_loss(float_texts, int8_texts, [line.text for line in lines])
    if reason:
        int8_graph.unlink()
    return reason


def finish_export(spec: TextSpec, directory: Path, training: Sequence[Line], held_out: Sequence[Line]) -> Calibration:
    """`training` lines set the int8 scales; `held_out` lines calibrate the confidence; both check the int8 graph."""
    reason = _add_int8(directory, spec, training, held_out)
    if reason:
        log.warning("the int8 graph is left out, because %s; the float graph will be used", reason)
    spec.charset.save(directory / files.DICTIONARY)
    results = _read_lines(directory / (files.FLOAT_GRAPH if reason else files.INT8_GRAPH), spec, held_out)
    correct = [result.text == line.text for result, line in zip(results, held_out, strict=True)]
    return spec.calibration.fit_to_lines([result.log_probability for result in results], correct)
