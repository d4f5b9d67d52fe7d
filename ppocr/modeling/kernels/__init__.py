"""Fast CPU kernels for training. Layers use them only inside `use_cpu_kernels`, never on a GPU or in export."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import paddle
from threadpoolctl import ThreadpoolController

from ppocr.modeling.kernels.onednn import BFLOAT16, FLOAT32, LIBRARY
from ppocr.runtime.cpu import read_cpu_features


@dataclass
class _Mode:
    enabled: bool = False
    approximate: bool = False
    dtype: np.dtype = FLOAT32


mode = _Mode()
_get_thread_pools = functools.cache(ThreadpoolController)


@functools.cache
def is_available() -> bool:
    return LIBRARY.exists() and "avx2" in read_cpu_features()


@functools.cache
def _has_bfloat16() -> bool:
    return "avx512_bf16" in read_cpu_features()


@contextlib.contextmanager
def use_cpu_kernels(approximate: bool = False) -> Iterator[None]:
    """Enable the kernels where they are supported. `approximate` also allows bfloat16 and sparse gradients."""
    previous = mode.enabled, mode.approximate, mode.dtype
    mode.enabled = is_available() and paddle.get_device() == "cpu"
    mode.approximate = approximate
    mode.dtype = BFLOAT16 if approximate and _has_bfloat16() else FLOAT32
    try:
        with _get_thread_pools().limit(limits=1, user_api="blas"):  # one thread for NumPy's products, as for Paddle's
            yield
    finally:
        mode.enabled, mode.approximate, mode.dtype = previous
