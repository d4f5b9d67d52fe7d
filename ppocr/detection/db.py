"""A PP-OCR text detector (DB, Liao et al. 2020), as an alternative to ours."""

import math
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np

from ppocr.detection.region import Region
from ppocr.errors import InputError
from ppocr.runtime.graph_choice import choose_graph
from ppocr.textfile import read_text

_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255
_STRIDE = 32  # the network's sides are multiples of this
_MIN_SHORT_SIDE, _MAX_SHORT_SIDE = 736, 4000  # the short side is scaled into this range, as PP-OCR's tools do
_MAX_UPSCALE, _MAX_UPSCALED_PIXELS = 4, 1_500_000  # which keep a thin strip from growing huge
_STRIP_PIXELS, _OVERLAP = 4_000_000, 128  # a larger input is run in strips, which bounds the memory


@dataclass(frozen=True)
class DbSettings:
    """PaddleOCR's names and defaults."""

    thresh: float = 0.3  # the probability from which a pixel is text
    box_thresh: float = 0.6  # the mean probability from which a box is kept
    unclip_ratio: float = 1.5  # a box grows by this times its area over its perimeter

    @classmethod
    def from_file(cls, path: Path) -> Self:
        import yaml

        try:
            values = yaml.safe_load(read_text(path))["PostProcess"]
            if values["name"] != "DBPostProcess":
                raise InputError(f"{path}: only DB detectors are supported, and this model uses {values['name']}")
            return cls(**{name: float(values[name]) for name in cls.__dataclass_fields__ if name in values})
        except (yaml.YAMLError, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path}: not the settings of a PP-OCR detector ({error!r})") from error


class DbDetector:
    """`model` is an .onnx file, or a directory with one or with Paddle's inference files.

    `settings` replace those of its `inference.yml`. DB gives no text direction, so a box starts at its top left.
    """

    def __init__(self, model: Path, **settings: Any) -> None:
        graph, settings_path = choose_graph(model), model / "inference.yml"
        self.settings = replace(
            DbSettings.from_file(settings_path) if settings_path.exists() else DbSettings(), **settings
        )
        self._backend = graph.open()
        try:
            shape = self._backend(np.zeros((1, 3, _STRIDE, _STRIDE), np.float32)).shape
        except Exception as error:  # whatever the backend raises for a graph of another task
            raise InputError(f"{graph.path}: not a DB text detector ({error})") from error
        if shape != (1, 1, _STRIDE, _STRIDE):
            raise InputError(f"{graph.path}: not a DB text detector (it does not give one probability per pixel)")

    def detect(self, image: np.ndarray) -> list[Region]:
        size = np.array(image.shape[1::-1])
        upscale = min(_MIN_SHORT_SIDE / size.min(), _MAX_UPSCALE, math.sqrt(_MAX_UPSCALED_PIXELS / size.prod()))
        scale = min(max(upscale, 1), _MAX_SHORT_SIDE / size.min())
        scaled = np.maximum(np.round(size * scale / _STRIDE), 1).astype(int) * _STRIDE
        heatmap = self._compute_heatmap(cv2.resize(image, scaled.tolist()))
        contours = cv2.findContours(
            (heatmap > 255 * self.settings.thresh).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE
        )[0]
        regions = filter(None, (self._fit_region(heatmap, contour) for contour in contours))
        return [Region((points * size / scaled).astype(np.float32), score) for points, score in regions]

    def _compute_heatmap(self, image: np.ndarray) -> np.ndarray:
        """Return each pixel's probability of being text, from 0 to 255."""
        heatmap = np.empty(image.shape[:2], np.uint8)
        axis = int(np.argmax(heatmap.shape))
        step = max(_STRIP_PIXELS // heatmap.shape[1 - axis] // _STRIDE, 1) * _STRIDE

        def slice_strip(start: int, end: int) -> tuple[slice, ...]:
            return (slice(None),) * axis + (slice(start, end),)

        for start in range(0, heatmap.shape[axis], step):
            first = max(start - _OVERLAP, 0)
            tensor = (image[slice_strip(first, start + step + _OVERLAP)] - _MEAN) / _DEVIATION
            part = self._backend(np.ascontiguousarray(tensor.transpose(2, 0, 1)[None]))[0, 0]
            heatmap[slice_strip(start, start + step)] = 255 * part[slice_strip(start - first, start - first + step)]
        return heatmap

    def _fit_region(self, heatmap: np.ndarray, contour: np.ndarray) -> Region | None:
        centre, (width, height), angle = cv2.minAreaRect(contour)
        if min(width, height) < 3:
            return None
        left, top, mask_width, mask_height = cv2.boundingRect(contour)
        mask = cv2.fillPoly(np.zeros((mask_height, mask_width), np.uint8), [contour - (left, top)], 1)
        score = cv2.mean(heatmap[top : top + mask_height, left : left + mask_width], mask)[0] / 255
        if score < self.settings.box_thresh:
            return None
        growth = self.settings.unclip_ratio * width * height / (width + height)
        corners = cv2.boxPoints((centre, (width + growth, height + growth), angle)) + 0.5  # clockwise
        sides = np.roll(corners, -1, axis=0) - corners
        top_left = min(range(4), key=lambda k: abs(math.atan2(sides[k, 1], sides[k, 0])))
        return Region(np.roll(corners, -top_left, axis=0), score)
