"""Writing the float graphs, and verifying that their outputs match the checkpoint's."""

import math
import subprocess
import sys
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import paddle

from ppocr.engine.model import Model
from ppocr.errors import InputError
from ppocr.runtime import model_directory as files
from ppocr.runtime.backends import OnnxBackend, PaddleBackend

_CONVERTER_SCRIPT = "import sys, paddle2onnx; paddle2onnx.export(*sys.argv[1:], opset_version=17, optimize_tool=None)"
_RELATIVE_TOLERANCE = 0.01
_PROBE_BLOCK_WIDTH = 4  # pixels of equal value in a random input


def require_converter() -> None:
    """Raise `InputError` if paddle2onnx is not installed. Call it before long work that ends in an export."""
    if not find_spec("paddle2onnx"):
        raise InputError(
            "exporting needs paddle2onnx, which the 'train' extra installs on Python 3.12 only. "
            "Checkpoints that were trained on a later Python can be exported there"
        )


def write_graphs(model: Model, directory: Path) -> None:
    """Write `model` to `directory` as a Paddle static graph and as a float ONNX graph."""
    require_converter()
    paddle_path = directory / files.PADDLE_GRAPH
    onnx_path = directory / files.FLOAT_GRAPH
    graph = model.task.build_export_graph(model.network)
    graph.eval()
    input_spec = [paddle.static.InputSpec(model.task.get_input_shape(model.spec), "float32", "x")]
    with warnings.catch_warnings(action="ignore"):
        static_graph = paddle.jit.to_static(graph, input_spec=input_spec, full_graph=True)
        paddle.jit.save(static_graph, str(paddle_path.with_suffix("")))
        static_graph.forward.rollback()
    # In a subprocess, because the converter prints its progress, and exits the process when it fails.
    paths = paddle_path, directory / files.PADDLE_PARAMETERS, onnx_path
    command = [sys.executable, "-c", _CONVERTER_SCRIPT, *map(str, paths)]
    result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if result.returncode or not onnx_path.exists():
        output = (result.stdout + result.stderr).strip()
        raise InputError(f"the graph could not be converted to ONNX: {output[-600:]}")


def verify_graphs(model: Model, directory: Path) -> None:
    """Raise `InputError` unless both float graphs in `directory` match `model` on random inputs."""
    rng = np.random.default_rng(0)
    backend_classes = {files.FLOAT_GRAPH: OnnxBackend, files.PADDLE_GRAPH: PaddleBackend}
    backends = {name: backend_class(directory / name) for name, backend_class in backend_classes.items()}
    for *leading_shape, width in model.task.get_probe_shapes(model.spec):
        blocks = rng.uniform(-1, 1, (*leading_shape, math.ceil(width / _PROBE_BLOCK_WIDTH)))
        images = blocks.repeat(_PROBE_BLOCK_WIDTH, axis=3)[..., :width].astype(np.float32)
        expected = model.run(images)
        for name, backend in backends.items():
            if not _is_close(backend(images), expected, model.task.tolerance):
                raise InputError(
                    f"{name} disagrees with the checkpoint on input of shape {images.shape}; nothing was exported"
                )


def _is_close(actual: np.ndarray, expected: np.ndarray, absolute_tolerance: float) -> bool:
    return actual.shape == expected.shape and np.allclose(actual, expected, _RELATIVE_TOLERANCE, absolute_tolerance)
