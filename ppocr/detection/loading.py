"""From a model directory to a detector, ours or PP-OCR's."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Protocol

import numpy as np

from ppocr.detection.region import Region
from ppocr.errors import InputError
from ppocr.runtime.model_directory import SPEC

log = logging.getLogger(__name__)

DETECTOR_SUBDIRECTORY = "detector"  # where a recognizer's directory keeps a detector that was tuned with it


class TextDetector(Protocol):
    def detect(self, image: np.ndarray) -> list[Region]: ...


def find_tuned_detector(model: Path) -> Path | None:
    """The detector that was tuned with the recognizer in this directory, if one was."""
    return model / DETECTOR_SUBDIRECTORY if (model / DETECTOR_SUBDIRECTORY).is_dir() else None


def load_detector(
    model: str | os.PathLike[str] | None = None, threads: int = 1, db_settings: Mapping[str, float] | None = None
) -> TextDetector:
    """The embedded detector, or the one in a directory. `db_settings` replace those of a PP-OCR detector."""
    directory = None if model is None else Path(model)
    if directory and not directory.exists():
        raise InputError(f"{directory}: there is no such detector")
    directory = directory and (find_tuned_detector(directory) or directory)
    if directory and not (directory / SPEC).exists():
        from ppocr.detection.db import DbDetector

        return DbDetector(directory, **db_settings or {})
    if db_settings:
        log.warning("%s: only for a PP-OCR detector, and without effect on this one", ", ".join(db_settings))
    from ppocr.detection.predictor import Detector

    return Detector(directory, threads)
