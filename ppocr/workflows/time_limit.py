"""Divides a command's time limit among start-up, training and export, from measurements of this machine."""

import functools
import logging
import math
import time
from typing import NamedTuple

log = logging.getLogger(__name__)

_MIN_TRAINING_SECONDS = 3
_PROBE_SECONDS = 0.3
_MAX_IMPORT_SECONDS = 6
_REPORTED_SLOWDOWN = 1.5
# In multiples of the CPU time that the command took to load, which is mostly importing Paddle.
_STARTUP_COST, _EXPORT_COST = 4, 9


class Schedule(NamedTuple):
    minutes: float  # of training, if the ranks start as fast as estimated
    deadline: float  # when training must end even if they do not, by `time.time`


class TimeLimit:
    """The part of a command's time limit that one tuning stage may use. Create it after Paddle is imported.

    Args:
        minutes: The limit of the whole command.
        start_time: When the command started, by `time.monotonic`.
        start_fraction, end_fraction: The interval of `minutes` that is planned for the stage. A stage that does not
            start at 0 starts when this object is created.
    """

    def __init__(self, minutes: float, start_time: float, start_fraction: float = 0, end_fraction: float = 1) -> None:
        self._minutes, self._fraction = minutes, end_fraction - start_fraction
        self._import_seconds, self._creation_time = _measure_import_seconds(), time.monotonic()
        self._start_time = self._creation_time if start_fraction else start_time
        self._end_time = start_time + 60 * minutes * end_fraction

    def schedule_training(self) -> Schedule:
        """Call this after the data has been checked and scored: the ranks and the export repeat that work."""
        slowdown = _measure_slowdown()
        now = time.monotonic()
        data_seconds = now - self._creation_time
        startup_seconds = slowdown * _STARTUP_COST * self._import_seconds + data_seconds / 2
        export_seconds = slowdown * _EXPORT_COST * self._import_seconds + 1.5 * data_seconds
        training_seconds = self._end_time - now - startup_seconds - export_seconds
        overhead_seconds = now - self._start_time + startup_seconds + export_seconds
        if training_seconds < overhead_seconds / 4:
            self._warn_of_short_limit(training_seconds, overhead_seconds, slowdown)
        training_seconds = max(training_seconds, _MIN_TRAINING_SECONDS)
        return Schedule(training_seconds / 60, time.time() + startup_seconds + training_seconds)

    def _warn_of_short_limit(self, training_seconds: float, overhead_seconds: float, slowdown: float) -> None:
        consequence = "will be exceeded" if training_seconds < _MIN_TRAINING_SECONDS else "leaves little time to train"
        load = f"other programs slow this machine {slowdown:.1f} times, so " if slowdown > _REPORTED_SLOWDOWN else ""
        sufficient_minutes = max(2 * overhead_seconds / 60 / self._fraction, self._minutes + 1)
        log.warning(
            "the time limit of %g minutes %s: %sloading, scoring and exporting this model take about %.1f minutes. "
            "Pass --minutes %d or more",
            self._minutes,
            consequence,
            load,
            overhead_seconds / 60,
            math.ceil(sufficient_minutes),
        )


@functools.cache
def _measure_import_seconds() -> float:
    """Cached, because a command's second stage would otherwise count the work of its first."""
    return min(time.process_time(), _MAX_IMPORT_SECONDS)


def _measure_slowdown() -> float:
    """Return the ratio of wall time to CPU time, which is 1 on an idle machine."""
    wall_start, cpu_start = time.monotonic(), time.thread_time()
    while time.monotonic() - wall_start < _PROBE_SECONDS:
        pass
    return max((time.monotonic() - wall_start) / max(time.thread_time() - cpu_start, 1e-3), 1)
