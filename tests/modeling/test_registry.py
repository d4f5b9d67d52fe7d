"""Contract tests for every registered component and every shipped config."""

import pickle

import numpy as np
import paddle
import pytest
from support import ROOT, create_tiny_config, render_text, run_python

from ppocr.config.loading import load_config
from ppocr.config.registry import BACKBONES, DATASETS, HEADS, LOSSES, NECKS, OPTIMIZERS, SCHEDULES, TRANSFORMS
from ppocr.engine.checkpoint import load_checkpoint
from ppocr.engine.model import Model
from ppocr.engine.schedules import build_schedule
from ppocr.engine.trainer import train
from ppocr.imaging.preprocess import Preprocess
from ppocr.modeling import kernels
from ppocr.modeling.backbones.base import FeatureInfo
from ppocr.modeling.maps import plain
from ppocr.recognition.transforms import read_transforms
from ppocr.runtime.spec import Spec

pytestmark = pytest.mark.paddle

# The settings that have no default, or that keep a test quick.
SETTINGS = {
    "CharConvNet": {"side": 32},
    "MobileNetV3": {"model_name": "large"},
    "PairedConvNet": {"scale": 0.125},
    "RecResizeImg": {"image_shape": [3, 32, 64]},
    "SRNRecResizeImgEx": {"image_shape": [3, 32, 64]},
    "Cosine": {"learning_rate": 1},
    "Linear": {"learning_rate": 1},
    "Step": {"learning_rate": 1, "step_size": 2},
    "Piecewise": {"decay_epochs": [2], "values": [1, 0.1]},
    "CyclicalCosine": {"learning_rate": 1, "cycle": 2},
}
CONFIGS = sorted(str(path.relative_to(ROOT)) for path in ROOT.glob("configs/**/*.yml"))


def get_settings(name):
    return {"name": name, **SETTINGS.get(name, {})}


def assert_all_weights_have_gradients(layer, output):
    (output * paddle.randn(output.shape)).sum().backward()
    weights = {name: p for name, p in layer.named_parameters() if not p.stop_gradient and p.ndim > 1}
    assert [name for name, p in weights.items() if p.grad is None or not p.grad.abs().sum() > 0] == []


@pytest.fixture(autouse=True)
def seed_paddle():
    paddle.seed(0)


@pytest.mark.parametrize("name", BACKBONES.list_names())
def test_backbone_matches_feature_info_with_and_without_kernels(name):
    backbone, x = BACKBONES.build(get_settings(name), in_channels=3), paddle.randn([2, 3, 32, 64])
    backbone.eval()
    maps = backbone.feature_maps(x)
    assert backbone(x).shape[1] == backbone.out_channels
    for feature_map, (channels, stride) in zip(maps, backbone.feature_info, strict=True):
        assert feature_map.shape[1] == channels
        assert 0 <= 64 // stride[1] - feature_map.shape[3] < 8  # layers without padding lose a few
    last_stride = backbone.feature_info[-1].stride[1]
    assert backbone(paddle.randn([1, 3, 32, 128])).shape[3] - maps[-1].shape[3] == 64 // last_stride
    with kernels.use_cpu_kernels():
        for kernel_map, feature_map in zip(backbone.feature_maps(x), maps, strict=True):
            assert np.allclose(
                plain(kernel_map).numpy(), feature_map.numpy(), atol=1e-4 * feature_map.abs().max().item()
            )
        backbone.train()
        assert_all_weights_have_gradients(backbone, backbone(x))


