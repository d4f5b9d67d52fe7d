"""Worker processes that stop with their parent, and only then."""

import atexit
import contextlib
import copy
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor
from typing import Any

import cv2

from ppocr.errors import InputError
from ppocr.signals import STOP_SIGNALS, defer_stop_signals


def _start_worker(initialize: Callable[[], object]) -> None:
    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    cv2.setNumThreads(0)
    for signal_number in STOP_SIGNALS:  # the parent decides when to stop, perhaps after a checkpoint
        signal.signal(signal_number, signal.SIG_IGN)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    initialize()


def _create_context(start_method: str | None) -> Any:
    """Return a context whose processes die on `terminate`. A broken pool waits for them, and they ignore SIGTERM."""
    base_context: Any = multiprocessing.get_context(start_method)

    def create_process(**arguments: Any) -> Any:
        worker = base_context.Process(**arguments)
        worker.terminate = worker.kill
        return worker

    context = copy.copy(base_context)
    context.Process = create_process
    return context


@contextlib.contextmanager
def open_worker_pool(
    worker_count: int, initialize: Callable[[], object], crash_message: str, start_method: str | None = None
) -> Iterator[Executor]:
    """Yield a pool of processes.

    Args:
        worker_count: Its size.
        initialize: Each process calls it first.
        crash_message: That of the `InputError` that is raised if a process dies.
        start_method: As in `multiprocessing`.
    """

    def kill_workers() -> None:
        for worker in set(multiprocessing.active_children()) - other_processes:
            worker.kill()  # they ignore the signal that the pool stops them with

    cv2.setNumThreads(0)  # a fork would wait for threads that it lacks
    other_processes = set(multiprocessing.active_children())
    owner_thread = threading.current_thread()
    pool = ProcessPoolExecutor(worker_count, _create_context(start_method), _start_worker, (initialize,))
    atexit.register(kill_workers)  # if an interrupt cuts the shutdown short, Python would wait for them forever
    try:
        with defer_stop_signals():  # an interrupt would be lost in the hooks of a fork, or leave half a pool
            pool.submit(int)
        yield pool
    except BrokenExecutor as error:
        kill_workers()
        raise InputError(crash_message) from error
    finally:
        # The garbage collector may close an abandoned generator on any thread, even the pool's own, or at Python's
        # exit, when the pool has been stopped already.
        if not sys.is_finalizing():
            with defer_stop_signals():
                can_wait = threading.current_thread() is owner_thread
                pool.shutdown(can_wait, cancel_futures=True)
                if can_wait:
                    atexit.unregister(kill_workers)
