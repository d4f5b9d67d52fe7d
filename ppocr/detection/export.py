"""The detector's int8 graph: calibrated on training images, and kept only if it finds what the float graph does."""

import logging
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx

from ppocr.config.settings import Config
from ppocr.detection import maps
from ppocr.detection.datasets import LabelledPage, read_pages
from ppocr.detection.matching import PolygonIndex, compute_coverage
from ppocr.detection.predictor import Predictor, load_graph
from ppocr.detection.region import Region
from ppocr.detection.spec import DetectionSpec
from ppocr.engine.int8 import quantize_graph
from ppocr.errors import ImageError
from ppocr.runtime import model_directory as files

log = logging.getLogger(__name__)

_SAMPLE_COUNT = 24  # to calibrate on, and as many to check on
_MAX_TILE_CELLS = 128  # a side of a calibration tile
_MIN_CONFIDENT_SCORE, _MIN_AGREEMENT = 0.75, 0.93
_OUTPUT_STEP_AND_ZERO = np.float32(0.11), np.uint8(120)  # from -13 to 15


def _sample_images(pages: list[LabelledPage]) -> Iterator[np.ndarray]:
    for page in pages[:: len(pages) // _SAMPLE_COUNT + 1]:
        try:
            yield page.image.load()
        except ImageError as error:
            log.warning("skipped: %s", error)


def _adapt_input_and_output(path: Path) -> None:
    """Make the graph take N x H x W x 48 bytes, and spend its output's 8 bits on the values that matter.

    It was calibrated on inputs from 0 to 255, so that bytes are their own 8-bit form.
    """
    model = onnx.load(path)
    source = model.graph.input[0]
    (entry,) = (node for node in model.graph.node if source.name in node.input)
    constants = {tensor.name: tensor for tensor in model.graph.initializer}
    scale, zero = (onnx.numpy_helper.to_array(constants[name]) for name in entry.input[1:])
    assert (entry.op_type, scale, zero) == ("QuantizeLinear", 1, 0)
    entry.CopyFrom(onnx.helper.make_node("Transpose", [source.name], entry.output, perm=(0, 3, 1, 2)))
    source.CopyFrom(
        onnx.helper.make_tensor_value_info(source.name, onnx.TensorProto.UINT8, ["n", "h", "w", maps.INPUTS])
    )
    last = [node for node in model.graph.node if node.op_type == "QLinearConv"][-1]
    for name, value in zip(last.input[6:8], _OUTPUT_STEP_AND_ZERO, strict=True):
        constants[name].CopyFrom(onnx.numpy_helper.from_array(np.array(value), name))
    onnx.save(model, path)


def _check_coverage(regions: list[Region], others: list[Region]) -> list[bool]:
    """For each confident one of `regions`, whether `others` cover it. Others change with any rounding."""
    outlines = [other.points for other in others]
    nearby, confident = (
        PolygonIndex(outlines),
        (region.points for region in regions if region.score > _MIN_CONFIDENT_SCORE),
    )
    return [compute_coverage(points, [outlines[k] for k in nearby.find_near(points)]) > 0.7 for points in confident]


def add_int8(spec: DetectionSpec, directory: Path, config: Config) -> None:
    run, graph = load_graph(directory / files.FLOAT_GRAPH), directory / files.INT8_GRAPH
    extremes = np.zeros((maps.INPUTS, 8, 8), np.float32)
    extremes[:, 4:] = 255
    tiles = [extremes]

    def record_tile(cells: np.ndarray) -> np.ndarray:
        tiles.append(cells[0, :, :_MAX_TILE_CELLS, :_MAX_TILE_CELLS].astype(np.float32))
        return run(cells)

    training = read_pages(config.Train.dataset)
    for image in _sample_images(training):
        Predictor(spec, record_tile).detect(image)
    quantize_graph(directory / files.FLOAT_GRAPH, graph, tiles)
    _adapt_input_and_output(graph)

    predictors, kept = [Predictor(spec, run), Predictor(spec, load_graph(graph))], []
    for image in _sample_images(read_pages(config.Eval.dataset) if config.Eval else training[::-1]):
        float_regions, int8_regions = (predictor.detect(image) for predictor in predictors)
        kept += _check_coverage(float_regions, int8_regions) + _check_coverage(int8_regions, float_regions)
    agreement = sum(kept) / len(kept) if kept else 1
    if agreement < _MIN_AGREEMENT:
        graph.unlink()
        log.warning("no int8 graph: it finds only %.0f%% of confident lines as the float graph does", 100 * agreement)
    else:
        log.info("the int8 graph finds %.1f%% of confident lines as the float graph does", 100 * agreement)
