"""Convolutions from the oneDNN library that ships inside Paddle, which Paddle itself does not use for training.

Activations are channels-last NumPy arrays: float32, or uint16 holding bfloat16. Weights are always float32.
"""

import ctypes
import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import paddle

LIBRARY = Path(paddle.__file__).parent / "libs" / "libdnnl.so.3"
BFLOAT16 = np.dtype(np.uint16)
FLOAT32 = np.dtype(np.float32)

# Constants of oneDNN 3's C interface.
_TYPES = {BFLOAT16: 2, FLOAT32: 3}
_CPU, _IN_ORDER, _ANY_LAYOUT, _TRAINING, _DIRECT = 1, 1, 1, 64, 1
_QUERY_WEIGHTS, _QUERY_WEIGHT_GRADIENT = 131, 132
_SOURCE, _RESULT, _WEIGHTS, _BIAS, _GRADIENT = 1, 17, 33, 41, 128


class _Argument(ctypes.Structure):
    _fields_ = (("role", ctypes.c_int), ("memory", ctypes.c_void_p))


@functools.cache
def _load_library() -> ctypes.CDLL:
    return ctypes.CDLL(str(LIBRARY))


def _call_library(name: str, *arguments: object) -> None:
    if status := getattr(_load_library(), f"dnnl_{name}")(*arguments):
        raise RuntimeError(f"oneDNN's {name} failed with status {status}")


class _Handle(ctypes.c_void_p):
    """A oneDNN object, destroyed with its last reference."""

    destroy: Callable[["_Handle"], object] | None = None

    def __del__(self) -> None:
        if self.destroy:
            self.destroy(self)


def _create_handle(kind: str, function: str, *arguments: object) -> _Handle:
    handle = _Handle()
    _call_library(function, ctypes.byref(handle), *arguments)
    handle.destroy = getattr(_load_library(), f"dnnl_{kind}_destroy")
    return handle


@functools.cache
def _get_engine() -> ctypes.c_void_p:
    engine = ctypes.c_void_p()
    _call_library("engine_create", ctypes.byref(engine), _CPU, ctypes.c_size_t(0))
    return engine


@functools.cache
def _get_stream() -> ctypes.c_void_p:
    stream = ctypes.c_void_p()
    _call_library("stream_create", ctypes.byref(stream), _get_engine(), _IN_ORDER)
    return stream


def _to_dimensions(values: Sequence[int]) -> ctypes.Array[ctypes.c_int64]:
    return (ctypes.c_int64 * 12)(*values)


def _create_layout(shape: Sequence[int], dtype: np.dtype, strides: Sequence[int] | None = None) -> _Handle:
    """Create a memory descriptor. Without `strides`, the primitive chooses its fastest layout."""
    function, order = ("strides", _to_dimensions(strides)) if strides else ("tag", _ANY_LAYOUT)
    return _create_handle(
        "memory_desc", f"memory_desc_create_with_{function}", len(shape), _to_dimensions(shape), _TYPES[dtype], order
    )


def _create_channels_last_layout(shape: Sequence[int], dtype: np.dtype) -> _Handle:
    n, h, w, c = shape
    return _create_layout((n, c, h, w), dtype, (h * w * c, 1, w * c, c))


class _Primitive:
    def __init__(self, function: str, *arguments: object) -> None:
        self.description = _create_handle("primitive_desc", f"{function}_primitive_desc_create", *arguments, None)
        self._primitive = _create_handle("primitive", "primitive_create", self.description)

    def bind_arguments(self, layouts: dict[int, ctypes.c_void_p]) -> "_Primitive":
        """Declare the arrays that a call takes, in order: `layouts` maps each one's role to its layout."""
        self._memories = [
            _create_handle("memory", "memory_create", layout, _get_engine(), None) for layout in layouts.values()
        ]
        self._arguments = (_Argument * len(layouts))(*map(_Argument, layouts, self._memories))
        return self

    def query_layout(self, query: int) -> ctypes.c_void_p:
        function = _load_library().dnnl_primitive_desc_query_md
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(self.description, query, 0))

    def __call__(self, *arrays: np.ndarray) -> None:
        for memory, array in zip(self._memories, arrays, strict=True):
            _call_library("memory_set_data_handle", memory, ctypes.c_void_p(array.ctypes.data))
        _call_library("primitive_execute", self._primitive, _get_stream(), len(arrays), self._arguments)


def _create_reorder(source: ctypes.c_void_p, result: ctypes.c_void_p) -> _Primitive:
    return _Primitive("reorder", source, _get_engine(), result, _get_engine()).bind_arguments(
        {_SOURCE: source, _RESULT: result}
    )


def _allocate_buffer(layout: ctypes.c_void_p) -> np.ndarray:
    size = _load_library().dnnl_memory_desc_get_size(layout)
    buffer = np.empty(size + 64, np.uint8)
    # Aligned to 64 bytes.
    return buffer[-buffer.ctypes.data % 64 :]


