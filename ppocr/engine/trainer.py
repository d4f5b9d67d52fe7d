"""The training loop: when to step, evaluate, save and stop."""

import contextlib
import dataclasses
import logging
import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import paddle

from ppocr.config.settings import Config
from ppocr.engine import run_directory
from ppocr.engine.batching import Batch
from ppocr.engine.checkpoint import CHECKPOINT_SUFFIX, Checkpoint, find_checkpoint, load_checkpoint
from ppocr.engine.learner import Learner
from ppocr.engine.loader import load_batches
from ppocr.engine.model import Model
from ppocr.engine.monitor import Monitor
from ppocr.engine.ranks import Ranks
from ppocr.engine.schedules import build_schedule
from ppocr.engine.task import Preview, load_eval_examples
from ppocr.errors import InputError
from ppocr.modeling.kernels import is_available, use_cpu_kernels
from ppocr.modeling.network import resolve_architecture
from ppocr.runtime.cpu import count_usable_cores
from ppocr.signals import handle_stop_signals

log = logging.getLogger(__name__)

# The minimum time between saves of the latest checkpoint: within an epoch, and at the end of one.
_SAVE_INTERVAL_SECONDS = 300
_EPOCH_SAVE_INTERVAL_SECONDS = 20
_MIN_TRAINING_SECONDS = 3  # even if the deadline has passed


@dataclasses.dataclass
class Progress:
    """The state of a run. Checkpoints store these fields by name."""

    step: int = 0
    seconds: float = 0
    best: float | None = None  # of `Metric.main_indicator`
    interrupted: bool = False


def train(config: Config, deadline: float | None = None) -> Progress:
    """Train the model of `config`. `deadline`, a `time.time` value, replaces `Global.max_minutes`."""
    ranks = Ranks(config.Global.use_gpu)
    if ranks.rank:
        logging.getLogger("ppocr").setLevel(logging.ERROR)
        return _Trainer(config, ranks).run(deadline)
    with run_directory.open_run(config.Global.save_model_dir):
        return _Trainer(config, ranks).run(deadline)


