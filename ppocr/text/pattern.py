"""The automaton for a pattern and an allow-list. Its states are built as the search meets them."""

import logging
from bisect import bisect_left
from functools import lru_cache

import numpy as np

from ppocr.errors import InputError
from ppocr.text.charset import Charset
from ppocr.text.regex import END, Positions

log = logging.getLogger(__name__)

_MAX_GROUPS = 8


class Pattern:
    """An `Automaton` whose states are sets of the positions that may come next. With no limits it takes any text."""

    def __init__(self, charset: Charset, pattern: str | None, allow: str | None, ignore_case: bool = False) -> None:
        allowed = np.ones(len(charset), bool) if allow is None else _mask_allowed_classes(charset, allow, ignore_case)
        positions = Positions(".*" if pattern is None else pattern, charset, allowed, ignore_case)
        if positions.start in (0, END):
            within = "the model's dictionary" if allow is None else "the allowed characters"
            raise InputError(f"the pattern matches no text that can be written with {within}")
        self.start = positions.start
        self._follow = positions.follow
        self._users = list(positions.users.values())
        self._masks = np.array([positions.masks[key] for key in positions.users])  # [character sets, C]
        self.alphabet = np.flatnonzero(self._masks.any(0))

        self._near_end = [END]  # item n: the positions at most n characters from the end
        while True:
            last = self._near_end[-1]
            wider = sum(1 << position for position, after in enumerate(self._follow) if after & last) | END
            if wider == last:
                break
            self._near_end.append(wider)

        # A pattern can have exponentially many states, so every cache is bounded.
        self._get_consumers = lru_cache(maxsize=1 << 13)(self._compute_consumers)
        self._get_successor = lru_cache(maxsize=1 << 12)(self._compute_successor)
        self._get_group = lru_cache(maxsize=64)(self._compute_group)
        self.get_choices = lru_cache(maxsize=64)(self._compute_choices)
        self.count_missing = lru_cache(maxsize=1 << 12)(self._compute_missing_count)

    def get_next_state(self, state: int, label: int) -> int | None:
        return self._get_successor(state & self._get_consumers(label)) or None

    def _compute_choices(self, state: int) -> list[np.ndarray]:
        sets = [set_index for set_index, users in enumerate(self._users) if state & users]
        return (
            [self._get_group(*sets)] if len(sets) > _MAX_GROUPS else [self._get_group(set_index) for set_index in sets]
        )

    def _compute_missing_count(self, state: int) -> int:
        return bisect_left(self._near_end, True, key=lambda near: bool(state & near))

    def _compute_group(self, *sets: int) -> np.ndarray:
        return np.flatnonzero(self._masks[list(sets)].any(0))

    def _compute_consumers(self, label: int) -> int:
        return sum(self._users[set_index] for set_index in np.flatnonzero(self._masks[:, label]).tolist())

    def _compute_successor(self, positions: int) -> int:
        state = 0
        while positions:
            position = positions.bit_length() - 1
            state |= self._follow[position]
            positions ^= 1 << position
        return state


def _mask_allowed_classes(charset: Charset, allow: str, ignore_case: bool) -> np.ndarray:
    """The classes of `allow`, as a mask [C]."""
    normalize = str.casefold if ignore_case else str
    requested = {normalize(character) for character in set(allow)}
    symbols = list(map(normalize, charset.symbols))
    unknown = requested.difference(symbols)
    if unknown == requested:
        raise InputError("none of the allowed characters is in the model's dictionary")
    if unknown:
        log.warning("Allowed characters that the model's dictionary lacks: %r", "".join(sorted(unknown))[:40])
    return np.array([symbol in requested for symbol in symbols])
