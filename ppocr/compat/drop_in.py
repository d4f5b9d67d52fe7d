"""Wraps one of our recognizers as a PP-OCR one, for runtimes that know only PP-OCR's input and dictionary.

They give batches of BGR lines, 48 high, with values from -1 to 1 and padded on the right. The wrapping graph takes each
line by itself, finds where its padding begins, and applies the model's own resize and normalisation.
"""

from pathlib import Path

import numpy as np
import onnx
import yaml
from onnx import numpy_helper

from ppocr.imaging.framing import MIN_PHRASE_ASPECT_RATIO
from ppocr.imaging.preprocess import VariableWidthResize
from ppocr.recognition.spec import LineSpec
from ppocr.recognition.third_party import DEFAULT_SHAPE, DICTIONARY_KEY, SETTINGS

GRAPH, DICTIONARY = "inference.onnx", "dictionary.txt"
FILES = (GRAPH, SETTINGS, DICTIONARY)

_HEIGHT = DEFAULT_SHAPE[1]
_MAX_WIDTH = 200 * _HEIGHT  # a longer line is squeezed
_PADDING = 1.5 / 255  # runtimes pad with 0, or with the grey level next to it
_TYPICAL_STRETCH = 1.2  # approximates reframing, which measures a factor for each line
_CHANNEL_WEIGHTS = {"GRAY": np.array([[0.114, 0.587, 0.299]]), "BGR": np.eye(3), "RGB": np.eye(3)[::-1]}

# In ONNX's text form. The network's nodes replace `Network`.
_WRAPPER = """
drop_in (float[N, 3, {height}, W] images) => (float[N, T, {classes}] probabilities) {{
    count = Shape <end = 1> (images)
    lines = Squeeze (count)
    batch_width = Shape <start = 3> (images)
    batch_index = Min (batch_width, max_width)
    batch_steps = Gather (steps_by_width, batch_index)
    probabilities = Loop (lines, always) <body = each_line (int64 k, bool go) => (bool go_on, float[T, C] row) {{
        go_on = Identity (go)
        line_index = Unsqueeze (k, zero)
        image = Gather (images, line_index)

        sizes = Abs (image)
        peaks = ReduceMax <axes = [0, 1, 2], keepdims = 0> (sizes)
        is_content = Greater (peaks, padding)
        flags = Cast <to = 7> (is_content)
        last = ArgMax <select_last_index = 1> (flags)
        width = Add (last, one)
        line = Slice (image, zero, width, three)

        index = Min (width, max_width)
        content = Gather (content_by_width, index)
        levels = Conv (line, to_levels, mid_gray)
        size = Concat <axis = 0> (leading_sizes, content)
        resized = Resize <mode = "linear"> (levels, , , size)
        {normalisation}
        normalized = Div (centered, deviation)
        right = Gather (padding_by_width, index)
        pads = Concat <axis = 0> (seven_zeros, right)
        network_input = Pad (normalized, pads, pad_value)

        network_output = Network (network_input)

        frames = Squeeze (network_output, zero)
        {classes_in_order}
        steps = Shape <end = 1> (ordered)
        missing = Sub (batch_steps, steps)
        repeats = Concat <axis = 0> (missing, one)
        blanks = Expand (blank, repeats)
        row = Concat <axis = 0> (ordered, blanks)
    }}>
}}
"""
_LINE_STATISTICS = """
        line_mean = ReduceMean (resized)
        centered = Sub (resized, line_mean)
        squares = Mul (centered, centered)
        variance = ReduceMean (squares)
        line_deviation = Sqrt (variance)
        deviation = Max (line_deviation, min_deviation)
"""
_FIXED_STATISTICS = """
        centered = Sub (resized, mean)
        deviation = Identity (min_deviation)
"""
_SPACE_LAST = """
        extended = Pad (frames, one_more_class)
        ordered = Gather <axis = 1> (extended, class_order)
"""


