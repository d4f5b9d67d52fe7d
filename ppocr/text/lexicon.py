"""Lists of permitted texts, and the trie that searches one."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Self

import numpy as np

from ppocr.errors import InputError
from ppocr.text.charset import Charset
from ppocr.textfile import read_text

_MAX_CHARACTER = chr(0x10FFFF)  # sorts after every character


class Lexicon:
    """The texts that a line may hold. Whitespace around an entry, empty entries and duplicates are dropped."""

    def __init__(self, entries: Iterable[str], name: str = "lexicon") -> None:
        if isinstance(entries, str | Path):
            raise InputError("Lexicon takes a list of entries; use Lexicon.from_file for a path")
        self.name = name
        self.entries = tuple(dict.fromkeys(filter(None, map(str.strip, entries))))
        self._hash = hash(self.entries)
        if not self.entries:
            raise InputError(f"{name}: there are no entries")

    @classmethod
    def from_file(cls, path: str | Path, encoding: str | None = None) -> Self:
        """Read one entry a line."""
        return cls(read_text(Path(path), encoding).split("\n"), str(path))

    def __len__(self) -> int:
        return len(self.entries)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Lexicon) and self.entries == other.entries

    def __hash__(self) -> int:
        return self._hash

    def __repr__(self) -> str:
        return f"<Lexicon of {len(self)} entries>"


class Trie:
    """An `Automaton` whose states are prefixes. The words with one prefix are a slice of the sorted list."""

    def __init__(self, words: Iterable[str], charset: Charset) -> None:
        self.start = ""
        self._charset = charset
        self._words = sorted(words)
        self._lengths = list(map(len, self._words))
        self._get_node = lru_cache(maxsize=1 << 15)(self._expand_prefix)

    def get_choices(self, prefix: str) -> tuple[np.ndarray]:
        return self._get_node(prefix)[1]

    def get_next_state(self, prefix: str, label: int) -> str | None:
        character = self._charset.symbols[label]
        return prefix + character if character in self._get_node(prefix)[0] else None

    def count_missing(self, prefix: str) -> int:
        return self._get_node(prefix)[2]

    def _expand_prefix(self, prefix: str) -> tuple[str, tuple[np.ndarray], int]:
        """The characters that may follow, their classes, and the length of the shortest ending."""
        words, depth = self._words, len(prefix)
        low = bisect_left(words, prefix)
        high = bisect_left(words, prefix + _MAX_CHARACTER, low)
        missing = min(self._lengths[low:high]) - depth
        low += missing == 0
        following = ""
        while low < high:
            following += words[low][depth]
            low = bisect_left(words, prefix + following[-1] + _MAX_CHARACTER, low + 1, high)
        return following, (np.array(self._charset.encode(following), np.intp),), missing
