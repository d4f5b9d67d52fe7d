"""Learning from a larger model of ours, as well as from the labels."""

from pathlib import Path

import paddle
from paddle.nn import functional
from pydantic import NonNegativeFloat, PositiveFloat

from ppocr.config.registry import LOSSES
from ppocr.engine.checkpoint import load_checkpoint
from ppocr.engine.model import Model
from ppocr.errors import InputError
from ppocr.recognition.batching import TextBatch
from ppocr.recognition.losses import CTCLoss
from ppocr.recognition.spec import TextSpec


@LOSSES.register()
class DistillationLoss(CTCLoss):
    """CTC, plus `weight` times the divergence from the teacher's softened classes, summed over each line's steps."""

    def __init__(
        self, spec: TextSpec, teacher: Path, weight: NonNegativeFloat = 1, temperature: PositiveFloat = 2
    ) -> None:
        super().__init__()
        model = Model.from_checkpoint(load_checkpoint(teacher), teacher)
        for name in ("characters", "preprocess", "pixels_per_step"):
            if getattr(model.spec, name, None) != getattr(spec, name, None):
                raise InputError(f"{teacher}: a teacher must have the same {name} as its student")
        self._teacher, self._weight, self._temperature = model.network, weight, temperature

    def __call__(self, head: paddle.nn.Layer, features: paddle.Tensor, batch: TextBatch) -> paddle.Tensor:
        with paddle.no_grad():
            teacher_log_probabilities = functional.log_softmax(
                self._teacher(paddle.to_tensor(batch.images)) / self._temperature
            )
        student_log_probabilities = functional.log_softmax(head(features).astype("float32") / self._temperature)
        divergence = (
            teacher_log_probabilities.exp() * (teacher_log_probabilities - student_log_probabilities)
        ).sum() / len(batch.images)
        return super().__call__(head, features, batch) + divergence * (self._weight * self._temperature**2)
