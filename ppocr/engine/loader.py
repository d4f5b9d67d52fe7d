"""Loading batches for the trainer, in its process or prefetched by worker processes."""

import functools
from collections.abc import Generator, Iterator

import cv2

from ppocr.engine.batching import Batch, Batcher
from ppocr.runtime.parallel import submit_in_order
from ppocr.runtime.shared_memory import wrap_in_shared_memory
from ppocr.runtime.workers import open_worker_pool

_WORKER_DIED = "a loader worker died, perhaps for lack of memory: lower Train.loader.num_workers"
_worker_batcher: Batcher


def _initialize_worker(batcher: Batcher) -> None:
    global _worker_batcher
    _worker_batcher = batcher


def _build_in_worker(step: int) -> list[list[Batch]]:
    return wrap_in_shared_memory(_worker_batcher.build_batches(step))


def _iterate_pool_starts(batcher: Batcher, step: int) -> Iterator[int]:
    while True:
        yield step
        step = batcher.get_pool_end(step)


def load_batches(batcher: Batcher, step: int, worker_count: int) -> Generator[list[Batch], None, None]:
    """Yield the batches of each step from `step` on, endlessly. They are the same for any `worker_count`."""
    cv2.setNumThreads(0)
    starts = _iterate_pool_starts(batcher, step)
    if not worker_count:
        for start in starts:
            yield from batcher.build_batches(start)
        return
    with open_worker_pool(worker_count, functools.partial(_initialize_worker, batcher), _WORKER_DIED) as pool:
        for _, batches in submit_in_order(lambda start: pool.submit(_build_in_worker, start), starts, worker_count):
            yield from batches
            del batches  # frees their shared memory before waiting for the next pool
