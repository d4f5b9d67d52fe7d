"""CTC alignments: which frames spell which character."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ppocr.text.charset import BLANK


class Alignment(NamedTuple):
    """The class of each character, and its first and last frame, both inclusive."""

    classes: list[int]
    first: list[int]
    last: list[int]


def collapse_path(path: Sequence[int]) -> Alignment:
    """Merge the runs in a path of one class a frame, and drop its blanks."""
    classes, first, last = alignment = Alignment([], [], [])
    previous = BLANK
    for frame, class_index in enumerate(path):
        if class_index != BLANK and class_index == previous:
            last[-1] = frame
        elif class_index != BLANK:
            classes.append(class_index)
            first.append(frame)
            last.append(frame)
        previous = class_index
    return alignment


def decode_best_path(scores: np.ndarray) -> Alignment:
    """The best path through `scores` [T, C], which may be logits or probabilities."""
    return collapse_path(scores.argmax(1).tolist())


def count_required_frames(label: Sequence[int] | str | np.ndarray) -> int:
    """The fewest frames that can spell `label`: one a character, and a blank between equal neighbours."""
    return len(label) + sum(1 for a, b in pairwise(label) if a == b)
