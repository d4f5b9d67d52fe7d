"""Decoding by search: sets up the automata for some options, and scores what the beam finds."""

import logging
import math
from itertools import islice

import numpy as np

from ppocr.errors import InputError
from ppocr.text import beam
from ppocr.text.automaton import Automaton, accepts_text
from ppocr.text.charset import BLANK, Charset
from ppocr.text.ctc import Alignment, decode_best_path
from ppocr.text.emissions import Emissions
from ppocr.text.hypothesis import Hypothesis, build_hypothesis
from ppocr.text.lexicon import Lexicon, Trie
from ppocr.text.likelihood import estimate_ctc_log_probability, force_align
from ppocr.text.options import DEFAULT_BEAM_WIDTH, DecodeOptions
from ppocr.text.pattern import Pattern

log = logging.getLogger(__name__)

_MIN_PROBABILITY = 1e-30  # softmax can round to 0, and a forced match still needs a finite score
_DELETION_COST = 1e-4  # the cost of dropping a letter or digit that the model saw, against replacing it


class Search:
    def __init__(self, charset: Charset, options: DecodeOptions) -> None:
        self._charset = charset
        self._options = options
        self._beam_width = max(options.beam_width or DEFAULT_BEAM_WIDTH, options.n_best)
        self._pattern = Pattern(charset, options.pattern, options.allow, options.ignore_case)
        if options.lexicon is not None:
            cases = _build_case_table(charset) if options.ignore_case else {}
            merged = [(label, charset.index[c.translate(cases)]) for c, label in charset.index.items()]
            self._merges = [(label, target) for label, target in merged if label != target]
            self._entries = self._select_usable_entries(options.lexicon, cases)
            self._trie = Trie(self._entries, charset)

    def decode(self, probabilities: np.ndarray) -> list[Hypothesis]:
        probabilities = np.fmax(probabilities, _MIN_PROBABILITY, dtype=np.float32, order="C")
        prior = self._options.lexicon_prior
        if self._options.lexicon is None:
            return self._search_automaton(probabilities, self._pattern)
        listed = self._search_lexicon(probabilities)
        if prior is None:
            return listed
        weighted = [
            (found.log_probability + math.log(weight) if weight else -math.inf, found)
            for weight, side in ((prior, listed), (1 - prior, self._search_automaton(probabilities, self._pattern)))
            for found in side
        ]
        distinct: dict[str, Hypothesis] = {}
        for _, found in sorted(weighted, key=lambda pair: -pair[0]):  # stable, so an entry wins a tie
            distinct.setdefault(found.text, found)
        return list(distinct.values())[: self._options.n_best]

    def _select_usable_entries(self, lexicon: Lexicon, cases: dict[int, int]) -> dict[str, str]:
        """The entries that can be returned, by the spelling that the trie holds."""
        known = set(self._charset.characters)
        keys = [entry.translate(cases) for entry in lexicon.entries] if cases else lexicon.entries
        usable = [(key, entry) for key, entry in zip(keys, lexicon.entries, strict=True) if known.issuperset(key)]
        if not usable:
            raise InputError(f"{lexicon.name}: every entry has a character outside the model's dictionary")
        if skipped := len(lexicon) - len(usable):
            message = "%s: skipped %d of %d entries for characters outside the model's dictionary"
            log.warning(message, lexicon.name, skipped, len(lexicon))
        if self._options.allow or self._options.pattern:
            usable = [(key, entry) for key, entry in usable if accepts_text(self._pattern, self._charset.encode(key))]
        if not usable:
            raise InputError(f"{lexicon.name}: no entry fits the pattern and the allowed characters")
        return dict(reversed(usable))

    def _search_lexicon(self, probabilities: np.ndarray) -> list[Hypothesis]:
        if self._merges:
            probabilities = probabilities.copy()
            for label, target in self._merges:
                probabilities[:, target] += probabilities[:, label]
                probabilities[:, label] = _MIN_PROBABILITY
        return [
            found._replace(text=self._entries[found.text])
            for found in self._search_automaton(probabilities, self._trie)
        ]

    def _search_automaton(self, probabilities: np.ndarray, automaton: Automaton) -> list[Hypothesis]:
        path = decode_best_path(probabilities)
        permitted = accepts_text(automaton, path.classes)
        scored: list[tuple[float, Alignment]] = []
        if (
            permitted
            and self._options.n_best == 1
            and (score := estimate_ctc_log_probability(probabilities, path)) > math.log(0.5)
        ):
            scored.append((score, path))  # no other text can beat it
        else:
            replacing = not permitted and automaton is self._pattern
            weights = self._penalize_deletions(probabilities, path) if replacing else probabilities
            for classes, frames in islice(
                beam.search_prefixes(weights, automaton, self._beam_width), self._options.n_best
            ):
                scored.append(force_align(probabilities, classes, frames))
            if not replacing:
                scored.sort(key=lambda pair: -pair[0])
        return [
            build_hypothesis(score, path, Emissions(probabilities, self._charset.symbols)) for score, path in scored
        ]

    def _penalize_deletions(self, probabilities: np.ndarray, path: Alignment) -> np.ndarray:
        """Weaken the blank at the peak of each letter or digit, so that a forbidden one is replaced, not dropped.

        Sharing out the forbidden probability would do the same for an allow-list. Under a pattern it would
        make every character free in a state that offers no other choice.
        """
        weights = probabilities.copy()
        for label, first, last in zip(*path, strict=True):
            if self._charset.symbols[label].isalnum():
                peak = weights[first + probabilities[first : last + 1, label].argmax()]
                peak[BLANK] = max(
                    _DELETION_COST * peak[BLANK] * peak[self._pattern.alphabet].max(), _DELETION_COST * _MIN_PROBABILITY
                )
        return weights


def _build_case_table(charset: Charset) -> dict[int, int]:
    """For `str.translate`: maps every case of a letter to the one that comes first in the dictionary."""
    table: dict[int, int] = {}
    for character in charset.characters:
        cases = [case for case in (character, character.lower(), character.upper()) if len(case) == 1]
        target = next((table[ord(case)] for case in cases if ord(case) in table), ord(character))
        for case in cases:
            table.setdefault(ord(case), target)
    return table
