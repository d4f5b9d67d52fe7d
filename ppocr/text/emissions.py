"""The network's output for a line."""

import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ppocr.text.charset import BLANK, is_wide

_MIN_SPIKE_PROBABILITY = 0.02  # a frame with less than this for all characters together shows none
_MAX_PART_DISTANCE = 6  # frames
_PARTS = {sign: unicodedata.normalize("NFKC", sign) for sign in "℃℉№ⅡⅢⅣⅥⅦⅧⅨⅪⅫ"}


class Emissions(NamedTuple):
    """`probabilities` is T x `symbols`. The blank comes first, and classes that no frame may show can be left out."""

    probabilities: np.ndarray
    symbols: Sequence[str]

    def merge_duplicate_spikes(self) -> None:
        """Merge two spikes of one wide character that have a single frame between them.

        With frames an eighth of the line's height apart, that is never two characters, but CTC would spell it so.
        """
        probabilities, symbols = self
        if not is_wide(max(symbols)):
            return
        has_spike = probabilities[:, BLANK] < 1 - _MIN_SPIKE_PROBABILITY
        for frame in np.flatnonzero(has_spike[:-2] & ~has_spike[1:-1] & has_spike[2:]).tolist():
            first, second = probabilities[frame], probabilities[frame + 2]
            label = first[1:].argmax() + 1
            if is_wide(symbols[label]) and label == second[1:].argmax() + 1:
                either = first * (second + second[BLANK]) + second * first[BLANK]
                either[BLANK] = first[BLANK] * second[BLANK]
                weaker, stronger = (first, second) if first[label] < second[label] else (second, first)
                stronger[:], weaker[:] = either / either.sum(), probabilities[frame + 1]

    def remove_decomposed_spikes(self) -> None:
        """Remove the spikes of the parts of a sign such as ℃, where they lie next to a spike of the whole sign."""
        probabilities, symbols = self
        if _PARTS.keys().isdisjoint(symbols):
            return
        best = probabilities.argmax(1)
        for left, right in pairwise(np.flatnonzero(best != BLANK).tolist()):
            for whole, part in (left, right), (right, left):
                if right - left <= _MAX_PART_DISTANCE and symbols[best[part]] in _PARTS.get(symbols[best[whole]], ()):
                    probabilities[part, BLANK] += probabilities[part, best[part]]
                    probabilities[part, best[part]] = 0

    @classmethod
    def concatenate(cls, parts: Sequence[Self]) -> Self:
        """The frames of `parts`, one after another."""
        if all(part.symbols is parts[0].symbols for part in parts):
            return cls(np.concatenate([part.probabilities for part in parts]), parts[0].symbols)
        symbols = list(dict.fromkeys(symbol for part in parts for symbol in part.symbols))
        columns = {symbol: label for label, symbol in enumerate(symbols)}
        whole, start = np.zeros((sum(len(part.probabilities) for part in parts), len(symbols)), np.float32), 0
        for probabilities, part_symbols in parts:
            whole[start : start + len(probabilities), [columns[symbol] for symbol in part_symbols]] = probabilities
            start += len(probabilities)
        return cls(whole, symbols)
