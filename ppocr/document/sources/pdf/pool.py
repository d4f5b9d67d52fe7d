"""A pool of worker processes that run PDFium.

PDFium is not thread-safe, cannot be interrupted while it parses or paints an object, and has no memory limit. In a
child process, a page that exceeds a limit or crashes it fails alone, and does not block other documents.
"""

import atexit
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Hashable
from typing import Any, NamedTuple

from ppocr.document.sources.pdf.records import PdfError

MAX_CPU_SECONDS = 20.0  # for one request
MAX_MEMORY_BYTES = 2**30  # of address space, beyond the file's own size


class PdfFile(NamedTuple):
    """An absolute path or a file's bytes. A worker keeps the file open while requests have an equal `key`."""

    source: str | bytes
    password: str | None
    key: Hashable


class _Worker:
    def __init__(self) -> None:
        self.file_key: Hashable = None
        self.process: Any = subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env={**os.environ, "PYTHONPATH": os.pathsep.join(map(str, sys.path))},
            process_group=0,  # Ctrl-C is for the parent to handle
        )

    def send_request(self, file: PdfFile, method: str, arguments: tuple[Any, ...]) -> Any:
        opening = None if file.key == self.file_key else (file.source, file.password)
        limits = MAX_CPU_SECONDS, MAX_MEMORY_BYTES + len(file.source)
        try:
            pickle.dump((opening, method, arguments, limits), self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()
            response = pickle.load(self.process.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError) as error:
            raise PdfError(_describe_exit(self.process.wait())) from error
        self.file_key = None if opening and isinstance(response, PdfError) else file.key
        return response

    def close_pipes(self) -> None:
        """Close this process's ends of the pipes, without flushing a partial request."""
        self.process.stdin.raw.close()
        self.process.stdout.raw.close()

    def stop_process(self) -> None:
        self.process.kill()
        self.process.wait()
        self.close_pipes()


class _WorkerPool:
    """Starts a worker whenever none is idle, so there are as many as the most threads that have called at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._workers: set[_Worker] = set()
        self._idle_workers: list[_Worker] = []
        self._inherited_workers: list[_Worker] = []

    def call_method(self, file: PdfFile, method: str, *arguments: Any) -> Any:
        """Return the result of a method of `OpenDocument`, or raise `PdfError`."""
        worker = self._acquire_worker(file.key)
        try:
            response = worker.send_request(file, method, arguments)
        except BaseException:  # after an interrupt too, since its response would go to the next request
            self._stop_worker(worker)
            raise
        with self._lock:
            self._idle_workers.append(worker)
        if isinstance(response, PdfError):
            raise response
        return response

    def stop_idle_workers(self) -> None:
        with self._lock:
            workers, self._idle_workers = self._idle_workers, []
        for worker in workers:
            self._stop_worker(worker)

    def reset_after_fork(self) -> None:
        """Leave the parent's workers to the parent. They stay referenced, or `Popen` would warn that they still run."""
        for worker in self._workers:
            with contextlib.suppress(OSError):
                worker.close_pipes()
        self._inherited_workers += self._workers
        self._lock, self._workers, self._idle_workers = threading.Lock(), set(), []

    def _acquire_worker(self, file_key: Hashable) -> _Worker:
        with self._lock:
            self._idle_workers.sort(key=lambda worker: worker.file_key == file_key)
            while self._idle_workers:
                worker = self._idle_workers.pop()
                if worker.process.poll() is None:
                    return worker
                self._stop_worker(worker)
            try:
                worker = _Worker()
            except OSError as error:
                raise PdfError(f"the process that reads PDFs cannot start: {error.strerror}") from error
            self._workers.add(worker)
            return worker

    def _stop_worker(self, worker: _Worker) -> None:
        worker.stop_process()
        self._workers.discard(worker)


def _describe_exit(status: int) -> str:
    signal_name = {-number: number.name for number in signal.Signals}.get(status)
    if signal_name == "SIGPROF":
        return f"needs more than the limit of {MAX_CPU_SECONDS:g} seconds of CPU time"
    if signal_name in ("SIGABRT", "SIGTRAP", "SIGILL"):  # how PDFium ends after a failed allocation
        return f"needs more than the limit of {MAX_MEMORY_BYTES // 2**20:,} MiB of memory, or is damaged"
    return f"the process that reads PDFs ended with status {status}"


WORKER_POOL = _WorkerPool()
atexit.register(WORKER_POOL.stop_idle_workers)
if sys.platform != "win32":
    os.register_at_fork(after_in_child=WORKER_POOL.reset_after_fork)
