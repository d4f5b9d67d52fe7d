"""The predictor and its cascade. The stages are real, over backends whose output is scripted."""

import json
import math
import shutil
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from support import ROOT, render_ambiguous_word, render_text, run_python

from ppocr import DecodeOptions, InputError, Lexicon, Recognizer
from ppocr.imaging.preprocess import VariableWidthResize
from ppocr.recognition.loading import load_predictor
from ppocr.recognition.predictor import RecognitionPredictor
from ppocr.recognition.spec import Escalation, LineSpec
from ppocr.recognition.stage import RecognitionStage
from ppocr.recognition.task import LineTask
from ppocr.runtime.model_directory import INT8_GRAPH, SPEC, find_model, read_spec
from ppocr.text.confidence import Calibration

pytestmark = pytest.mark.paddle

LINE = render_text("ab")
UNTRAINED_MODEL = ROOT / "tests/fixtures/released/format3"


class ScriptedBackend:
    """Each call outputs the next (text, probability), and the last one from then on."""

    def __init__(self, characters, outputs):
        self.symbols, self.outputs, self.input_shapes = ["", *characters], outputs, []

    def __call__(self, images):
        text, probability = self.outputs[min(len(self.input_shapes), len(self.outputs) - 1)]
        self.input_shapes.append(images.shape)
        frames = np.zeros((4 * len(text) + 1, len(self.symbols)), np.float32)
        frames[:, 0] = 1
        for index, character in enumerate(text):  # the remainder is spread over classes that no text uses
            score = probability ** (1 / len(text))
            frames[4 * index] = 0
            frames[4 * index, -30:] = (1 - score) / 30
            frames[4 * index, self.symbols.index(character)] = score
        return np.repeat(frames[None], len(images), axis=0)


def create_stage(*outputs, height=32, batch_size=1, **fields):
    characters = "abcd" + "".join(map(chr, range(0x100, 0x100 + 30)))
    preprocess = VariableWidthResize(colour="GRAY", height=height, reframe=True)
    spec = LineSpec(architecture={}, preprocess=preprocess, characters=characters, pixels_per_step=8, **fields)
    return RecognitionStage(spec, ScriptedBackend(characters, outputs), batch_size)


def count_passes(stage):
    return len(stage.network.backend.input_shapes)


@pytest.mark.parametrize(
    ("confidence", "options", "expected"),
    [
        (0.65, DecodeOptions(), "ab"),
        (0.55, DecodeOptions(), "cd"),
        (0.55, DecodeOptions(fast=True), "ab"),
        (0.65, DecodeOptions(thorough=True), "cd"),
        (0.85, DecodeOptions(thorough=True), "ab"),
    ],
)
def test_only_a_line_under_the_threshold_reaches_the_fallback_stage(confidence, options, expected):
    first = create_stage(("ab", confidence), escalation=Escalation(threshold=0.6, thorough_threshold=0.8))
    fallback = create_stage(("cd", 0.95))
    (prediction,) = RecognitionPredictor(first, lambda: fallback).predict([LINE], options)
    assert prediction.text == expected
    assert count_passes(fallback) == (1 if expected == "cd" else 0)


def test_less_confident_fallback_prediction_is_discarded():
    fallback = create_stage(("cd", 0.25))
    (prediction,) = RecognitionPredictor(create_stage(("ab", 0.3)), lambda: fallback).predict([LINE])
    assert count_passes(fallback) == 1
    assert prediction.text == "ab"


def test_pp_ocr_fallback_takes_the_language_model_weight_of_the_first_stage(tmp_path):
    assert run_python("ppocr", "convert", "--out", tmp_path / "converted").returncode == 0
    predictor = load_predictor(find_model(None), fallback_model=tmp_path / "converted")
    assert predictor.get_fallback_stage().spec.word_prior == predictor.spec.word_prior > 0


def test_fallback_stage_has_its_own_preprocessing_and_calibration():
    fallback = create_stage(("cd", 0.5), height=48, calibration=Calibration(1, math.log(3)))
    (prediction,) = RecognitionPredictor(create_stage(("ab", 0.3)), lambda: fallback).predict([LINE])
    assert prediction.confidence == pytest.approx(0.75, abs=0.001)
    assert fallback.network.backend.input_shapes[0][2] == 48


def test_fallback_stage_is_loaded_once_and_only_when_needed():
    loaded = []

    def load_fallback():
        loaded.append(create_stage(("cd", 0.95)))
        return loaded[-1]

    predictor = RecognitionPredictor(create_stage(("ab", 0.99), ("ab", 0.3)), load_fallback)
    predictor.predict([LINE])
    assert loaded == []
    with ThreadPoolExecutor(4) as pool:
        assert {prediction.text for (prediction,) in pool.map(predictor.predict, [[LINE]] * 8)} == {"cd"}
    assert len(loaded) == 1


