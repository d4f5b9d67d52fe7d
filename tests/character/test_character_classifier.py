import runpy
import string

import cv2
import numpy as np
import paddle
import pytest
from click.testing import CliRunner
from support import ROOT, load_bundled_faces, render_text, write_lines

from ppocr import DecodeOptions, Recognizer
from ppocr.character.binarization import binarize_character, compute_binarization_steps, find_character_window
from ppocr.character.preprocess import CharacterResize
from ppocr.config.loading import load_config
from ppocr.engine.checkpoint import load_checkpoint
from ppocr.engine.export import export_model
from ppocr.engine.model import Model
from ppocr.engine.trained import load_trained_model
from ppocr.engine.trainer import train
from ppocr.errors import InputError
from ppocr.modeling.layers import ConvReLU
from ppocr.runtime.model_directory import EMBEDDED
from ppocr.synth.characters import CharacterSynthesizer

pytestmark = pytest.mark.paddle

ALPHANUMERIC = string.digits + string.ascii_letters
DICTIONARY = f"Global.character_dict_path={ROOT / 'configs/dicts/alphanumeric.txt'}"


def load_character_config(name, *overrides):
    return load_config(ROOT / f"configs/char/{name}.yml", [DICTIONARY, "Global.use_visualdl=false", *overrides])


def build_model(name, *overrides):
    config = load_character_config(name, *overrides)
    return Model.from_config(config)


def render_colored(text, foreground, background):
    alpha = render_text(text) / 255
    return (alpha * background + (1 - alpha) * foreground).round().astype(np.uint8)


def run_script(path, *arguments):
    return CliRunner().invoke(runpy.run_path(ROOT / path)["command"], list(map(str, arguments)), catch_exceptions=False)


@pytest.mark.parametrize("convolutions", range(3, 8))
def test_published_networks_have_expected_layers_and_mask_blank(convolutions):
    model = build_model("paper", f"Architecture.Backbone.convolutions={convolutions}")
    shapes = [layer.conv.weight.shape for layer in model.network.sublayers() if isinstance(layer, ConvReLU)]
    later = [[50, 50, 3, 3]] * (convolutions - 3)
    assert shapes == [[20, 1, 3, 3], [20, 20, 3, 3], [50, 20, 3, 3], *later, [500, 50, 7, 7]]
    probabilities = model.run(paddle.randn([2, 1, 28, 28]).numpy())
    assert probabilities.shape == (2, 1, 63)
    assert probabilities[..., 0].max() < 1e-20


@pytest.mark.parametrize("change", ["Architecture.Head={name: CTCHead}", "Train.dataset.transforms=[LineResizeImg]"])
def test_line_components_are_rejected_in_character_model(change):
    with pytest.raises(InputError, match="CharResizeImg, the neck GlobalPool and the head ClassHead"):
        build_model("paper", change)


def test_character_window_skips_background_levels():
    levels = np.repeat([200, 60, 130], [500, 200, 50])
    for border, character in (205, 60), (100, 200):
        low, high = find_character_window(levels, border)
        assert high - low == 23
        assert (low + high) / 2 == pytest.approx(character, abs=1)


@pytest.mark.parametrize(
    ("foreground", "background"), [((250, 250, 250), (120, 30, 20)), ((20, 20, 160), (60, 220, 240))]
)
def test_binarization_gives_black_on_white_for_any_colors(foreground, background):
    image = render_colored("R", foreground, background)
    expected, steps = cv2.resize(render_text("R")[..., 0], (48, 48)) < 128, compute_binarization_steps(image)
    assert (expected & (steps.eroded == 0)).sum() / (expected | (steps.eroded == 0)).sum() > 0.7
    assert (steps.eroded == 0).sum() > (steps.binary == 0).sum()
    assert np.array_equal(binarize_character(image), steps.eroded)


@pytest.mark.parametrize("policy", ["filled", "fitted", "binarised"])
@pytest.mark.parametrize("shape", [(4, 4, 3), (900, 5, 3), (5, 900), (30, 20, 3)])
def test_preprocessing_returns_finite_tensor_for_any_crop(policy, shape):
    preprocess = CharacterResize(side=28, policy=policy)
    for image in (np.zeros(shape, np.uint8), np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)):
        tensor = preprocess.to_input_tensor(image)
        assert tensor.shape == (1, 28, 28)
        assert np.isfinite(tensor).all()


def test_synthetic_characters_are_deterministic_and_match_labels():
    synthesizer = CharacterSynthesizer(load_bundled_faces(), ALPHANUMERIC + " \U0010fffd")
    assert synthesizer.characters == list(ALPHANUMERIC)
    for draw in (synthesizer.render_clean, synthesizer.render_scene):
        images, labels = zip(*map(draw, range(200)), strict=True)
        assert np.array_equal(draw(7)[0], images[7])
        read = [result.text.lower() for result in Recognizer("char").read_many(images)]
        assert sum(text == label.lower() for text, label in zip(read, labels, strict=True)) > 150


