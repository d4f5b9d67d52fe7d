import numpy as np
import paddle
import pytest
from model_support import assert_same_gradients, build_model, count_parameters, needs_kernels, sample_noise
from support import ROOT

from ppocr.engine.graphs import verify_graphs, write_graphs
from ppocr.engine.optimizers import Adam, Muon, orthogonalize_matrix
from ppocr.modeling import kernels
from ppocr.modeling.backbones import mobilenet
from ppocr.modeling.backbones.base import StagedBackbone
from ppocr.modeling.heads import AdaptiveCTCHead, CTCHead
from ppocr.modeling.layers import Conv, ConvBN, LayerNorm, Linear
from ppocr.modeling.maps import concat_channels, packed, plain, upsample_nearest
from ppocr.modeling.transformer import Transformer
from ppocr.recognition.batching import TextBatch
from ppocr.recognition.losses import CTCLoss
from ppocr.text.charset import Charset, is_han

pytestmark = pytest.mark.paddle


def build_batch(labels):
    padded = np.array([label + [0] * (4 - len(label)) for label in labels])
    return TextBatch(np.zeros(len(labels)), padded, np.array([len(label) for label in labels]), [], 0)


def test_umobilenet_has_the_published_shapes_and_size(tmp_path):
    Charset(map(chr, range(0x4E00, 0x4E00 + 3975))).save(tmp_path / "keys.txt")
    network = build_model("umobilenet_stage1", f"Global.character_dict_path={tmp_path}/keys.txt").network
    backbone, x = network.backbone, paddle.zeros([1, 3, 64, 640])
    early = backbone.early(x)
    assert early.shape == [1, 16, 16, 320]
    assert [part.shape for part in backbone.u(early)] == [[1, 16, 16, 320], [1, 80, 4, 320]]
    assert backbone(x).shape == [1, 640, 4, 320]
    assert network(x).shape == [1, 80, 3977]
    assert count_parameters(backbone.early) + count_parameters(backbone.late) == 632_318
    assert count_parameters(backbone.u) == 302_920
    assert count_parameters(network) == 1_850_015 - 2_800  # positions are computed, not kept in a table


def test_lite_dictionary_has_both_scripts_and_common_symbols():
    characters = set(build_model("lite").spec.characters)
    codes = (bytes([row, cell]).decode("gb2312", "ignore") for row in range(0xB0, 0xF8) for cell in range(0xA1, 0xFF))
    gb2312 = set(codes) - {""}
    assert len(gb2312) == 6763
    assert characters >= gb2312 | set(map(chr, range(32, 127))) | set("，。、；：？！“”《》【】")
    assert characters >= set(filter(is_han, Charset.from_file(ROOT / "configs/dicts/street.txt").characters))
    assert characters >= set("離棄臺灣犇镕üßñǚαΩ²₂Ⅸ⑫€℃↓✓☑〔〕\ufffd")


