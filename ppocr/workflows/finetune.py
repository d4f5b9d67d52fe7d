"""Tunes and exports a recognizer on a user's labelled crops, within a time limit."""

import logging
import shutil
import time
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from ppocr.config.loading import dump_config
from ppocr.config.settings import Config
from ppocr.data.check import check
from ppocr.data.convert import write_lists
from ppocr.data.sample import LabelSet, Sample
from ppocr.data.split import split
from ppocr.engine import run_directory
from ppocr.engine.checkpoint import load_checkpoint
from ppocr.engine.export import export_model
from ppocr.engine.graphs import require_converter
from ppocr.engine.local_ranks import get_local_rank_count, train_on_ranks
from ppocr.engine.model import Model
from ppocr.engine.ranks import select_device
from ppocr.errors import InputError
from ppocr.outputs import AnyPath, Outputs
from ppocr.recognition.loading import load_predictor
from ppocr.recognition.scoring import Evaluation
from ppocr.recognition.spec import LineSpec
from ppocr.runtime import model_directory as files
from ppocr.runtime.backends import find_gpu
from ppocr.runtime.spec import Spec
from ppocr.text.metrics import Scores
from ppocr.workflows import recipe
from ppocr.workflows.time_limit import TimeLimit
from ppocr.workflows.tuning_directory import CONFIG_HEADING, DATA, TuningDirectory

log = logging.getLogger(__name__)

_MAX_VALIDATION_LINES = 1000
_DATA_FILES = recipe.TRAINING_LIST, recipe.VALIDATION_LIST, recipe.TEXTS, recipe.DICTIONARY


class TrainingRun(NamedTuple):
    export_directory: Path  # temporary: it is moved when the model is published
    step_count: int
    timed_out: bool  # whether the time limit ended it, rather than the last epoch


class TuningResult(NamedTuple):
    before: Scores
    after: Scores  # of the tuned model, even if it was discarded
    is_kept: bool  # whether the output directory holds the tuned model, rather than the starting one
    run: TrainingRun


def finetune_crops(
    labels: LabelSet,
    validation_labels: LabelSet | None,
    model: str,
    output_directory: Path,
    start_time: float,
    minutes: float,
    use_gpu: bool,
) -> TuningResult:
    """Tune the recognizer that `model` names. `start_time` is when the command started, by `time.monotonic`."""
    time_limit = TimeLimit(minutes, start_time)
    require_tunable(files.find_model(model), output_directory)  # first, because checking the labels can take long
    inputs = chain(labels.iterate_files(), validation_labels.iterate_files() if validation_labels else ())
    training, validation = split_samples(labels, validation_labels)
    return tune_recognizer(training, validation, inputs, model, output_directory, time_limit, use_gpu)


def split_samples(labels: LabelSet, validation_labels: LabelSet | None) -> tuple[list[Sample], list[Sample]]:
    """Return the training and validation samples. Without `validation_labels`, a part of `labels` is held out."""
    samples = _select_usable_samples(labels, "labels")
    if validation_labels:
        return samples, _select_usable_samples(validation_labels, "validation labels")
    fraction = 0.2 if len(samples) < 100 else min(0.1, _MAX_VALIDATION_LINES / len(samples))
    training, validation = split(samples, fraction)
    if not validation:
        raise InputError("all the lines come from one image, so none can be held out: add images, or pass --val")
    return training, validation


