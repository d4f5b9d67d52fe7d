"""CTC prefix beam search over the texts that an automaton permits."""

from collections.abc import Hashable, Iterator
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from ppocr.text.automaton import Automaton
from ppocr.text.charset import BLANK

_SMALL_GROUP = 64  # up to here, Python sorts faster than NumPy
_MIN_WEIGHT = 1e-200  # relative to the best prefix; keeps a far weaker one from underflowing


class _Prefix(NamedTuple):
    state: Hashable
    last: int
    blank: float  # the weight of its alignments that end in a blank
    total: float  # and of all of them
    frames: tuple  # (the frame that added its last character, the same pair for the prefix before)


_Beam = dict[str, _Prefix]  # best first; a key has one code point for each class
# Total weight, blank weight, key, prefix, the class to append (or BLANK), and whether it may be kept for its state.
_Candidate = tuple[float, float, str, _Prefix, int, bool]


def search_prefixes(
    weights: np.ndarray, automaton: Automaton, beam_width: int
) -> Iterator[tuple[list[int], list[int]]]:
    """Whole texts under positive `weights` [T, C], best first: the classes, and a frame at which each can start.

    Each frame keeps the best `beam_width` prefixes, and the best of further states until there are so many states.
    Otherwise variants of one text would crowd out a text that only pays off later in a pattern.
    """
    if automaton.count_missing(automaton.start) > len(weights):
        return
    beam = {"": _Prefix(automaton.start, BLANK, 1.0, 1.0, ())}
    for frame, row in enumerate(weights):
        candidates = _extend_prefixes(beam, row, automaton, beam_width, len(weights) - 1 - frame)
        beam = _select_prefixes(candidates, automaton, beam_width, frame, len(weights) - 1 - frame)
    for key, prefix in beam.items():
        frames, link = [], prefix.frames
        while link:
            frame, link = link
            frames.append(frame)
        yield list(map(ord, key)), frames[::-1]


def _extend_prefixes(
    beam: _Beam, row: np.ndarray, automaton: Automaton, beam_width: int, frames_left: int
) -> list[_Candidate]:
    """What each prefix can become in one frame, with `frames_left` frames to follow."""
    weight = row.data.__getitem__
    candidates: list[_Candidate] = []
    for key, prefix in beam.items():
        if automaton.count_missing(prefix.state) <= frames_left:
            ongoing = prefix.total - prefix.blank
            if key and (parent := beam.get(key[:-1])):
                ongoing += parent.blank if parent.last == prefix.last else parent.total
            blank = prefix.total * weight(BLANK)
            candidates.append((blank + ongoing * weight(prefix.last), blank, key, prefix, BLANK, True))
    floor = sorted(map(itemgetter(0), candidates))[-beam_width] if len(candidates) >= beam_width else 0.0

    rankings: dict[int, tuple[np.ndarray, list[int]]] = {}  # holds each group, so that its id stays its own
    states = set()
    for key, prefix in beam.items():
        # The best prefix of a state always offers two classes a group, since one may be its own last character.
        reserved = 0 if prefix.state in states else 2
        states.add(prefix.state)
        for group in automaton.get_choices(prefix.state):
            if id(group) not in rankings:
                top = group
                if len(group) > max(beam_width + 1, _SMALL_GROUP):
                    top = group[np.argpartition(row[group], -beam_width - 1)[-beam_width - 1 :]]
                rankings[id(group)] = group, sorted(top.tolist(), key=weight, reverse=True)
            for rank, label in enumerate(rankings[id(group)][1]):
                if rank >= reserved and prefix.total * weight(label) < floor:
                    break
                total = (prefix.blank if label == prefix.last else prefix.total) * weight(label)
                if total and (longer := key + chr(label)) not in beam:
                    candidates.append((total, 0.0, longer, prefix, label, rank < reserved))
    return candidates


def _select_prefixes(
    candidates: list[_Candidate], automaton: Automaton, beam_width: int, frame: int, frames_left: int
) -> _Beam:
    """The next beam: the best candidates that can still be completed in `frames_left` frames."""
    beam: _Beam = {}
    states = set()
    best = 0.0
    candidates.sort(key=itemgetter(0), reverse=True)
    for total, blank, key, (state, last, _, _, frames), label, is_reserved in candidates:
        full = len(beam) >= beam_width
        if full and not is_reserved:
            continue
        if label != BLANK:
            state, last, frames = automaton.get_next_state(state, label), label, (frame, frames)
        if (full and state in states) or automaton.count_missing(state) > frames_left:
            continue
        best = best or total
        scale = max(1 / best, _MIN_WEIGHT / total)
        beam[key] = _Prefix(state, last, blank * scale, total * scale, frames)
        states.add(state)
        if len(states) == beam_width:
            break
    return beam
