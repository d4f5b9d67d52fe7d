"""The interface between the engine and a task. The engine has no other knowledge of lines, characters or pages."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import paddle

from ppocr import tasks
from ppocr.config.settings import Config
from ppocr.engine.batching import Batcher
from ppocr.engine.checkpoint import Arrays
from ppocr.engine.metric import Metric
from ppocr.errors import InputError
from ppocr.modeling.network import Network
from ppocr.runtime.spec import Spec

ForwardFunction = Callable[[np.ndarray], np.ndarray]  # N x C x H x W images to the exported graph's output


class Preview(NamedTuple):
    """The training log's metrics and example predictions for one batch."""

    metrics: dict[str, float]
    notes: list[str]


class Task[AnySpec: Spec](ABC):
    """A task is stateless. Its loss is the config's `Loss`, which is called as `loss(head, features, batch)`."""

    unit: str  # the plural name of an example, such as "lines"
    tolerance = 1e-6  # the absolute error allowed in an exported graph's output, in addition to 1% relative

    # The model

    @abstractmethod
    def matches_config(self, config: Config) -> bool:
        """Whether `config` belongs to this task."""

    @abstractmethod
    def build_model(self, config: Config, initial_spec: Any) -> tuple[AnySpec, Network]:
        """Return a spec and an untrained network. `initial_spec` is that of the initial checkpoint, or None."""

    @abstractmethod
    def build_network(self, spec: AnySpec) -> Network:
        """Return the untrained network that `spec` describes."""

    def adapt_weights(self, spec: AnySpec, old_spec: Any, weights: Arrays) -> tuple[AnySpec, Arrays]:
        """Adapt the `weights` of a model with `old_spec` to initialize a model with `spec`."""
        return spec, weights

    def reconcile_spec(self, config: Config, spec: AnySpec, overridden_keys: Collection[str]) -> AnySpec:
        """Return a trained model's `spec`, updated with the adjustable settings that `config` states.

        `overridden_keys` are the config keys that were given on the command line.

        Raises:
            ValueError: If `config` contradicts the model. The message is the name of the setting.
        """
        return spec

    # Training and evaluation

    @abstractmethod
    def build_batcher(self, config: Config, spec: AnySpec, rank: int, rank_count: int) -> Batcher:
        """Return the source of training batches for `rank`."""

    def preview_batch(self, spec: AnySpec, outputs: np.ndarray, batch: Any) -> Preview:
        """Summarize `outputs`, the head's output for the training `batch`, for the log."""
        return Preview({}, [])

    @abstractmethod
    def load_validation_set(self, dataset: Mapping[str, Any]) -> Sequence[Any]:
        """Return the examples of `dataset`, a config's `Eval.dataset`."""

    @abstractmethod
    def build_predictor(self, spec: AnySpec, forward: ForwardFunction) -> Any:
        """Return the task's predictor, with `forward` instead of an exported graph."""

    @abstractmethod
    def evaluate(self, predictor: Any, examples: Sequence[Any]) -> Metric:
        """Score `predictor` on `examples`, a shard of the validation set, which may be empty."""

    # Export

    def build_export_graph(self, network: Network) -> paddle.nn.Layer:
        """Return the layer to export: `network` and its final activation."""
        return network

    @abstractmethod
    def get_input_shape(self, spec: AnySpec) -> list[int | None]:
        """Return N, C, H and W of the graph's input, with None for a dynamic axis."""

    @abstractmethod
    def get_probe_shapes(self, spec: AnySpec) -> list[tuple[int, int, int, int]]:
        """Return the input shapes at which the exported graphs are compared with the network."""

    @abstractmethod
    def finish_export(self, spec: AnySpec, directory: Path, config: Config | None) -> AnySpec:
        """Add task-specific files, such as the int8 graph, to `directory`, which already holds the float graphs.

        `config` names the calibration data, if there is any. Returns the spec to store.
        """


def get_task(name: str) -> Task:
    return tasks.get_task_class(name)()


def find_task(config: Config) -> Task:
    """Return the first task that matches `config`."""
    return next(task for task in map(get_task, tasks.TASK_NAMES) if task.matches_config(config))


def load_eval_examples(task: Task, dataset: Mapping[str, Any]) -> Sequence[Any]:
    """Return the examples of `dataset`, a config's `Eval.dataset`, or raise `InputError` if there are none."""
    examples = task.load_validation_set(dataset)
    if not examples:
        raise InputError("Eval.dataset has no rows")
    return examples
