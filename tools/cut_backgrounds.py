"""Cut text-free backgrounds from fully labelled photographs: python tools/cut_backgrounds.py OUT LABELS...

Each image gives its largest sampled rectangle that touches no labelled region, for `ppocr synth-pages --backgrounds`.
"""

from pathlib import Path

import click
import cv2
import numpy as np

from ppocr.detection.datasets import read_pages

SAMPLE_COUNT, MIN_SIDE, MARGIN = 400, 256, 12


def find_free_rectangle(
    shape: tuple[int, ...], polygons: list[np.ndarray], rng: np.random.Generator
) -> np.ndarray | None:
    """The first and last corners of a rectangle at least `MARGIN` pixels from every polygon, if there is one."""
    size = np.array(shape[1::-1])
    corners = np.sort((rng.uniform(-0.2, 1.2, (SAMPLE_COUNT, 2, 2)).clip(0, 1) * size).astype(int), axis=1)
    extents = corners[:, 1] - corners[:, 0]
    is_free = (extents >= MIN_SIDE).all(1)
    for polygon in polygons:
        is_free &= ((corners[:, 0] > polygon.max(0) + MARGIN) | (corners[:, 1] < polygon.min(0) - MARGIN)).any(1)
    return corners[(extents.prod(1) * is_free).argmax()] if is_free.any() else None


@click.command(help=__doc__)
@click.argument("output_directory", metavar="OUT", type=click.Path(path_type=Path))
@click.argument("labels", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
def command(output_directory: Path, labels: tuple[Path, ...]) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(0)
    for index, page in enumerate(read_pages({"name": "SimpleDataSet", "label_file_list": list(labels)})):
        image, polygons = page.image.load(), [np.array(region.polygon) for region in page.image.regions]
        if (corners := find_free_rectangle(image.shape, polygons, rng)) is not None:
            (left, top), (right, bottom) = corners
            cv2.imwrite(str(output_directory / f"{index:05}.jpg"), image[top:bottom, left:right])


if __name__ == "__main__":
    command()
