"""Batched calls of PDFium's C functions. Handles are plain integers, which cost a fraction of pypdfium2's pointers."""

import ctypes
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import repeat
from typing import Any

import pypdfium2.raw as pdfium_c

_FIELD_BYTES = 4  # of a float, an int and an unsigned int
_RECTANGLE_BYTES = 4 * _FIELD_BYTES
_RECTANGLES_PER_CHUNK = 512


def get_address(pointer: Any) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


@cache
def bind_function(name: str) -> Callable[..., Any]:
    """Return PDFium's function `name`, with every pointer as an integer. A null result is None."""

    def simplify_type(c_type: Any) -> Any:
        return ctypes.c_void_p if hasattr(c_type, "contents") else c_type

    function = getattr(pdfium_c, name)
    prototype = ctypes.PYFUNCTYPE(simplify_type(function.restype), *map(simplify_type, function.argtypes))
    return prototype(get_address(function))


def map_function(name: str, *arguments: Iterable[int]) -> list[Any]:
    """Return the result of the function `name` for each tuple of `arguments`."""
    return list(map(bind_function(name), *arguments))


def map_indices(name: str, handle: int, count: int) -> Iterator[Any]:
    """Yield `name(handle, index)` for each index, in about half the time of `map_function`."""
    return map(_bind_unchecked(name), repeat(ctypes.c_void_p(handle)), range(count))


def read_rectangles(name: str, handle: int, count: int) -> bytes:
    """As `read_outputs` for `name(handle, index, rectangle)`, in about half the time."""
    function, argument = _bind_unchecked(name), ctypes.c_void_p(handle)
    buffer, pointers = _get_rectangle_buffer()
    chunks = []
    for start in range(0, count, len(pointers)):
        indices = range(start, min(start + len(pointers), count))
        ctypes.memset(buffer, 0, len(buffer))
        deque(map(function, repeat(argument), indices, pointers), maxlen=0)
        chunks.append(buffer[: len(indices) * _RECTANGLE_BYTES])
    return b"".join(chunks)


@cache
def _bind_unchecked(name: str) -> Callable[..., Any]:
    """Without `argtypes`, ctypes converts no argument, and passes an integer as a C int."""
    function = ctypes.PYFUNCTYPE(bind_function(name).restype)(get_address(getattr(pdfium_c, name)))  # type: ignore[attr-defined]
    function.argtypes = None  # type: ignore[assignment]
    return function


@cache
def _get_rectangle_buffer() -> tuple[Any, list[Any]]:
    buffer = ctypes.create_string_buffer(_RECTANGLES_PER_CHUNK * _RECTANGLE_BYTES)
    return buffer, [ctypes.byref(buffer, offset) for offset in range(0, len(buffer), _RECTANGLE_BYTES)]


def read_outputs(name: str, row_count: int, field_count: int, *arguments: Iterable[int]) -> bytes:
    """Call the function `name` for each tuple of `arguments`, and pack its output parameters into one row a call.

    The function writes `field_count` 32-bit fields, through one pointer each or one pointer to a struct. The row of a
    failed call is zero.
    """
    row_bytes = field_count * _FIELD_BYTES
    buffer = ctypes.create_string_buffer(row_count * row_bytes)
    start = ctypes.addressof(buffer)
    pointer_count = len(getattr(pdfium_c, name).argtypes) - len(arguments)
    pointers = [range(start + k * _FIELD_BYTES, start + len(buffer), row_bytes) for k in range(pointer_count)]
    deque(map(bind_function(name), *arguments, *pointers), maxlen=0)
    return buffer.raw