def test_class_directories_train_export_and_predict(tmp_path, messages):
    for name, character in {"Sample008": "7", "Sample011": "A", "Sample041": "e", "AB": "B"}.items():
        (tmp_path / "data" / name).mkdir(parents=True)
        for margin in (4, 7):
            cv2.imwrite(str(tmp_path / "data" / name / f"{margin}.png"), render_text(character, margin))
    keys = f"label_file_list={tmp_path / 'data'}", "label_format=class-folders"
    data = [f"{part}.dataset.{key}" for part in ("Train", "Eval") for key in keys]
    settings = f"Global.save_model_dir={tmp_path}", "Global.epoch_num=25", "Optimizer.lr.learning_rate=0.003"
    assert train(load_character_config("paper_preprocessed", *data, *settings)).best == 6 / 8
    assert "too long: 2" in messages()
    config, model = load_trained_model(tmp_path / "config.yml", [])
    export_model(model, tmp_path / "model", config)
    for options in ({}, {"backend": "paddle"}):
        recognizer = Recognizer(tmp_path / "model", **options)
        assert [recognizer.read(render_text(character)).text for character in "7Ae"] == list("7Ae")
    out = tmp_path / "steps.png"
    run_script("tools/show_character.py", tmp_path / "data/AB/4.png", "--model", tmp_path / "model", "--out", out)
    assert cv2.imread(str(out)).shape[0] > 7 * 56


def test_benchmark_prints_row_for_each_setting(tmp_path):
    write_lines(tmp_path / "train15", list("7A"))
    write_lines(tmp_path / "rest", list("7A"), list("77"))
    write_lines(tmp_path / "test15", list("77777A"), list("777AAA"))
    # The benchmark reuses a finished run, so this short one replaces the pre-training.
    fonts = "Train.dataset.lines=8", "Train.dataset.fonts=[bundled]", "Global.epoch_num=1", "Eval="
    train(load_character_config("paper_fonts", f"Global.save_model_dir={tmp_path / 'out/fonts-1'}", *fonts))
    budget = "--seeds", 1, "--passes", 2, "--rest-passes", 3
    rows = run_script("benchmarks/character_paper.py", tmp_path, tmp_path / "out", *budget).stdout.splitlines()[2:]
    assert [row.split("|")[1].strip() for row in rows[:4]] == ["direct", "preprocessed", "pre-trained", "both"]
    assert len(rows) == 9
    means = [row.split("|")[2].strip() for row in rows]
    for name, mean in zip(("direct", "preprocessed", "pre-trained", "both"), means, strict=False):
        with Model.from_checkpoint(
            load_checkpoint(tmp_path / f"out/{name}-1/latest"), name
        ).open_predictor() as predictor:
            texts = [result.text for result in predictor.read([render_text(character) for character in "77777A"])]
        assert mean == f"{100 * sum(map(str.__eq__, texts, '777AAA')) / 6:.1f}"
    assert means[4:] == ["50.0"] * 5  # these have only ever seen the label 7


def test_embedded_model_is_small_and_weights_match_graph():
    assert sum(path.stat().st_size for path in (EMBEDDED / "char").iterdir()) <= 1_000_000
    text = "2345789ABDEFGHMNQRTYabdefghmnrt"
    images = [render_text(character) for character in text]
    assert "".join(result.text for result in Recognizer("char").read_many(images)) == text
    with Model.from_checkpoint(load_checkpoint(EMBEDDED / "char"), "char").open_predictor() as predictor:
        assert "".join(result.text for result in predictor.read(images)) == text


def test_embedded_model_applies_decode_options_and_never_rotates():
    recognizer = Recognizer("char")
    assert recognizer.read(render_text("O"), DecodeOptions(allow=string.digits)).text == "0"
    result = recognizer.read(render_text("O"), DecodeOptions(n_best=3))
    assert {result.text, *(text for text, _ in result.alternatives)} == set("0Oo")
    assert result.characters[0].box == (0, 0, *render_text("O").shape[1::-1])
    tall = cv2.resize(render_text("F"), (12, 90))
    assert recognizer.read(tall).text == "F"
    assert recognizer.read(tall).angle == 0
    assert len(recognizer.read(render_text("too many letters")).text) == 1


def test_embedded_model_reads_colors_of_equal_luminance():
    image = render_colored("G", (0, 0, 255), (0, 130, 0))
    assert np.ptp(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)) <= 2
    assert Recognizer("char").read(image).text == "G"
