"""Turns a regular expression into positions: one for each character that it can consume.

A set of positions is an integer with one bit for each.
"""

import re
from collections.abc import Sequence
from re import _parser  # type: ignore[attr-defined]
from typing import Any

import numpy as np

from ppocr.errors import InputError
from ppocr.text.charset import BLANK, Charset

END = 1  # position 0 stands for the end of the text
MAX_LENGTH = 2000
MAX_POSITIONS = 1000
_MAX_STEPS = 10 * MAX_POSITIONS  # bounds repeats of parts that have no position, such as (){999999999}
_CATEGORIES = {"DIGIT": r"\d", "NOT_DIGIT": r"\D", "SPACE": r"\s", "NOT_SPACE": r"\S", "WORD": r"\w", "NOT_WORD": r"\W"}
_UNSUPPORTED = {
    "AT": r"\b, \B and anchors away from the ends",
    "ASSERT": "look-ahead and look-behind",
    "ASSERT_NOT": "look-ahead and look-behind",
    "FAILURE": "look-ahead and look-behind",
    "GROUPREF": "back-references",
    "GROUPREF_EXISTS": "conditional groups",
    "ATOMIC_GROUP": "atomic groups",
    "POSSESSIVE_REPEAT": "possessive repeats",
}


class Positions:
    """The positions of `pattern` from which a match can be completed with the `allowed` classes (a mask [C])."""

    def __init__(self, pattern: str, charset: Charset, allowed: np.ndarray, ignore_case: bool) -> None:
        self.follow = [0]  # for each position, those that may come next
        self.masks: dict[tuple, np.ndarray] = {}  # for each distinct character set, its classes
        self.users: dict[tuple, int] = {}  # and the positions that consume it
        self._allowed = allowed
        self._text = "".join(("\0", *charset.characters))
        self._categories: dict[tuple[str, int], np.ndarray] = {}
        self._codes: dict[bool, np.ndarray] = {}
        self._steps = 0
        if len(pattern) > MAX_LENGTH:
            raise InputError(f"the pattern is too large: over {MAX_LENGTH} characters; use a lexicon for long lists")
        try:
            tree = _parser.parse(pattern, re.IGNORECASE if ignore_case else 0)
            self.start = self._add_sequence(tree, END, tree.state.flags, leading=True)
        except (re.error, ValueError, OverflowError) as error:
            raise InputError(f"the pattern is not a valid regular expression: {error}") from error
        except RecursionError:
            raise InputError("the pattern is too large: its groups nest too deeply") from None

    def _add_sequence(self, nodes: Sequence[tuple], after: int, flags: int, leading: bool) -> int:
        """Add `nodes` in front of the positions `after`, and return those that may come first."""
        for index in reversed(range(len(nodes))):
            operation, argument = nodes[index]
            after = self._add_node(operation.name, argument, after, flags, leading and index == 0)
            self._count_step()
        self._count_step()
        return after

    def _count_step(self) -> None:
        self._steps += 1
        if self._steps > _MAX_STEPS or len(self.follow) > MAX_POSITIONS + 1:
            raise InputError(f"the pattern is too large: its repeats expand to over {MAX_POSITIONS} characters")

    def _add_node(self, kind: str, argument: Any, after: int, flags: int, leading: bool) -> int:
        match kind:
            case _ if not after:
                return 0
            case "LITERAL" | "NOT_LITERAL" | "ANY" | "IN":
                return self._add_character(kind, tuple(argument) if kind == "IN" else argument, after, flags)
            case "SUBPATTERN":
                _, added, removed, body = argument
                kept = flags & ~re.ASCII.value if added & re.UNICODE else flags
                return self._add_sequence(body, after, (kept | added) & ~removed, leading)
            case "BRANCH":
                first = 0
                for branch in argument[1]:
                    first |= self._add_sequence(branch, after, flags, leading)
                return first
            case "MAX_REPEAT" | "MIN_REPEAT":
                min_count, max_count, body = argument
                unbounded = max_count == _parser.MAXREPEAT
                first = self._add_loop(body, after, flags) if unbounded else after
                for index in reversed(range(min_count if unbounded else max_count)):
                    first = self._add_sequence(body, first, flags, leading and max_count == 1) | (
                        after if index >= min_count else 0
                    )
                return first
            case "AT" if argument.name.startswith("AT_BEGINNING") and leading:
                return after
            case "AT" if argument.name.startswith("AT_END") and after == END:
                return after
        raise InputError(f"the pattern cannot use {_UNSUPPORTED.get(kind, kind)}")

    def _add_loop(self, body: Sequence[tuple], after: int, flags: int) -> int:
        """Add `body*`. A placeholder stands for the way back until the body's first positions are known."""
        placeholder = self._add_position(0)
        first = self._add_sequence(body, placeholder, flags, leading=False) & ~placeholder | after
        for position in range(placeholder.bit_length(), len(self.follow)):
            if self.follow[position] & placeholder:
                self.follow[position] = self.follow[position] & ~placeholder | first
        return first

    def _add_position(self, after: int) -> int:
        self.follow.append(after)
        return 1 << len(self.follow) - 1

    def _add_character(self, kind: str, argument: Any, after: int, flags: int) -> int:
        key = (kind, argument, flags)
        if key not in self.masks:
            self.masks[key] = self._match_classes(*key) & self._allowed
            self.masks[key][BLANK] = False
        if not self.masks[key].any():
            return 0
        position = self._add_position(after)
        self.users[key] = self.users.get(key, 0) | position
        return position

    def _match_classes(self, kind: str, argument: Any, flags: int) -> np.ndarray:
        """Which classes one character set matches, as a mask [C]."""
        match kind:
            case "ANY":
                return np.ones(len(self._text), bool)
            case "NOT_LITERAL":
                return ~self._match_classes("LITERAL", argument, flags)
            case "LITERAL" | "RANGE":
                low, high = argument if kind == "RANGE" else (argument, argument)
                codes = self._get_code_points(bool(flags & re.IGNORECASE))
                return ((low <= codes) & (codes <= high)).any(0)
            case "CATEGORY":
                key = (_CATEGORIES[argument.name.removeprefix("CATEGORY_")], flags & re.ASCII)
                if key not in self._categories:
                    self._categories[key] = np.array(list(map(re.compile(*key).match, self._text)), bool)
                return self._categories[key]
        negated = argument[0][0].name == "NEGATE"
        mask = np.zeros(len(self._text), bool)
        for operation, item in argument[negated:]:
            mask |= self._match_classes(operation.name, item, flags)
        return mask ^ negated

    def _get_code_points(self, both_cases: bool) -> np.ndarray:
        """Each class's code point in each case that counts, as [cases, C]."""
        if both_cases not in self._codes:
            cases = (str, str.lower, str.upper) if both_cases else (str,)
            rows = [[ord(other if len(other := case(c)) == 1 else c) for c in self._text] for case in cases]
            self._codes[both_cases] = np.array(rows, np.int32)
        return self._codes[both_cases]
