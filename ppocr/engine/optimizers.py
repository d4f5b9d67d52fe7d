"""Optimizers whose state is keyed by each parameter's path in the network, so that any process can resume it."""

from typing import Annotated

import paddle
from pydantic import Field, NonNegativeFloat, PositiveFloat

from ppocr.config.registry import OPTIMIZERS

Decay = Annotated[float, Field(ge=0, lt=1)]

_NEWTON_SCHULZ_STEPS = 5
_NEWTON_SCHULZ_COEFFICIENTS = 3.4445, -4.775, 2.0315  # of the identity, the Gram matrix and its square


class Optimizer:
    """The base of every optimizer. `state` is saved in checkpoints, under keys of the form `parameter_name.slot`."""

    def __init__(self) -> None:
        self.state: dict[str, paddle.Tensor] = {}

    def update(self, name: str, parameter: paddle.Tensor, gradient: paddle.Tensor, rate: float, step: int) -> None:
        """Update `parameter` in place.

        Args:
            name: The parameter's path in the network.
            parameter: Its current value.
            gradient: Of the same shape.
            rate: The learning rate.
            step: The step's number, from 1.
        """
        raise NotImplementedError

    def accumulate(self, key: str, value: paddle.Tensor, decay: float) -> paddle.Tensor:
        """Multiply `state[key]` by `decay`, add `value`, and return it. It starts at zero."""
        if key not in self.state:
            self.state[key] = paddle.zeros_like(value)
        return self.state[key].scale_(decay).add_(value)


@OPTIMIZERS.register()
class Momentum(Optimizer):
    def __init__(self, momentum: Decay = 0.9) -> None:
        super().__init__()
        self.momentum = momentum

    def update(self, name: str, parameter: paddle.Tensor, gradient: paddle.Tensor, rate: float, step: int) -> None:
        velocity = self.accumulate(f"{name}.velocity", gradient, self.momentum)
        parameter.subtract_(velocity * rate)


@OPTIMIZERS.register("AdamW")
@OPTIMIZERS.register()
class Adam(Optimizer):
    """`weight_decay` is decoupled, and does not apply to biases or norms."""

    def __init__(
        self,
        beta1: Decay = 0.9,
        beta2: Decay = 0.999,
        epsilon: PositiveFloat = 1e-8,
        weight_decay: NonNegativeFloat = 0,
    ) -> None:
        super().__init__()
        self.beta1 = beta1
        self.beta2 = beta2
        self.epsilon = epsilon
        self.weight_decay = weight_decay

    def update(self, name: str, parameter: paddle.Tensor, gradient: paddle.Tensor, rate: float, step: int) -> None:
        if self.weight_decay and parameter.ndim > 1:
            parameter.scale_(1 - rate * self.weight_decay)
        parameter.subtract_(self.compute_update(name, gradient, rate, step))

    def compute_update(self, name: str, gradient: paddle.Tensor, rate: float, step: int) -> paddle.Tensor:
        """Return the tensor to subtract from the parameter `name`."""
        first_moment = self.accumulate(f"{name}.first", gradient, self.beta1)
        # The added constant keeps the moments of unseen classes above the denormal range, which is slow.
        squared = (gradient * gradient).scale_(1, 1e-30)
        second_moment = self.accumulate(f"{name}.second", squared, self.beta2)
        first_correction = (1 - self.beta1) / (1 - self.beta1**step)
        second_correction = (1 - self.beta2) / (1 - self.beta2**step)
        denominator = second_moment.sqrt().scale_(second_correction**0.5, self.epsilon)
        return (first_moment / denominator).scale_(rate * first_correction)


def orthogonalize_matrix(matrix: paddle.Tensor) -> paddle.Tensor:
    """Return the 2-D `matrix` with its singular values brought near 1 by Newton-Schulz iteration.

    The iteration runs on the Gram matrix of the short side, so the length of the long side barely affects its cost.
    """
    constant, linear, quadratic = _NEWTON_SCHULZ_COEFFICIENTS
    is_tall = matrix.shape[0] > matrix.shape[1]
    gram = paddle.matmul(matrix, matrix, transpose_x=is_tall, transpose_y=not is_tall)
    inverse_norm = paddle.rsqrt((matrix * matrix).sum() + 1e-24)
    gram = gram * inverse_norm**2
    scaled_identity = paddle.eye(len(gram)).scale_(constant)
    product = None
    for remaining_steps in reversed(range(_NEWTON_SCHULZ_STEPS)):
        factor = paddle.addmm(gram, gram, gram, beta=linear, alpha=quadratic).add_(scaled_identity)
        product = factor * inverse_norm if product is None else factor @ product
        if remaining_steps:
            gram = factor @ gram @ factor
    return paddle.matmul(matrix, product, transpose_y=True) if is_tall else product @ matrix


def _is_hidden_matrix(name: str, parameter: paddle.Tensor) -> bool:
    return parameter.ndim > 1 and min(parameter.shape[:2]) >= 8 and not name.startswith("head.")


@OPTIMIZERS.register()
class Muon(Adam):
    """Orthogonalized momentum for hidden matrices (Jordan et al. 2024), scaled to Adam's step; Adam for the rest.

    To fine-tune a model with thousands of classes, set `epsilon` near 0.002. Otherwise the small gradient of a class
    that is absent from the data is normalized to full-size steps, and the class is soon forgotten.
    """

    def __init__(
        self,
        momentum: Decay = 0.95,
        beta1: Decay = 0.9,
        beta2: Decay = 0.99,
        epsilon: PositiveFloat = 1e-8,
        weight_decay: NonNegativeFloat = 0,
    ) -> None:
        super().__init__(beta1, beta2, epsilon, weight_decay)
        self.momentum = momentum

    def compute_update(self, name: str, gradient: paddle.Tensor, rate: float, step: int) -> paddle.Tensor:
        if not _is_hidden_matrix(name, gradient):
            return super().compute_update(name, gradient, rate, step)
        velocity = self.accumulate(f"{name}.velocity", gradient, self.momentum)
        nesterov = (velocity * self.momentum).add_(gradient)
        matrix = nesterov.reshape([len(nesterov), -1])
        scale = rate * 0.2 * max(matrix.shape) ** 0.5
        return orthogonalize_matrix(matrix).scale_(scale).reshape(gradient.shape)


def is_elementwise(optimizer: Optimizer, name: str, parameter: paddle.Tensor) -> bool:
    """Whether `optimizer` updates each element of `parameter` independently. False for any user-defined subclass."""
    if type(optimizer) is Muon:
        return not _is_hidden_matrix(name, parameter)
    return type(optimizer) in (Momentum, Adam)
