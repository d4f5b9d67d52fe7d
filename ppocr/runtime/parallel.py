"""Running tasks on threads or forked processes, with their results in order and few of them buffered."""

import contextlib
import functools
import math
import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

type Submit[Result] = Callable[[Any], Future[Result]]

_CHUNK_SIZE = 32  # items in one task of `map_chunks`, for each item of a batch
_CHUNKS_PER_WORKER = 3  # submitted ahead of the consumer
_worker_function: Callable[[Any], Any]  # set in a forked worker


def is_fork_supported() -> bool:
    """A process pool's locks are in /dev/shm, which some sandboxes lack."""
    return sys.platform == "linux" and os.access("/dev/shm", os.W_OK)


@contextlib.contextmanager
def open_executor[Result](
    function: Callable[[Any], Result], worker_count: int, use_forks: bool = False
) -> Iterator[Submit[Result]]:
    """Yield a function that schedules `function(task)`. Leaving the context cancels the tasks that have not started.

    Args:
        function: Forks inherit it, with the networks that it uses, so only tasks and results are pickled.
        worker_count: The number of threads or forks.
        use_forks: Forks do not contend for the global interpreter lock, but are unsafe if other threads are running.
    """
    if use_forks:
        from ppocr.runtime.workers import open_worker_pool

        crash_message = "a reading process died, perhaps for lack of memory: try fewer threads"
        with open_worker_pool(
            worker_count, functools.partial(_set_worker_function, function), crash_message, "fork"
        ) as pool:
            yield lambda task: pool.submit(_call_worker_function, task)
        return
    threads = ThreadPoolExecutor(worker_count)
    try:
        yield lambda task: threads.submit(function, task)
    finally:
        threads.shutdown(cancel_futures=True)


def _set_worker_function(function: Callable[[Any], Any]) -> None:
    global _worker_function
    _worker_function = function


def _call_worker_function(task: object) -> Any:
    return _worker_function(task)


def submit_in_order[Task, Result](
    submit: Submit[Result], tasks: Iterable[Task], prefetch_count: int
) -> Iterator[tuple[Task, Result]]:
    """Yield each task with its result. While one is awaited, `prefetch_count` more have been submitted."""
    running: deque[tuple[Task, Future[Result]]] = deque()

    def wait_for_oldest() -> tuple[Task, Result]:
        task, future = running.popleft()
        return task, future.result()

    for task in tasks:
        running.append((task, submit(task)))
        if len(running) > prefetch_count:
            yield wait_for_oldest()
    while running:
        yield wait_for_oldest()


def map_chunks[Item, Result](
    function: Callable[[Sequence[Item]], Iterable[Result]],
    items: Sequence[Item],
    worker_count: int,
    use_forks: bool = False,
    batch_size: int = 1,
) -> Iterator[Result]:
    """Yield the results of `function` over consecutive chunks of `items`. Forks inherit `items` without pickling.

    A larger `batch_size` gives larger chunks, in which more lines have equal widths and can share a batch.
    """
    chunk_size = min(_CHUNK_SIZE * batch_size, math.ceil(len(items) / worker_count))
    chunks = (slice(start, start + chunk_size) for start in range(0, len(items), chunk_size))
    with open_executor(lambda chunk: list(function(items[chunk])), worker_count, use_forks) as submit:
        for _, results in submit_in_order(submit, chunks, _CHUNKS_PER_WORKER * worker_count):
            yield from results
