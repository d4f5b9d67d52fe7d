"""Reading labelled rows and scoring them. Every row counts once, against its raw label."""

from dataclasses import dataclass
from operator import attrgetter
from typing import Self

from ppocr.data.sample import LabelSet, Sample
from ppocr.errors import ImageError, InputError
from ppocr.recognition.predictor import RecognitionPredictor
from ppocr.recognition.result import Result
from ppocr.text.metrics import Scores, score_predictions
from ppocr.text.options import DecodeOptions


@dataclass(frozen=True)
class Evaluation:
    """`results` go with `labels.samples`. Rows that could not be parsed count as wrong."""

    labels: LabelSet
    results: list[Result | ImageError]

    @classmethod
    def from_predictor(
        cls, predictor: RecognitionPredictor, labels: LabelSet, options: DecodeOptions | None = None
    ) -> Self:
        return cls(labels, list(predictor.read_each(labels.samples, Sample.load, attrgetter("name"), options)))

    @property
    def predictions(self) -> list[str | None]:
        return [result.text if isinstance(result, Result) else None for result in self.results] + [None] * len(
            self.labels.problems
        )

    @property
    def truths(self) -> list[str]:
        return [row.text for row in self.labels.samples] + [row.text for row in self.labels.problems]

    def compute_scores(self) -> Scores:
        return score_predictions(self.predictions, self.truths)

    def collect_confidences(self) -> tuple[list[float], list[bool]]:
        """The confidence of each line that could be read, and whether it is exactly correct."""
        read = [
            (result, sample)
            for result, sample in zip(self.results, self.labels.samples, strict=True)
            if isinstance(result, Result)
        ]
        return [result.confidence for result, _ in read], [result.text == sample.text for result, sample in read]

    def list_unreadable(self) -> list[str]:
        """A message for each row that counted as wrong only because it could not be read."""
        errors = [
            f"{sample.origin}: {result}"
            for sample, result in zip(self.labels.samples, self.results, strict=True)
            if isinstance(result, ImageError)
        ]
        return errors + [f"{problem.origin}: {problem.reason}: {problem.detail}" for problem in self.labels.problems]

    def require_readable(self) -> None:
        require_readable(self.list_unreadable())


def require_readable(errors: list[str]) -> None:
    if errors:
        raise InputError("\n  ".join([f"{len(errors)} rows could not be read, and count as wrong:", *errors[:10]]))
