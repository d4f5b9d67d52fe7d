"""Learning-rate schedules. Each is a function of the run's progress from 0 to 1, measured in steps or in time."""

import bisect
import math
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import NonNegativeFloat, PositiveFloat

from ppocr.config.registry import SCHEDULES
from ppocr.config.settings import Fraction
from ppocr.config.validation import Settings, validate_settings

Schedule = Callable[[float], float]

_MIN_WARMUP_FACTOR = 0.01


class _WarmupSettings(Settings):
    warmup_epoch: NonNegativeFloat = 0
    warmup_share: Fraction = 0


def build_schedule(settings: Mapping[str, Any], epoch_count: int) -> Schedule:
    """Build the schedule of `settings`, a config's `Optimizer.lr`, for a run of `epoch_count` epochs.

    Any schedule may have a linear warm-up, given in epochs or as a fraction of the run.
    """
    warmup_settings = {key: value for key, value in settings.items() if key in _WarmupSettings.model_fields}
    other_settings = {key: value for key, value in settings.items() if key not in warmup_settings}
    warmup = validate_settings(_WarmupSettings, warmup_settings, "Optimizer.lr")
    warmup_fraction = max(warmup.warmup_share, warmup.warmup_epoch / max(epoch_count, 1))
    schedule = SCHEDULES.build({"name": "Const"} | other_settings, run_epochs=epoch_count)

    def compute_rate(progress: float) -> float:
        if progress < warmup_fraction:
            return schedule(progress) * max(progress / warmup_fraction, _MIN_WARMUP_FACTOR)
        return schedule(progress)

    return compute_rate


@SCHEDULES.register("Const")
def _build_constant(learning_rate: NonNegativeFloat = 0.001) -> Schedule:
    return lambda progress: learning_rate


@SCHEDULES.register("Cosine")
def _build_cosine(learning_rate: NonNegativeFloat) -> Schedule:
    return lambda progress: learning_rate * (1 + math.cos(math.pi * progress)) / 2


@SCHEDULES.register("Linear")
def _build_linear(
    learning_rate: NonNegativeFloat, end_lr: NonNegativeFloat = 0, power: PositiveFloat = 1, hold: Fraction = 0
) -> Schedule:
    """The rate is constant for the fraction `hold` of the run, then decays to `end_lr`."""

    def compute_rate(progress: float) -> float:
        remaining = 1 if progress <= hold else (1 - progress) / (1 - hold)
        return end_lr + (learning_rate - end_lr) * remaining**power

    return compute_rate


@SCHEDULES.register("Step")
def _build_step(
    run_epochs: int,
    learning_rate: NonNegativeFloat,
    step_size: PositiveFloat,
    gamma: PositiveFloat = 0.1,
    staircase: bool = True,
) -> Schedule:
    def compute_rate(progress: float) -> float:
        decay_count = progress * run_epochs / step_size
        return learning_rate * gamma ** (math.floor(decay_count) if staircase else decay_count)

    return compute_rate


@SCHEDULES.register("Piecewise")
def _build_piecewise(run_epochs: int, decay_epochs: list[float], values: list[NonNegativeFloat]) -> Schedule:
    if len(values) != len(decay_epochs) + 1:
        raise ValueError("values needs one entry more than decay_epochs")
    return lambda progress: values[bisect.bisect_right(decay_epochs, progress * run_epochs)]


@SCHEDULES.register("CyclicalCosine")
def _build_cyclical_cosine(run_epochs: int, learning_rate: NonNegativeFloat, cycle: PositiveFloat) -> Schedule:
    cosine = _build_cosine(learning_rate)
    return lambda progress: cosine(progress * run_epochs / cycle % 1)
