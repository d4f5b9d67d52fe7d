"""The task of finding lines of text."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ppocr.config.settings import Config
from ppocr.detection import maps
from ppocr.detection.datasets import CropBatcher, LabelledPage, build_set, read_pages
from ppocr.detection.metric import DetectionMetric, evaluate_pages
from ppocr.detection.predictor import Predictor
from ppocr.detection.spec import DetectionSpec
from ppocr.engine.task import ForwardFunction, Task
from ppocr.errors import InputError
from ppocr.modeling.network import Network, resolve_architecture

# PaddleOCR's names in PostProcess, and the spec's.
_SETTINGS = {"thresh": "threshold", "box_thresh": "least_score", "margin": "margin"}


class DetectionTask(Task[DetectionSpec]):
    unit = "crops"
    tolerance = 1e-3  # the maps are logits, which pass through 0

    def matches_config(self, config: Config) -> bool:
        return config.Architecture.model_type == "det"

    def build_model(self, config: Config, start: object) -> tuple[DetectionSpec, Network]:
        if config.Architecture.Head.get("name") != "LineHead" or config.Loss.get("name") != "LineLoss":
            raise InputError("a detector needs the head LineHead and the loss LineLoss; see configs/det/det.yml")
        settings = {field: getattr(config.PostProcess, key) for key, field in _SETTINGS.items()}
        spec = DetectionSpec(architecture=resolve_architecture(config.Architecture.dump_components()), **settings)
        return spec, self.build_network(spec)

    def build_network(self, spec: DetectionSpec) -> Network:
        return Network(spec.architecture, maps.INPUTS)

    def reconcile_spec(self, config: Config, spec: DetectionSpec, typed: Collection[str]) -> DetectionSpec:
        stated = config.PostProcess.model_fields_set & _SETTINGS.keys()
        return spec.replace_fields(**{_SETTINGS[key]: getattr(config.PostProcess, key) for key in stated})

    def build_batcher(self, config: Config, spec: DetectionSpec, rank: int, ranks: int) -> CropBatcher:
        source = build_set(config.Train.dataset)
        return CropBatcher(source, source.prepare(), config.Train.loader, config.Global.seed, rank, ranks)

    def load_validation_set(self, dataset: Mapping[str, Any]) -> list[LabelledPage]:
        return read_pages(dataset)

    def build_predictor(self, spec: DetectionSpec, run: ForwardFunction) -> Predictor:
        return Predictor(spec, lambda cells: run(np.ascontiguousarray(cells, np.float32)))

    def evaluate(self, predictor: Predictor, examples: Sequence[LabelledPage]) -> DetectionMetric:
        return evaluate_pages(predictor, examples)

    def get_input_shape(self, spec: DetectionSpec) -> list[int | None]:
        return [None, maps.INPUTS, None, None]

    def get_probe_shapes(self, spec: DetectionSpec) -> list[tuple[int, int, int, int]]:
        return [(1, maps.INPUTS, 8, 24), (2, maps.INPUTS, 32, 16)]

    def finish_export(self, spec: DetectionSpec, directory: Path, config: Config | None) -> DetectionSpec:
        if config:
            from ppocr.detection.export import add_int8

            add_int8(spec, directory, config)
        return spec
