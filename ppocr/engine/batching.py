"""From examples to batches. A batch depends only on the seed and its step, so a run can resume at any step."""

import dataclasses
import functools
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Self

import numpy as np

from ppocr.config.settings import LoaderSettings
from ppocr.errors import InputError

# The last item of a generator's seed, which keeps the random streams independent. The learner's is 3.
_AUGMENTATION_STREAM, _BATCH_ORDER_STREAM = 1, 2


@dataclasses.dataclass(frozen=True)
class Batch:
    """A task adds its targets in a subclass."""

    images: np.ndarray  # N x C x H x W

    def apply_mixup(self, rng: np.random.Generator) -> list[tuple[float, Self]]:
        """Return (loss weight, batch) pairs for mixup. The batches have the same blended images."""
        raise InputError("Global.mix_up does not apply to this task")

    def count_events(self) -> dict[str, int]:
        """Return counters for the training log, keyed by a description of what they count."""
        return {}


class Source[Example](ABC):
    """A dataset. An epoch is an array of integer keys, and a key with a random generator determines an example."""

    @abstractmethod
    def epoch(self, rng: np.random.Generator) -> np.ndarray:
        """Return the keys of one epoch, unshuffled. Every epoch must have the same length."""

    @abstractmethod
    def example(self, key: int, keys: np.ndarray, rng: np.random.Generator) -> Example:
        """Return the augmented example for `key`. An augmentation that needs other examples samples `keys`."""


def sample_keys(keys: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Return `count` of `keys`: as many full copies as fit, then a random sample without replacement."""
    repeats, remainder = divmod(count, len(keys))
    sampled = np.sort(rng.choice(keys, remainder, replace=False))
    return np.concatenate([np.tile(keys, repeats), sampled])


class Mixture[Example](Source[Example]):
    """An epoch of about `size` examples, drawn from `parts` in proportion to `ratios`.

    A key is `part_key * len(parts) + part_index`.
    """

    def __init__(self, parts: Sequence[Source[Example]], ratios: Sequence[float], size: int) -> None:
        self._parts = parts
        self.counts = [max(round(size * ratio / sum(ratios)), 1) for ratio in ratios]
        self._part_keys = [np.unique(part.epoch(np.random.default_rng(0))) for part in parts]

    def epoch(self, rng: np.random.Generator) -> np.ndarray:
        keys = []
        for part_index, (part, count) in enumerate(zip(self._parts, self.counts, strict=True)):
            part_keys = sample_keys(part.epoch(rng), count, rng)
            keys.append(part_keys * len(self._parts) + part_index)
        return np.concatenate(keys)

    def example(self, key: int, keys: np.ndarray | None, rng: np.random.Generator) -> Example:
        part_key, part_index = divmod(key, len(self._parts))
        return self._parts[part_index].example(part_key, self._part_keys[part_index], rng)


class Batcher[Example](ABC):
    """One rank's batches. An epoch is divided into pools, whose examples are built together and sorted into batches.

    Args:
        source: The dataset.
        digest: Identifies the data, so that a resumed run can detect a change.
        loader: The batch size and shuffling.
        seed: The run's seed.
        rank: This process's index.
        rank_count: The number of training processes.
        pool_size: The approximate number of examples in a pool. A pool holds at least one step.
    """

    def __init__(
        self,
        source: Source[Example],
        digest: str,
        loader: LoaderSettings,
        seed: int,
        rank: int,
        rank_count: int,
        pool_size: int = 0,
    ) -> None:
        self.digest = digest
        self._source = source
        self._shuffle = loader.shuffle
        self._seed = seed
        self._rank = rank
        self._rank_count = rank_count
        self._batches_per_step = loader.batches_per_step
        self.epoch_size = len(source.epoch(np.random.default_rng(0)))
        total_batches_per_step = rank_count * loader.batches_per_step
        self.batch_size = min(loader.batch_size_per_card, math.ceil(self.epoch_size / total_batches_per_step))
        self.examples_per_step = self.batch_size * total_batches_per_step
        step_count, remainder = divmod(self.epoch_size, self.examples_per_step)
        if remainder and not loader.drop_last:
            step_count += 1
        self.steps_per_epoch = max(step_count, 1)
        self.steps_per_pool = max(pool_size * rank_count // self.examples_per_step, 1)

    @abstractmethod
    def collate(self, examples: list[Example]) -> Sequence[Batch]:
        """Return `examples` as one batch, or as several whose gradients are accumulated."""

    def get_sort_key(self, example: Example) -> int:
        """Return the key by which a pool is sorted. Examples with similar keys are batched together."""
        return 0

    @functools.lru_cache(maxsize=1)  # noqa: B019
    def _get_epoch_keys(self, epoch: int) -> np.ndarray:
        """Return the epoch's keys, wrapped around to fill the last batch, so that every rank has the same steps."""
        rng = np.random.default_rng([self._seed, epoch])
        keys = self._source.epoch(rng)
        if self._shuffle:
            keys = rng.permutation(keys)
        return np.resize(keys, self.steps_per_epoch * self.examples_per_step)

    def _get_pool_steps(self, step_in_epoch: int) -> range:
        """Return the steps of the pool that contains `step_in_epoch`, counted from the start of the epoch."""
        start = step_in_epoch - step_in_epoch % self.steps_per_pool
        return range(start, min(start + self.steps_per_pool, self.steps_per_epoch))

    def get_pool_end(self, step: int) -> int:
        """Return the first step after the pool that contains `step`."""
        epoch, step_in_epoch = divmod(step, self.steps_per_epoch)
        return epoch * self.steps_per_epoch + self._get_pool_steps(step_in_epoch).stop

    def _build_examples(self, epoch: int, pool_steps: range) -> list[Example]:
        keys = self._get_epoch_keys(epoch)
        start = pool_steps.start * self.examples_per_step
        stop = pool_steps.stop * self.examples_per_step
        examples = []
        for position in range(start + self._rank, stop, self._rank_count):
            rng = np.random.default_rng([self._seed, epoch, position, _AUGMENTATION_STREAM])
            examples.append(self._source.example(int(keys[position]), keys, rng))
        return examples

    def build_batches(self, step: int) -> list[list[Batch]]:
        """Return the batches of each step from `step` to the end of its pool."""
        epoch, step_in_epoch = divmod(step, self.steps_per_epoch)
        pool_steps = self._get_pool_steps(step_in_epoch)
        examples = sorted(self._build_examples(epoch, pool_steps), key=self.get_sort_key)
        # All ranks use this order, so their batches at each step have similar sizes and none waits long.
        rng = np.random.default_rng([self._seed, epoch, pool_steps.start, _BATCH_ORDER_STREAM])
        batch_order = rng.permutation(len(pool_steps) * self._batches_per_step).reshape(len(pool_steps), -1)
        steps = []
        for batch_indices in batch_order[step_in_epoch - pool_steps.start :]:
            batches: list[Batch] = []
            for start in batch_indices * self.batch_size:
                batches += self.collate(examples[start : start + self.batch_size])
            steps.append(batches)
        return steps
