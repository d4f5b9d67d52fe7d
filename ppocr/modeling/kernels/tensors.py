"""Sharing memory between Paddle's CPU tensors and NumPy, and other helpers for custom operations."""

import ctypes
import math
from collections.abc import Iterable, Sequence

import numpy as np
import paddle

from ppocr.modeling.kernels.elements import convert_elements
from ppocr.modeling.kernels.onednn import BFLOAT16, FLOAT32

_DTYPES: dict[object, np.dtype] = {paddle.bfloat16: BFLOAT16, paddle.float32: FLOAT32}


def view_array(tensor: paddle.Tensor) -> np.ndarray:
    """Return a writable array over the memory of `tensor`, which it keeps alive. bfloat16 appears as uint16."""
    if not tensor.is_contiguous():
        tensor = tensor.contiguous()
    dtype = _DTYPES[tensor.dtype]
    shape = tensor.shape
    byte_count = math.prod(shape) * dtype.itemsize
    memory = (ctypes.c_char * byte_count).from_address(tensor.data_ptr())
    memory.owner = tensor  # type: ignore[attr-defined]
    return np.ndarray(shape, dtype, memoryview(memory))


def flatten_rows(array: np.ndarray) -> np.ndarray:
    """Merge all axes of `array` but the last."""
    return array.reshape(-1, array.shape[-1])


def allocate_tensor(shape: Sequence[int], dtype: np.dtype = FLOAT32) -> paddle.Tensor:
    return paddle.empty(list(shape), paddle.bfloat16 if dtype == BFLOAT16 else paddle.float32)


def cast_array(array: np.ndarray, dtype: np.dtype) -> np.ndarray:
    if array.dtype == dtype:
        return array
    result = view_array(
        allocate_tensor(array.shape, dtype)
    )  # Paddle aligns its memory for wide vectors; NumPy does not
    convert_elements(np.ascontiguousarray(array).reshape(-1), result.reshape(-1))
    return result


def copy_to_tensor(array: np.ndarray, dtype: np.dtype = FLOAT32) -> paddle.Tensor:
    result = allocate_tensor(array.shape, dtype)
    convert_elements(np.ascontiguousarray(array).reshape(-1), view_array(result).reshape(-1))
    return result


def list_needed_gradients(*inputs: paddle.Tensor | None) -> list[bool]:
    """Return whether each tensor of `inputs` needs a gradient. A None has no entry, as `PyLayer` expects."""
    return [not tensor.stop_gradient for tensor in inputs if tensor is not None]


def select_gradients(
    gradients: Iterable[paddle.Tensor | None], needs_gradient: Sequence[bool]
) -> tuple[paddle.Tensor | None, ...]:
    """Return a `PyLayer.backward` result from `gradients`, in which None stands for an input that was None."""
    present = (gradient for gradient in gradients if gradient is not None)
    return tuple(gradient if needed else None for gradient, needed in zip(present, needs_gradient, strict=True))
