"""A network together with its spec."""

import contextlib
import logging
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import paddle

from ppocr.config.paddleocr import check_dictionary_path
from ppocr.config.settings import Config
from ppocr.engine.checkpoint import Arrays, Checkpoint
from ppocr.engine.task import Task, find_task, get_task
from ppocr.errors import InputError
from ppocr.modeling.kernels import use_cpu_kernels
from ppocr.modeling.network import Network
from ppocr.runtime.spec import Spec

log = logging.getLogger(__name__)


@dataclass
class Model[AnySpec: Spec]:
    spec: AnySpec
    network: Network

    @classmethod
    def from_config(cls, config: Config, initial_spec: Spec | None = None) -> Self:
        """Build an untrained model. `initial_spec` supplies what `config` omits, such as the dictionary."""
        check_dictionary_path(config.Global)
        model = cls(*find_task(config).build_model(config, initial_spec))
        model.network.eval()
        return model

    @classmethod
    def from_checkpoint(cls, checkpoint: Checkpoint, origin: object) -> "Model[Any]":
        """Build the model that `checkpoint` describes, with its weights. `origin` names it in error messages."""
        model = Model(checkpoint.spec, get_task(checkpoint.spec.task).build_network(checkpoint.spec))
        model.set_weights(checkpoint.weights, origin)
        model.network.eval()
        return model

    @property
    def task(self) -> Task[AnySpec]:
        return get_task(self.spec.task)

    def get_weights(self) -> Arrays:
        return {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}

    def set_weights(self, weights: Mapping[str, np.ndarray], origin: object) -> None:
        """Load all of `weights`, or raise `InputError` naming `origin`. Paddle's loader would skip mismatches."""
        state = self.network.state_dict()
        for name in (*state, *weights):
            actual = tuple(weights[name].shape) if name in weights else "absent"
            expected = tuple(state[name].shape) if name in state else "absent"
            if actual != expected:
                raise InputError(
                    f"{origin} does not fit this Architecture: {name} is {actual} there and {expected} here"
                )
        for name, tensor in state.items():
            tensor.set_value(weights[name])

    def load_pretrained(self, checkpoint: Checkpoint, origin: object) -> None:
        """Initialize the weights from `checkpoint`, as adapted by the task. `origin` names it in messages."""
        log.info("starting from %s", origin)
        self.spec, weights = self.task.adapt_weights(self.spec, checkpoint.spec, checkpoint.weights)
        self.set_weights(weights, origin)

    def run(self, images: np.ndarray) -> np.ndarray:
        """Return the output that the exported graph would give for N x C x H x W `images`."""
        with paddle.no_grad():
            return self.task.build_export_graph(self.network)(paddle.to_tensor(images)).numpy()

    @contextlib.contextmanager
    def open_predictor(self) -> Iterator[Any]:
        """Yield the task's predictor, backed by the Paddle network in full precision."""
        self.network.eval()
        with use_cpu_kernels():
            yield self.task.build_predictor(self.spec, self.run)
