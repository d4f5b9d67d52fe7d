"""Precision, recall and their harmonic mean."""

from collections.abc import Iterable, Sequence

from ppocr.detection.datasets import LabelledPage
from ppocr.detection.matching import match_polygons
from ppocr.detection.predictor import Predictor
from ppocr.detection.region import Region
from ppocr.engine.metric import Metric
from ppocr.errors import ImageError


class DetectionMetric(Metric):
    def __init__(self) -> None:
        super().__init__(3)

    def update(self, predictions: Sequence[Region], truths: LabelledPage) -> None:
        lines, ignored = truths.get_lines()
        matching = match_polygons([region.points for region in predictions], [line.outline for line in lines], ignored)
        self.counts += len(matching.pairs), len(matching.false), len(matching.missed)

    def compute(self) -> dict[str, float]:
        right, false, missed = self.counts.tolist()
        return {
            "precision": right / max(right + false, 1),
            "recall": right / max(right + missed, 1),
            "hmean": 2 * right / max(2 * right + false + missed, 1),
        }


def evaluate_pages(predictor: Predictor, pages: Iterable[LabelledPage]) -> DetectionMetric:
    """The lines of an image that cannot be read count as missed."""
    metric = DetectionMetric()
    for page in pages:
        try:
            metric.update(predictor.detect(page.image.load()), page)
        except ImageError as error:
            metric.update([], page)
            metric.unreadable.append(str(error))
    return metric