@pytest.mark.parametrize("name", NECKS.list_names())
def test_neck_output_matches_out_channels(name):
    info = [FeatureInfo(16, (2**k, 2**k)) for k in range(1, 6)]
    neck = NECKS.build(get_settings(name), in_channels=16, feature_info=info)
    if getattr(neck, "multi_scale", False):
        output = plain(neck([paddle.randn([2, 16, 64 // down, 64 // across]) for _, (down, across) in info]))
        assert output.shape[1] == neck.out_channels
    else:
        x = paddle.randn([2, 16, 1, 6])
        x.stop_gradient = False
        output = neck(x)
        assert len(output) == 2
        assert output.shape[2] == neck.out_channels
    assert_all_weights_have_gradients(neck, output)


@pytest.mark.parametrize("name", OPTIMIZERS.list_names())
def test_optimizer_reduces_loss_and_keys_state_by_name(name):
    optimizer, weight = OPTIMIZERS.build(get_settings(name)), paddle.randn([8, 8])
    start = (weight**2).sum()
    for step in range(1, 41):
        optimizer.update("w", weight, weight.clone(), 0.05, step)
    assert (weight**2).sum() < 0.5 * start
    assert optimizer.state
    assert all(slot.startswith("w.") for slot in optimizer.state)


@pytest.mark.parametrize("name", SCHEDULES.list_names())
def test_schedule_warms_up_and_stays_in_range(name):
    schedule = build_schedule(get_settings(name) | {"warmup_share": 0.1}, 4)
    rates = [schedule(progress) for progress in np.linspace(0, 1, 101)]
    assert 0 < rates[0] < rates[10]
    assert 0 <= min(rates) <= max(rates) <= 1


@pytest.mark.parametrize("name", TRANSFORMS.list_names())
@pytest.mark.parametrize("color", ["BGR", "GRAY"])
def test_transform_satisfies_contract(name, color):
    step, image = TRANSFORMS.build(get_settings(name)), render_text("Ab")
    if isinstance(step, Preprocess):
        step = read_transforms([{"DecodeImage": {"img_mode": color}}, {name: SETTINGS.get(name)}]).preprocess
        assert read_transforms(step.to_transforms()).preprocess == step
        tensor = step.to_input_tensor(step.convert_color(image))
        assert tensor.shape[:2] == step.shape[:2]
        assert tensor.dtype == np.float32
        assert np.isfinite(tensor).all()
    elif callable(step):
        image = Preprocess(colour=color).convert_color(image)
        for seed in range(10):
            first, again = (step(image, "Ab", np.random.default_rng(seed)) for _ in range(2))
            assert first.dtype == np.uint8
            assert first.ndim == image.ndim
            assert np.array_equal(first, again)


@pytest.mark.parametrize("path", CONFIGS)
def test_shipped_config_builds_serializable_model(path, monkeypatch):
    monkeypatch.chdir(ROOT)
    config = load_config(ROOT / path)
    model = Model.from_config(config)
    assert Spec.parse(model.spec.to_json(), path) == pickle.loads(pickle.dumps(model.spec)) == model.spec
    assert build_schedule(config.Optimizer.lr, config.Global.epoch_num)(0.5) > 0
    OPTIMIZERS.build({"name": config.Optimizer.name, **config.Optimizer.model_extra})
    LOSSES.resolve(config.Loss, ["spec"])
    assert np.isfinite(model.run(np.zeros(model.task.get_probe_shapes(model.spec)[0], np.float32))).all()


@pytest.mark.parametrize(
    "registry", [BACKBONES, NECKS, HEADS, LOSSES, OPTIMIZERS, SCHEDULES, DATASETS, TRANSFORMS], ids=lambda r: r.kind
)
def test_every_component_is_documented(registry):
    docs = "".join(path.read_text("utf-8") for path in ROOT.glob("docs/*.md"))
    assert [name for name in registry.list_names() if f"`{name}" not in docs] == []


def test_installed_package_registers_components_by_an_entry_point(tmp_path):
    (tmp_path / "mine-1.dist-info").mkdir()
    (tmp_path / "mine-1.dist-info/METADATA").write_text("Name: mine\nVersion: 1\n")
    (tmp_path / "mine-1.dist-info/entry_points.txt").write_text("[ppocr.components]\nmine = mine\n")
    (tmp_path / "mine.py").write_text(
        "from paddle import nn\n"
        "from ppocr.config.registry import BACKBONES\n"
        "@BACKBONES.register()\n"
        "def Patches(in_channels: int, width: int = 8):\n"
        "    layer = nn.Conv2D(in_channels, width, (32, 8), (32, 8))\n"
        "    layer.out_channels = width\n"
        "    return layer\n"
    )
    change = "Architecture.Backbone={name: Patches}"
    done = run_python("ppocr", "train", "-c", create_tiny_config(tmp_path)[0], "-o", change, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert load_checkpoint(tmp_path / "run/latest").spec.architecture["Backbone"] == {"name": "Patches", "width": 8}


def test_backbone_in_the_contributing_page_trains(tmp_path, monkeypatch):
    monkeypatch.setattr(BACKBONES, "_factories", dict(BACKBONES._factories))
    exec((ROOT / "docs/contributing.md").read_text().split("```python")[1].split("```")[0], {})
    assert train(create_tiny_config(tmp_path, "Architecture.Backbone={name: SmallNet, width: 8}")[1]).step == 6
