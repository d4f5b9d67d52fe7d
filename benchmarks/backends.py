"""Milliseconds for one line through each backend, on one thread: python benchmarks/backends.py CONFIG

The network is untrained, which does not change its speed.
"""

import tempfile
from pathlib import Path

import click
import numpy as np
from figures import ResultTable
from timing import measure_call_rate, run_in_subprocess

from ppocr.cli.base import Command
from ppocr.config.loading import load_config


def write_test_graphs(path: Path, width: int, directory: Path) -> np.ndarray:
    """Returns a line for the graphs to read."""
    from ppocr.engine.graphs import write_graphs
    from ppocr.engine.int8 import quantize_graph
    from ppocr.engine.model import Model

    config = load_config(path)
    model = Model.from_config(config)
    shape = 1, model.spec.preprocess.channels, model.spec.preprocess.height, width
    line = np.random.default_rng(0).standard_normal(shape, np.float32)
    write_graphs(model, directory)
    quantize_graph(directory / "model.onnx", directory / "model.int8.onnx", line)
    return line


def measure_milliseconds(graph: Path, line: np.ndarray) -> float:
    from ppocr.runtime.backends import OnnxBackend, PaddleBackend

    backend = OnnxBackend(graph) if graph.suffix == ".onnx" else PaddleBackend(graph)
    return 1000 / measure_call_rate(lambda _: backend(line), 3)


@click.command(cls=Command, help=__doc__)
@click.argument("config", type=click.Path(path_type=Path))
@click.option("--width", default=640, show_default=True)
def command(config: Path, width: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        line = run_in_subprocess(write_test_graphs, config, width, directory := Path(scratch))
        rows = {
            "Paddle Inference with oneDNN, as it comes": [
                run_in_subprocess(measure_milliseconds, directory / "inference.json", line, tuned=False)
            ],
            "`--backend paddle`": [run_in_subprocess(measure_milliseconds, directory / "inference.json", line)],
            "ONNX Runtime, float": [run_in_subprocess(measure_milliseconds, directory / "model.onnx", line)],
            "ONNX Runtime, int8": [run_in_subprocess(measure_milliseconds, directory / "model.int8.onnx", line)],
        }
    ResultTable(f"One line of {line.shape[2]}x{width}", ["ms"], rows).print_table()


if __name__ == "__main__":
    command()
