import itertools
import logging
import os
import re
import resource
import signal
import subprocess
import sys
import types

import numpy as np
import pytest
from support import NUMBERS, ROOT, create_tiny_config, launch_ranks, render_text, run_python, write_lines

from ppocr.engine import run_directory
from ppocr.engine.checkpoint import load_checkpoint
from ppocr.engine.local_ranks import build_rank_environments
from ppocr.engine.model import Model
from ppocr.engine.trainer import train
from ppocr.errors import InputError
from ppocr.runtime.migration import FORMAT_VERSION
from ppocr.text.charset import Charset

pytestmark = pytest.mark.paddle


def train_tiny(directory, *overrides, **options):
    return train(create_tiny_config(directory, *overrides, **options)[1])


def predict_texts(prefix, texts=NUMBERS):
    with Model.from_checkpoint(load_checkpoint(prefix), prefix).open_predictor() as predictor:
        return [result.text for result in predictor.read([render_text(text) for text in texts])]


def test_small_dataset_trains_logs_adjustments_and_saves(tmp_path, messages):
    changes = "Train.loader.batch_size_per_card=128", "Train.loader.drop_last=true", "Global.save_epoch_step=2"
    assert train_tiny(tmp_path, *changes, "Global.use_gpu=true", "Global.use_visualdl=true").step == 2
    expected = "from 128 to 12", "evaluated at its end", "eval step 2", "cer: ", "empty: ", "read as", "using the CPU"
    assert [part for part in expected if part not in messages()] == []
    saved = {path.name for path in (tmp_path / "run").iterdir()}
    assert saved >= {"config.yml", "train.log", "vdl"} | {
        f"{n}.safetensors" for n in ("best_accuracy", "latest", "iter_epoch_2")
    }


def test_unknown_main_indicator_is_rejected_before_training(tmp_path):
    with pytest.raises(InputError, match="main_indicator is hmean"):
        train_tiny(tmp_path, "Metric.main_indicator=hmean")


def test_empty_labels_train(tmp_path):
    assert train_tiny(tmp_path, texts=["", "", "", ""]).step == 2


def test_max_minutes_ends_run_and_schedule(tmp_path, messages, monkeypatch):
    ticks = itertools.count()  # the trainer's clock gains a second whenever it is read
    monkeypatch.setattr("ppocr.engine.trainer.time", types.SimpleNamespace(monotonic=lambda: next(ticks)))
    changes = "Global.epoch_num=100000", "Global.max_minutes=0.5", "Global.print_batch_step=1"
    progress = train_tiny(tmp_path, *changes, "Optimizer.lr={name: Linear, learning_rate: 0.01}")
    rates = [float(rate) for rate in re.findall(r"lr: ([^,]+),", messages())]
    assert 30 <= progress.seconds < 35
    assert rates[0] == 0.01
    assert rates == sorted(rates, reverse=True)
    assert rates[-1] <= 0.002


def test_training_warns_when_kernels_are_unavailable(tmp_path, messages, monkeypatch):
    for module in ("engine.trainer", "modeling.kernels"):
        monkeypatch.setattr(f"ppocr.{module}.is_available", lambda: False)
    assert train_tiny(tmp_path, "Global.epoch_num=1").step == 3
    assert "several times slower" in messages()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_run_stopped_by_a_signal_resumes_to_the_same_weights(tmp_path, messages, number):
    class StopAtStep30(logging.Filter):
        def filter(self, record):
            if "step 30," in record.getMessage():
                os.kill(os.getpid(), number)
            return True

    overrides = "Global.epoch_num=15", "Global.print_batch_step=1", "Global.mix_up=0.5", "Architecture.Neck.dropout=0.1"
    overrides += ("Train.loader.batch_size_per_card=3",)
    train_tiny(tmp_path, *overrides, f"Global.save_model_dir={tmp_path}/unbroken")
    log = logging.getLogger("ppocr.engine.monitor")
    log.addFilter(stop := StopAtStep30())
    try:
        stopped = train_tiny(tmp_path, *overrides)
    finally:
        log.removeFilter(stop)
    assert stopped.interrupted
    assert stopped.step == 31
    assert train_tiny(tmp_path, *overrides, f"Global.checkpoints={tmp_path}/run/latest").step == 60
    uninterrupted, resumed = (load_checkpoint(tmp_path / name / "latest").weights for name in ("unbroken", "run"))
    assert all(np.array_equal(uninterrupted[name], resumed[name]) for name in uninterrupted)


