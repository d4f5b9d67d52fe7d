"""Writes labels of whole images in the format of PPOCRLabel's `Label.txt`."""

import json
import os
import re
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from ppocr.data.labelled_image import LabelledImage
from ppocr.document.types import Page
from ppocr.errors import InputError
from ppocr.imaging.decode import format_source_name
from ppocr.imaging.polygon import to_corners

Box = tuple[str, ArrayLike, bool]  # the text, the polygon, and whether the box is ignored

# The format's separators, and the surrogates that stand for a file name's bytes that are not UTF-8.
_UNWRITABLE_CHARACTER = re.compile("[\t\r\n\ud800-\udfff]")


def get_relative_name(label_path: Path, image_path: Path) -> Path:
    """Return `image_path` relative to the parent of the label file's directory, as PPOCRLabel expects."""
    return Path(os.path.relpath(image_path.parent.resolve(), label_path.parent.resolve().parent), image_path.name)


def format_label_row(name: Path, boxes: Iterable[Box]) -> str:
    if _UNWRITABLE_CHARACTER.search(name.as_posix()):
        raise InputError(
            f"{format_source_name(name)}: a name in a label file must be UTF-8, without tabs or line breaks"
        )
    records = [
        {"transcription": text, "points": np.asarray(points).round().astype(int).tolist(), "difficult": is_ignored}
        for text, points, is_ignored in boxes
    ]
    return f"{name.as_posix()}\t{json.dumps(records, ensure_ascii=False)}\n"


def get_predicted_boxes(page: Page) -> list[Box]:
    size = page.width, page.height
    return [(line.text, to_corners(np.array(line.points, np.float32)).clip(0, size), False) for line in page.lines]


def get_labelled_boxes(image: LabelledImage) -> list[Box]:
    return [(region.text, region.polygon, region.ignored) for region in image.regions]
