"""One optimization step, compared with its expected arithmetic."""

import numpy as np
import paddle
import pytest
from support import create_tiny_config

from ppocr.engine.learner import Learner
from ppocr.engine.model import Model
from ppocr.engine.ranks import Ranks
from ppocr.recognition.batching import TextBatch

pytestmark = pytest.mark.paddle

PLAIN_DESCENT = "Optimizer={name: Momentum, momentum: 0}"
IMAGES, TEXTS = np.random.default_rng(0).standard_normal((4, 1, 32, 48), np.float32), ["1", "23", "456", ""]


def build_learner(directory, *overrides):
    config = create_tiny_config(directory, PLAIN_DESCENT, *overrides)[1]
    paddle.seed(0)
    learner = Learner(Model.from_config(config), config, Ranks(False))
    learner.set_training(batch_statistics=False)
    return learner


def flatten_weights(weights):
    return np.concatenate([array.ravel() for array in weights.values()])


def compute_weight_update(learner, parts=(slice(4),), step=1, rate=0.01):
    """Return the change of the weights after one step on `parts`, slices of the batch."""
    before, charset = flatten_weights(learner.model.get_weights()), learner.model.spec.charset
    learner.train_step([TextBatch.from_texts(IMAGES[part], TEXTS[part], charset) for part in parts], step, rate, [])
    return flatten_weights(learner.model.get_weights()) - before


def test_accumulating_unequal_batches_equals_one_batch(tmp_path):
    expected = compute_weight_update(build_learner(tmp_path))
    assert np.abs(expected).max() > 1e-3
    assert compute_weight_update(build_learner(tmp_path), (slice(1), slice(1, 4))) == pytest.approx(expected, abs=1e-5)


def test_clipping_scales_only_gradients_above_limit(tmp_path):
    unclipped = compute_weight_update(build_learner(tmp_path))
    norm = np.linalg.norm(unclipped) / 0.01
    assert compute_weight_update(build_learner(tmp_path, f"Optimizer.clip_norm={norm / 4}")) == pytest.approx(
        unclipped / 4, abs=1e-6
    )
    assert compute_weight_update(build_learner(tmp_path, f"Optimizer.clip_norm={norm * 2}")) == pytest.approx(
        unclipped, abs=1e-6
    )


def test_parameter_l2_factor_overrides_default(tmp_path):
    plain = build_learner(tmp_path)
    decayed = build_learner(tmp_path, "Optimizer.regularizer.factor=2", "Architecture.Head.fc_decay=5")
    start = plain.model.get_weights()
    compute_weight_update(plain)
    compute_weight_update(decayed)
    for name, factor in {"head.classifier.weight": 5, "neck.encoder.out.weight": 2}.items():
        difference = decayed.model.get_weights()[name] - plain.model.get_weights()[name]
        assert difference == pytest.approx(-0.01 * factor * start[name], abs=1e-6)


@pytest.mark.parametrize(("step", "decay"), [(10, 0.5), (1000, 0.9)])
def test_moving_average_is_evaluated_and_saved(tmp_path, step, decay):
    learner = build_learner(tmp_path, "Global.ema_decay=0.9")
    start = flatten_weights(learner.model.get_weights())
    update = compute_weight_update(learner, step=step)
    with learner.use_averaged_weights() as model:
        assert flatten_weights(model.get_weights()) == pytest.approx(start + (1 - decay) * update, abs=1e-6)
    checkpoint = learner.build_checkpoint({})
    assert flatten_weights(checkpoint.weights) == pytest.approx(start + (1 - decay) * update, abs=1e-6)
    assert flatten_weights(checkpoint.raw) == pytest.approx(start + update, abs=1e-6)


def test_head_gets_float32_features_under_mixed_precision(tmp_path, monkeypatch):
    """On a GPU, auto_cast makes the neck give bfloat16. A CPU's does not, so the cast stands in for it."""
    expected, learner = compute_weight_update(build_learner(tmp_path)), build_learner(tmp_path)
    learner.model.network.neck.register_forward_post_hook(lambda layer, inputs, output: output.astype("bfloat16"))
    monkeypatch.setattr(learner, "_use_amp", True)
    assert np.linalg.norm(compute_weight_update(learner) - expected) < 0.05 * np.linalg.norm(expected)
