"""The task of classifying a crop of one character."""

import dataclasses

import numpy as np

from ppocr.character.preprocess import CharacterResize
from ppocr.character.spec import CharacterSpec
from ppocr.config.settings import Config
from ppocr.engine.batching import Batcher
from ppocr.errors import InputError
from ppocr.modeling.heads import ClassHead
from ppocr.modeling.network import Network
from ppocr.recognition.batching import TextBatch
from ppocr.recognition.configs import get_config_preprocess
from ppocr.recognition.datasets import Limits, build_source
from ppocr.recognition.spec import TextSpec
from ppocr.recognition.text_task import TextTask, build_spec_fields, count_output_steps
from ppocr.recognition.transforms import Line


class _CharacterBatcher(Batcher[Line]):
    def __init__(self, config: Config, spec: CharacterSpec, limits: Limits, rank: int, rank_count: int) -> None:
        source = build_source(config.Train.dataset)
        super().__init__(source, source.prepare(limits), config.Train.loader, config.Global.seed, rank, rank_count)
        self._spec = spec

    def collate(self, examples: list[Line]) -> list[TextBatch]:
        images = np.array([self._spec.preprocess.to_input_tensor(crop.image) for crop in examples])
        return [TextBatch.from_texts(images, [crop.text for crop in examples], self._spec.charset)]


class CharacterTask(TextTask[CharacterSpec]):
    def matches_config(self, config: Config) -> bool:
        return config.Architecture.model_type == "rec" and isinstance(get_config_preprocess(config), CharacterResize)

    def build_model(self, config: Config, initial_spec: object) -> tuple[CharacterSpec, Network]:
        spec = CharacterSpec(**build_spec_fields(config, initial_spec))
        network = self.build_network(spec)
        if not isinstance(network.head, ClassHead) or count_output_steps(network, *spec.preprocess.shape) != 1:
            raise InputError(
                "the resize CharResizeImg, the neck GlobalPool and the head ClassHead must be used together"
            )
        return spec, network

    def get_limits(self, config: Config, spec: TextSpec) -> Limits:
        return dataclasses.replace(super().get_limits(config, spec), min_length=1, max_length=1)

    def build_batcher(self, config: Config, spec: CharacterSpec, rank: int, rank_count: int) -> Batcher:
        return _CharacterBatcher(config, spec, self.get_limits(config, spec), rank, rank_count)

    def get_probe_shapes(self, spec: CharacterSpec) -> list[tuple[int, int, int, int]]:
        return [(count, 1, spec.preprocess.side, spec.preprocess.side) for count in (1, 2)]
