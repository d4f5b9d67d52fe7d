"""Applying a flat gradient to a network's parameters, in few operations.

Dispatching an operation costs the host some microseconds, during which a GPU is idle. So small parameters that the
optimizer updates elementwise are fused into one tensor for the update.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np
import paddle

from ppocr.engine.checkpoint import Arrays
from ppocr.engine.optimizers import Optimizer, is_elementwise

_MAX_FUSED_SIZE = 2**16  # elements; on a CPU, copying a larger parameter costs more than fusing it saves


class _ParameterGroup:
    """Parameters that the optimizer updates as one tensor, under the first one's name."""

    def __init__(self, members: dict[str, paddle.Tensor], default_regularizer: Any) -> None:
        self.members = members
        self.name, first = next(iter(members.items()))
        self.regularizer = first.regularizer or default_regularizer
        self.shapes = [parameter.shape for parameter in members.values()]
        self.sizes = [int(parameter.size) for parameter in members.values()]
        self.size = sum(self.sizes)
        self.is_fused = len(members) > 1
        if not self.is_fused:
            self.shape = first.shape
        elif first.ndim > 1:
            self.shape = [1, self.size]  # two axes, so that the optimizer still distinguishes weights from biases
        else:
            self.shape = [self.size]

    def update(self, optimizer: Optimizer, gradient: paddle.Tensor, learning_rate: float, step: int) -> None:
        parameters = list(self.members.values())
        gradient = gradient.reshape(self.shape)
        tensor = parameters[0]
        if self.is_fused:
            tensor = paddle.concat([parameter.flatten() for parameter in parameters]).reshape(self.shape)
        if self.regularizer:
            block = paddle.static.default_main_program().global_block()
            gradient = gradient + self.regularizer(tensor, gradient, block)
        optimizer.update(self.name, tensor, gradient, learning_rate, step)
        if self.is_fused:
            parts = tensor.flatten().split(self.sizes)
            for parameter, part, shape in zip(parameters, parts, self.shapes, strict=True):
                parameter.copy_(part.reshape_(shape), False)


class Updater:
    """Applies `optimizer` to `parameters`. `regularizer` is the default for parameters that have none."""

    def __init__(self, optimizer: Optimizer, parameters: Mapping[str, paddle.Tensor], regularizer: Any) -> None:
        grouped: dict[object, dict[str, paddle.Tensor]] = defaultdict(dict)
        for name, parameter in parameters.items():
            is_small = parameter.size <= _MAX_FUSED_SIZE
            can_fuse = is_small and not parameter.regularizer and is_elementwise(optimizer, name, parameter)
            is_weight = parameter.ndim > 1
            group_key = is_weight if can_fuse else name
            grouped[group_key][name] = parameter
        self._optimizer = optimizer
        self._groups = [_ParameterGroup(members, regularizer) for members in grouped.values()]
        self._fused_groups = [group for group in self._groups if group.is_fused]
        self.parameters = [parameter for group in self._groups for parameter in group.members.values()]

    def update(self, gradient: paddle.Tensor, learning_rate: float, step: int) -> None:
        """Update the parameters. `gradient` is 1-D, in the order of `self.parameters`; trailing values are ignored."""
        start = 0
        for group in self._groups:
            group.update(self._optimizer, gradient[start : start + group.size], learning_rate, step)
            start += group.size

    def get_state(self) -> Arrays:
        """Return the optimizer's accumulators, with those of fused groups split by parameter."""
        state = {key: tensor.numpy() for key, tensor in self._optimizer.state.items()}
        for group in self._fused_groups:
            for slot in _list_slots(state, group.name):
                parts = np.split(state[group.name + slot].ravel(), np.cumsum(group.sizes)[:-1])
                for name, part, shape in zip(group.members, parts, group.shapes, strict=True):
                    state[name + slot] = part.reshape(shape)
        return state

    def restore_state(self, state: Arrays) -> None:
        """Load a `state` that `get_state` returned."""
        state = dict(state)
        for group in self._fused_groups:
            for slot in _list_slots(state, group.name):
                parts = [state.pop(name + slot).ravel() for name in group.members]
                state[group.name + slot] = np.concatenate(parts).reshape(group.shape)
        self._optimizer.state = {key: paddle.to_tensor(array) for key, array in state.items()}


def _list_slots(state: Arrays, name: str) -> list[str]:
    """Return the key suffixes, such as `.velocity`, of the accumulators of the parameter `name`."""
    return [key.removeprefix(name) for key in state if key.rpartition(".")[0] == name]
