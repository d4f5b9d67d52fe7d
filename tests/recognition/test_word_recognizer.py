import subprocess
import sys

import numpy as np
import paddle
import pytest
from model_support import assert_same_gradients, build_model, count_parameters, needs_kernels, sample_noise
from support import NUMBERS, ROOT, render_text, write_lines

from ppocr import Recognizer
from ppocr.config.loading import load_config
from ppocr.engine import run_directory
from ppocr.engine.checkpoint import load_checkpoint
from ppocr.engine.export import export_model
from ppocr.engine.schedules import build_schedule
from ppocr.engine.trained import load_trained_model
from ppocr.engine.trainer import train
from ppocr.errors import InputError
from ppocr.modeling.layers import ConvBN, ConvReLU, MaxPool
from ppocr.modeling.maps import packed, plain
from ppocr.recognition.datasets import build_source
from ppocr.recognition.task import LineTask
from ppocr.text.ctc import count_required_frames, decode_best_path

pytestmark = pytest.mark.paddle

SMALL = "Architecture.Backbone.scale=0.125", "Architecture.Neck.hidden_size=32"


def load_small_config(directory, labels, *overrides):
    settings = [
        f"Global.save_model_dir={directory}",
        f"Global.character_dict_path={ROOT / 'configs/dicts/alphanumeric.txt'}",
        "Global.use_visualdl=false",
        "Global.epoch_num=1",
        "Optimizer.name=Muon",
        "Optimizer.lr={name: Linear, learning_rate: 0.02, hold: 0.5}",
        "Train.loader={batch_size_per_card: 6}",
        "Train.dataset.lines=12",
        f"Train.dataset.datasets.0.label_file_list={labels}",
        f"Eval.dataset.label_file_list={labels}",
    ]
    return load_config(ROOT / "configs/rec/cnn_bilstm.yml", [*SMALL, *settings, *overrides])


@pytest.fixture(scope="module")
def labels(tmp_path_factory):
    return write_lines(tmp_path_factory.mktemp("words"), NUMBERS)


@pytest.fixture(scope="module")
def trained_run(labels):
    """The directory of a run that has fitted its twelve lines."""
    directory = labels.parent / "run"
    assert train(load_small_config(directory, labels, "Global.epoch_num=100", "Global.freeze_norm_from=0.7")).best == 1
    return directory


def test_network_has_the_published_shapes_and_size():
    model = build_model("cnn_bilstm")
    network, x, shapes = model.network, paddle.zeros([1, 1, 32, 45]), []
    for layer in network.backbone.layers:
        shapes.append(tuple((x := layer(x)).shape[1:]))
    assert shapes[0] == (64, 30, 43)
    assert shapes[2::3] == [(64, 15, 21), (128, 7, 20), (256, 3, 19), (512, 1, 19)]
    assert network.neck(x).shape == [1, 19, 1024]
    assert network(paddle.zeros([1, 1, 32, 32])).shape == [1, 13, 63]
    assert model.spec.count_steps(45) == 19
    assert model.spec.count_steps(32) == 13
    assert count_parameters(network.backbone) == 4_686_144
    assert count_parameters(network.head) == 64_575
    assert count_parameters(network) == 15_244_671 + 8_192  # Paddle's LSTM has two biases


def test_schedule_matches_publication():
    config = load_config(ROOT / "configs/rec/cnn_bilstm.yml")
    steps = config.Global.epoch_num * config.Train.dataset["lines"] // config.Train.loader.batch_size_per_card
    schedule = build_schedule(config.Optimizer.lr, config.Global.epoch_num)
    assert steps == 2**21
    assert schedule(100_000 / steps) == pytest.approx(1e-4 * 0.9 ** (100_000 / 65_536))


@needs_kernels
@pytest.mark.parametrize(
    "build_layer",
    [
        lambda: ConvReLU(20, 50, 3, padding=0),
        lambda: ConvReLU(20, 50, 3, padding=1),
        lambda: ConvReLU(20, 50, 7, padding=0),
        lambda: MaxPool((2, 2), (2, 2)),
        lambda: MaxPool((2, 2), (2, 1)),
        lambda: MaxPool((3, 1), (3, 1)),
        lambda: ConvBN(20, 24, 3, bias=True).eval(),  # with batch statistics, the bias has no gradient
    ],
)
def test_conv_relu_and_pooling_kernels_match_paddle(build_layer):
    x, layer = sample_noise(3, 20, 7, 9).round(1), build_layer()  # rounded, so that some maxima tie
    for parameter in layer.parameters():
        if parameter.name.endswith(".b_0"):
            parameter.set_value(sample_noise(*parameter.shape))

    def forward(source):
        return plain(layer(packed(source)))

    assert_same_gradients(layer, forward, x)
    assert_same_gradients(layer, forward, x, tolerance=0.1, approximate=True)


