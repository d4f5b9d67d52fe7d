"""Training, export and fine-tuning preserve the files in their output directory."""

import resource
import shutil
import time

import pytest
from support import ROOT, create_tiny_config, run_python, write_lines

from ppocr.data.labels import read_labels
from ppocr.engine.trainer import train
from ppocr.errors import InputError
from ppocr.runtime.model_directory import find_model
from ppocr.workflows import finetune

pytestmark = pytest.mark.paddle


def read_directory(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_user_config_is_not_replaced(tmp_path):
    path, config = create_tiny_config(tmp_path)
    (tmp_path / "run").mkdir()
    shutil.copy(path, tmp_path / "run/config.yml")
    before = read_directory(tmp_path)
    with pytest.raises(InputError, match=r"config.yml: was not written by a training run"):
        train(config)
    assert read_directory(tmp_path) == before


def test_resuming_an_early_checkpoint_keeps_the_later_ones(trained, tmp_path):
    shutil.copytree(trained / "run", directory := tmp_path / "run")
    early = "Global.save_epoch_step=2", f"Global.save_model_dir={tmp_path}/early"
    train(create_tiny_config(trained, *early)[1])
    shutil.copy(tmp_path / "early/iter_epoch_2.safetensors", directory)
    best, latest = ((directory / f"{name}.safetensors").read_bytes() for name in ("best_accuracy", "latest"))
    resume = "Global.epoch_num=3", f"Global.save_model_dir={directory}", f"Global.checkpoints={directory}/iter_epoch_2"
    assert train(create_tiny_config(trained, *resume)[1]).step == 9
    assert (directory / "best_accuracy.safetensors").read_bytes() == best
    assert (directory / "earlier_run_1/latest.safetensors").read_bytes() == latest


def test_deadline_ends_run(tmp_path):
    assert train(create_tiny_config(tmp_path, "Global.epoch_num=100000")[1], deadline=time.time()).step < 300_000


def test_export_write_error_is_reported_and_preserves_output(trained, tmp_path):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30_000, 30_000))

    shutil.copytree(find_model(None), tmp_path / "out")
    before = read_directory(tmp_path)
    flags = "-c", trained / "run/config.yml", "-o", f"Global.save_inference_dir={tmp_path}/out"
    result = run_python(
        "-B", ROOT / "tools/export_model.py", *flags, preexec_fn=limit_file_size
    )  # -B: the limit would cut .pyc files
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    assert read_directory(tmp_path) == before
    assert "out: cannot be written (File too large)" in result.stderr


def test_failed_finetune_preserves_released_model_directory(tmp_path, monkeypatch):
    def raise_training_error(*_):
        raise InputError("training stopped early")

    out = shutil.copytree(find_model(None), tmp_path / "out")
    (out / "config.yml").write_text("# ppocr finetune ran this on 2 ranks.\n")
    (out / "data").mkdir()
    for name in "train.txt", "val.txt", "texts.txt", "dictionary.txt":
        (out / "data" / name).write_text("earlier")
    before, labels = read_directory(out), read_labels(write_lines(tmp_path / "lines", ["12", "21", "112", "221", "11"]))
    monkeypatch.setattr(finetune, "train_on_ranks", raise_training_error)
    with pytest.raises(InputError, match="stopped early"):
        finetune.finetune_crops(labels, None, "lite", out, time.monotonic(), 10, False)
    assert read_directory(out).items() >= before.items()
