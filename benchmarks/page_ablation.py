"""The character F-score on whole images, with each rule of the page pipeline disabled in turn.

python benchmarks/page_ablation.py SET... [--set STAGE.FIELD=VALUE]... [--rotate DEGREES]

Each SET is a directory with a Label.txt in PaddleOCR's detection format. For a set without text, the figure is the
number of false lines. The variants share each image's detections and predictions, so all cost about two runs.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click
import numpy as np
from figures import ResultTable

from ppocr.cli.base import Command
from ppocr.data.labelled_image import LabelledImage
from ppocr.data.labels import read_labelled_images
from ppocr.data.sample import LabelOptions
from ppocr.detection.predictor import Detector
from ppocr.detection.region import Detection
from ppocr.document.models import RecognitionModel
from ppocr.document.pipeline import OcrPipeline, PipelineOptions
from ppocr.document.stages.recognition import build_line
from ppocr.document.types import to_points
from ppocr.imaging.decode import load_image
from ppocr.imaging.polygon import deskew_page
from ppocr.recognition.prediction import LinePrediction
from ppocr.recognition.predictor import RecognitionPredictor
from ppocr.text.options import DecodeOptions
from ppocr.workflows.page_evaluation import score_page
from ppocr.workflows.page_scoring import PageCounts

ABLATIONS: dict[str, dict[str, float]] = {
    "All rules": {},
    "No page orientation": {"orientation.min_agreement": math.inf},
    "No second detection of a rotated page": {"orientation.min_redetection_angle": math.inf},
    "Short boxes are treated as long ones": {"orientation.min_long_aspect_ratio": 0},
    "Tall boxes are never rotated": {"orientation.min_tall_ratio": math.inf},
    "Illegible lines vote on the direction": {"orientation.min_sample_score": -99},
    "No merging of overlapping boxes": {"merging.min_overlap": math.inf},
    "No splitting at ruling lines": {"splitting.min_rule_reach": math.inf},
    "No filter": {"filtering.min_probability": 0},
}


def hash_image(image: np.ndarray) -> tuple[tuple[int, ...], bytes]:
    return image.shape, hashlib.sha1(image.tobytes()).digest()


class CachedNetworks:
    """Stands in for both the detector and the predictor, and runs each on a given input only once."""

    def __init__(self, detector: Detector, predictor: RecognitionPredictor) -> None:
        self._detector, self._predictor = detector, predictor
        self.spec, self.batch_size = predictor.spec, predictor.batch_size
        self._cache: dict[object, Any] = {}

    def detect_page(self, image: np.ndarray) -> Detection:
        if (key := hash_image(image)) not in self._cache:
            self._cache[key] = self._detector.detect_page(image)
        return self._cache[key]

    def predict(
        self, crops: Sequence[np.ndarray], options: DecodeOptions | None, *, try_rotations: bool
    ) -> list[LinePrediction]:
        keys = [(hash_image(crop), try_rotations) for crop in crops]
        for key, crop in zip(keys, crops, strict=True):
            if key not in self._cache:
                (self._cache[key],) = self._predictor.predict([crop], options, try_rotations=try_rotations)
        return [self._cache[key] for key in keys]


def build_options(changes: dict[str, float]) -> PipelineOptions:
    options = PipelineOptions()
    for name, value in changes.items():
        stage, field = name.split(".")
        options = replace(options, **{stage: replace(getattr(options, stage), **{field: value})})
    return options


def score_variants(
    labelled_image: LabelledImage, networks: Any, variants: list[PipelineOptions], degrees: float
) -> list[PageCounts]:
    original = load_image(labelled_image.image.get_source())
    image, to_original = deskew_page(original, math.radians(degrees))
    counts = []
    for options in variants:
        boxes = OcrPipeline(lambda: networks, lambda: networks, options).read_image(image).boxes
        lines = [build_line(box, (0, 0), (image.shape[1], image.shape[0])) for box in boxes]
        lines = [
            replace(line, points=to_points(line.points @ to_original[:, :2].T + to_original[:, 2])) for line in lines
        ]
        match = score_page(labelled_image, lines, ignore_punctuation=True).match
        counts.append(match.counts if labelled_image.regions else PageCounts(false=len(lines)))
    return counts


@click.command(cls=Command, help=__doc__)
@click.argument("directories", metavar="SET...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--set", "settings", multiple=True, metavar="STAGE.FIELD=VALUE", help="A variant, in place of the list.")
@click.option("--rotate", "degrees", type=float, default=0, help="Rotate each image anticlockwise first.")
@click.option("--model", help="The recognizer.  [default: the embedded one]")
@click.option("--detector", "detector_directory", help="The detector.  [default: the embedded one]")
@click.option("--limit", type=click.IntRange(min=1), help="Use only so many images of each set, evenly spread.")
def command(
    directories: tuple[Path, ...],
    settings: tuple[str, ...],
    degrees: float,
    model: str | None,
    detector_directory: str | None,
    limit: int | None,
) -> None:
    ablations = ABLATIONS
    if settings:
        ablations = {"All rules": {}} | {text: {text.split("=")[0]: float(text.split("=")[1])} for text in settings}
    variants = [build_options(changes) for changes in ablations.values()]
    detector, predictor = Detector(detector_directory), RecognitionModel(model).get_predictor()
    rows: dict[str, list[float]] = {name: [] for name in ablations}
    for directory in directories:
        images, _ = read_labelled_images(directory / "Label.txt", LabelOptions("ppocrlabel"))
        if limit:
            images = images[:: max(len(images) // limit, 1)][:limit]
        counts = [score_variants(image, CachedNetworks(detector, predictor), variants, degrees) for image in images]
        for row, variant_counts in zip(rows.values(), zip(*counts, strict=True), strict=True):
            total = sum(variant_counts, PageCounts())
            row.append(100 * total.compute_scores()["f_score"] if total.printed else total.false)
    baseline = rows.pop("All rules")
    names = [directory.name for directory in directories]
    ResultTable("Character F-score, or false lines", names, {"All rules": baseline}).print_table()
    print("\nDifferences\n")
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(f'{value:+.2f}' for value in np.subtract(row, baseline))} |")


if __name__ == "__main__":
    command()