@dataclass(frozen=True)
class Convolution:
    """One convolution at one input size. Instances are cached, since building one compiles its kernels."""

    input_shape: tuple[int, ...]  # N, H, W, C
    weight_shape: tuple[int, ...]  # out, in / groups, kernel height, kernel width
    stride: tuple[int, int]
    padding: tuple[int, int]
    dtype: np.dtype  # of the input, and of the output's gradient
    outer_dtype: np.dtype  # of the output, and of the input's gradient
    has_bias: bool = False
    is_linear: bool = False  # a Linear layer: weights are stored as in x out
    pad_top: bool = True  # if not, as under SAME padding with a stride of 2, rows are padded at the bottom alone

    @functools.cached_property
    def output_shape(self) -> tuple[int, ...]:
        sizes = zip(self.input_shape[1:3], self.weight_shape[2:], self.stride, self.padding, strict=True)
        return (
            self.input_shape[0],
            *((size + 2 * pad - k) // step + 1 for size, k, step, pad in sizes),
            self.weight_shape[0],
        )

    def _create_weight_layouts(self, dtype: np.dtype) -> tuple[_Handle, _Handle]:
        """Return Paddle's layout of the weights, and an unspecified one for the primitive to choose."""
        out_channels, in_channels, h, w = self.weight_shape
        groups = self.input_shape[3] // in_channels
        shape = (groups, out_channels // groups, in_channels, h, w) if groups > 1 else self.weight_shape
        strides = (
            (1, out_channels, 1, 1) if self.is_linear else [int(np.prod(shape[k + 1 :])) for k in range(len(shape))]
        )
        return _create_layout(shape, FLOAT32, strides), _create_layout(shape, dtype)

    def _get_geometry(self) -> tuple[object, ...]:
        leading_padding = self.padding if self.pad_top else (0, self.padding[1])
        return (
            _to_dimensions(self.stride),
            _to_dimensions((0, 0)),
            _to_dimensions(leading_padding),
            _to_dimensions(self.padding),
        )

    def _create_bias_layout(self) -> _Handle | None:
        return _create_layout(self.weight_shape[:1], FLOAT32, (1,)) if self.has_bias else None

    @functools.cached_property
    def _forward_primitives(self) -> tuple[_Primitive, _Primitive, ctypes.c_void_p]:
        x, y = (
            _create_channels_last_layout(self.input_shape, self.dtype),
            _create_channels_last_layout(self.output_shape, self.outer_dtype),
        )
        (stored, unspecified), bias = self._create_weight_layouts(self.dtype), self._create_bias_layout()
        primitive = _Primitive(
            "convolution_forward", _get_engine(), _TRAINING, _DIRECT, x, unspecified, bias, y, *self._get_geometry()
        )
        packed = primitive.query_layout(_QUERY_WEIGHTS)
        primitive.bind_arguments({_SOURCE: x, _WEIGHTS: packed, _RESULT: y} | ({_BIAS: bias} if bias else {}))
        return primitive, _create_reorder(stored, packed), packed

    @functools.cached_property
    def _input_gradient_primitives(self) -> tuple[_Primitive, _Primitive, ctypes.c_void_p]:
        dx, dy = (
            _create_channels_last_layout(self.input_shape, self.outer_dtype),
            _create_channels_last_layout(self.output_shape, self.dtype),
        )
        stored, unspecified = self._create_weight_layouts(self.dtype)
        hint = self._forward_primitives[0].description
        primitive = _Primitive(
            "convolution_backward_data", _get_engine(), _DIRECT, dx, unspecified, dy, *self._get_geometry(), hint
        )
        packed = primitive.query_layout(_QUERY_WEIGHTS)
        primitive.bind_arguments({_GRADIENT + _RESULT: dy, _WEIGHTS: packed, _GRADIENT + _SOURCE: dx})
        return primitive, _create_reorder(stored, packed), packed

    @functools.cached_property
    def _weight_gradient_primitives(self) -> tuple[_Primitive, _Primitive, ctypes.c_void_p]:
        x, dy = (
            _create_channels_last_layout(self.input_shape, self.dtype),
            _create_channels_last_layout(self.output_shape, self.dtype),
        )
        (stored, unspecified), bias = self._create_weight_layouts(FLOAT32), self._create_bias_layout()
        hint = self._forward_primitives[0].description
        primitive = _Primitive(
            "convolution_backward_weights",
            _get_engine(),
            _DIRECT,
            x,
            unspecified,
            bias,
            dy,
            *self._get_geometry(),
            hint,
        )
        packed = primitive.query_layout(_QUERY_WEIGHT_GRADIENT)
        roles = {_SOURCE: x, _GRADIENT + _RESULT: dy, _GRADIENT + _WEIGHTS: packed}
        primitive.bind_arguments(roles | ({_GRADIENT + _BIAS: bias} if bias else {}))
        return primitive, _create_reorder(packed, stored), packed

    def prepare_forward(self, weights: np.ndarray, *bias: np.ndarray) -> Callable[[np.ndarray, np.ndarray], None]:
        """Return a function that fills `y` from `x`, with the weights packed once for all its calls."""
        primitive, pack, layout = self._forward_primitives
        pack(weights, packed := _allocate_buffer(layout))
        return lambda x, y: primitive(x, packed, y, *bias)

    def compute_input_gradient(self, dy: np.ndarray, weights: np.ndarray, dx: np.ndarray) -> None:
        primitive, pack, layout = self._input_gradient_primitives
        pack(weights, packed := _allocate_buffer(layout))
        primitive(dy, packed, dx)

    def compute_weight_gradient(self, x: np.ndarray, dy: np.ndarray, dw: np.ndarray, *dbias: np.ndarray) -> None:
        primitive, unpack, layout = self._weight_gradient_primitives
        primitive(x, dy, packed := _allocate_buffer(layout), *dbias)
        unpack(packed, dw)


get_convolution = functools.lru_cache(maxsize=4096)(Convolution)


def get_linear(row_count: int, in_channels: int, out_channels: int, dtype: np.dtype) -> Convolution:
    """Return a linear layer whose products are computed in `dtype`, and whose results are float32."""
    return get_convolution(
        (1, 1, row_count, in_channels), (out_channels, in_channels, 1, 1), (1, 1), (0, 0), dtype, FLOAT32, True, True
    )
