"""Which of a model's graphs to run, and on which device."""

import logging
from pathlib import Path
from typing import Literal, NamedTuple

from ppocr.errors import InputError
from ppocr.runtime import backends
from ppocr.runtime import model_directory as files

log = logging.getLogger(__name__)

BackendName = Literal["onnx", "paddle"]
Precision = Literal["int8", "float"]
_TITLES = {"onnx": "ONNX Runtime", "paddle": "Paddle"}


class Graph(NamedTuple):
    path: Path
    backend: BackendName
    precision: Precision
    on_gpu: bool = False

    @property
    def is_fork_safe(self) -> bool:
        """Neither Paddle nor CUDA survives a fork."""
        return self.backend == "onnx" and not self.on_gpu

    def open(self) -> backends.OnnxBackend | backends.PaddleBackend:
        if self.backend == "onnx":
            return backends.OnnxBackend(self.path, on_gpu=self.on_gpu)
        return backends.PaddleBackend(self.path, self.on_gpu)


def _list_graphs(model: Path) -> list[Graph]:
    """Those that a model may have, the fastest on a CPU first."""
    if model.is_file():
        if (model.parent / files.SPEC).exists():
            raise InputError(f"{model}: is part of the model {model.parent}; name that directory")
        return [Graph(model, "onnx", "float")]
    paddle = [Graph(model / name, "paddle", "float") for name in (files.PADDLE_GRAPH, "inference.pdmodel")]
    if (model / files.SPEC).exists():
        return [
            Graph(model / files.INT8_GRAPH, "onnx", "int8"),
            Graph(model / files.FLOAT_GRAPH, "onnx", "float"),
            *paddle,
        ]
    onnx = sorted(model.glob("*.onnx"))
    if len(onnx) > 1:
        raise InputError(f"{model}: has no {files.SPEC}, and {len(onnx)} ONNX graphs; name the file of one")
    return [*(Graph(path, "onnx", "float") for path in onnx), *paddle]


def choose_graph(
    model: Path, backend: BackendName | None = None, precision: Precision | None = None, use_gpu: bool = False
) -> Graph:
    """The best of the model's graphs that `backend` and `precision` allow. Warns if `use_gpu` cannot be met."""
    allowed = [
        graph
        for graph in _list_graphs(model)
        if backend in (None, graph.backend) and precision in (None, graph.precision) and graph.path.exists()
    ]
    if not allowed:
        requested = " ".join(filter(None, (precision, backend, "graph")))
        raise InputError(
            f"{model}: has no {requested}; `ppocr export` writes a model directory from a checkpoint or model"
        )
    if use_gpu:
        has_gpu = {"paddle": backends.paddle_has_gpu, "onnx": backends.onnx_has_gpu}
        floats = [graph for graph in reversed(allowed) if graph.precision == "float"]  # Paddle's first
        for graph in floats:
            if has_gpu[graph.backend]():
                return graph._replace(on_gpu=True)
        cause = (
            f"no GPU build of {' or '.join(dict.fromkeys(_TITLES[graph.backend] for graph in floats))} has one to use"
            if floats
            else "an int8 graph cannot run there (`ppocr export` writes float ones)"
        )
        log.warning("a GPU is asked for, but %s: using the CPU", cause)
    return allowed[0]