def test_batches_are_bucketed_and_wide_enough_for_labels(tmp_path):
    labels = write_lines(tmp_path, ["1", "22", "3333333", "4"], ["1", "22", "3333333", "4" * 8])
    config, spec = (
        load_small_config(tmp_path, labels, "Train.loader.batch_size_per_card=3"),
        build_model("cnn_bilstm", *SMALL).spec,
    )
    batches = [batch for step in LineTask().build_batcher(config, spec, 0, 1).build_batches(0) for batch in step]
    assert [len(set(batch.texts)) for batch in batches] == [1] * 4
    assert sum(batch.widened for batch in batches) == 3
    for batch in batches:
        assert batch.images.shape[-1] % 32 == 0
        assert spec.count_steps(batch.images.shape[-1]) >= count_required_frames(batch.texts[0])
        assert (batch.images.min(), batch.images.max()) == pytest.approx((-0.5, 0.5), abs=0.02)


def test_filters_are_inclusive_and_hold_for_every_kind_of_dataset(labels):
    limits = LineTask().get_limits(load_small_config(labels.parent, labels), build_model("cnn_bilstm", *SMALL).spec)

    def sample_texts(dataset, **bounds):
        source, rng = build_source(dataset | {"filter": bounds}), np.random.default_rng(0)
        source.prepare(limits)
        return {source.load(key, rng).text for key in source.epoch(rng)}

    simple, width = {"name": "SimpleDataSet", "label_file_list": labels}, render_text("345").shape[1]
    mixed = {"name": "MixedDataSet", "datasets": [simple], "ratio_list": [1], "lines": 24}
    assert sample_texts(mixed, min_string_length=3, max_string_length=3) == {"345", "603", "975"}
    assert "345" in sample_texts(simple, min_image_width=width, max_image_width=width) <= {"345", "603", "975"}
    narrow = build_source(simple | {"filter": {"max_image_width": render_text("2").shape[1]}})
    assert [row.text for row in narrow.read_rows().samples] == ["2"]
    synthetic = {"name": "SynthDataSet", "lines": 30, "fonts": ["bundled"], "kinds": {"characters": 1}}
    assert set(map(len, sample_texts(synthetic, min_string_length=2, max_string_length=3))) == {2, 3}
    with pytest.raises(InputError, match="no row passes"):
        sample_texts(simple, min_string_length=9)
    with pytest.raises(InputError, match="nearest known one is 'min_image_width'"):
        sample_texts(simple, min_image_with=9)


def test_windowed_inference_matches_single_pass():
    model = build_model("cnn_bilstm", *SMALL, "Architecture.Neck.encoder_type=reshape")
    weight, preprocess = model.network.head.classifier.weight, model.spec.preprocess
    weight.set_value(1e4 * weight)  # high confidence, so that no rotation is tried
    line = render_text("0123456789" * 13)
    whole = preprocess.to_input_tensor(preprocess.convert_color(line))
    with model.open_predictor() as predictor:
        expected = model.spec.charset.decode(decode_best_path(model.run(whole[None])[0]).classes)
        assert whole.shape[-1] > 2048
        assert len(expected) > 50
        assert predictor.read([line])[0].text == expected


def test_exported_model_predicts_training_labels(trained_run, tmp_path):
    config, model = load_trained_model(trained_run / "config.yml", [])
    export_model(model, tmp_path, config)
    for options in ({}, {"precision": "float"}, {"backend": "paddle"}):
        assert [
            result.text for result in Recognizer(tmp_path, **options).read_many(map(render_text, NUMBERS))
        ] == NUMBERS


def test_train_scope_freezes_backbone(trained_run, labels, tmp_path):
    train(
        load_small_config(
            tmp_path, labels, f"Global.pretrained_model={trained_run / 'latest'}", "Global.train_scope=neck|head"
        )
    )
    before, after = (load_checkpoint(directory / "latest").weights for directory in (trained_run, tmp_path))
    assert {name.split(".")[0] for name in before if (before[name] != after[name]).any()} == {"neck", "head"}


def test_eval_follow_scores_each_checkpoint_until_run_ends(trained_run, tmp_path):
    checkpoint, latest = load_checkpoint(trained_run / "latest"), tmp_path / "latest.safetensors"
    (tmp_path / "config.yml").write_bytes((trained_run / "config.yml").read_bytes())
    command = [sys.executable, ROOT / "tools/eval.py", "-c", tmp_path / "config.yml", "--follow"]
    with run_directory.open_run(tmp_path):
        follower = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        checkpoint.save(latest)
        first = follower.stdout.readline()
        checkpoint.progress["step"] += 1
        checkpoint.weights["head.classifier.bias"][0] = 1000
        checkpoint.save(latest)
    second, _ = follower.communicate(timeout=120)
    assert first.startswith("step:200 lines:12 ")
    assert "label_error:0.0000 sequence_error:0.0000" in first
    assert second.startswith("step:201 lines:12 ")
    assert "label_error:1.0000 sequence_error:1.0000" in second
    assert follower.returncode == 0
