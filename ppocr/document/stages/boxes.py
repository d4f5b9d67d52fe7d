"""The value that passes from stage to stage."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from ppocr.recognition.prediction import LinePrediction

type MapTasks = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]  # `map`, or an executor's


class TextBox(NamedTuple):
    """A detected line.

    Attributes:
        polygon: 2n x 2 points in the image's pixels, as `ppocr.imaging.polygon` describes.
        score: The detector's confidence, from 0 to 1.
        is_upright: Whether the polygon's first edge is known to run in the reading direction. Otherwise the recognizer
            also tries other angles.
        prediction: The recognizer's output for the polygon's crop, once it has been recognized.
    """

    polygon: np.ndarray
    score: float = 1.0
    is_upright: bool = False
    prediction: LinePrediction | None = None