@pytest.mark.parametrize(
    ("shape", "outputs", "expected_angle", "expected_passes"),
    [
        ((40, 200), [("ab", 0.3)], 0, 1),  # plausible, so no other angle is tried
        ((40, 200), [("", 1), ("ab", 0.1)], 180, 2),
        ((40, 200), [("ab", 0.1), ("cd", 0.05)], 0, 2),  # a rotation must score higher
        ((40, 200), [("ab", 0.02), ("c", 0.99)], 0, 2),  # and find several characters
        ((200, 40), [("a", 0.6), ("cd", 0.9)], 90, 2),  # a tall crop is also tried as a vertical line
        ((200, 40), [("", 1), ("", 1), ("cd", 0.9)], 270, 3),
        ((400, 40), [("cd", 0.9)], 90, 1),  # too tall for one character
    ],
)
def test_orientation_is_chosen_by_score(shape, outputs, expected_angle, expected_passes):
    stage = create_stage(*outputs)
    (prediction,) = RecognitionPredictor(stage).predict([cv2.resize(LINE, shape[::-1])])
    assert prediction.angle == expected_angle
    assert count_passes(stage) == expected_passes


@pytest.mark.parametrize(("blank_when_inverted", "expected_passes"), [(True, 1), (False, 2)])
def test_full_line_is_not_rotated_if_the_model_is_blank_when_inverted(blank_when_inverted, expected_passes):
    stage = create_stage(("abcd", 0.01), blank_when_inverted=blank_when_inverted)
    RecognitionPredictor(stage).predict([cv2.resize(LINE, (80, 40))])
    assert count_passes(stage) == expected_passes


def test_known_orientation_costs_one_pass():
    stage = create_stage(("", 1), ("cd", 0.9))
    (prediction,) = RecognitionPredictor(stage).predict([cv2.resize(LINE, (40, 200))], try_rotations=False)
    assert prediction.angle == 0
    assert count_passes(stage) == 1


@pytest.mark.parametrize(
    ("fields", "options", "expected_passes"),
    [
        ({}, DecodeOptions(), 1),  # although its preprocessing reframes
        ({"test_time_augmentation": True}, DecodeOptions(), 3),
        ({"test_time_augmentation": True}, DecodeOptions(fast=True), 1),
    ],
)
def test_only_the_named_setting_turns_on_augmentation(fields, options, expected_passes):
    stage = create_stage(("ab", 0.3), **fields)
    RecognitionPredictor(stage).predict([LINE], options)
    assert count_passes(stage) == expected_passes


def test_lines_of_equal_width_share_a_batch():
    stage = create_stage(("ab", 0.9), batch_size=3)
    RecognitionPredictor(stage).predict([LINE, render_text("abcdabcd"), LINE, LINE, LINE])
    assert sorted(shape[0] for shape in stage.network.backend.input_shapes) == [1, 1, 3]


@pytest.mark.parametrize("options", [DecodeOptions(pattern="[0-9]{5}"), DecodeOptions(lexicon=Lexicon(["12345"]))])
def test_constrained_prediction_keeps_the_unconstrained_score(options):
    (prediction,) = load_predictor(find_model(None)).predict([render_text("HELLO")], options)
    assert prediction.text.isdigit()
    assert prediction.confidence < 0.05
    assert prediction.unconstrained_text == "HELLO"
    assert prediction.unconstrained_score > -0.1


def test_fast_and_thorough_exclude_each_other():
    with pytest.raises(InputError, match="exclude"):
        DecodeOptions(fast=True, thorough=True)


def test_tuning_drops_the_untuned_fallback_stage():
    start = read_spec(find_model(None)).replace_fields(escalation=Escalation(model="base"), blank_when_inverted=True)
    tuned, _ = LineTask().adapt_weights(
        start.replace_fields(escalation=Escalation(), blank_when_inverted=False), start, {}
    )
    assert tuned.escalation.model is None
    assert tuned.blank_when_inverted


def test_command_takes_a_fallback_model(tmp_path):
    cv2.imwrite(str(tmp_path / "line.png"), render_text("Open 24 hours"))
    arguments = "ppocr", "predict", "line.png", "--model", UNTRAINED_MODEL, "--fallback-model", "lite", "--format=jsonl"
    assert json.loads(run_python(*arguments, cwd=tmp_path).stdout)["text"] == "Open 24 hours"
    assert json.loads(run_python(*arguments, "--fast", cwd=tmp_path).stdout)["text"] != "Open 24 hours"


@pytest.mark.parametrize(("model", "message"), [("nowhere", "nowhere: not a model"), ("char", "is a character model")])
def test_unusable_fallback_model_is_refused_at_once(model, message):
    with pytest.raises(InputError, match=message):
        Recognizer(fallback_model=model)


def test_truncated_fallback_graph_is_named_when_first_needed(tmp_path):
    shutil.copy(find_model(None) / SPEC, tmp_path)
    (tmp_path / INT8_GRAPH).write_bytes(b"truncated")
    recognizer = Recognizer(fallback_model=tmp_path)
    assert recognizer.read(render_text("出口")).text == "出口"
    with pytest.raises(InputError, match=f"{INT8_GRAPH}: truncated"):
        recognizer.read(render_ambiguous_word(), DecodeOptions(thorough=True, word_prior=False))