def _create_constants(spec: LineSpec, entries: list[str]) -> dict[str, np.ndarray]:
    preprocess = spec.preprocess
    widths = np.maximum(np.arange(_MAX_WIDTH + 1), 1)
    if preprocess.reframes:
        widths = np.where(widths < MIN_PHRASE_ASPECT_RATIO * _HEIGHT, widths, widths * _TYPICAL_STRETCH).astype(int)
    content, padded = np.array([preprocess.compute_widths(_HEIGHT, width) for width in widths.tolist()]).T
    mean, min_deviation = preprocess.get_normalization(np.zeros((1, 1), np.uint8))
    integers = {
        "zero": [0],
        "one": [1],
        "three": [3],
        "seven_zeros": [0] * 7,
        "max_width": [_MAX_WIDTH],
        "leading_sizes": [1, preprocess.channels, preprocess.height],
        "content_by_width": content,
        "padding_by_width": padded - content,
        "steps_by_width": np.maximum.accumulate([spec.count_steps(width) for width in padded]),
        "one_more_class": [0, 0, 0, 1],
        # A model without the space gives it the added class, which has no probability.
        "class_order": [0, *(spec.charset.index.get(entry, len(spec.charset)) for entry in [*entries, " "])],
    }
    floats = {
        "padding": _PADDING,
        "to_levels": 127.5 * np.reshape(_CHANNEL_WEIGHTS[preprocess.colour], (-1, 3, 1, 1)),
        "mid_gray": [127.5] * preprocess.channels,
        "mean": mean,
        "min_deviation": min_deviation,
        "pad_value": preprocess.PADDING,
        "blank": np.eye(1, len(entries) + 2),
    }
    return (
        {name: np.array(value, np.int64) for name, value in integers.items()}
        | {name: np.array(value, np.float32) for name, value in floats.items()}
        | {"always": np.array(True)}
    )


def _wrap_network(network: onnx.ModelProto, spec: LineSpec, entries: list[str]) -> onnx.ModelProto:
    inner = onnx.compose.add_prefix_graph(network.graph, "network/")
    is_in_order = spec.characters == "".join(entries) + " "
    graph = onnx.parser.parse_graph(
        _WRAPPER.format(
            height=_HEIGHT,
            classes=len(entries) + 2,
            normalisation=_LINE_STATISTICS if isinstance(spec.preprocess, VariableWidthResize) else _FIXED_STATISTICS,
            classes_in_order="ordered = Identity (frames)" if is_in_order else _SPACE_LAST,
        )
    )
    body = graph.node[-1].attribute[0].g
    nodes = list(body.node)
    position = next(k for k, node in enumerate(nodes) if node.op_type == "Network")
    nodes[position : position + 1] = [
        onnx.helper.make_node("Identity", ["network_input"], [inner.input[0].name]),
        *inner.node,
        onnx.helper.make_node("Identity", [inner.output[0].name], ["network_output"]),
    ]
    body.ClearField("node")
    body.node.extend(nodes)
    body.initializer.extend(inner.initializer)
    used = {name for node in (*graph.node, *nodes) for name in node.input}
    constants = _create_constants(spec, entries)
    graph.initializer.extend(numpy_helper.from_array(constants[name], name) for name in constants if name in used)
    graph.input[0].name = "x"  # as in PP-OCR's graphs
    graph.node.insert(0, onnx.helper.make_node("Identity", ["x"], ["images"]))
    model = onnx.helper.make_model(graph, opset_imports=network.opset_import, ir_version=network.ir_version)
    onnx.helper.set_model_props(model, {DICTIONARY_KEY: "\n".join(entries)})
    return model


def create_drop_in_files(spec: LineSpec, graph: Path) -> dict[str, bytes]:
    """Return the contents of `FILES`, built from one of the model's ONNX graphs."""
    entries = [character for character in spec.characters if character != " "]  # every runtime appends the space
    steps = [
        {"DecodeImage": {"channel_first": False, "img_mode": "BGR"}},
        {"RecResizeImg": {"image_shape": list(DEFAULT_SHAPE)}},
    ]
    settings = {
        "PreProcess": {"transform_ops": steps},
        "PostProcess": {"name": "CTCLabelDecode", "character_dict": entries},
    }
    return {
        GRAPH: _wrap_network(onnx.load(graph), spec, entries).SerializeToString(),
        SETTINGS: yaml.safe_dump(settings, allow_unicode=True, sort_keys=False).encode(),
        DICTIONARY: "".join(f"{entry}\n" for entry in entries).encode(),
    }
