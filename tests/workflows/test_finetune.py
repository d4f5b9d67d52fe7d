"""`ppocr finetune`, on crops and on whole images."""

import re
import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from command_support import invoke_ppocr, write_page_labels
from page_support import draw_lines
from support import load_bundled_faces, render_text, run_python, write_lines

from ppocr import DecodeOptions, Recognizer
from ppocr.config.loading import load_config
from ppocr.data.labels import read_labelled_images
from ppocr.engine.trained import load_trained_model
from ppocr.runtime.model_directory import find_model, read_spec
from ppocr.synth.synthesizer import Synthesizer
from ppocr.workflows import finetune, page_finetune, time_limit
from ppocr.workflows.page_scoring import PageCounts
from ppocr.workflows.recipe import create_recognizer_config

pytestmark = pytest.mark.paddle


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def page_labels():
    boxes = {}
    for seed in range(3):
        texts = [f"{a}#{b}" for a, b in np.random.default_rng(seed).integers(10, 99, (6, 2))]
        page = draw_lines(texts, width=200)
        boxes[page.save(f"{seed}.png")] = zip(texts, page.polygons, strict=True)
    return write_page_labels("Label.txt", boxes)


@pytest.fixture
def timed_out_training(monkeypatch):
    """Replace training with a run of 11 steps, which exports the starting model with one more byte in model.json."""

    def copy_starting_model(config, work_directory, rank_count, deadline):
        export_directory = shutil.copytree(
            find_model(str(config.Global.pretrained_model)), work_directory / "run/export"
        )
        with (export_directory / "model.json").open("a") as file:
            file.write("\n")
        for name in "config.yml", "run/config.yml", "run/train.log":
            (work_directory / name).write_text("{}")
        return finetune.TrainingRun(export_directory, step_count=11, timed_out=True)

    for module in finetune, page_finetune:
        monkeypatch.setattr(module, "train_and_export", copy_starting_model)


def test_finetune_learns_new_character_and_still_reads_other_lines():
    printed_codes = [f"{a}#{b}" for a, b in np.random.default_rng(0).integers(10, 99, (20, 2))]
    labels = write_lines(Path("codes"), printed_codes, [text.replace("#", "♯") for text in printed_codes])
    process = run_python("ppocr", "finetune", labels, "--out", "tuned")
    assert process.returncode == 0, process.stderr
    assert re.search(r"Exact accuracy +0\.0% +100\.0%", process.stdout)
    starting, tuned = Recognizer(), Recognizer("tuned")
    texts = ["57♯31", "欢迎光临", "Open 24 hours"]
    assert [tuned.read(render_text(text.replace("♯", "#"))).text for text in texts] == texts
    synthesizer = Synthesizer(load_bundled_faces(), starting.spec.characters)
    lines = [synthesizer.sample_line(seed, False) for seed in range(300)]
    options = DecodeOptions(word_prior=False, fast=True)
    before, after = (
        sum(model.read(image, options).text == text for image, text in lines) for model in (starting, tuned)
    )
    assert before > 150
    assert after >= 0.85 * before
    assert str(load_config(Path("tuned/config.yml")).Global.pretrained_model) == "lite"
    assert "♯" in load_trained_model(Path("tuned/config.yml"), [])[1].spec.characters
    assert "--overwrite" in invoke_ppocr("finetune", labels, "--out", "tuned", exit_code=1).stderr


def test_finetune_discards_recognizer_that_scores_lower():
    texts = ["777", "7777", "77", "77777"]
    incorrect_labels = write_lines(Path("incorrect"), texts, [text.replace("7", "T") for text in texts])
    process = run_python(
        "ppocr", "finetune", incorrect_labels, "--val", write_lines(Path("correct"), texts), "--out", "tuned"
    )
    assert "holds the starting recognizer" in process.stdout, process.stderr
    assert re.search(r"Training completed all \d+ steps\. Check the labels", process.stdout)
    assert Path("tuned/model.int8.onnx").read_bytes() == (find_model(None) / "model.int8.onnx").read_bytes()


def test_finetune_refuses_unusable_labels_and_writes_nothing():
    Path("labels.txt").write_text("a.png\t1\nb.png\t2\n")
    assert "labels.txt:1" in invoke_ppocr("finetune", "labels.txt", "--out", "tuned", exit_code=1).stderr
    assert not Path("tuned").exists()