class _Trainer:
    def __init__(self, config: Config, ranks: Ranks) -> None:
        self.config = config
        self.settings = settings = config.Global
        self.ranks = ranks
        self.is_leader = ranks.rank == 0
        self.max_minutes = settings.max_minutes
        self.stop_requested = False
        eval_steps = settings.eval_batch_step
        self.eval_start, self.eval_interval = eval_steps if isinstance(eval_steps, tuple) else (0, eval_steps)
        self.schedule = build_schedule(config.Optimizer.lr, settings.epoch_num)
        checkpoint_path = settings.checkpoints or settings.pretrained_model
        checkpoint = load_checkpoint(checkpoint_path) if checkpoint_path else None
        paddle.seed(settings.seed)
        model: Model[Any] = Model.from_config(config, checkpoint.spec if checkpoint else None)
        self.task = model.task
        if checkpoint and not settings.checkpoints:
            model.load_pretrained(checkpoint, checkpoint_path)
        self.learner = Learner(model, config, ranks)
        self.validation_shard = self._load_validation_shard()
        self.batcher = self.task.build_batcher(config, model.spec, ranks.rank, ranks.world_size)
        self.total_steps = settings.epoch_num * self.batcher.steps_per_epoch
        # What must be unchanged to resume a run. Checkpoints store these keys.
        self.invariants: dict[str, Any] = {
            "training data": self.batcher.digest,
            "number of ranks": ranks.world_size,
            "batch size": [self.batcher.batch_size, config.Train.loader.batches_per_step],
            "seed": settings.seed,
            "optimizer": config.Optimizer.name,
        }
        self.progress = self._resume_run(checkpoint) if checkpoint and settings.checkpoints else Progress()

    def _load_validation_shard(self) -> Sequence[Any] | None:
        """Return this rank's evaluation examples, interleaved with the others' to balance the load."""
        if not self.config.Eval:
            log.warning("there is no Eval section, so %s will be the latest weights", run_directory.BEST)
            return None
        examples = load_eval_examples(self.task, self.config.Eval.dataset)
        with self.learner.model.open_predictor() as predictor:
            score_names = list(self.task.evaluate(predictor, []).compute())
        indicator = self.config.Metric.main_indicator
        if indicator not in score_names:
            names = ", ".join(score_names)
            raise InputError(f"Metric.main_indicator is {indicator}, but this task's scores are {names}")
        return examples[self.ranks.rank :: self.ranks.world_size]

    def _resume_run(self, checkpoint: Checkpoint) -> Progress:
        path = self.settings.checkpoints
        advice = "to start a new run from its weights, pass it as Global.pretrained_model"
        stored = checkpoint.progress
        if not stored:
            raise InputError(f"{path} holds no training state; {advice}")
        changes = [name for name, value in self.invariants.items() if stored.get(name) != value]
        spec = self.learner.model.spec
        stored_spec = checkpoint.spec.replace_fields(architecture=resolve_architecture(checkpoint.spec.architecture))
        fixed_fields = [name for name in spec.__struct_fields__ if name not in spec.ADJUSTABLE]
        changes += [name for name in fixed_fields if getattr(spec, name) != getattr(stored_spec, name, None)]
        if changes:
            raise InputError(f"{path} cannot be resumed with a change of {' and '.join(changes)}; {advice}")
        self.learner.restore_checkpoint(checkpoint, path)
        log.info("resuming %s after step %d", path, stored["step"])
        return Progress(stored["step"], stored["seconds"], stored["best"])

    def _get_completed_fraction(self) -> float:
        """Return the progress from 0 to 1, by steps or by time, whichever is greater."""
        if not self.total_steps:
            return 1
        by_steps = self.progress.step / self.total_steps
        by_time = self.progress.seconds / 60 / self.max_minutes if self.max_minutes else 0
        return min(max(by_steps, by_time), 1)

    def _log_setup(self, worker_count: int) -> None:
        loader = self.config.Train.loader
        batcher = self.batcher
        parameters = self.learner.model.network.parameters()
        parameter_count = sum(int(parameter.size) for parameter in parameters if parameter.trainable)
        log.info(
            "%s parameters; %s per epoch; up to %s steps of %s on %d %s",
            f"{parameter_count:,}",
            f"{batcher.epoch_size:,} {self.task.unit}",
            f"{self.total_steps:,}",
            f"{batcher.examples_per_step} {self.task.unit}",
            self.ranks.world_size,
            "GPU ranks" if self.ranks.on_gpu else "CPU ranks",
        )
        if not self.ranks.on_gpu and not is_available():
            log.warning(
                "training on Paddle's built-in CPU layers, which are several times slower than this project's kernels: "
                "those need x86-64 Linux, AVX2, and the oneDNN library in Paddle's wheel"
            )
        if batcher.batch_size < loader.batch_size_per_card:
            log.warning(
                "lowered the batch size from %d to %d: there are only %d %s",
                loader.batch_size_per_card,
                batcher.batch_size,
                batcher.epoch_size,
                self.task.unit,
            )
        if worker_count < loader.num_workers:
            log.info("using %d loader workers, not %d: there are no cores for more", worker_count, loader.num_workers)
        if self.validation_shard is not None and self.eval_start + self.eval_interval > self.total_steps:
            log.warning("the run is shorter than eval_batch_step: it will be evaluated at its end")

    def run(self, deadline: float | None) -> Progress:
        settings = self.settings
        ranks = self.ranks
        if settings.count_model:
            log.info("%s", self.learner.model.network)
            self._log_setup(0)
            return self.progress
        if self.is_leader:
            resumed_path = find_checkpoint(settings.checkpoints) if settings.checkpoints else None
            best_score = run_directory.begin_run(self.config, resumed_path)
            if best_score is not None:
                self.progress.best = best_score
        if deadline:
            remaining_seconds = ranks.all_reduce_array(np.array([deadline - time.time()])).item() / ranks.world_size
            self.max_minutes = max(remaining_seconds, _MIN_TRAINING_SECONDS) / 60
        spare_cores = max(count_usable_cores() // ranks.local_world_size - 1, 0)
        worker_count = min(self.config.Train.loader.num_workers, spare_cores)
        self._log_setup(worker_count)
        self.monitor = Monitor(settings, self.task.unit, self.batcher.examples_per_step, self.is_leader)
        with (
            contextlib.closing(self.monitor),
            use_cpu_kernels(settings.use_amp),
            handle_stop_signals(self._request_stop),
        ):
            self._run_steps(worker_count)
            if self.progress.interrupted:
                self._save_checkpoints(run_directory.LATEST)
                log.warning(
                    "stopped after step %d; resume with -o Global.checkpoints=%s",
                    self.progress.step,
                    settings.save_model_dir / run_directory.LATEST,
                )
            else:
                self._evaluate_and_save()
        return self.progress

    def _request_stop(self) -> None:
        self.stop_requested = True

    def _run_steps(self, worker_count: int) -> None:
        settings = self.settings
        progress = self.progress
        start_time = time.monotonic() - progress.seconds
        self.last_save_seconds = progress.seconds
        with contextlib.closing(load_batches(self.batcher, progress.step, worker_count)) as loader:
            while (fraction := self._get_completed_fraction()) < 1 and not progress.interrupted:
                load_start = time.monotonic()
                batches = next(loader)
                loader_seconds = time.monotonic() - load_start
                learning_rate = self.schedule(fraction)
                self.learner.set_training(settings.freeze_norm_from is None or fraction < settings.freeze_norm_from)
                # The elapsed time and the stop flag are averaged, so that all ranks take the same branches.
                rank_values = time.monotonic() - start_time, float(self.stop_requested)
                result = self.learner.train_step(batches, progress.step + 1, learning_rate, rank_values)
                progress.step += 1
                progress.seconds, stopping_fraction = result.rank_means
                progress.interrupted = stopping_fraction > 0
                self.monitor.record_step(result.loss, self._get_completed_fraction(), batches, loader_seconds)
                self._log_if_due(learning_rate, batches[-1], result.features)
                self._save_if_due()

    def _log_if_due(self, learning_rate: float, batch: Batch, features: paddle.Tensor | None) -> None:
        step = self.progress.step
        is_due = step % self.settings.print_batch_step == 0 or self._get_completed_fraction() == 1
        if not (self.is_leader and is_due):
            return
        preview = Preview({}, [])
        if features is not None and self.settings.cal_metric_during_train:
            model = self.learner.model
            preview = self.task.preview_batch(model.spec, model.network.head(features).numpy(), batch)
        epoch = math.ceil(step / self.batcher.steps_per_epoch)
        self.monitor.log_interval(step, epoch, learning_rate, preview)

    def _save_if_due(self) -> None:
        step = self.progress.step
        epoch_count, step_in_epoch = divmod(step, self.batcher.steps_per_epoch)
        is_epoch_end = step_in_epoch == 0
        epochs_per_save = self.settings.save_epoch_step
        if is_epoch_end and epochs_per_save and epoch_count % epochs_per_save == 0:
            self._save_checkpoints(f"iter_epoch_{epoch_count}")
        is_eval_step = step > self.eval_start and (step - self.eval_start) % self.eval_interval == 0
        save_interval = _EPOCH_SAVE_INTERVAL_SECONDS if is_epoch_end else _SAVE_INTERVAL_SECONDS
        if is_eval_step and self._get_completed_fraction() < 1:
            self._evaluate_and_save()
        elif self.progress.seconds - self.last_save_seconds > save_interval:
            self._save_checkpoints(run_directory.LATEST)
            self.last_save_seconds = self.progress.seconds

    def _evaluate_and_save(self) -> None:
        """Score the weights, and save them as the latest checkpoint, and as the best unless they score lower."""
        self.learner.synchronize_norm_statistics()
        is_best = True
        if self.validation_shard is not None:
            with self.learner.use_averaged_weights() as model, model.open_predictor() as predictor:
                metric = self.task.evaluate(predictor, self.validation_shard)
            metric.counts = self.ranks.all_reduce_array(metric.counts)
            scores = metric.compute()
            score = scores[self.config.Metric.main_indicator]
            if self.progress.best is None or score >= self.progress.best:
                self.progress.best = score
            else:
                is_best = False
            self.monitor.log_metrics("eval", self.progress.step, scores | {"best": self.progress.best})
        names = [run_directory.BEST, run_directory.LATEST] if is_best else [run_directory.LATEST]
        self._save_checkpoints(*names)

    def _save_checkpoints(self, *names: str) -> None:
        if self.is_leader:
            checkpoint = self.learner.build_checkpoint(dataclasses.asdict(self.progress) | self.invariants)
            for name in names:
                checkpoint.save(self.settings.save_model_dir / (name + CHECKPOINT_SUFFIX))
