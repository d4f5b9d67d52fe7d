"""What a detector finds."""

from typing import NamedTuple

import numpy as np


class Region(NamedTuple):
    """One line of text, with a margin, which may reach beyond the image.

    `points` is K x 2, in the image's pixels, clockwise from the text's top left. A straight line has 4. A curved one
    has 2n: its top edge, then its bottom edge backwards. A column of upright characters is an upright, tall box.
    """

    points: np.ndarray
    score: float


class Detection(NamedTuple):
    """`rules` is K x 2 x 2: the end points of the straight ruling lines, in the image's pixels."""

    regions: list[Region]
    rules: np.ndarray
