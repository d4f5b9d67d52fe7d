"""Building networks, and comparing the CPU kernels with Paddle's operations."""

import platform

import numpy as np
import paddle
import pytest
from support import ROOT

from ppocr.config.loading import load_config
from ppocr.engine.model import Model
from ppocr.modeling import kernels
from ppocr.runtime.cpu import read_cpu_features as cpu_features

# By the platform alone, so that a Paddle without oneDNN fails these tests.
SUPPORTED = (platform.system(), platform.machine()) == ("Linux", "x86_64") and "avx2" in cpu_features()
needs_kernels = pytest.mark.skipif(not SUPPORTED, reason="the kernels are for x86-64 Linux with AVX2")


def build_model(name, *overrides):
    config = load_config(ROOT / f"configs/rec/{name}.yml", overrides)
    config.Global.character_dict_path = ROOT / config.Global.character_dict_path
    paddle.seed(0)
    return Model.from_config(config)


def count_parameters(layer):
    return sum(int(p.size) for p in layer.parameters() if not p.stop_gradient)


def assert_same_gradients(layer, forward, x, tolerance=2e-4, approximate=False):
    """Compare the output and gradients of `forward(x)` under the CPU kernels with those of Paddle's operations."""

    def compute_gradients():
        layer.set_state_dict(start)
        layer.clear_gradients(set_to_zero=False)
        source = paddle.to_tensor(x, stop_gradient=False)
        y = forward(source)
        (y * paddle.to_tensor(np.random.default_rng(1).normal(size=y.shape), "float32")).sum().backward()
        state = [p if p.stop_gradient else p.grad for p in layer.parameters()]
        return [tensor.numpy() for tensor in (y, source.grad, *state)]

    start = {name: tensor.numpy() for name, tensor in layer.state_dict().items()}
    expected = compute_gradients()
    with kernels.use_cpu_kernels(approximate):
        assert kernels.mode.enabled
        for actual, reference_value in zip(compute_gradients(), expected, strict=True):
            assert np.linalg.norm(actual - reference_value) <= tolerance * np.linalg.norm(reference_value) + 1e-5


def sample_noise(*shape):
    paddle.seed(0)
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)
