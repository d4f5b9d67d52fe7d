"""From a model's probabilities to text."""

import math

import numpy as np

from ppocr.text.charset import Charset
from ppocr.text.ctc import decode_best_path
from ppocr.text.emissions import Emissions
from ppocr.text.hypothesis import Hypothesis, build_hypothesis
from ppocr.text.language_model import LanguageModel
from ppocr.text.language_model_search import CONFIDENT_PROBABILITY, search_with_language_model
from ppocr.text.lexicon import Lexicon
from ppocr.text.likelihood import estimate_ctc_log_probability
from ppocr.text.options import DecodeOptions

__all__ = ["DecodeOptions", "Decoder", "Hypothesis", "Lexicon"]

_LANGUAGE_MODEL_BEAM_WIDTH = 14


class Decoder:
    """Safe to share between threads. Options that cannot work with `charset` raise `InputError` here.

    `word_prior` is the weight of the language model, which an allow-list, a pattern or a lexicon turns off.
    """

    def __init__(self, charset: Charset, options: DecodeOptions | None = None, word_prior: float = 0) -> None:
        self.charset = charset
        self.options = options = options or DecodeOptions()
        uses_language_model = word_prior and options.word_prior and not options.is_constrained
        self._language_model = LanguageModel(word_prior) if uses_language_model else None
        self._search = None
        if options.needs_search:
            from ppocr.text.search import Search

            self._search = Search(charset, options)

    @property
    def needs_all_classes(self) -> bool:
        """A search may have to choose a class, however unlikely."""
        return self._search is not None

    def decode_greedy(self, emissions: Emissions) -> Hypothesis:
        """The best class of each frame, whatever the options."""
        path = decode_best_path(emissions.probabilities)
        return build_hypothesis(estimate_ctc_log_probability(emissions.probabilities, path), path, emissions)

    def decode(
        self, emissions: np.ndarray | Emissions, greedy_hypothesis: Hypothesis | None = None
    ) -> list[Hypothesis]:
        """Up to `n_best` hypotheses, best first; none if no permitted text fits the frames.

        An array is the T x C probabilities of all classes. `greedy_hypothesis` is `decode_greedy`'s result, if known.
        """
        if isinstance(emissions, np.ndarray):
            emissions = Emissions(emissions, self.charset.symbols)
        probabilities = emissions.probabilities
        if self._search and not self._language_model:
            return self._search.decode(probabilities)
        best, path = greedy_hypothesis or self.decode_greedy(emissions), None
        if self._language_model and best.text and best.log_probability < math.log(CONFIDENT_PROBABILITY):
            path, score = search_with_language_model(emissions, best, self._language_model, _LANGUAGE_MODEL_BEAM_WIDTH)
            best = build_hypothesis(score, path, emissions)
        if not (self._search and self._language_model):
            return [best]
        # The runners-up keep their odds against the best, with the language model counted on both sides.
        score, odds = best.log_probability, self._language_model.compute_log_odds
        shift = (score - estimate_ctc_log_probability(probabilities, path) if path else 0) - odds(best.text)
        others = [
            other._replace(log_probability=min(other.log_probability + odds(other.text) + shift, score))
            for other in self._search.decode(probabilities)
            if other.text != best.text
        ]
        return [best, *sorted(others, key=lambda other: -other.log_probability)][: self.options.n_best]
