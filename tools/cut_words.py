"""Cut the labelled boxes of whole images into crops to pre-train on: python tools/cut_words.py Label.txt OUT

A curved word is cut as the box along its chord, so that the recognizer learns the curve.
"""

from pathlib import Path
from random import Random

import click
import cv2
import numpy as np
from rapidfuzz.distance import Levenshtein

from ppocr import Recognizer
from ppocr.cli.base import Command
from ppocr.data.labels import read_labelled_images
from ppocr.imaging.polygon import compute_angle, compute_bounding_box, rectify_crop

MIN_THICKNESS, MAX_THICKNESS = 8, 56  # pixels
MIN_SIMILARITY = 0.4


def infer_case(word: str, prediction: str) -> str | None:
    """Return `word` in the case that is closest to `prediction`, or None if they are too different."""
    if not word.isalnum() or Levenshtein.normalized_similarity(prediction.upper(), word.upper()) < MIN_SIMILARITY:
        return None
    candidates = word.upper(), word.capitalize(), word.lower()
    return min(candidates, key=lambda candidate: Levenshtein.distance(candidate, prediction))


@click.command(cls=Command, help=__doc__)
@click.argument("labels", type=click.Path(path_type=Path))
@click.argument("out", type=click.Path(path_type=Path))
@click.option("--share", "fraction", default=1.0, help="The fraction of the boxes to take.")
@click.option("--guess-case", is_flag=True, help="For labels that are all in capitals: take the case from the model.")
def command(labels: Path, out: Path, fraction: float, guess_case: bool) -> None:
    recognizer = Recognizer()
    random = Random(0)
    rows = []
    (out / "img").mkdir(parents=True)
    labelled_images, _ = read_labelled_images(labels)
    for labelled_image in labelled_images:
        image = labelled_image.load()
        for region in labelled_image.regions:
            if not region.is_transcribed or random.random() > fraction:
                continue
            polygon = np.array(region.polygon, np.float32)
            crop = rectify_crop(image, compute_bounding_box(polygon, compute_angle(polygon)))
            scale = min(MAX_THICKNESS / min(crop.shape[:2]), 1)
            crop = cv2.resize(crop, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            text = infer_case(region.text, recognizer.read(crop).text) if guess_case else region.text
            if text and min(crop.shape[:2]) >= MIN_THICKNESS:
                cv2.imwrite(str(out / f"img/{len(rows)}.png"), crop)
                rows.append(f"img/{len(rows)}.png\t{text}\n")
    (out / "labels.txt").write_text("".join(rows), "utf-8")


if __name__ == "__main__":
    command()
