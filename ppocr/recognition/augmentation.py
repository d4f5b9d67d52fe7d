"""Test-time augmentation: rereading a line of low confidence in other views, and voting among the predictions."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from ppocr.imaging.orientation import MIN_VERTICAL_ASPECT_RATIO, rotate_image
from ppocr.recognition.prediction import LinePrediction
from ppocr.recognition.spec import LineSpec
from ppocr.recognition.stage import RecognitionStage
from ppocr.recognition.views import extract_chroma, generate_views, remove_red_stamp, unstack_column
from ppocr.text.confidence import Calibration
from ppocr.text.hypothesis import Hypothesis
from ppocr.text.options import DecodeOptions

# Log probabilities of a whole text: over the first it gets no view, and under the second it counts as hard.
_CERTAIN_LINE, _HARD_LINE = math.log(0.9), math.log(0.4)
_MAX_STRETCHED_LENGTH, _MIN_STRETCHED_SCORE = 16, -0.8  # characters, and mean log probability per character
_DEFAULT_VIEW_COUNT = 2  # for a short, hard line
_CHARACTER_BUDGET, _MIN_VIEW_COUNT = 200, 3  # over all of a line's views, since a long line gains least for its time
_MIN_LENGTH_RATIO = 0.75  # to the first text; a view with a shorter text has lost part of the line
_DECISIVE_LEAD, _MIN_SUPPORT = 1.1, 0.004  # sums of a text's squared probabilities
_MAX_UNSUPPORTED_VIEWS, _DECISIVE_AGREEMENT = 8, 5  # numbers of predictions
_LENGTH_BONUS = 0.15  # log probability per character, since a view that loses a hard character gains probability


class _View(NamedTuple):
    """`image` is the line after its rotation by `angle`. A text shorter than `min_length` does not count."""

    image: np.ndarray
    angle: int
    min_length: float


def augment_predictions(
    stage: RecognitionStage,
    images: Sequence[np.ndarray],
    predictions: list[LinePrediction],
    options: DecodeOptions,
    thorough: bool,
) -> list[LinePrediction]:
    """Return `predictions`, which `stage` made of `images`, with those of low confidence replaced by a vote.

    `thorough` selects all the views, for any line model. Otherwise a few are taken, if the stage's spec asks for them.
    """
    if not isinstance(stage.spec, LineSpec) or not (thorough or stage.spec.test_time_augmentation):
        return predictions
    ballots = [[prediction] for prediction in predictions]
    undecided = {
        index: _select_views(images[index], prediction, thorough)
        for index, prediction in enumerate(predictions)
        if prediction.hypotheses and prediction.log_probability <= _CERTAIN_LINE
    }
    while views := {index: view for index, remaining in undecided.items() if (view := next(remaining, None))}:
        reread = stage.predict([view.image for view in views.values()], options, [0] * len(views))
        for (index, view), prediction in zip(views.items(), reread, strict=True):
            if prediction.hypotheses and len(prediction.text) >= view.min_length:
                ballots[index].append(replace(prediction, angle=view.angle))
                if is_vote_decided(ballots[index]):
                    del undecided[index]
    return [vote_on_predictions(ballot, options.n_best, stage.spec.calibration) for ballot in ballots]


def _select_views(image: np.ndarray, first: LinePrediction, thorough: bool) -> Iterator[_View]:
    """Yield the views to try after the `first` prediction of `image`. Unless `thorough`, there are three at most."""
    text, angle = first.text, first.angle
    line = rotate_image(image, angle)
    min_length = _MIN_LENGTH_RATIO * len(text)
    is_hard = first.log_probability < _HARD_LINE
    is_column = (
        angle != 270 and len(image) >= MIN_VERTICAL_ASPECT_RATIO * image.shape[1] and not (text and text.isascii())
    )
    if (unstamped := remove_red_stamp(line)) is not None:
        yield _View(unstamped, angle, len(text))  # red text vanishes too, so a shorter text must not count
    if is_column:
        yield _View(unstack_column(rotate_image(image, 90)), 90, min_length)
    if (thorough or is_hard) and (chroma := extract_chroma(line)) is not None:
        # The minimum length is stricter, since chroma does not show black text on a white background.
        yield _View(chroma, angle, sum(first.hypotheses[0].scores))
    if thorough:
        view_count = max(_CHARACTER_BUDGET // max(len(text), 1), _MIN_VIEW_COUNT)
    else:  # a long line is seldom confident as a whole, and one that is far from legible gains nothing
        is_legible = first.log_probability > _MIN_STRETCHED_SCORE * len(text)
        has_known_cause = is_column or unstamped is not None
        is_worth_views = is_hard and is_legible and not has_known_cause and len(text) <= _MAX_STRETCHED_LENGTH
        view_count = _DEFAULT_VIEW_COUNT if is_worth_views else 0
    for view in islice(generate_views(line), view_count):
        yield _View(view, angle, min_length)


def is_vote_decided(predictions: Sequence[LinePrediction]) -> bool:
    """Whether more views are unlikely to help: one text has a clear lead or majority, or none has any support."""
    squares_by_text: dict[str, list[float]] = defaultdict(list)
    for prediction in predictions:
        squares_by_text[prediction.text].append(math.exp(2 * prediction.log_probability))
    tallies = [(sum(squares), len(squares)) for squares in squares_by_text.values()]
    *_, (second_support, _), (support, count) = sorted([(0, 0), *tallies])
    has_lead = support - second_support > _DECISIVE_LEAD
    has_majority = count >= _DECISIVE_AGREEMENT and support > 4 * second_support
    is_illegible = len(predictions) > _MAX_UNSUPPORTED_VIEWS and support < _MIN_SUPPORT
    return has_lead or has_majority or is_illegible


def vote_on_predictions(predictions: Sequence[LinePrediction], n_best: int, calibration: Calibration) -> LinePrediction:
    """Rank texts by the root mean square of their probabilities, so that one clear view outweighs a few poor ones.

    A near tie goes to the longer text. The winner's alignment is that of the prediction most confident of it.
    """
    if len(predictions) == 1:
        return predictions[0]
    votes_by_text: dict[str, list[tuple[Hypothesis, LinePrediction]]] = defaultdict(list)
    for prediction in predictions:
        for hypothesis in prediction.hypotheses:
            votes_by_text[hypothesis.text].append((hypothesis, prediction))
    ranking = []
    for votes in votes_by_text.values():
        best, source = max(votes, key=lambda vote: vote[0].log_probability)
        squares = sum(math.exp(2 * (hypothesis.log_probability - best.log_probability)) for hypothesis, _ in votes)
        log_probability = best.log_probability + math.log(squares / len(predictions)) / 2
        ranking.append((best._replace(log_probability=log_probability), source))
    ranking.sort(key=lambda entry: -entry[0].log_probability - _LENGTH_BONUS * len(entry[0].text))
    hypotheses, ceiling = [], 0.0
    for hypothesis, _ in ranking[:n_best]:  # the length bonus must not leave a runner-up more probable than the winner
        ceiling = min(ceiling, hypothesis.log_probability)
        hypotheses.append(hypothesis._replace(log_probability=ceiling))
    winner = ranking[0][1]
    return LinePrediction.from_hypotheses(hypotheses, calibration, winner.angle, winner.geometry, winner.unconstrained)
