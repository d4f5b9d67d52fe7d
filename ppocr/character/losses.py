"""The character classifier's loss."""

import numpy as np
import paddle
from paddle.nn import functional

from ppocr.character.spec import CharacterSpec
from ppocr.config.registry import LOSSES
from ppocr.config.settings import Fraction
from ppocr.recognition.batching import TextBatch
from ppocr.text.charset import BLANK


@LOSSES.register()
class CrossEntropyLoss:
    """For single characters. `smoothing` is the fraction of the target that is spread over all characters."""

    def __init__(self, spec: CharacterSpec, smoothing: Fraction = 0) -> None:
        if not isinstance(spec, CharacterSpec):
            raise ValueError("it needs the head ClassHead; lines are trained with CTCLoss")
        self._uniform_target = np.full(len(spec.charset), smoothing / len(spec.characters), np.float32)
        self._uniform_target[BLANK] = 0
        self._label_weight = 1 - smoothing

    def __call__(self, head: paddle.nn.Layer, features: paddle.Tensor, batch: TextBatch) -> paddle.Tensor:
        targets = np.tile(self._uniform_target, (len(batch.labels), 1, 1))
        targets[np.arange(len(targets)), 0, batch.labels[:, 0]] += self._label_weight
        log_probabilities = functional.log_softmax(head(features).astype("float32"))
        return -(log_probabilities * paddle.to_tensor(targets)).sum() / len(targets)
