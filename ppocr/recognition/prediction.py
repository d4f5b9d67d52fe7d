"""The recognizer's output for one line."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from statistics import median
from typing import NamedTuple, Self

import numpy as np

from ppocr.text.confidence import Calibration
from ppocr.text.hypothesis import Hypothesis

_MAX_CHARACTER_REACH = 0.75  # from a character's center to either edge, in median character pitches
_NO_MATCH = Hypothesis("", -math.inf, [], [], [])


class FrameGeometry(NamedTuple):
    """Where the network's frames lie along a line, as fractions of the line's length in the reading direction."""

    start: float = 0
    end: float = 1
    step: float = 1


@dataclass(frozen=True)
class LinePrediction:
    """The text of one line image.

    Attributes:
        text: The best text that the options permit.
        confidence: The calibrated probability that all of `text` is correct.
        angle: The anticlockwise rotation, in degrees, that made the line horizontal and upright.
        log_probability: The CTC log probability of `text`, before calibration.
        alternatives: The next most probable texts and their confidences, if `n_best` asked for them.
        unconstrained: Under an allow-list, pattern or lexicon, the best text without that constraint. Otherwise None.
        hypotheses: `text` and `alternatives` with each character's frames and score. Empty if those are unknown.
        geometry: The position of those frames.
    """

    text: str
    confidence: float
    angle: int
    log_probability: float = field(repr=False)
    alternatives: tuple[tuple[str, float], ...] = ()
    unconstrained: Hypothesis | None = field(default=None, repr=False, compare=False)
    hypotheses: tuple[Hypothesis, ...] = field(default=(), repr=False, compare=False)
    geometry: FrameGeometry = field(default=FrameGeometry(), repr=False, compare=False)

    @classmethod
    def from_hypotheses(
        cls,
        hypotheses: Sequence[Hypothesis],
        calibration: Calibration,
        angle: int,
        geometry: FrameGeometry,
        unconstrained: Hypothesis | None,
    ) -> Self:
        """`hypotheses` are best first. There are none if no permitted text fits the line."""
        best, *others = hypotheses or [_NO_MATCH]
        alternatives = tuple((other.text, calibration(other.log_probability)) for other in others)
        confidence = calibration(best.log_probability)
        return cls(
            best.text, confidence, angle, best.log_probability, alternatives, unconstrained, tuple(hypotheses), geometry
        )

    @property
    def unconstrained_text(self) -> str:
        """`text`, or under a constraint the text that the network reads without it."""
        return (self.unconstrained or self).text

    @property
    def unconstrained_score(self) -> float:
        """The mean log probability per character of `unconstrained_text`, or -inf if that is empty or whitespace."""
        best = self.unconstrained or self
        return best.log_probability / len(best.text) if best.text.strip() else -math.inf

    @property
    def alignment(self) -> np.ndarray:
        """len(text) x 3: each character's score, and its start and end as fractions of the line's length.

        Fractions run in the reading direction, after the rotation by `angle`. CTC marks one point in each character,
        and neighbors meet half-way between their points. There are no rows if `hypotheses` is empty.
        """
        if not self.text or not self.hypotheses:
            return np.empty((0, 3))
        best = self.hypotheses[0]
        start, end, step = self.geometry
        frames = zip(best.first, best.last, strict=True)
        centers = [start + (first + last + 1) / 2 * step for first, last in frames]
        pitch = median(right - left for left, right in pairwise(centers)) if len(centers) > 1 else 2
        # A network may mark every character early or late. Nearly equal margins show by how much.
        lag = (centers[0] + centers[-1] - start - end) / 2
        if abs(lag) < pitch / 2:
            centers = [center - lag for center in centers]
        reach = _MAX_CHARACTER_REACH * pitch
        edges = [0, *((left + right) / 2 for left, right in pairwise(centers)), 1]
        return np.array(
            [
                (score, min(max(left, center - reach), 1), min(right, center + reach, 1))
                for score, center, (left, right) in zip(best.scores, centers, pairwise(edges), strict=True)
            ]
        )

    def translate(self, table: dict[int, str]) -> Self:
        """Apply `str.translate` to the texts. Where a character becomes several, they share its score and frames."""
        return replace(
            self,
            text=self.text.translate(table),
            alternatives=tuple((text.translate(table), confidence) for text, confidence in self.alternatives),
            unconstrained=self.unconstrained and self.unconstrained.translate(table),
            hypotheses=tuple(hypothesis.translate(table) for hypothesis in self.hypotheses),
        )
