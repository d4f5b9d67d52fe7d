"""Int8 quantization: static for convolutions, calibrated on sample inputs, and dynamic for matrix products."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from onnxruntime import quantization

from ppocr.engine.rewrites import fold_rows

# The operators that can stay in integers between two convolutions, and after the last one.
_INNER_OPERATORS = {"Add", "Concat", "GlobalAveragePool", "MaxPool", "Mul", "Relu", "Reshape", "Resize", "Transpose"}
_TRAILING_OPERATORS = {"Add", "Relu"}
# Weights get 7 bits: on processors without VNNI, the sum of two full 8-bit products saturates.
_WEIGHT_OPTIONS = {"per_channel": True, "reduce_range": True, "weight_type": quantization.QuantType.QInt8}


class _CalibrationReader(quantization.CalibrationDataReader):
    def __init__(self, tensors: Iterable[np.ndarray]) -> None:
        self._tensors = iter(tensors)

    def get_next(self) -> dict[str, np.ndarray] | None:
        tensor = next(self._tensors, None)
        return None if tensor is None else {"x": tensor[None]}


def _select_static_nodes(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """Return the convolutions, and the nodes that can stay in integers between them."""
    nodes = list(graph.node)
    last_conv_index = max((index for index, node in enumerate(nodes) if node.op_type == "Conv"), default=0)
    # A matrix product quantizes its input dynamically, so that input must still be float.
    matmul_inputs = {name for node in nodes if node.op_type in ("Gemm", "MatMul") for name in node.input}
    quantized_outputs: set[str] = set()
    selected = []
    for index, node in enumerate(nodes):
        operators = _INNER_OPERATORS if index < last_conv_index else _TRAILING_OPERATORS
        can_stay_quantized = node.op_type in operators and not quantized_outputs.isdisjoint(node.input)
        if node.op_type == "Conv" or (can_stay_quantized and node.output[0] not in matmul_inputs):
            quantized_outputs.add(node.output[0])
            selected.append(node)
    return selected


def _optimize_graph(input_path: Path, output_path: Path) -> onnx.ModelProto:
    """Fold batch norms into convolutions, and rows into channels. The result is both saved and returned."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(output_path)
    options.log_severity_level = 3  # errors only
    onnxruntime.InferenceSession(input_path, options, ["CPUExecutionProvider"])
    model = onnx.load(output_path)
    fold_rows(model)
    onnx.save(model, output_path)
    return model


def quantize_graph(float_path: Path, int8_path: Path, calibration_tensors: Iterable[np.ndarray]) -> None:
    """Quantize the ONNX graph at `float_path` to `int8_path`. Each of `calibration_tensors` is a C x H x W input."""
    with tempfile.TemporaryDirectory(dir=int8_path.parent) as directory:
        optimized_path = Path(directory, "optimized.onnx")
        static_path = Path(directory, "static.onnx")
        static_nodes = _select_static_nodes(_optimize_graph(float_path, optimized_path).graph)
        logging.disable(logging.WARNING)  # the quantizer logs advice on the root logger
        try:
            quantization.quantize_static(
                optimized_path,
                static_path,
                _CalibrationReader(calibration_tensors),
                quant_format=quantization.QuantFormat.QOperator,
                activation_type=quantization.QuantType.QUInt8,
                op_types_to_quantize=list({node.op_type for node in static_nodes}),
                nodes_to_quantize=[node.name for node in static_nodes],
                **_WEIGHT_OPTIONS,
            )
            quantization.quantize_dynamic(
                static_path, int8_path, op_types_to_quantize=["MatMul", "LSTM"], **_WEIGHT_OPTIONS
            )
        finally:
            logging.disable(logging.NOTSET)
