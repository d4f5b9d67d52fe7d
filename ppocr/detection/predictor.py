"""Finding the lines of an image. Needs no Paddle."""

import os
from pathlib import Path

import cv2
import numpy as np

from ppocr.detection import maps
from ppocr.detection.outlines import create_regions, extend_to_edge_marks
from ppocr.detection.region import Detection, Region
from ppocr.detection.rules import decode_rules
from ppocr.detection.scales import merge_scales, run_scales
from ppocr.detection.spec import DetectionSpec
from ppocr.detection.tiling import RunNetwork, TiledInference, estimate_border_color
from ppocr.errors import InputError
from ppocr.runtime import model_directory as files
from ppocr.runtime.backends import OnnxBackend

EMBEDDED_NAME = "det"
_MIN_UNPADDED_SIDE = 128  # a thinner image may be one line that touches its edges, and the network needs background


class Predictor:
    """A detector around any way of running the network."""

    def __init__(self, spec: DetectionSpec, run: RunNetwork) -> None:
        self.spec, self._run = spec, run

    def detect(self, image: np.ndarray) -> list[Region]:
        """The lines of an H x W x 3 BGR uint8 image, in no particular order."""
        return self.detect_page(image).regions

    def detect_page(self, image: np.ndarray) -> Detection:
        """As `detect`, with the ruling lines too."""
        if image.ndim != 3 or image.shape[2] != 3 or image.dtype != np.uint8 or not image.size:
            raise ValueError(f"an image is H x W x 3 uint8, not {image.shape} {image.dtype}")
        padding = maps.MULTIPLE if min(image.shape[:2]) < _MIN_UNPADDED_SIDE else 0
        padded = image
        if padding:
            padded = cv2.copyMakeBorder(image, *[padding] * 4, cv2.BORDER_CONSTANT, value=estimate_border_color(image))
        results = run_scales(TiledInference(padded, self._run, self.spec))
        centerlines = [line.to_image_coordinates(np.full(2, -padding), 1) for line in merge_scales(results)]
        regions = [extend_to_edge_marks(region, image) for region in create_regions(centerlines, self.spec.margin)]
        return Detection(regions, decode_rules(results) - padding)


def load_graph(graph: Path, threads: int = 1) -> RunNetwork:
    backend = OnnxBackend(graph, threads)
    if backend.input_shape[-1] == maps.INPUTS:  # the int8 graph takes the cells as they lie in memory
        return lambda cells: backend(cells.transpose(0, 2, 3, 1))
    if backend.input_shape[1] == maps.INPUTS:
        return lambda cells: backend(np.ascontiguousarray(cells, np.float32))
    raise InputError(f"{graph}: is not a detector's graph")


class Detector(Predictor):
    """An exported detector. Safe to share between threads.

    Args:
        model: The directory of an export. The default is the embedded detector.
        threads: How many work on each image.
    """

    def __init__(self, model: str | os.PathLike[str] | None = None, threads: int = 1) -> None:
        directory = files.find_model(EMBEDDED_NAME if model is None else model)
        graph = directory / (files.INT8_GRAPH if (directory / files.INT8_GRAPH).exists() else files.FLOAT_GRAPH)
        if not (directory / files.SPEC).exists() or not graph.exists():
            raise InputError(
                f"{directory}: lacks {files.SPEC} or an ONNX graph; `ppocr export` writes a model directory"
            )
        super().__init__(files.read_spec(directory, DetectionSpec), load_graph(graph, threads))
