"""A vocabulary as a trie, whose nodes say how likely each prefix and each word is."""

from collections import Counter
from collections.abc import Mapping
from typing import Self

import numpy as np

ROOT = 0
STEP = 1 / 16  # of log odds


class Vocabulary:
    """`table` is 4 x N uint8, with a column for each node, breadth first.

    Its rows are a node's letter, its number of children, and its log odds as a prefix and as a whole word, in steps.
    The last node, `outside`, has no odds and no children. It stands for every text that starts no word.
    """

    def __init__(self, table: np.ndarray) -> None:
        self.table, self.outside = table, table.shape[1] - 1
        self._letters, self.as_prefix, self.as_word = (table[row].tobytes() for row in (0, 2, 3))
        self._first_child = np.cumsum(np.insert(table[1], 0, 1), dtype=np.int32).data

    @classmethod
    def from_log_odds(cls, words: Mapping[str, float], prefixes: Mapping[str, float]) -> Self:
        """From the log odds of ASCII words, and of any of their prefixes."""
        nodes = sorted({word[:end] for word in words for end in range(len(word) + 1)}, key=lambda x: (len(x), x))
        children = Counter(node[:-1] for node in nodes[1:])
        columns = [
            (ord(node[-1:] or "\0"), children[node], prefixes.get(node, 0) / STEP, words.get(node, 0) / STEP)
            for node in nodes
        ]
        return cls(np.rint([*columns, (0, 0, 0, 0)]).T.clip(0, 255).astype(np.uint8, order="C"))

    def find_child(self, node: int, letter: int) -> int:
        found = self._letters.find(letter, self._first_child[node], self._first_child[node + 1])
        return self.outside if found < 0 else found
