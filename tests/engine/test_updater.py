"""Fused parameters are updated, stored and resumed like separate ones."""

import numpy as np
import paddle
import pytest

from ppocr.engine.optimizers import Adam, Momentum, Muon
from ppocr.engine.updater import Updater

pytestmark = pytest.mark.paddle

SHAPES = {
    "a.weight": [16, 8],
    "a.bias": [8],
    "b.weight": [4, 1, 3, 3],
    "b.bias": [4],
    "c.weight": [3, 5],
    "d": [300, 300],
}


def build_updater(optimizer, weights=None):
    rng = np.random.default_rng(0)
    parameters = {name: paddle.create_parameter(shape, "float32") for name, shape in SHAPES.items()}
    for name, parameter in parameters.items():
        parameter.set_value(weights[name].numpy() if weights else rng.standard_normal(SHAPES[name], np.float32))
    return Updater(optimizer, parameters, paddle.regularizer.L2Decay(0.1)), parameters


def take_step(updater, parameters, step):
    rng = np.random.default_rng(step)
    gradients = {id(p): rng.standard_normal(p.shape, np.float32).ravel() for p in parameters.values()}
    with paddle.no_grad():
        updater.update(paddle.to_tensor(np.concatenate([gradients[id(p)] for p in updater.parameters])), 0.01, step)


@pytest.mark.parametrize(
    ("optimizer_class", "settings"), [(Momentum, {}), (Adam, {"weight_decay": 0.5}), (Muon, {"weight_decay": 0.5})]
)
def test_fusing_preserves_weights_and_optimizer_state(optimizer_class, settings):
    seen = []

    class UnfusedOptimizer(optimizer_class):  # a subclass is given each parameter separately
        def update(self, name, *arguments):
            seen.append(name)
            super().update(name, *arguments)

    unfused, expected = build_updater(UnfusedOptimizer(**settings))
    take_step(unfused, expected, 1)
    assert seen == list(SHAPES)
    optimizer = optimizer_class(**settings)
    fused, parameters = build_updater(optimizer, expected)
    fused.restore_state(unfused.get_state())
    for step in (2, 3):
        take_step(unfused, expected, step)
        take_step(fused, parameters, step)
    assert len(optimizer.state) < len(unfused.get_state())
    for name in SHAPES:
        np.testing.assert_allclose(parameters[name].numpy(), expected[name].numpy(), atol=1e-6)
    assert fused.get_state().keys() == unfused.get_state().keys()
    for key, array in fused.get_state().items():
        np.testing.assert_allclose(array, unfused.get_state()[key], rtol=1e-5, atol=1e-6, strict=True)
