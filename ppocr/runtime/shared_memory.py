"""Sending large arrays to another process without copying them through a pipe."""

import mmap
import os
import pickle
import sys
from multiprocessing import reduction
from typing import Any, cast


class _SharedValue:
    """Is unpickled as its value. The arrays travel in a nameless file in memory, which cannot outlive its users."""

    def __init__(self, value: object) -> None:
        self._value = value

    def __reduce__(self) -> tuple[Any, ...]:
        buffers: list[pickle.PickleBuffer] = []
        payload, spans = pickle.dumps(self._value, 5, buffer_callback=buffers.append), []
        with os.fdopen(os.memfd_create("arrays"), "wb") as file:
            for buffer in buffers:
                spans.append((file.tell(), file.write(buffer.raw())))
                file.write(bytes(64 - file.tell() % 64))  # the next array is aligned
            file.flush()
            return _unpickle_shared, (payload, reduction.DupFd(file.fileno()), spans)


def _unpickle_shared(payload: bytes, handle: Any, spans: list[tuple[int, int]]) -> object:
    with os.fdopen(handle.detach(), "r+b") as file:
        memory = memoryview(mmap.mmap(file.fileno(), 0, mmap.MAP_SHARED | mmap.MAP_POPULATE) if spans else b"")
    return pickle.loads(payload, buffers=[memory[start : start + size] for start, size in spans])


def wrap_in_shared_memory[T](value: T) -> T:
    """What a worker process should return in place of `value`, for its parent to receive `value`."""
    return cast(T, _SharedValue(value)) if sys.platform == "linux" else value
