"""A bounded queue in front of a thread pool. Requests are scheduled round-robin, and their items are batched."""

import asyncio
import contextlib
import math
from collections import deque
from collections.abc import AsyncGenerator, Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

from ppocr.serving.errors import ServerBusyError
from ppocr.serving.metrics import QUEUED_REQUESTS

TIME_SLICE = 0.3  # seconds


@dataclass(eq=False)
class _Request:
    options: Any
    pending: deque[tuple[Any, asyncio.Future]]  # the items not started yet, each with the future of its result
    is_closed: bool = False


@dataclass(eq=False)
class _Batch:
    entries: list[tuple[_Request, Any, asyncio.Future]]
    is_overdue: bool = False  # it has run for longer than `TIME_SLICE`


class BatchQueue[Item, Result]:
    """Used from the event loop only, so it needs no lock. A batch never waits to fill up.

    Args:
        name: The queue's label in metrics.
        process_batch: Takes items with equal options, and returns the results of the first one or more. The remaining
            items are queued again. An item's result must not depend on its batch.
        thread_count: The number of batches that normally run at once.
        capacity: The maximum number of requests, waiting or in progress.
        max_batch_size: The maximum number of items in a batch.
        spare_thread_count: Additional threads against head-of-line blocking. When every running batch is overdue, a
            request with no running batch starts on one of these.
    """

    def __init__(
        self,
        name: str,
        process_batch: Callable[[Sequence[Item], Any], list[Result]],
        *,
        thread_count: int,
        capacity: int,
        max_batch_size: int = 1,
        spare_thread_count: int = 0,
    ) -> None:
        self._name = name
        self._process_batch = process_batch
        self._thread_count = thread_count
        self._max_thread_count = thread_count + spare_thread_count
        self._free_capacity = capacity
        self._max_batch_size = max_batch_size
        self._waiting: deque[_Request] = deque()
        self._running: set[_Batch] = set()
        self._executor = ThreadPoolExecutor(self._max_thread_count, name)
        self._gauge = QUEUED_REQUESTS.labels(name)

    def check_capacity(self) -> None:
        if not self._free_capacity:
            raise ServerBusyError(f"the queue '{self._name}' is full")

    async def process_items(self, items: Sequence[Item], options: object = None) -> list[Result]:
        async with contextlib.aclosing(self.stream_results(items, options)) as results:
            return [result async for result in results]

    async def stream_results(self, items: Sequence[Item], options: object = None) -> AsyncGenerator[Result]:
        """Yield the results of one or more items, in order. Closing the generator drops the items not yet started."""
        self.check_capacity()
        futures: deque[asyncio.Future] = deque(asyncio.Future() for _ in items)
        request = _Request(options, deque(zip(items, futures, strict=True)))
        self._waiting.append(request)
        self._free_capacity -= 1
        self._gauge.inc()
        try:
            self._schedule_batches()
            while futures:
                result, error = await futures.popleft()
                if error:
                    raise error
                yield result
        finally:
            self._free_capacity += 1
            self._gauge.dec()
            request.is_closed = True
            if request.pending:
                self._waiting.remove(request)

    def _schedule_batches(self) -> None:
        if len(self._running) < self._thread_count:
            pending_count = sum(len(request.pending) for request in self._waiting)
            batch_size = min(math.ceil(pending_count / self._thread_count), self._max_batch_size)
            while self._waiting and len(self._running) < self._thread_count:
                self._start_batch(batch_size)
        elif len(self._running) < self._max_thread_count and all(batch.is_overdue for batch in self._running):
            active = {request for batch in self._running for request, _, _ in batch.entries}
            blocked = next((request for request in self._waiting if request not in active), None)
            if blocked:
                self._waiting.remove(blocked)
                self._waiting.appendleft(blocked)
                self._start_batch(1)

    def _start_batch(self, size: int) -> None:
        """Start up to `size` items of the first requests. A request with items left moves to the end of the queue."""
        options = self._waiting[0].options
        batch = _Batch([])
        while len(batch.entries) < size and self._waiting and self._waiting[0].options == options:
            request = self._waiting.popleft()
            while request.pending and len(batch.entries) < size:
                batch.entries.append((request, *request.pending.popleft()))
            if request.pending:
                self._waiting.append(request)
        self._running.add(batch)
        loop = asyncio.get_running_loop()
        items = [item for _, item, _ in batch.entries]
        job = loop.run_in_executor(self._executor, self._process_batch, items, options)
        job.add_done_callback(partial(self._finish_batch, batch))
        if self._max_thread_count > self._thread_count:
            timer = loop.call_later(TIME_SLICE, self._mark_overdue, batch)
            job.add_done_callback(lambda _: timer.cancel())

    def _mark_overdue(self, batch: _Batch) -> None:
        batch.is_overdue = True
        self._schedule_batches()

    def _finish_batch(self, batch: _Batch, job: asyncio.Future[list[Result]]) -> None:
        error = job.exception()
        results: list[Any] = [None] * len(batch.entries) if error else job.result()
        for request, item, future in reversed(batch.entries[len(results) :]):
            if not request.is_closed:
                if not request.pending:
                    self._waiting.append(request)
                request.pending.appendleft((item, future))
        self._running.remove(batch)
        self._schedule_batches()
        for (_, _, future), result in zip(batch.entries, results, strict=False):
            if not future.cancelled():
                future.set_result((result, error))
