"""The CTC probability of a text: the sum over the alignments that spell it.

`estimate_ctc_log_probability` scores every line that is read. It is 16 times as fast as `force_align`, which also finds
an alignment and so serves searches. Training has the recursion a third time, in `modeling.kernels.ctc`: that one needs
Numba, and reading must start quickly without it.
"""

import math
from collections.abc import Sequence

import numpy as np

from ppocr.text.charset import BLANK
from ppocr.text.ctc import Alignment, collapse_path

_BAND = 64  # characters on either side of the guide


def estimate_ctc_log_probability(probabilities: np.ndarray, path: Alignment) -> float:
    """A close lower bound on the log probability of the greedy `path`'s text, in under a microsecond a frame.

    It sums the alignments that stay within one character of the path. Five CTC states slide along it: the
    previous character, a blank, the current character, a blank and the next character.
    """
    get_probability = probabilities.item
    classes = [BLANK, BLANK, *path.classes, BLANK]
    previous = before = current = following = log_scale = 0.0
    after = 1.0
    start = 0
    for position, end in enumerate([*path.first, len(probabilities)]):
        a, b, c = classes[position : position + 3]
        if position:
            previous, before, current, after, following = current, after, following, 0.0, 0.0
        for frame in range(start, end):
            blank = get_probability(frame, BLANK)
            if c != BLANK:
                following = (following + after + (current if b != c else 0.0)) * get_probability(frame, c)
            after = (after + current) * blank
            if b != BLANK:
                current = (current + before + (previous if a != b else 0.0)) * get_probability(frame, b)
                before = (before + previous) * blank
                previous *= get_probability(frame, a)
            if after + current < 1e-100:
                previous, before, current, after, following = (
                    x * 1e100 for x in (previous, before, current, after, following)
                )
                log_scale -= math.log(1e100)
        start = end
    return min(math.log(after + current) + log_scale, 0.0)


def force_align(probabilities: np.ndarray, classes: Sequence[int], guide: Sequence[int]) -> tuple[float, Alignment]:
    """The log probability of `classes` and their best alignment, given positive `probabilities` [T, C].

    `guide` holds each character's first frame in any one alignment. Only alignments within 64 characters of it
    count, which keeps time and memory linear in T.
    """
    labels = np.full(2 * len(classes) + 1, BLANK)
    labels[1::2] = classes
    skip = np.zeros(len(labels))  # a blank may be skipped only between different characters
    skip[2:][labels[2:] == labels[:-2]] = -np.inf
    total = np.full(len(labels) + 2, -np.inf)  # state s is at s + 2, so that s - 2 always exists
    total[2] = 0.0
    best = total.copy()
    trail = []
    for row, position in zip(probabilities, np.searchsorted(guide, range(len(probabilities))).tolist(), strict=True):
        low, high = max(2 * (position - _BAND), 0), min(2 * (position + _BAND) + 1, len(labels))
        stay, advance, leap = slice(low + 2, high + 2), slice(low + 1, high + 1), slice(low, high)
        emitted = np.log(row[labels[leap]], dtype=np.float64)
        total[stay] = np.logaddexp(np.logaddexp(total[stay], total[advance]), total[leap] + skip[leap]) + emitted
        moves = np.array([best[stay], best[advance], best[leap] + skip[leap]])
        best[stay] = moves.max(0) + emitted
        trail.append((low, moves.argmax(0).astype(np.uint8).tobytes()))
        total[low : low + 2] = best[low : low + 2] = -np.inf  # these have left the band
    state = len(labels) - 1 - int(best[-2] > best[-1])
    path = []
    for low, moved in reversed(trail):
        path.append(int(labels[state]))
        state -= moved[state - low]
    return min(float(np.logaddexp(total[-1], total[-2])), 0.0), collapse_path(path[::-1])
