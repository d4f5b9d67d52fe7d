"""Test-time augmentation: the views, and the vote among their predictions."""

import math

import cv2
import numpy as np
import pytest
from support import render_ambiguous_word, render_text

from ppocr import DecodeOptions, Recognizer
from ppocr.recognition.augmentation import is_vote_decided, vote_on_predictions
from ppocr.recognition.prediction import FrameGeometry, LinePrediction
from ppocr.recognition.views import extract_chroma, generate_views, unstack_column
from ppocr.text.confidence import Calibration
from ppocr.text.hypothesis import Hypothesis
from ppocr.text.metrics import score_predictions


def create_predictions(*pairs):
    hypotheses = [Hypothesis(text, math.log(probability), [], [], []) for text, probability in pairs]
    return [LinePrediction.from_hypotheses([each], Calibration(), 0, FrameGeometry(), None) for each in hypotheses]


def test_one_clear_view_outweighs_a_few_poor_ones():
    predictions = create_predictions(("EXT", 0.4), ("EXIT", 0.9), ("EXT", 0.3), ("EXT", 0.3))
    winner = vote_on_predictions(predictions, 2, Calibration())
    assert [hypothesis.text for hypothesis in winner.hypotheses] == ["EXIT", "EXT"]
    assert winner.confidence == pytest.approx(0.45)


def test_near_tie_goes_to_the_longer_text():
    best, other = vote_on_predictions(create_predictions(("EXT", 0.5), ("EXIT", 0.48)), 2, Calibration()).hypotheses
    assert (best.text, other.text) == ("EXIT", "EXT")
    assert best.log_probability >= other.log_probability


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([("a", 0.5), ("a", 0.5)], False),
        ([("a", 0.8), ("b", 0.8), ("a", 0.8)], False),
        ([("a", 0.6), ("a", 0.9)], True),
        ([("a", 0.1)] * 4, False),
        ([("a", 0.1)] * 5, True),
        ([("a", 0.1)] * 5 + [("b", 0.2)], False),
        ([(text, 0.01) for text in "abcdefgh"], False),
        ([(text, 0.01) for text in "abcdefghi"], True),
    ],
)
def test_vote_is_decided_when_one_text_leads_or_none_is_probable(pairs, expected):
    assert is_vote_decided(create_predictions(*pairs)) == expected


def test_thorough_changes_an_uncertain_line_and_not_a_clear_one():
    recognizer = Recognizer()
    default, thorough = DecodeOptions(word_prior=False), DecodeOptions(thorough=True, word_prior=False)
    assert recognizer.read(render_text("欢迎光临"), thorough) == recognizer.read(render_text("欢迎光临"), default)
    voted = recognizer.read(render_ambiguous_word(), thorough)
    assert voted.log_probability != recognizer.read(render_ambiguous_word(), default).log_probability
    assert len(voted.characters) == len(voted.text) > 6


@pytest.mark.parametrize("seed", range(40))
def test_every_view_takes_a_crop_of_any_shape(seed):
    rng = np.random.default_rng(seed)
    height = int(rng.integers(4, 90))
    line = np.full((height, max(round(height * 2 ** rng.uniform(-3, 6)), 4), 3), 255, np.uint8)
    foreground = line[:, : round(line.shape[1] * rng.random())]
    foreground[:] = rng.integers(256, size=foreground.shape)
    for image in (line, line[..., 0].copy()):
        views = [unstack_column(image), extract_chroma(image), *generate_views(image)]
        assert all(min(view.shape[:2]) >= 4 for view in views if view is not None)


def test_thorough_reads_degraded_words_that_the_default_misreads():
    words = ["Restaurant", "Pharmacy", "Departures", "Welcome", "Bakery", "Parking", "Library", "Market"] * 3
    rng, images = np.random.default_rng(0), []
    for word in words:
        blurred = cv2.GaussianBlur(render_text(word, margin=14)[..., 0], (0, 0), 3)
        images.append((blurred / 3 + 80 + rng.normal(0, 22, blurred.shape)).clip(0, 255).astype(np.uint8))
    recognizer = Recognizer()
    default, thorough = (
        score_predictions([result.text for result in recognizer.read_many(images, options)], words).strict
        for options in (DecodeOptions(), DecodeOptions(thorough=True))
    )
    assert thorough >= default + 0.1, (default, thorough)
