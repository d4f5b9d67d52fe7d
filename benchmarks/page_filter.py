"""Fit the weights of the page pipeline's filter to a detector and a recognizer, and print them.

python benchmarks/page_filter.py SET... [--limit N]

Each SET is a directory with a Label.txt in PaddleOCR's detection format. Use training sets, and include images without
text. A box is a positive example if keeping it would raise the character F-score.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np
from rapidfuzz.distance import LCSseq

from ppocr.cli.base import Command
from ppocr.data.labelled_image import LabelledImage
from ppocr.data.labels import read_labelled_images
from ppocr.data.sample import LabelOptions
from ppocr.document.models import RecognitionModel
from ppocr.document.pipeline import OcrPipeline
from ppocr.document.stages.filtering import FilterFeatures, compute_features
from ppocr.imaging.decode import load_image
from ppocr.text.metrics import normalize_text

MIN_OVERLAP = 0.3  # of the smaller polygon's area
MIN_CORRECT_FRACTION = 0.45  # half of an F-score of 0.9
L2_PENALTY = 0.01
NEWTON_STEPS = 25


def is_overlapping(hull: np.ndarray, other_hull: np.ndarray) -> bool:
    smaller_area = min(cv2.contourArea(hull), cv2.contourArea(other_hull))
    return smaller_area > 0 and cv2.intersectConvexConvex(hull, other_hull)[0] > MIN_OVERLAP * smaller_area


def collect_examples(pipeline: OcrPipeline, image: LabelledImage) -> Iterator[tuple[FilterFeatures, bool]]:
    """Yield each box's features and whether it is positive. Boxes that the labels cannot judge are left out."""
    result = pipeline.read_image(load_image(image.image.get_source()))
    boxes = result.boxes + result.rejected_boxes
    hulls = [cv2.convexHull(np.array(region.polygon, np.float32)) for region in image.regions]
    for box, features in zip(boxes, compute_features(boxes, pipeline.options.filtering), strict=True):
        if not box.prediction or not features.character_score:
            continue
        box_hull = cv2.convexHull(box.polygon.astype(np.float32))
        regions = [region for region, hull in zip(image.regions, hulls, strict=True) if is_overlapping(box_hull, hull)]
        text = normalize_text(box.prediction.text)
        if not regions:
            yield features, False
        elif text and all(region.is_transcribed for region in regions):
            correct_count = sum(LCSseq.similarity(text, normalize_text(region.text)) for region in regions)
            yield features, correct_count >= MIN_CORRECT_FRACTION * len(text)


def fit_logistic_regression(features: np.ndarray, labels: np.ndarray) -> np.ndarray:
    weights = np.zeros(features.shape[1])
    for _ in range(NEWTON_STEPS):
        probabilities = 1 / (1 + np.exp(-features @ weights))
        gradient = features.T @ (probabilities - labels) + L2_PENALTY * weights
        hessian = (features.T * probabilities * (1 - probabilities)) @ features + L2_PENALTY * np.eye(len(weights))
        weights -= np.linalg.solve(hessian, gradient)
    return weights


@click.command(cls=Command, help=__doc__)
@click.argument("directories", metavar="SET...", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--model", help="The recognizer.  [default: the embedded one]")
@click.option("--detector", help="The detector.  [default: the embedded one]")
@click.option("--limit", type=click.IntRange(min=1), help="Use only so many images of each set, evenly spread.")
def command(directories: tuple[Path, ...], model: str | None, detector: str | None, limit: int | None) -> None:
    recognition_model = RecognitionModel(model)
    pipeline = OcrPipeline(recognition_model.create_detector_loader(detector), recognition_model.get_predictor)
    examples = []
    for directory in directories:
        images, _ = read_labelled_images(directory / "Label.txt", LabelOptions("ppocrlabel"))
        if limit:
            images = images[:: max(len(images) // limit, 1)][:limit]
        examples += [example for image in images for example in collect_examples(pipeline, image)]
    features, labels = (np.array(column, float) for column in zip(*examples, strict=True))
    weights = fit_logistic_regression(features, labels)
    print(f"{len(labels)} boxes, {labels.sum():.0f} of them positive")
    print(FilterFeatures(*weights.round(2).tolist()))


if __name__ == "__main__":
    command()
