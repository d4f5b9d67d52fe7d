"""One stage of the recognition cascade: a network, its choice of orientation, and its decoder."""

import functools
from collections.abc import Sequence

import numpy as np

from ppocr.imaging.orientation import MIN_VERTICAL_ASPECT_RATIO, list_candidate_angles, rotate_image
from ppocr.recognition.inference import Backend, LineNetwork, NetworkOutput
from ppocr.recognition.prediction import LinePrediction
from ppocr.recognition.spec import LineSpec, TextSpec
from ppocr.text.charset import count_letter_widths
from ppocr.text.decoder import DecodeOptions, Decoder, Hypothesis

# These two are in mean log probability per character.
_MIN_UPRIGHT_SCORE = -0.8  # a line with a higher score is not tried at another angle
_EMPTY_TEXT_SCORE = -3.0  # an upside-down line gives empty text, so any plausible text must outrank it
_DECODER_CACHE_SIZE = 8  # a lexicon or a pattern takes time to compile


class RecognitionStage:
    """Safe to share between threads.

    Args:
        spec: The model's description.
        backend: Runs its graph.
        batch_size: The maximum number of lines in one call of `backend`.
        spellings: For `str.translate`: the text of each class that stands for several characters.
    """

    def __init__(
        self, spec: TextSpec, backend: Backend, batch_size: int = 1, spellings: dict[int, str] | None = None
    ) -> None:
        self.spec = spec
        self.network = LineNetwork(spec, backend, batch_size)
        self._spellings = spellings
        create_decoder = functools.partial(Decoder, spec.charset, word_prior=spec.word_prior)
        self.get_decoder = functools.lru_cache(_DECODER_CACHE_SIZE)(create_decoder)

    def predict(
        self, images: Sequence[np.ndarray], options: DecodeOptions, angles: Sequence[int]
    ) -> list[LinePrediction]:
        """Run one forward pass on each BGR or gray image, after rotating it by its item of `angles`."""
        decoder = self.get_decoder(options)
        lines = [
            rotate_image(self.spec.preprocess.convert_color(image), angle)
            for image, angle in zip(images, angles, strict=True)
        ]
        predictions = {}
        for output in self.network.run(lines, decoder.needs_all_classes):
            greedy = decoder.decode_greedy(output.emissions)
            predictions[output.line_index] = self._decode_output(output, greedy, angles[output.line_index], decoder)
        return [predictions[index] for index in range(len(images))]

    def predict_with_rotations(self, images: Sequence[np.ndarray], options: DecodeOptions) -> list[LinePrediction]:
        """As `predict`, but try each image's candidate angles in turn, until one gives a plausible text."""
        if not self.spec.READS_LINES:
            return self.predict(images, options, [0] * len(images))
        decoder = self.get_decoder(options)
        images = [self.spec.preprocess.convert_color(image) for image in images]
        untried_angles = {index: list_candidate_angles(*image.shape[:2]) for index, image in enumerate(images)}
        best_scores: dict[int, float] = {}
        predictions: dict[int, LinePrediction] = {}
        while untried_angles:
            trials = list(untried_angles.items())
            untried_angles = {}
            lines = [rotate_image(images[index], angles[0]) for index, angles in trials]
            for output in self.network.run(lines, decoder.needs_all_classes):
                index, (angle, *other_angles) = trials[output.line_index]
                greedy = decoder.decode_greedy(output.emissions)
                score = _score_hypothesis(greedy)
                # A rotation must find several characters, or a lone 1 would become a dash, and a 6 a 9.
                if index not in predictions or (len(greedy.text) > 1 and score > best_scores[index]):
                    best_scores[index] = score
                    predictions[index] = self._decode_output(output, greedy, angle, decoder)
                if other_angles and not self._is_upright(greedy, images[index], angle):
                    untried_angles[index] = tuple(other_angles)
        return [predictions[index] for index in range(len(images))]

    def _is_upright(self, greedy: Hypothesis, image: np.ndarray, angle: int) -> bool:
        """Whether `greedy`, read from `image` at `angle`, makes the remaining angles not worth a forward pass."""
        height, width = image.shape[:2]
        if angle == 0 and height >= MIN_VERTICAL_ASPECT_RATIO * width:  # a vertical line may resemble one character
            return False
        if _score_hypothesis(greedy) > _MIN_UPRIGHT_SCORE:
            return True
        fills_line = count_letter_widths(greedy.text) >= max(height / width, width / height) + 1
        return fills_line and isinstance(self.spec, LineSpec) and self.spec.blank_when_inverted

    def _decode_output(self, output: NetworkOutput, greedy: Hypothesis, angle: int, decoder: Decoder) -> LinePrediction:
        hypotheses = decoder.decode(output.emissions, greedy)
        unconstrained = greedy if decoder.options.is_constrained else None
        prediction = LinePrediction.from_hypotheses(
            hypotheses, self.spec.calibration, angle, output.geometry, unconstrained
        )
        return prediction.translate(self._spellings) if self._spellings else prediction


def _score_hypothesis(hypothesis: Hypothesis) -> float:
    return hypothesis.log_probability / len(hypothesis.text) if hypothesis.text else _EMPTY_TEXT_SCORE
