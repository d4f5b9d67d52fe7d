"""A run's progress bar, log messages and TensorBoard curves."""

import logging
import statistics
import time
from collections import Counter, deque
from collections.abc import Mapping

from tqdm import tqdm

from ppocr.config.settings import GlobalSettings
from ppocr.engine.batching import Batch
from ppocr.engine.run_directory import CURVES
from ppocr.engine.task import Preview

log = logging.getLogger(__name__)

_BAR_FORMAT = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"


class Monitor:
    """Reports the progress of training.

    Args:
        settings: The smoothing window, and whether and where to write curves.
        unit: The plural name of an example, such as "lines".
        examples_per_step: Over all ranks.
        is_enabled: False on ranks other than 0, which show no bar and write no curves.
    """

    def __init__(self, settings: GlobalSettings, unit: str, examples_per_step: int, is_enabled: bool) -> None:
        self._unit = unit
        self._examples_per_step = examples_per_step
        self._losses: deque[float] = deque(maxlen=settings.log_smooth_window)
        self._begin_interval()
        self._bar = tqdm(total=1, bar_format=_BAR_FORMAT, disable=None if is_enabled else True, smoothing=0.02)
        self._summary_writer = None
        if is_enabled and settings.use_visualdl:
            from tensorboardX import SummaryWriter

            self._summary_writer = SummaryWriter(str(settings.save_model_dir / CURVES), flush_secs=20)

    def _begin_interval(self) -> None:
        self._step_count = 0
        self._loader_seconds = 0.0
        self._interval_start = time.monotonic()
        self._events: Counter[str] = Counter()

    def record_step(self, loss: float, progress: float, batches: list[Batch], loader_seconds: float) -> None:
        """Count one step. `progress` is from 0 to 1, and `loader_seconds` is the time spent waiting for `batches`."""
        self._losses.append(loss)
        self._step_count += 1
        self._loader_seconds += loader_seconds
        for batch in batches:
            self._events.update(batch.count_events())
        self._bar.set_postfix_str(f"loss {statistics.median(self._losses):.3f}", refresh=False)
        self._bar.update(progress - self._bar.n)

    def log_interval(self, step: int, epoch: int, learning_rate: float, preview: Preview) -> None:
        """Log the loss, the throughput and the events since the last call."""
        seconds = time.monotonic() - self._interval_start
        metrics = {
            "lr": learning_rate,
            "loss": statistics.median(self._losses),
            **preview.metrics,
            f"{self._unit}/s": self._step_count * self._examples_per_step / seconds,
            "loader_wait_fraction": self._loader_seconds / seconds,
        }
        notes = [f"{count} {event}" for event, count in self._events.items() if count] + preview.notes
        self.log_metrics("train", step, metrics, f"epoch {epoch}, ", "".join(f"; {note}" for note in notes))
        self._begin_interval()

    def log_metrics(
        self, stage: str, step: int, metrics: Mapping[str, float], prefix: str = "", suffix: str = ""
    ) -> None:
        """Log `metrics` between `prefix` and `suffix`, and add them to the curves of `stage`: "train" or "eval"."""
        formatted = ", ".join(f"{name}: {value:.4g}" for name, value in metrics.items())
        with tqdm.external_write_mode():
            log.info("%s %sstep %d, %s%s", stage, prefix, step, formatted, suffix)
        if self._summary_writer:
            for name, value in metrics.items():
                self._summary_writer.add_scalar(f"{stage}/{name.replace('/', '_per_')}", value, step)

    def close(self) -> None:
        self._bar.close()
        if self._summary_writer:
            self._summary_writer.close()
