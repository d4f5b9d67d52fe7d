"""Numba building blocks: loads and stores that treat uint16 as bfloat16, and an exponential that vectorizes."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic, overload

# Reassociation lets sums vectorize. NaN and infinity keep their meaning, so that divergence is still detected.
kernel = numba.njit(cache=True, fastmath={"reassoc", "contract", "arcp", "nsz"}, error_model="numpy")


@intrinsic
def _bitcast(context: Any, value: Any, target_type: Any) -> tuple[Any, Callable[..., Any]]:
    def generate_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(signature.return_type))

    return target_type.instance_type(value, target_type), generate_code


def load_element(row: np.ndarray, k: int) -> np.float32:
    """Return `row[k]` as float32. For use inside kernels."""
    raise NotImplementedError


def store_element(row: np.ndarray, k: int, value: np.float32) -> None:
    """Set `row[k]`, rounding to the row's type. For use inside kernels."""
    raise NotImplementedError


@overload(load_element, strict=False)
def _implement_load(row: Any, k: Any) -> Callable[..., Any]:
    if row.dtype == numba.uint16:
        return lambda row, k: _bitcast(np.uint32(np.uint32(row[k]) << np.uint32(16)), np.float32)
    return lambda row, k: row[k]


@overload(store_element, strict=False)
def _implement_store(row: Any, k: Any, value: Any) -> Callable[..., None]:
    def store_bfloat16(row: Any, k: Any, value: Any) -> None:
        row[k] = np.uint32(_bitcast(np.float32(value), np.uint32) + np.uint32(0x8000)) >> np.uint32(16)

    def store_float32(row: Any, k: Any, value: Any) -> None:
        row[k] = value

    return store_bfloat16 if row.dtype == numba.uint16 else store_float32


@kernel
def fast_exp(x: np.float32) -> np.float32:
    """Return e**x for x <= 0, to a relative error of 3e-6. `x` is clamped at -60, since denormal numbers are slow."""
    t = max(x, np.float32(-60)) * np.float32(1.44269504)
    exponent = np.floor(t + np.float32(0.5))
    f = (t - exponent) * np.float32(0.69314718)
    series = np.float32(1 / 24) + f * np.float32(1 / 120)
    series = np.float32(1) + f * (np.float32(1) + f * (np.float32(0.5) + f * (np.float32(1 / 6) + f * series)))
    return series * _bitcast(np.int32((np.int32(exponent) + np.int32(127)) << np.int32(23)), np.float32)


@kernel
def find_maximum(row: np.ndarray) -> np.float32:
    """Return the maximum of a float32 `row`, compared as order-preserving integers, which vectorizes."""
    best = np.int32(-(2**31))
    for k in range(len(row)):
        bits = _bitcast(row[k], np.int32)
        best = max(best, np.int32(bits ^ ((bits >> np.int32(31)) & np.int32(0x7FFFFFFF))))
    return _bitcast(np.int32(best ^ ((best >> np.int32(31)) & np.int32(0x7FFFFFFF))), np.float32)


@kernel
def convert_elements(source: np.ndarray, result: np.ndarray) -> None:
    for k in range(len(source)):
        store_element(result, k, load_element(source, k))
