"""The language model: English words, numbers, and the pairs and triples of Han characters that make up Chinese."""

import functools
import math
import unicodedata
import zlib
from bisect import bisect_left
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ppocr.text.vocabulary import ROOT, STEP, Vocabulary

ENGLISH, CHINESE = (Path(__file__).with_name(f"{name}.npy") for name in ("english", "chinese"))
DIGIT = "0"  # stands for every digit in the vocabulary
MAX_LANGUAGE_MODEL_WEIGHT = 2  # a greater weight would overrule clear print

# What of a text bears on the next character: the trie's node for an unfinished word, or the last one or two Han.
type Context = int | str

_LEVEL_COUNT, _LEVEL_STEP = (
    16,
    0.5,
)  # a Chinese entry is 28 bits of its key's hash, and 4 bits of its log odds in these steps
_HAN, _PUNCTUATION = -1, -2


def pack_chinese_table(log_odds: Mapping[str, float]) -> np.ndarray:
    """The Chinese table for these keys. Those that round to no odds are left out."""
    levels = {key: min(round(value / _LEVEL_STEP), _LEVEL_COUNT - 1) for key, value in log_odds.items()}
    entries = {
        zlib.crc32(key.encode()) // _LEVEL_COUNT * _LEVEL_COUNT + level for key, level in levels.items() if level > 0
    }
    return np.array(sorted(entries | {2**32 - _LEVEL_COUNT}), np.uint32)  # the last ends every search


@functools.cache
def _load_tables() -> tuple[Vocabulary, np.ndarray]:
    return Vocabulary(np.load(ENGLISH)), np.load(CHINESE)


@functools.cache
def _classify_character(character: str) -> int:
    """Its letter in the trie, or `_HAN` or `_PUNCTUATION`. Accents are ignored, so that no word wins by losing one."""
    if "\u4e00" <= character <= "\u9fff":
        return _HAN
    if character.isdecimal():
        return ord(DIGIT)
    return min(ord(unicodedata.normalize("NFD", character.lower())[0]), 255) if character.isalnum() else _PUNCTUATION


class LanguageModel:
    """The odds that a text gains by consisting of words. No text loses any, so codes and numbers stay readable.

    An English word earns its odds letter by letter, and gives them back if it turns out to be none. That look-ahead
    keeps the start of a word in a narrow beam.
    """

    def __init__(self, weight: float, tables: tuple[Vocabulary, np.ndarray] | None = None) -> None:
        self._vocabulary, chinese = tables or _load_tables()
        self._entries = chinese.data
        self._english_odds = [math.exp(weight * STEP * level) for level in range(256)]
        self._chinese_odds = [math.exp(weight * _LEVEL_STEP * level) for level in range(_LEVEL_COUNT)]

    def _get_han_odds(self, key: str) -> float:
        entry_hash = zlib.crc32(key.encode()) & -_LEVEL_COUNT
        level = self._entries[bisect_left(self._entries, entry_hash)] - entry_hash
        return self._chinese_odds[level] if level < _LEVEL_COUNT else 1.0

    def score_character(self, context: Context, character: str) -> tuple[Context, float]:
        """The context after `character`, and the odds that it adds. A line starts from `ROOT` and ends with a space."""
        letter, vocabulary, odds = _classify_character(character), self._vocabulary, self._english_odds
        if isinstance(context, str):
            if letter == _HAN:
                if (pair_odds := self._get_han_odds(pair := context[-1] + character)) == 1:
                    return character, 1.0
                return pair, pair_odds * self._get_han_odds(context + character) if len(context) > 1 else pair_odds
            context = ROOT
        earned = odds[vocabulary.as_prefix[context]]
        if letter < 0:
            return character if letter == _HAN else ROOT, odds[vocabulary.as_word[context]] / earned
        node = vocabulary.find_child(context, letter)
        return node, odds[vocabulary.as_prefix[node]] / earned

    def advance_context(self, context: Context, character: str) -> Context:
        """A context as good as that of `score_character`, which spares looking up Han characters."""
        if isinstance(context, str) and _classify_character(character) == _HAN:
            return context[-1] + character
        return self.score_character(context, character)[0]

    def compute_log_odds(self, text: str) -> float:
        context: Context = ROOT
        total = 0.0
        for character in text + " ":
            context, odds = self.score_character(context, character)
            total += math.log(odds)
        return total
