"""What the search needs to know about a set of permitted texts."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Protocol

import numpy as np


class Automaton[State: Hashable](Protocol):
    """A deterministic automaton over classes, in which every state can still reach a whole text."""

    start: State

    def get_choices(self, state: State, /) -> Sequence[np.ndarray]:
        """The classes that may come next, in a few groups. The search tries the best of every group."""

    def get_next_state(self, state: State, label: int, /) -> State | None:
        """The state after class `label`, or None if `label` may not come next."""

    def count_missing(self, state: State, /) -> int:
        """The fewest characters that complete a text; 0 if it is whole."""


def accepts_text[State: Hashable](automaton: Automaton[State], classes: Iterable[int]) -> bool:
    state = automaton.start
    for label in classes:
        if (following := automaton.get_next_state(state, label)) is None:
            return False
        state = following
    return automaton.count_missing(state) == 0
