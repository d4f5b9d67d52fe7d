"""Checkpoints and exports that earlier releases wrote. data/released/config.yml says how they were made."""

import json

import cv2
import numpy as np
import pytest
from support import ROOT

from ppocr import Recognizer
from ppocr.character.preprocess import CharacterResize
from ppocr.config.loading import load_config
from ppocr.engine.checkpoint import load_checkpoint
from ppocr.engine.model import Model
from ppocr.engine.trainer import train
from ppocr.errors import InputError
from ppocr.imaging.preprocess import BucketedResize, PaddedResize, SteppedResize
from ppocr.modeling.necks import SequenceEncoder
from ppocr.recognition.spec import LineSpec
from ppocr.runtime.backends import OnnxBackend
from ppocr.runtime.model_directory import find_model, read_spec
from ppocr.runtime.spec import Spec

pytestmark = pytest.mark.paddle

RELEASED = ROOT / "tests/fixtures/released"
each_format = pytest.mark.parametrize(
    "directory", [RELEASED / f"format{number}" for number in (1, 2, 3)], ids=["1", "2", "3"]
)


def assert_computes_as_released(checkpoint, directory):
    model = Model.from_checkpoint(load_checkpoint(checkpoint), checkpoint)
    line = model.spec.preprocess.to_input_tensor(cv2.imread(str(RELEASED / "001.png"), cv2.IMREAD_GRAYSCALE))
    assert line == pytest.approx(np.load(directory / "input.npy"), abs=2e-3)
    assert model.run(line[None]) == pytest.approx(OnnxBackend(directory / "model.onnx")(line[None]), rel=1e-4)


@each_format
def test_a_checkpoint_and_an_export_open_and_agree(directory):
    assert_computes_as_released(directory / "latest", directory)
    assert Recognizer(directory).spec == load_checkpoint(directory / "latest").spec


@each_format
def test_a_run_resumes(directory, tmp_path, monkeypatch):
    monkeypatch.chdir(RELEASED)
    changes = f"Global.checkpoints={directory}/latest", f"Global.save_model_dir={tmp_path}", "Global.epoch_num=2"
    if directory.name == "format3":
        changes += ("Train.dataset.transforms.1.LineResizeImg.reframe=true",)
    assert train(load_config(RELEASED / "config.yml", changes)).step == 4
    assert (
        load_checkpoint(tmp_path / "latest").optimizer.keys() == load_checkpoint(directory / "latest").optimizer.keys()
    )


def test_a_changed_default_changes_no_stored_model(tmp_path, monkeypatch):
    directory = RELEASED / "format2"
    model = Model.from_config(load_config(RELEASED / "config.yml"))
    old = load_checkpoint(directory / "latest")
    type(old)(model.spec, old.weights).save(tmp_path / "new.safetensors")
    changed = tuple("distance" if value == "sinusoid" else value for value in SequenceEncoder.__init__.__defaults__)
    monkeypatch.setattr(SequenceEncoder.__init__, "__defaults__", changed)
    assert Model.from_config(load_config(RELEASED / "config.yml")).network.neck.encoder.position == "distance"
    assert_computes_as_released(directory / "latest", directory)
    assert_computes_as_released(tmp_path / "new", directory)


@pytest.mark.parametrize(
    ("task", "policy", "width", "expected"),
    [
        ("line", "padded", 320, PaddedResize(colour="RGB", height=48, width=320)),
        ("line", "stepped", 640, SteppedResize(colour="RGB", height=48, width=640)),
        ("line", "bucketed", 16, BucketedResize(colour="RGB", height=48, bucket_width=16)),
        ("character", "binarised", 48, CharacterResize(colour="RGB", side=48, policy="binarised")),
    ],
)
def test_every_resize_migrates_and_is_stored_again(task, policy, width, expected):
    old = json.loads((RELEASED / "format2/model.json").read_bytes())
    old |= {"task": task, "preprocess": {"policy": policy, "colour": "RGB", "height": 48, "width": width, "stretch": 1}}
    spec = Spec.parse(json.dumps(old), "old")
    assert (spec.task, spec.preprocess) == (task, expected)
    assert Spec.parse(spec.to_json(), "new") == spec


def test_a_model_of_another_task_is_named():
    with pytest.raises(InputError, match=r"model\.json: is a character model"):
        read_spec(find_model("char"), LineSpec)


def test_format_1_reads_without_the_language_model():
    assert Recognizer(RELEASED / "format1").spec.word_prior == 0


@pytest.mark.parametrize(("name", "expected"), [("format2", False), ("format3", True)])
def test_what_reframe_implied_in_format_3_is_stated_by_the_migration(name, expected):
    spec = Recognizer(RELEASED / name).spec
    assert spec.preprocess.reframe == expected
    assert spec.test_time_augmentation == expected
    assert spec.blank_when_inverted == expected
    assert spec.escalation.model is None
