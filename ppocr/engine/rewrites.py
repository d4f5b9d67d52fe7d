"""Rewrites of an ONNX graph that do not change its outputs."""

import numpy as np
import onnx
from onnx.helper import make_node
from onnx.numpy_helper import from_array, to_array


def remove_unused_nodes(graph: onnx.GraphProto) -> None:
    """Delete the nodes, initializers and shape annotations that no output of `graph` depends on."""
    used_names = {output.name for output in graph.output}
    for index in reversed(range(len(graph.node))):
        if used_names.intersection(graph.node[index].output):
            used_names.update(graph.node[index].input)
        else:
            del graph.node[index]
    for entries in (graph.initializer, graph.value_info):
        for index in reversed(range(len(entries))):
            if entries[index].name not in used_names:
                del entries[index]


def _fold_kernel(kernel: np.ndarray, top_padding: int, output_height: int) -> np.ndarray:
    """Convert an O x I x H x W `kernel`, for an input of two rows, to (O * `output_height`) x (I * 2) x 1 x W."""
    out_channels, in_channels, height, width = kernel.shape
    folded = np.zeros((out_channels, output_height, in_channels, 2, width), kernel.dtype)
    for output_row, input_row in np.ndindex(output_height, 2):
        kernel_row = input_row - output_row + top_padding
        if 0 <= kernel_row < height:
            folded[:, output_row, :, input_row] = kernel[:, :, kernel_row]
    return folded.reshape(out_channels * output_height, in_channels * 2, 1, width)


def _get_dense_conv_padding(node: onnx.NodeProto) -> list[int] | None:
    """Return the top, left, bottom and right padding, if `node` is a convolution without groups, stride or dilation."""
    if node.op_type != "Conv":
        return None
    attributes = {attribute.name: onnx.helper.get_attribute_value(attribute) for attribute in node.attribute}
    factors = attributes.get("group", 1), *attributes.get("strides", ()), *attributes.get("dilations", ())
    return attributes.get("pads") if max(factors) == 1 else None


def fold_rows(model: onnx.ModelProto) -> None:
    """Rewrite N x C x 2 x W feature maps as N x 2C x 1 x W, in place.

    On a map of two rows, a third of a 3x3 kernel's products are with padding. The folded kernel omits them.
    """
    graph = model.graph
    inferred = onnx.shape_inference.infer_shapes(model).graph.value_info
    shapes = {value.name: [axis.dim_value for axis in value.type.tensor_type.shape.dim] for value in inferred}
    initializers = {tensor.name: tensor for tensor in graph.initializer}
    nodes: list[onnx.NodeProto] = []
    folded_names: dict[str, str] = {}  # from a feature map's name to that of its folded form

    def add_initializer(array: np.ndarray) -> str:
        name = f"folded.{len(graph.initializer)}"
        graph.initializer.append(from_array(array, name))
        return name

    def add_reshape(input_name: str, output_name: str, channels: int, height: int) -> None:
        shape_name = add_initializer(np.array([0, channels, height, -1], np.int64))
        nodes.append(make_node("Reshape", [input_name, shape_name], [output_name], f"{output_name}.reshape"))

    def fold_map(name: str) -> str:
        if name not in folded_names:
            folded_names[name] = f"{name}.folded"
            add_reshape(name, folded_names[name], 2 * shapes[name][1], 1)
        return folded_names[name]

    def fold_convolution(node: onnx.NodeProto, padding: list[int]) -> onnx.NodeProto:
        top, left, _, right = padding
        output_height = shapes[node.output[0]][2]
        kernel, *biases = (to_array(initializers[name]) for name in node.input[1:])
        arrays = _fold_kernel(kernel, top, output_height), *(bias.repeat(output_height) for bias in biases)
        inputs = [fold_map(node.input[0]), *map(add_initializer, arrays)]
        return make_node("Conv", inputs, [node.output[0]], node.name, pads=[0, left, 0, right])

    for node in graph.node:
        input_name = node.input[0] if node.input else ""
        output_name = node.output[0]
        padding = _get_dense_conv_padding(node)
        has_two_rows = shapes.get(input_name, [])[2:3] == [2]
        if padding and has_two_rows and (padding[0] or input_name in folded_names):
            replacement = fold_convolution(node, padding)
        elif node.op_type in ("Add", "Relu") and all(name in folded_names for name in node.input):
            replacement = make_node(node.op_type, [folded_names[name] for name in node.input], [output_name], node.name)
        else:
            nodes.append(node)
            continue
        nodes.append(replacement)
        if shapes[output_name][2] == 2:  # unfold it again for any consumer that is not rewritten
            replacement.output[0] = folded_names[output_name] = f"{output_name}.folded"
            add_reshape(folded_names[output_name], output_name, shapes[output_name][1], 2)
    graph.CopyFrom(onnx.helper.make_graph(nodes, graph.name, graph.input, graph.output, graph.initializer))
    remove_unused_nodes(graph)
