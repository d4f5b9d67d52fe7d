"""Synthetic crops of single characters, as a dataset."""

import hashlib
import logging
from pathlib import Path

import numpy as np
from pydantic import PositiveInt

from ppocr.config.registry import DATASETS
from ppocr.recognition.datasets import Limits, SynthDataSet

log = logging.getLogger(__name__)


@DATASETS.register()
class SynthCharDataSet(SynthDataSet):
    """`lines` new gray crops of single characters per epoch: like photographed signs, or black on white if `clean`."""

    def __init__(self, lines: PositiveInt = 100_000, fonts: tuple[Path, ...] = (), clean: bool = False) -> None:
        super().__init__(lines, fonts)
        self._clean = clean

    def prepare(self, limits: Limits) -> str:
        from ppocr.synth.characters import CharacterSynthesizer
        from ppocr.synth.fonts import find_faces

        self.limits = limits
        faces = find_faces(self._fonts)
        self._character_synthesizer = CharacterSynthesizer(faces, limits.charset.characters)
        log.info("synthesizer: %d faces cover %d characters", len(faces), len(self._character_synthesizer.characters))
        settings = self._lines, self._clean, [face.name for face in faces]
        return hashlib.sha256(repr(settings).encode()).hexdigest()

    def _render_line(self, seed: int) -> tuple[np.ndarray, str]:
        return (
            self._character_synthesizer.render_clean(seed)
            if self._clean
            else self._character_synthesizer.render_scene(seed)
        )
