"""Handling and deferring SIGINT (Ctrl+C) and SIGTERM."""

import contextlib
import os
import signal
import threading
import time
from collections.abc import Callable, Iterator

STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
INTERRUPTED_EXIT_STATUS = 130  # the exit status
_CLEANUP_TIMEOUT_SECONDS = 2
_arrival_times: dict[int, float] = {}  # of the deferred signals that are being delivered


def _can_handle_signals() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextlib.contextmanager
def _install_handler(callback: Callable[[int], object]) -> Iterator[None]:
    signal_numbers = STOP_SIGNALS if _can_handle_signals() else ()
    previous_handlers = {number: signal.signal(number, lambda number, _: callback(number)) for number in signal_numbers}
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)


def handle_stop_signals(callback: Callable[[], object]) -> contextlib.AbstractContextManager[None]:
    """Within the block, Ctrl+C and SIGTERM only call `callback`."""
    return _install_handler(lambda _: callback())


@contextlib.contextmanager
def defer_stop_signals() -> Iterator[None]:
    """Defer SIGINT and SIGTERM to the end of a short critical section."""
    deferred_signals: dict[int, float] = {}
    try:
        with _install_handler(lambda number: deferred_signals.update({number: time.monotonic()})):
            yield
    finally:
        for number, arrival_time in deferred_signals.items():
            _arrival_times[number] = arrival_time
            try:
                signal.raise_signal(number)
            finally:
                del _arrival_times[number]


@contextlib.contextmanager
def raise_on_first_interrupt() -> Iterator[None]:
    """Raise only on the first SIGINT, so that cleanup can finish. One after the cleanup timeout ends the process."""
    interrupt_times: list[float] = []

    def handle_interrupt(*_: object) -> None:
        interrupt_times.append(_arrival_times.get(signal.SIGINT, time.monotonic()))
        if len(interrupt_times) == 1:
            raise KeyboardInterrupt
        if interrupt_times[-1] - interrupt_times[0] > _CLEANUP_TIMEOUT_SECONDS:
            os._exit(INTERRUPTED_EXIT_STATUS)

    if not _can_handle_signals() or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    signal.signal(signal.SIGINT, handle_interrupt)
    try:
        yield
    except Exception as error:
        if interrupt_times:  # a library that is interrupted during its import raises an error of its own
            raise KeyboardInterrupt from error
        raise
    finally:
        if not interrupt_times:
            signal.signal(signal.SIGINT, signal.default_int_handler)