@pytest.mark.parametrize("name", ["lite", "umobilenet_stage1", "mobilenet_bilstm"])
def test_model_accepts_any_width_has_gradients_and_exports(name, tmp_path):
    model = build_model(name)
    network, preprocess = model.network, model.spec.preprocess
    for width in (8, 72):
        shape = network(paddle.zeros([1, preprocess.channels, preprocess.height, width])).shape
        assert shape == [1, width // model.spec.pixels_per_step, len(model.spec.charset)]
    network.train()
    with kernels.use_cpu_kernels():
        features = network.extract_features(paddle.randn([2, preprocess.channels, preprocess.height, 48]))
        CTCLoss()(network.head, features, build_batch([[1, 2], [3]])).backward()
    assert all(p.grad.abs().sum() > 0 for p in network.parameters() if not p.stop_gradient and p.ndim > 1)
    write_graphs(model, tmp_path)
    verify_graphs(model, tmp_path)
    if name == "umobilenet_stage1":
        assert sum(path.stat().st_size for path in tmp_path.glob("inference.*")) <= 9_700_000


@needs_kernels
@pytest.mark.parametrize("training", [True, False])
@pytest.mark.parametrize(
    ("kernel", "stride", "groups", "act", "shortcut"),
    [
        (3, (2, 2), 1, "relu", False),
        (3, (1, 1), 1, "relu", True),
        (5, (2, 1), 24, "hardswish", False),
        (3, (1, 1), 24, "relu", True),
        (3, (2, 2), 24, "relu", False),
        (1, (1, 1), 1, None, True),
        ((2, 1), (1, 1), 1, "hardswish", False),
    ],
)
def test_convolution_kernel_matches_paddle(kernel, stride, groups, act, shortcut, training):
    x, layer = sample_noise(3, 24, 6, 10), ConvBN(24, 24, kernel, stride, groups, act)
    layer.norm.weight.set_value(2 + sample_noise(24))
    layer.norm.bias.set_value(sample_noise(24))
    if not training:
        layer.eval()

    def forward(source):
        y = packed(source)
        return plain(layer(y, y if shortcut else None))

    assert_same_gradients(layer, forward, x)
    assert_same_gradients(layer, forward, x, tolerance=0.1, approximate=True)


@needs_kernels
@pytest.mark.parametrize("part", ["excitation", "transposed convolution", "with same padding"])
def test_umobilenet_kernels_match_paddle(part):
    x, u = (
        sample_noise(2, 24, 5, 6) + sample_noise(2, 24, 1, 1),
        mobilenet.UMobileNetV3(3, same_padding="same" in part).u,
    )
    layer = mobilenet._SqueezeExcite(24) if part == "excitation" else u.up_full[2]

    def forward(source):
        y = packed(source)
        return plain(concat_channels(layer(y), layer(y)))

    assert_same_gradients(layer, forward, x)
    assert_same_gradients(layer, forward, x, tolerance=0.05, approximate=True)


@needs_kernels
def test_feature_pyramid_with_stock_layers_in_its_backbone_matches_paddle():
    x, backbone = sample_noise(4, 3, 16, 24), StagedBackbone()
    backbone.add_stage([ConvBN(3, 8, 3, (2, 2)), paddle.nn.Conv2D(8, 8, 3, padding=1), paddle.nn.GELU()], 8, (2, 2))
    backbone.add_stage([paddle.nn.AvgPool2D(2), ConvBN(8, 8, 3)], 8, (2, 2))
    layers = paddle.nn.LayerList([backbone, lateral := ConvBN(8, 8, 1), out := Conv(8, 3, 1)])

    def forward(source):
        fine, coarse = backbone.feature_maps(source)
        return plain(out(lateral(fine, upsample_nearest(coarse, 2))))

    assert backbone.feature_info == [(8, (2, 2)), (8, (4, 4))]
    assert_same_gradients(layers, forward, x)
    assert_same_gradients(layers, forward, x, tolerance=0.15, approximate=True)


@needs_kernels
@pytest.mark.parametrize(
    "build_layer", [lambda: Linear(24, 7), lambda: LayerNorm(24), lambda: Transformer(24, 8, 2, 4, 0, "distance")]
)
def test_sequence_kernels_match_paddle(build_layer):
    x, layer = sample_noise(3, 11, 24), build_layer()
    assert_same_gradients(layer, layer, x)


@needs_kernels
@pytest.mark.parametrize("labels", [[[1, 2, 3], [4, 4, 4, 4], [], [2999]], [[], [], [], []]])
def test_ctc_kernel_matches_paddle_even_on_empty_labels(labels):
    x, head = 3 * sample_noise(4, 20, 16), CTCHead(16, 3000, blank_bias=4)

    def forward(source):
        return CTCLoss()(head, source, build_batch(labels))

    assert_same_gradients(head, forward, x)
    assert_same_gradients(head, forward, x, tolerance=0.05, approximate=True)


@needs_kernels
@pytest.mark.parametrize("labels", [[[1, 2, 2], [], [40, 40, 3], [61, 30]], [[1], [2], [], [3]]])
@pytest.mark.parametrize("taper", [0, 10])
def test_adaptive_ctc_kernel_matches_paddle(labels, taper):
    characters = "abcdefghij" + "".join(map(chr, range(0x4E00, 0x4E32))) + " "
    x, head = 3 * sample_noise(4, 20, 16), AdaptiveCTCHead(16, characters, blank_bias=2)
    assert_same_gradients(head, lambda source: CTCLoss(taper)(head, source, build_batch(labels)), x)


@needs_kernels
@pytest.mark.parametrize("size", [(2, 9), (7, 10), (8, 4)])
def test_winograd_kernel_matches_paddle(size):
    x, layer = sample_noise(2, 48, *size), ConvBN(48, 56, 3, act=None)
    assert_same_gradients(layer, lambda source: plain(layer(packed(source))), x)


def test_same_padding_matches_paddle():
    x, layer = paddle.to_tensor(sample_noise(2, 24, 5, 6)), mobilenet.UMobileNetV3(3, same_padding=True).u.up_full[2]
    image = paddle.zeros([2, 16, 10, 6]).detach()
    image.stop_gradient = False
    halved = paddle.nn.functional.conv2d(image, layer.weight, stride=(2, 1), padding="SAME")
    (transposed,) = paddle.grad(halved, image, x)
    assert layer(x).numpy() == pytest.approx((transposed + layer.bias.reshape([-1, 1, 1])).numpy(), abs=1e-5)


def test_tapered_loss_is_logarithmic():
    x, head, batch = paddle.to_tensor(sample_noise(1, 20, 16)), CTCHead(16, 62), build_batch([[1, 2, 2]])
    untapered, tapered = (CTCLoss(taper)(head, x, batch).item() for taper in (0, 10))
    assert untapered > 50
    assert tapered == pytest.approx(10 * np.log1p(untapered / 10))


def test_muon_epsilon_suppresses_update_for_small_gradient():
    gradient = paddle.to_tensor([[1e-6, 0.1]] * 8)
    for epsilon, expected_update in (1e-8, 1), (0.002, 0):
        weight = paddle.zeros([8, 2])
        Muon(epsilon=epsilon).update("head.classifier.weight", weight, gradient, 1, 1)
        assert -weight.numpy()[0] == pytest.approx([expected_update, 1], abs=0.03)


def test_adam_matches_paddle():
    actual, reference_value = (paddle.to_tensor(sample_noise(5, 3), stop_gradient=stop) for stop in (True, False))
    adam, reference = (
        Adam(weight_decay=0.1),
        paddle.optimizer.AdamW(0.01, parameters=[reference_value], weight_decay=0.1),
    )
    for step in range(1, 6):
        adam.update("w", actual, 3 * actual**2, 0.01, step)
        (reference_value**3).sum().backward()
        reference.step()
        reference.clear_grad()
    assert actual.numpy() == pytest.approx(reference_value.numpy(), abs=1e-5)


@pytest.mark.parametrize("shape", [(20, 90), (90, 20)])
def test_orthogonalization_equalizes_singular_values_and_keeps_vectors(shape):
    matrix = sample_noise(*shape) * np.linspace(0.2, 3, shape[1], dtype=np.float32)
    left, _, right = np.linalg.svd(matrix, full_matrices=False)
    values = left.T @ orthogonalize_matrix(paddle.to_tensor(matrix)).numpy() @ right.T
    assert values == pytest.approx(np.diag(np.diag(values)), abs=0.01)
    assert np.diag(values) == pytest.approx(0.92, abs=0.3)
