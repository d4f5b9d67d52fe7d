"""The recognition predictor: line images in, predictions out, through a cascade of one or two networks."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from ppocr.errors import ImageError
from ppocr.recognition.augmentation import augment_predictions
from ppocr.recognition.prediction import LinePrediction
from ppocr.recognition.result import Result
from ppocr.recognition.spec import Escalation, LineSpec
from ppocr.recognition.stage import RecognitionStage
from ppocr.text.options import DecodeOptions

MAX_ASPECT_RATIO = 2000  # a line of about 4,000 letters
_MIN_THICKNESS = 4  # pixels; a thinner image holds no text
_PREFETCH_BATCHES, _PREFETCH_BYTES = 32, 50_000_000  # limits on the images that `read_each` decodes ahead
_DEFAULT_OPTIONS = DecodeOptions()
_EMPTY_PREDICTION = LinePrediction("", 1.0, 0, 0.0)


class RecognitionPredictor:
    """The first stage reads every line, and the fallback stage, if there is one, rereads those of low confidence.

    Safe to share between threads. A line's prediction does not depend on the other lines.

    Args:
        first_stage: Reads every line, and decides its orientation.
        load_fallback: Opens the fallback stage. It is called once, when a line first needs that stage.
        is_fork_safe: Whether every stage runs on a backend that survives a fork.
    """

    def __init__(
        self,
        first_stage: RecognitionStage,
        load_fallback: Callable[[], RecognitionStage] | None = None,
        is_fork_safe: bool = False,
    ) -> None:
        self.first_stage = first_stage
        self.spec = first_stage.spec
        self.backend = first_stage.network.backend
        self.batch_size = first_stage.network.batch_size
        self.is_fork_safe = is_fork_safe
        self._escalation = self.spec.escalation if isinstance(self.spec, LineSpec) else Escalation()
        self._load_fallback = load_fallback
        self._fallback_stage: RecognitionStage | None = None
        self._fallback_lock = threading.Lock()

    def get_fallback_stage(self) -> RecognitionStage | None:
        """Load the fallback stage if it is not loaded yet. Returns None if the cascade has one stage."""
        with self._fallback_lock:
            if self._load_fallback and not self._fallback_stage:
                self._fallback_stage = self._load_fallback()
            return self._fallback_stage

    def check_options(self, options: DecodeOptions | None) -> None:
        """Raise `InputError` if `options` cannot work with the first stage's dictionary."""
        self.first_stage.get_decoder(options or _DEFAULT_OPTIONS)

    def predict(
        self, images: Sequence[np.ndarray], options: DecodeOptions | None = None, *, try_rotations: bool = True
    ) -> list[LinePrediction]:
        """Return a prediction for each BGR or gray line image, in order.

        Args:
            images: Crops of single lines.
            options: The constraints on the text, and how far the cascade escalates.
            try_rotations: False if every image is known to be upright and to read from left to right. Otherwise a
                line of low confidence is also tried upside down, and a tall one at 90 and 270 degrees.
        """
        options = options or _DEFAULT_OPTIONS
        indices = [index for index, image in enumerate(images) if not _is_blank(image)]
        lines = [images[index] for index in indices]
        if try_rotations:
            predictions = self.first_stage.predict_with_rotations(lines, options)
        else:
            predictions = self.first_stage.predict(lines, options, [0] * len(lines))
        if not options.fast:
            predictions = self._reread_uncertain_lines(lines, predictions, options)
        by_index = dict(zip(indices, predictions, strict=True))
        return [by_index.get(index, _EMPTY_PREDICTION) for index in range(len(images))]

    def _reread_uncertain_lines(
        self, lines: list[np.ndarray], predictions: list[LinePrediction], options: DecodeOptions
    ) -> list[LinePrediction]:
        """Return `predictions`, improved by test-time augmentation and then by the fallback stage."""
        is_last_stage = self._load_fallback is None
        predictions = augment_predictions(
            self.first_stage, lines, predictions, options, options.thorough and is_last_stage
        )
        threshold = self._escalation.thorough_threshold if options.thorough else self._escalation.threshold
        indices = [index for index, prediction in enumerate(predictions) if prediction.confidence < threshold]
        if not indices or not (fallback := self.get_fallback_stage()):
            return predictions
        hard_lines = [lines[index] for index in indices]
        reread = fallback.predict(hard_lines, options, [predictions[index].angle for index in indices])
        reread = augment_predictions(fallback, hard_lines, reread, options, options.thorough)
        for index, prediction in zip(indices, reread, strict=True):
            # The fallback stage may lack a character or a kind of text that the first stage knows.
            if prediction.confidence >= predictions[index].confidence:
                predictions[index] = prediction
        return predictions

    def read(self, images: Sequence[np.ndarray], options: DecodeOptions | None = None) -> list[Result]:
        """As `predict`, with character boxes in each image's pixels."""
        pairs = zip(self.predict(images, options), images, strict=True)
        return [Result.from_prediction(prediction, image.shape) for prediction, image in pairs]

    def read_each[Item](
        self,
        items: Iterable[Item],
        load: Callable[[Item], np.ndarray],
        name: Callable[[Item], str],
        options: DecodeOptions | None = None,
    ) -> Iterator[Result | ImageError]:
        """Yield a result or an error for each item, in order, with few images in memory at a time.

        Args:
            items: Anything that `load` takes.
            load: Returns an item's BGR image, or raises `ImageError`.
            name: Returns an item's name, for error messages.
            options: As for `predict`.
        """
        pending: list[np.ndarray | ImageError] = []
        pending_bytes = 0
        for item in items:
            try:
                image = load(item)
                height, width = image.shape[:2]
                thickness, length = sorted((height, width))
                if thickness >= _MIN_THICKNESS and length > MAX_ASPECT_RATIO * thickness:
                    cause = f"{width}x{height} is over {MAX_ASPECT_RATIO} times as long as it is thick"
                    raise ImageError(f"{name(item)}: {cause}")
                pending.append(image)
                tensor_bytes = length // max(thickness, _MIN_THICKNESS) * 12 * self.spec.preprocess.shape[1] ** 2
                pending_bytes += image.size + tensor_bytes
            except ImageError as error:
                pending.append(error)
            if len(pending) >= _PREFETCH_BATCHES * self.batch_size or pending_bytes > _PREFETCH_BYTES:
                yield from self._read_loaded(pending, options)
                pending, pending_bytes = [], 0
        yield from self._read_loaded(pending, options)

    def _read_loaded(
        self, loaded: list[np.ndarray | ImageError], options: DecodeOptions | None
    ) -> list[Result | ImageError]:
        results = iter(self.read([image for image in loaded if isinstance(image, np.ndarray)], options))
        return [next(results) if isinstance(image, np.ndarray) else image for image in loaded]


def _is_blank(image: np.ndarray) -> bool:
    """Whether `image` is too thin to hold text, or has one flat color."""
    if min(image.shape[:2]) < _MIN_THICKNESS:
        return True
    corner = image[0, 0]
    return bool((image[len(image) // 2] == corner).all() and (image == corner).all())