@pytest.mark.parametrize(
    ("texts", "weight"),
    [
        (["TOTAL 12.50", "9.90", "Thank you", "12/01"], 1),
        (["欢迎光临", "3.00"], 1),
        (["京A12345", "XK-204B", "002915"], 1),
        (["XKQP", "QWZ 204", "bfkzt"], 0),
    ],
)
def test_language_model_is_disabled_only_for_labels_of_random_letters(texts, weight, tmp_path):
    spec = read_spec(find_model(None)).replace_fields(word_prior=1)
    assert create_recognizer_config("lite", spec, tmp_path, texts, 1, 1, False).PostProcess.word_prior == weight


def test_finetune_writes_both_models_and_quotes_typed_time_limit(page_labels):
    process = run_python("ppocr", "finetune", page_labels, "--out", "tuned", "--minutes", 0.1)
    assert process.returncode == 0, process.stderr
    assert "Character F-score" in process.stdout
    assert set(re.findall(r"time limit of (\S+) minutes", process.stdout + process.stderr)) == {"0.1"}
    assert "Training completed" not in process.stdout
    assert Path("tuned/detector/run/latest.safetensors").exists()
    draw_lines(["57#31", "Open 24 hours"], width=260).save("new.png")
    assert invoke_ppocr("read", "new.png", "--model", "tuned").stdout == "57#31\nOpen 24 hours\n"
    Path("tuned/detector/model.int8.onnx").write_bytes(b"")
    assert "tuned/detector" in invoke_ppocr("read", "new.png", "--model", "tuned", exit_code=1).stderr


@pytest.mark.parametrize(
    ("correct_count", "missed_count", "reason"),
    [(988, 71, "it missed 71 boxes, and the starting one 28"), (980, 20, "F-score was 98.00%"), (988, 28, None)],
)
def test_tuned_detector_is_kept_only_without_regression(
    page_labels, timed_out_training, monkeypatch, correct_count, missed_count, reason
):
    def score_models(recognizer, detector, images):
        if detector == find_model("det"):
            return PageCounts(right=985, read=1000, printed=1000, missed=28)
        return PageCounts(right=correct_count, read=1000, printed=1000, missed=missed_count)

    monkeypatch.setattr(page_finetune, "_score_models", score_models)
    output = invoke_ppocr("finetune", page_labels, "--out", "tuned", "--minutes", 3).stdout
    is_restored = Path("tuned/detector/model.json").read_bytes() == (find_model("det") / "model.json").read_bytes()
    assert is_restored == bool(reason)
    assert re.search(r"Boxes missed +28 +28", output)
    if reason:
        assert reason in output
        assert "The time limit of 3 minutes ended training after 11 steps. Pass a larger --minutes." in output
        assert "labels with" not in output


@pytest.mark.parametrize("fractions", [(0, 1), (0, 0.6), (0.6, 1)])
def test_busy_machine_gets_warning_with_sufficient_time_limit(monkeypatch, messages, fractions):
    def schedule_stage(minutes):
        start_time = time.monotonic() - 60 * minutes * fractions[0]
        return time_limit.TimeLimit(minutes, start_time, *fractions).schedule_training()

    monkeypatch.setattr(time_limit, "_measure_import_seconds", lambda: 2)
    monkeypatch.setattr(time_limit, "_measure_slowdown", lambda: 1)
    stage_minutes = 3 * (fractions[1] - fractions[0])
    assert stage_minutes - 1 < schedule_stage(3).minutes < stage_minutes
    assert not messages()
    monkeypatch.setattr(time_limit, "_measure_slowdown", lambda: 10)
    schedule_stage(3)
    warning = messages()
    assert "the time limit of 3 minutes will be exceeded: other programs slow this machine 10.0 times" in warning
    assert "take about 4.3 minutes" in warning
    schedule_stage(int(re.search(r"--minutes (\d+) or more", warning)[1]))
    assert messages() == warning


@pytest.mark.parametrize(("inset", "margin"), [(-2, 0), (0, 0), (2, 0.08), (4, 0.12)])
def test_tuned_detector_adds_only_the_margin_that_labels_lack(inset, margin):
    page = draw_lines(["Invoice number 4821", "欢迎光临本店"], width=360)
    inwards = np.array([[0, 1], [0, 1], [0, -1], [0, -1]])
    labels = write_page_labels(
        "Label.txt", {page.save("a.png"): [("a", box + inset * inwards) for box in page.polygons]}
    )
    assert page_finetune.estimate_margin(page, 0.12, read_labelled_images(labels)[0]) == margin
