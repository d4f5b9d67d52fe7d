"""One optimization step, and its state: the weights, their moving average, and the optimizer's accumulators."""

import contextlib
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import paddle

from ppocr.config.registry import LOSSES, OPTIMIZERS
from ppocr.config.settings import Config
from ppocr.engine.batching import Batch
from ppocr.engine.checkpoint import Arrays, Checkpoint
from ppocr.engine.model import Model
from ppocr.engine.ranks import Ranks
from ppocr.engine.updater import Updater
from ppocr.errors import InputError

_STEP_STREAM = 3  # the last item of a step's seed; `Batcher` uses 1 and 2


class StepResult(NamedTuple):
    loss: float  # the mean over all ranks' examples
    features: paddle.Tensor | None  # the head's input for the last batch, if that is a plain tensor
    rank_means: list[float]  # the mean over the ranks of each of `rank_values`


class Learner:
    """Trains `model` with the loss and the optimizer of `config`, in step with the other `ranks`."""

    def __init__(self, model: Model, config: Config, ranks: Ranks) -> None:
        self.model = model
        self._ranks = ranks
        self._settings = config.Global
        self._loss = LOSSES.build(config.Loss, spec=model.spec)
        optimizer = OPTIMIZERS.build({"name": config.Optimizer.name, **(config.Optimizer.model_extra or {})})
        self._clip_norm = config.Optimizer.clip_norm or math.inf
        self._use_amp = ranks.on_gpu and config.Global.use_amp and paddle.amp.is_bfloat16_supported()
        parameters = _select_trainable_parameters(model.network, config.Global.train_scope)
        l2_factor = config.Optimizer.regularizer.factor if config.Optimizer.regularizer else 0
        regularizer = paddle.regularizer.L2Decay(l2_factor) if l2_factor else None
        self._updater = Updater(optimizer, parameters, regularizer)
        self._state = model.network.state_dict()
        for tensor in self._state.values():  # equal seeds are not enough: random numbers differ between GPU models
            ranks.broadcast_(tensor)
        self._averages: dict[str, paddle.Tensor] = {}
        if config.Global.ema_decay:
            self._averages = {name: tensor.detach().clone() for name, tensor in self._state.items()}

    def set_training(self, batch_statistics: bool) -> None:
        """Enter training mode. Batch norms use running statistics if frozen, or if `batch_statistics` is false."""
        self.model.network.train()
        for layer in self.model.network.sublayers():
            if isinstance(layer, paddle.nn.BatchNorm2D) and (layer.weight.stop_gradient or not batch_statistics):
                layer.eval()

    def _accumulate_gradients(self, batch: Batch, rng: np.random.Generator) -> tuple[float, paddle.Tensor | None]:
        """Backpropagate the loss summed over `batch`. Returns that sum, and the head's input if it is a tensor."""
        targets = batch.apply_mixup(rng) if rng.random() < self._settings.mix_up else [(1.0, batch)]
        images = targets[0][1].images
        with paddle.amp.auto_cast(self._use_amp, dtype="bfloat16"):
            features = self.model.network.extract_features(paddle.to_tensor(images))
        if self._use_amp:  # the head and the loss run in full precision
            features = features.astype("float32")
        head = self.model.network.head
        losses = [self._loss(head, features, target) * (weight * len(images)) for weight, target in targets]
        loss = paddle.add_n(losses)
        loss.backward()
        return loss.item(), features.detach() if isinstance(features, paddle.Tensor) else None

    def _reduce_gradients(self, rank_values: Sequence[float]) -> tuple[paddle.Tensor, list[float]]:
        """Sum the gradients and average `rank_values` over the ranks, in one all-reduce, then clear the gradients.

        Returns:
            A flat tensor that starts with the summed gradients, and the means.
        """
        gradients = [
            paddle.zeros([parameter.size]) if parameter.grad is None else parameter.grad.flatten()
            for parameter in self._updater.parameters
        ]
        totals = self._ranks.all_reduce_(paddle.concat([*gradients, paddle.to_tensor(rank_values, "float32")]))
        self.model.network.clear_gradients(set_to_zero=False)
        means = totals[-len(rank_values) :].numpy() / self._ranks.world_size
        return totals, means.tolist()

    def train_step(
        self, batches: Sequence[Batch], step: int, learning_rate: float, rank_values: Sequence[float]
    ) -> StepResult:
        """Accumulate the gradients of `batches` on all ranks, and update the weights once.

        Args:
            batches: This rank's batches. Every rank must have the same number of examples.
            step: The step's number, from 1.
            learning_rate: For this step.
            rank_values: Numbers to average over the ranks, which are sent with the gradients.
        """
        rng = np.random.default_rng([self._settings.seed, step, self._ranks.rank, _STEP_STREAM])
        paddle.seed(int(rng.integers(2**31)))
        example_count = sum(len(batch.images) for batch in batches) * self._ranks.world_size
        loss = 0.0
        for batch in batches:
            batch_loss, features = self._accumulate_gradients(batch, rng)
            loss += batch_loss / example_count
        with paddle.no_grad():
            totals, means = self._reduce_gradients([loss * self._ranks.world_size, *rank_values])
            mean_loss, *rank_means = means
            gradient = totals[: -len(means)].reshape([1, -1])
            gradient_norm = math.sqrt(paddle.matmul(gradient, gradient, transpose_y=True).item()) / example_count
            if not math.isfinite(mean_loss + gradient_norm):
                raise InputError(
                    f"the loss or its gradient is not finite at step {step}: lower the learning rate. "
                    "The saved checkpoints are unchanged"
                )
            clip_factor = min(1, self._clip_norm / (gradient_norm + 1e-12))
            self._updater.update(totals.scale_(clip_factor / example_count), learning_rate, step)
            self._update_averages(step)
        return StepResult(mean_loss, features, rank_means)

    def _update_averages(self, step: int) -> None:
        decay = min(self._settings.ema_decay, step / (step + 10))  # lower at first, so the initial weights fade
        for name, average in self._averages.items():
            average.scale_(decay).add_(self._state[name] * (1 - decay))

    def _get_averaged_weights(self) -> Arrays:
        return {name: tensor.numpy() for name, tensor in self._averages.items()}

    def synchronize_norm_statistics(self) -> None:
        """Average the batch norms' running statistics over the ranks. No other state differs between ranks."""
        with paddle.no_grad():
            for tensors in (self._state, self._averages):
                for name, tensor in tensors.items():
                    if name.endswith(("._mean", "._variance")):
                        self._ranks.all_reduce_(tensor).scale_(1 / self._ranks.world_size)

    @contextlib.contextmanager
    def use_averaged_weights(self) -> Iterator[Model]:
        """Yield the model with the moving average as its weights, if there is one."""
        raw_weights = self.model.get_weights()
        self.model.set_weights(self._get_averaged_weights() or raw_weights, "the average")
        try:
            yield self.model
        finally:
            self.model.set_weights(raw_weights, "the model")

    def build_checkpoint(self, progress: dict[str, Any]) -> Checkpoint:
        """Return the state that resuming needs, with the trainer's `progress`."""
        raw_weights = self.model.get_weights()
        optimizer_state = self._updater.get_state()
        if self._averages:
            return Checkpoint(self.model.spec, self._get_averaged_weights(), raw_weights, optimizer_state, progress)
        return Checkpoint(self.model.spec, raw_weights, {}, optimizer_state, progress)

    def restore_checkpoint(self, checkpoint: Checkpoint, origin: object) -> None:
        """Load the state of `checkpoint`. `origin` names it in error messages."""
        self.model.set_weights(checkpoint.raw or checkpoint.weights, origin)
        self.model.spec = checkpoint.spec
        self._updater.restore_state(checkpoint.optimizer)
        for name, average in self._averages.items():
            average.set_value(checkpoint.weights[name])


def _select_trainable_parameters(network: paddle.nn.Layer, scope: re.Pattern[str] | None) -> dict[str, paddle.Tensor]:
    """Freeze the parameters whose names do not start with a match of `scope`, and return the others by name."""
    trainable = {}
    for name, parameter in network.named_parameters():
        if scope is not None and not scope.match(name):
            parameter.stop_gradient = True
        if not parameter.stop_gradient:
            trainable[name] = parameter
    if not trainable:
        raise InputError("Global.train_scope matches no parameter; names start with backbone, neck or head")
    return trainable