def test_resuming_with_other_data_is_rejected(tmp_path):
    train_tiny(tmp_path)
    write_lines(tmp_path / "lines", NUMBERS[::-1])
    with pytest.raises(InputError, match=r"change of training data.*pretrained_model"):
        train_tiny(tmp_path, f"Global.checkpoints={tmp_path}/run/latest")


@pytest.mark.slow
def test_two_ranks_match_one_rank_and_cannot_be_resumed_as_one(tmp_path):
    overrides = [
        "Global.freeze_norm_from=0",
        "Global.use_amp=false",
        "Optimizer.name=Momentum",
        "Optimizer.weight_decay=",
        "Optimizer.lr.learning_rate=0.001",
        "Train.dataset.transforms.2={RecResizeImg: {image_shape: [1, 32, 128]}}",
    ]
    path, config = create_tiny_config(tmp_path, *overrides, f"Global.save_model_dir={tmp_path}/one")
    train(config)
    train_tiny(tmp_path, *overrides, f"Global.save_model_dir={tmp_path}/start", "Global.epoch_num=0")
    # As on GPUs of two kinds, equal seeds give the second rank other starting weights.
    (tmp_path / "other_card.py").write_text(
        "import paddle\nseed = paddle.seed\npaddle.seed = lambda value: seed(value + paddle.distributed.get_rank())\n"
    )
    changes = "--plugin", "other_card", "-o", *overrides, "Train.loader.batch_size_per_card=2"
    result = launch_ranks(ROOT / "tools/train.py", "-c", path, *changes, cwd=tmp_path)
    assert result.returncode == 0, result.stdout + result.stderr
    start, one, two = (load_checkpoint(tmp_path / name / "latest").raw for name in ("start", "one", "run"))
    assert max(np.abs(one[name] - start[name]).max() for name in one) > 1e-2
    assert max(np.abs(one[name] - two[name]).max() for name in one) < 1e-5
    with pytest.raises(InputError, match="number of ranks"):
        train_tiny(tmp_path, *overrides, f"Global.checkpoints={tmp_path}/run/latest")


def test_new_dictionary_preserves_predictions(trained, tmp_path):
    Charset("纡9081726354").save(tmp_path / "new.txt")
    start = f"Global.pretrained_model={trained}/run/best_accuracy"
    train_tiny(tmp_path, start, f"Global.character_dict_path={tmp_path}/new.txt", "Global.epoch_num=0")
    assert load_checkpoint(tmp_path / "run/latest").spec.characters.startswith("纡908")
    assert predict_texts(tmp_path / "run/latest") == NUMBERS


def test_mismatched_weight_shapes_are_rejected(trained, tmp_path):
    with pytest.raises(InputError, match=r"does not fit.*backbone\.layers\.0"):
        train_tiny(tmp_path, f"Global.pretrained_model={trained}/run/latest", "Architecture.Backbone.stem=16")


def test_train_scope_freezes_other_parameters(trained, tmp_path):
    train_tiny(tmp_path, f"Global.pretrained_model={trained}/run/latest", "Global.train_scope=head")
    before, after = load_checkpoint(trained / "run/latest").weights, load_checkpoint(tmp_path / "run/latest").raw
    assert {name.split(".")[0] for name in before if not np.array_equal(before[name], after[name])} == {"head"}


