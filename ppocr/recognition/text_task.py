"""What the tasks that turn a crop into text have in common: a dictionary, labelled crops, and their scores."""

import logging
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import paddle

from ppocr.config.settings import Config
from ppocr.data.sample import LabelSet, Problem, Sample
from ppocr.engine.checkpoint import Arrays
from ppocr.engine.task import ForwardFunction, Preview, Task
from ppocr.errors import InputError
from ppocr.modeling.network import Network, resolve_architecture
from ppocr.recognition import export
from ppocr.recognition.batching import TextBatch
from ppocr.recognition.configs import get_config_charset, get_config_preprocess
from ppocr.recognition.datasets import Limits, build_source
from ppocr.recognition.metric import RecognitionMetric
from ppocr.recognition.predictor import RecognitionPredictor
from ppocr.recognition.scoring import Evaluation
from ppocr.recognition.spec import TextSpec
from ppocr.recognition.stage import RecognitionStage
from ppocr.text.charset import BLANK, mask_han_classes
from ppocr.text.ctc import decode_best_path

log = logging.getLogger(__name__)


def build_spec_fields(config: Config, start: object) -> dict[str, Any]:
    """The fields of a `TextSpec`. A config without a dictionary takes that of the model that it starts from."""
    charset = get_config_charset(config) or (start.charset if isinstance(start, TextSpec) else None)
    if not charset:
        raise InputError("Global.character_dict_path is needed to train from scratch")
    return {
        "architecture": resolve_architecture(config.Architecture.dump_components()),
        "preprocess": get_config_preprocess(config),
        "word_prior": config.PostProcess.word_prior,
        "characters": "".join(charset.characters),
    }


def count_output_steps(network: Network, channels: int, height: int, width: int) -> int:
    """The length of the sequence that an input of this size gives, found by running the network."""
    network.eval()
    try:
        return network(paddle.zeros([1, channels, height, width])).shape[1]
    except ValueError as error:
        raise InputError(f"this Architecture cannot take images {height} high") from error


def _average_classes(parameter: np.ndarray, old: TextSpec, new: TextSpec) -> np.ndarray:
    """For each new class, the mean of the old ones of its kind: an adaptive head scores Han characters apart."""
    han, characters = mask_han_classes(old.characters)[1:], parameter[..., 1:]
    means = (characters[..., kind if kind.any() else ~kind].mean(-1, keepdims=True) for kind in (han, ~han))
    return np.where(mask_han_classes(new.characters), *means)


class TextTask[AnyTextSpec: TextSpec](Task[AnyTextSpec]):
    unit = "lines"

    def build_network(self, spec: TextSpec) -> Network:
        return Network(
            spec.architecture, spec.preprocess.channels, classes=len(spec.charset), characters=spec.characters
        )

    def adapt_weights(self, spec: AnyTextSpec, old: object, weights: Arrays) -> tuple[AnyTextSpec, Arrays]:
        """Classes carry over by character, and new ones start too weak to be read."""
        if not isinstance(old, TextSpec):
            return spec, weights
        source = np.array([BLANK, *(old.charset.index.get(character, -1) for character in spec.characters)])
        log.info("%d of %d characters are new", (source < 0).sum(), len(spec.characters))
        carried = dict(weights)
        for name, array in weights.items():
            if name.startswith("head.") and array.shape[-1] == len(old.charset):
                carried[name] = np.where(source < 0, _average_classes(array, old, spec), array[..., source])
        return spec.replace_fields(calibration=old.calibration), carried

    def reconcile_spec(self, config: Config, spec: AnyTextSpec, typed: Collection[str]) -> AnyTextSpec:
        path = config.Global.character_dict_path
        # The dictionary's file need not have come along with the run, unless it was just typed.
        is_available = "Global.character_dict_path" in typed or not path or path.exists()
        if is_available and get_config_charset(config) not in (None, spec.charset):
            raise ValueError("dictionary")
        if get_config_preprocess(config) != spec.preprocess:
            raise ValueError("preprocessing")
        if "word_prior" in config.PostProcess.model_fields_set:
            return spec.replace_fields(word_prior=config.PostProcess.word_prior)
        return spec

    def get_limits(self, config: Config, spec: TextSpec) -> Limits:
        lower_case = config.Global.character_type == "en"
        return Limits(spec.charset, spec.preprocess, config.Global.max_text_length, lower_case)

    def preview_batch(self, spec: TextSpec, outputs: np.ndarray, batch: TextBatch) -> Preview:
        predictions = [spec.charset.decode(decode_best_path(logits).classes) for logits in outputs]
        metric = RecognitionMetric()
        metric.update(predictions, batch.texts)
        scores = metric.compute()
        notes = [f"{label!r} read as {text!r}" for label, text in zip(batch.texts[:2], predictions, strict=False)]
        return Preview({name: scores[name] for name in ("acc", "cer", "empty")}, notes)

    def load_validation_set(self, dataset: Mapping[str, Any]) -> list[Sample | Problem]:
        labels = build_source(dataset).read_rows()
        return [*labels.samples, *labels.problems] if labels.samples else []

    def build_predictor(self, spec: TextSpec, run: ForwardFunction) -> RecognitionPredictor:
        return RecognitionPredictor(RecognitionStage(spec, run, batch_size=32))

    def evaluate(self, predictor: RecognitionPredictor, examples: Sequence[Sample | Problem]) -> RecognitionMetric:
        samples = [example for example in examples if isinstance(example, Sample)]
        problems = [example for example in examples if isinstance(example, Problem)]
        evaluation = Evaluation.from_predictor(predictor, LabelSet(samples, problems, ""))
        metric = RecognitionMetric()
        metric.update(evaluation.predictions, evaluation.truths)
        metric.unreadable = evaluation.list_unreadable()
        return metric

    def build_export_graph(self, network: Network) -> paddle.nn.Layer:
        """Gives N x T x classes probabilities."""
        return paddle.nn.Sequential(network, paddle.nn.Softmax())

    def get_input_shape(self, spec: TextSpec) -> list[int | None]:
        return [None, *spec.preprocess.shape[:2], None]

    def finish_export(self, spec: AnyTextSpec, directory: Path, config: Config | None) -> AnyTextSpec:
        training, held_out = export.sample_lines(config, spec, self.get_limits(config, spec)) if config else ([], [])
        return spec.replace_fields(calibration=export.finish_export(spec, directory, training, held_out))