def tune_recognizer(
    training: list[Sample],
    validation: list[Sample],
    inputs: Iterable[AnyPath],
    model: str,
    output_directory: Path,
    time_limit: TimeLimit,
    use_gpu: bool,
    accept_model: Callable[[Path], bool] = lambda export_directory: True,
) -> TuningResult:
    """Tune a model that `require_tunable` has accepted, and keep it unless it scores lower on `validation`.

    Args:
        inputs: The files that the samples come from, which must not be overwritten.
        accept_model: A further condition for keeping the tuned model. It gets the export's directory.
    """
    model_directory = files.find_model(model)
    spec = files.read_spec(model_directory, Spec)
    if not isinstance(spec, LineSpec):
        raise InputError(f"{model}: is not a line model; train it further with `ppocr train`")
    output = TuningDirectory(output_directory, _DATA_FILES, inputs)
    with output.open_work_directory() as work_directory:
        _write_training_data(work_directory / DATA, training, validation, spec)
        before = _score_model(model_directory, validation)
        log.info(
            "%d lines to train on; the starting model's exact accuracy is %.1f%% on the %d held out",
            len(training),
            100 * before.strict,
            len(validation),
        )
        schedule = time_limit.schedule_training()
        on_gpu = find_gpu(use_gpu)
        rank_count = 1 if on_gpu else get_local_rank_count()
        pretrained_model = model if model in files.list_embedded_models() else str(model_directory.absolute())
        texts = [sample.text for sample in training]
        config = recipe.create_recognizer_config(
            pretrained_model, spec, work_directory, texts, schedule.minutes, rank_count, on_gpu
        )
        run = train_and_export(config, work_directory, rank_count, schedule.deadline)
        after = _score_model(run.export_directory, validation)
        is_no_worse = (after.strict, -after.character_error) >= (before.strict, -before.character_error)
        is_kept = is_no_worse and accept_model(run.export_directory)
        if not is_kept:
            restore_model(model_directory, run.export_directory)
        output.publish_model(run.export_directory)
    return TuningResult(before, after, is_kept, run)


def require_tunable(model_directory: Path, output_directory: Path) -> None:
    require_converter()
    if not (model_directory / files.WEIGHTS).exists():
        raise InputError(f"{model_directory}: has no {files.WEIGHTS}, so it cannot be fine-tuned")
    if model_directory.resolve() == output_directory.resolve():
        raise InputError(f"{output_directory}: is the starting model; choose another --out")


def train_and_export(config: Config, work_directory: Path, rank_count: int, deadline: float) -> TrainingRun:
    """Train until the last epoch or `deadline`, a `time.time`, and export the final weights."""
    config_path = work_directory / run_directory.CONFIG
    config_path.write_text(f"{CONFIG_HEADING} on {rank_count} ranks.\n{dump_config(config)}", "utf-8")
    train_on_ranks(config_path, rank_count, deadline)
    timed_out = time.time() >= deadline

    # The latest checkpoint, not the best: on a small validation set, the best score is mostly noise.
    checkpoint_path = config.Global.save_model_dir / run_directory.LATEST
    export_directory = config.Global.save_model_dir / "export"
    select_device(use_gpu=False)  # a GPU build of Paddle would otherwise take the GPU
    checkpoint = load_checkpoint(checkpoint_path)
    export_model(Model.from_checkpoint(checkpoint, checkpoint_path), export_directory, config)
    return TrainingRun(export_directory, checkpoint.progress["step"], timed_out)


def restore_model(model_directory: Path, export_directory: Path) -> None:
    """Replace the tuned model in `export_directory` with a copy of the starting one."""
    shutil.rmtree(export_directory)
    export_directory.mkdir()
    for name in files.FILES:
        if (model_directory / name).exists():
            shutil.copyfile(model_directory / name, export_directory / name)


def _select_usable_samples(labels: LabelSet, description: str) -> list[Sample]:
    checked = check(labels)
    if not any(sample.text.strip() for sample in checked.samples):
        raise InputError(f"no row of the {description} has both an image and a text: {checked.summary()}")
    log.info("%s: %s", description, checked.summary())
    return checked.samples


def _write_training_data(directory: Path, training: list[Sample], validation: list[Sample], spec: LineSpec) -> None:
    write_lists({directory / recipe.TRAINING_LIST: training, directory / recipe.VALIDATION_LIST: validation}, Outputs())
    (directory / recipe.TEXTS).write_text("".join(f"{sample.text}\n" for sample in training), "utf-8")
    charset = spec.charset.with_characters(
        character for sample in (*training, *validation) for character in sample.text
    )
    charset.save(directory / recipe.DICTIONARY)
    if added := charset.characters[len(spec.characters) :]:
        log.info("added %d characters to the dictionary: %s", len(added), "".join(added[:60]))


def _score_model(model_directory: Path, samples: Sequence[Sample]) -> Scores:
    return Evaluation.from_predictor(load_predictor(model_directory), LabelSet(list(samples), [], "")).compute_scores()