@pytest.mark.slow
def test_distillation_follows_teacher_despite_wrong_labels(trained, tmp_path):
    create_tiny_config(tmp_path)
    write_lines(tmp_path / "lines", NUMBERS, ["0"] * len(NUMBERS))
    loss = f"Loss={{name: DistillationLoss, teacher: {trained}/run/latest, weight: 20}}"
    train_tiny(tmp_path, loss, "Global.epoch_num=120", "Global.freeze_norm_from=0.6")
    assert sum(map(str.__eq__, predict_texts(tmp_path / "run/latest"), NUMBERS)) >= 9


def test_divergence_preserves_checkpoints(tmp_path):
    train_tiny(tmp_path)
    before = (tmp_path / "run/best_accuracy.safetensors").read_bytes()
    with pytest.raises(InputError, match="not finite"):
        train_tiny(
            tmp_path,
            f"Global.checkpoints={tmp_path}/run/latest",
            "Global.epoch_num=9",
            "Optimizer.lr.learning_rate=1.0e+30",
        )
    assert (tmp_path / "run/best_accuracy.safetensors").read_bytes() == before


def test_concurrent_run_is_rejected_and_earlier_run_is_archived(tmp_path):
    train_tiny(tmp_path)
    before = (tmp_path / "run/latest.safetensors").read_bytes()
    with run_directory.open_run(tmp_path / "run"), pytest.raises(InputError, match="another run"):
        train_tiny(tmp_path)
    train_tiny(tmp_path, "Global.seed=5")
    assert (tmp_path / "run/earlier_run_1/latest.safetensors").read_bytes() == before


def test_failed_save_preserves_last_checkpoint(tmp_path):
    train_tiny(tmp_path)
    before, limits = (tmp_path / "run/latest.safetensors").read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    checkpoint = load_checkpoint(tmp_path / "run/latest")
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) // 2, limits[1]))
    try:
        with pytest.raises(InputError, match=r"latest\.safetensors: cannot be written"):
            checkpoint.save(tmp_path / "run/latest.safetensors")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (tmp_path / "run/latest.safetensors").read_bytes() == before


def test_dead_loader_worker_ends_the_run_with_a_message(tmp_path):
    (tmp_path / "fatal.py").write_text(
        "import os, ppocr.engine.trainer as trainer\n"
        "from ppocr.config.registry import TRANSFORMS\n"
        "trainer.count_usable_cores = lambda: 2\n"
        "TRANSFORMS.register('Die')(lambda: lambda *_: os._exit(9))\n"
    )
    changes = "Train.dataset.transforms.1=Die", "Train.loader.num_workers=1"
    result = run_python(
        "ppocr", "train", "-c", create_tiny_config(tmp_path)[0], "--plugin", "fatal", "-o", *changes, cwd=tmp_path
    )
    assert result.returncode == 1
    assert "a loader worker died" in result.stderr


def test_dead_rank_ends_the_other_with_a_message(tmp_path):
    path, _ = create_tiny_config(tmp_path)
    command = [
        sys.executable,
        "-m",
        "ppocr",
        "train",
        "-c",
        path,
        "-o",
        "Global.epoch_num=9999",
        "Global.print_batch_step=1",
    ]
    first, second = (
        subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) for env in build_rank_environments(2)
    )
    try:
        next(line for line in first.stderr if "step 3," in line)
        second.kill()
        assert "another rank has stopped" in first.communicate(timeout=60)[1]
        assert first.returncode == 1
    finally:
        for rank in (first, second):
            rank.kill()
            rank.communicate()


def test_invalid_checkpoint_error_names_file_and_cause(trained, tmp_path):
    content = (trained / "run/latest.safetensors").read_bytes()
    (tmp_path / "cut.safetensors").write_bytes(content[:-100])
    version_field = rb"format_version\": %d"
    (tmp_path / "newer.safetensors").write_bytes(content.replace(version_field % FORMAT_VERSION, version_field % 9))
    (tmp_path / "old.pdparams").write_bytes(b"")
    for name, cause in {"cut": "truncated", "newer": "upgrade", "old": "pickles", "none": "no such"}.items():
        with pytest.raises(InputError, match=f"{name}.*{cause}"):
            load_checkpoint(tmp_path / name)
