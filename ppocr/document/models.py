"""The networks of a `Reader` or `Recognizer`, each loaded on first use."""

import os
import threading
from collections.abc import Callable
from pathlib import Path

from ppocr.detection.loading import TextDetector, find_tuned_detector, load_detector
from ppocr.recognition.loading import load_predictor
from ppocr.recognition.predictor import RecognitionPredictor
from ppocr.runtime.graph_choice import BackendName, Precision
from ppocr.runtime.model_directory import find_model


class Lazy[Value]:
    """A function that returns the result of `load`, which it calls once. Safe to share between threads."""

    def __init__(self, load: Callable[[], Value]) -> None:
        self._load = load
        self._lock = threading.Lock()
        self._value: Value | None = None

    def __call__(self) -> Value:
        with self._lock:
            if self._value is None:
                self._value = self._load()
            return self._value


class RecognitionModel:
    """A recognizer's directory and settings, which `Recognizer` documents.

    The default model is loaded on first use. With any other setting it is loaded at once, so that an error or a
    warning about that setting comes before any output.
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        backend: BackendName | None = None,
        precision: Precision | None = None,
        use_gpu: bool = False,
        dictionary: Path | None = None,
        image_shape: tuple[int, ...] | None = None,
        fallback_model: str | os.PathLike[str] | None = None,
    ) -> None:
        self.name = model
        self.directory = find_model(model)
        settings = backend, precision, use_gpu, dictionary, image_shape, fallback_model
        self.get_predictor: Lazy[RecognitionPredictor] = Lazy(lambda: load_predictor(self.directory, *settings))
        self._is_default = model is None and not any(settings)
        if not self._is_default:
            self.get_predictor()

    @property
    def is_fork_safe(self) -> bool:
        """Neither Paddle nor CUDA survives a fork."""
        return self._is_default or self.get_predictor().is_fork_safe

    @property
    def reads_lines(self) -> bool:
        """False for a classifier of single characters."""
        return self._is_default or self.get_predictor().spec.READS_LINES

    def create_detector_loader(
        self, directory: str | os.PathLike[str] | None = None, threads: int = 1
    ) -> Lazy[TextDetector]:
        """The default `directory` is that of the detector tuned with this model, or else of the embedded one."""
        return Lazy(lambda: load_detector(directory or find_tuned_detector(self.directory), threads))
