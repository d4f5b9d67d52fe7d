"""The end of an adaptive head's int8 graph, which spares the Han classes on the frames that show none.

The graph gains a scalar input, `least`, and a second output, `classes`. It then gives only those classes whose
probabilities add up to `least` or more. At the default of 0 that is all of them, as from any other recognizer's graph.
"""

from pathlib import Path

import numpy as np
import onnx
import onnx.parser
from onnx.numpy_helper import from_array, to_array

from ppocr.engine.rewrites import remove_unused_nodes

_TAIL = """
tail (float[N, T, D] features) => (float[N, T, K] probabilities, int64[K] classes)
<int64[2] as_rows = {-1, %d}, int64[1] flat = {-1}, int64[1] axis_0 = {0}, int64[1] axis_1 = {1},
 int64 last = {-1}, float no_chance = {0}>
{
    frames = Reshape(features, as_rows)
    first_logits = com.microsoft.DynamicQuantizeMatMul(frames, first_weights, first_scales, , first_bias)
    first = Softmax(first_logits)
    gate = Gather<axis = 1>(first, last)
    is_open = GreaterOrEqual(gate, least)
    open_row = NonZero(is_open)
    open = Reshape(open_row, flat)
    open_frames = Gather(frames, open)
    second_logits = com.microsoft.DynamicQuantizeMatMul(open_frames, second_weights, second_scales, , second_bias)
    within = Softmax(second_logits)
    open_gate = Gather(gate, open)

    first_totals = ReduceSum<keepdims = 0>(first, axis_0)
    first_ranks = Add(first_totals, always_or_never)
    first_likely = GreaterOrEqual(first_ranks, least)
    first_row = NonZero(first_likely)
    first_columns = Reshape(first_row, flat)
    second_totals = MatMul(open_gate, within)
    second_likely = GreaterOrEqual(second_totals, least)
    second_columns = Compress(second_range, second_likely)

    first_kept = Gather<axis = 1>(first, first_columns)
    within_kept = Gather<axis = 1>(within, second_columns)
    gate_column = Unsqueeze(open_gate, axis_1)
    open_kept = Mul(within_kept, gate_column)
    frame_count = Shape(gate)
    column_count = Shape(second_columns)
    second_shape = Concat<axis = 0>(frame_count, column_count)
    closed = Expand(no_chance, second_shape)
    open_column = Unsqueeze(open, axis_1)
    second_kept = ScatterND(closed, open_column, open_kept)
    kept = Concat<axis = 1>(first_kept, second_kept)

    first_kept_classes = Gather(first_classes, first_columns)
    second_kept_classes = Gather(second_classes, second_columns)
    kept_classes = Concat<axis = 0>(first_kept_classes, second_kept_classes)
    class_count = Shape(kept_classes)
    classes, order = TopK<largest = 0>(kept_classes, class_count)
    ordered = Gather<axis = 1>(kept, order)
    lines_and_frames = Shape<end = 2>(features)
    whole_shape = Concat<axis = 0>(lines_and_frames, class_count)
    probabilities = Reshape(ordered, whole_shape)
}
"""


def _find_classifier(graph: onnx.GraphProto) -> tuple[str, np.ndarray, np.ndarray, np.ndarray]:
    """The graph's last linear layer: the name of its input, its int8 weights, their scales, and its bias."""
    nodes, constants = list(graph.node), {tensor.name: tensor for tensor in graph.initializer}
    position = max(index for index, node in enumerate(nodes) if node.op_type == "MatMulInteger")
    quantized, weights = nodes[position].input[:2]
    source = next(node.input[0] for node in nodes if quantized in node.output)
    bias = next(name for node in nodes[position:] if node.op_type == "Add" for name in node.input if name in constants)
    names = weights, weights.removesuffix("quantized") + "scale", bias
    table, scales, offsets = (to_array(constants[name]) for name in names)
    return source, table, scales.ravel(), offsets.ravel()


def add_pruning(path: Path, han: np.ndarray) -> None:
    """Replace the head of the int8 graph at `path`. `han` marks the classes of the second level."""
    model = onnx.load(path)
    graph = model.graph
    features, weights, scales, bias = _find_classifier(graph)
    first, second = np.flatnonzero(np.append(~han, True)), np.flatnonzero(han)  # the gate is the last column
    always_or_never = np.zeros(len(first), np.float32)
    always_or_never[[0, -1]] = np.inf, -np.inf  # the blank, and the gate
    constants: dict[str, np.ndarray] = {"least": np.zeros((), np.float32), "always_or_never": always_or_never}
    constants["second_range"] = np.arange(len(second), dtype=np.int64)  # to compress, which is faster than NonZero
    for level, columns in (("first", first), ("second", second)):
        parts = {"weights": weights[:, columns], "scales": scales[columns], "bias": bias[columns]}
        constants |= {f"{level}_{name}": array for name, array in (parts | {"classes": columns}).items()}

    tail = onnx.parser.parse_graph(_TAIL % len(weights))
    graph.node.extend([onnx.helper.make_node("Identity", [features], ["features"]), *tail.node])
    graph.initializer.extend([*tail.initializer, *(from_array(array, name) for name, array in constants.items())])
    graph.input.append(onnx.helper.make_tensor_value_info("least", onnx.TensorProto.FLOAT, []))
    del graph.output[:]
    graph.output.extend(tail.output)
    remove_unused_nodes(graph)
    if all(entry.domain != "com.microsoft" for entry in model.opset_import):
        model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, path)
