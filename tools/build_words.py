"""Build the word prior's tables: python tools/build_words.py CORPUS...

CORPUS is Chinese text, plain or gzipped. The words of both languages come from wordfreq. An entry says how much
likelier its text is than chance would make it: an English word or prefix than by pairs of letters, Han characters
than singly.
"""

import itertools
import math
import re
from collections import Counter
from pathlib import Path

import click
import numpy as np

from ppocr.cli.base import Command
from ppocr.synth.text import read_corpus, read_word_frequencies
from ppocr.text import language_model
from ppocr.text.vocabulary import Vocabulary

ENGLISH_WORDS, PAIRS, TRIPLES = 90_000, 160_000, 70_000
POWER = 0.8  # flattens frequencies: signs hold fewer small words than prose does
CHINESE_WORDS = 600_000  # the weight of the word list beside the corpus, as a length
ENGLISH_TRUST, CHINESE_TRUST = 0.9, 0.7  # the network knows some of this already
MAX_ENGLISH_ODDS, NUMBER = 11, 2.5  # in log odds. A number has the same at any length, so it gains nothing by a digit
UNIFORM = 0.3  # the share of chance that takes any letter. Without it, an abbreviation would gain by being odd
ENGLISH = r"(?!.*(.)\1\1)[a-z]+|www|v?iii"  # a letter three times over is how a railing reads
HAN = "[\u4e00-\u9fff]+"


def read_frequencies(language: str, pattern: str, count: int | None = None) -> dict[str, float]:
    weights = dict(itertools.islice(read_word_frequencies(language, pattern, POWER), count))
    total = sum(weights.values())
    return {word: weight / total for word, weight in weights.items()}


def english_vocabulary() -> Vocabulary:
    frequency, pairs, firsts, of_prefix = (
        read_frequencies("en", ENGLISH, ENGLISH_WORDS),
        Counter(),
        Counter(),
        Counter(),
    )
    for word, weight in frequency.items():
        for end, pair in enumerate(itertools.pairwise(f" {word} "), 1):
            pairs[pair] += weight
            firsts[pair[0]] += weight
            of_prefix[f"{word} "[:end]] += weight

    def log_odds(text: str) -> float:
        probabilities = (pairs[pair] / firsts[pair[0]] for pair in itertools.pairwise(f" {text}"))
        probability = math.prod((1 - UNIFORM) * observed + UNIFORM / len(firsts) for observed in probabilities)
        return min(ENGLISH_TRUST * math.log1p(of_prefix[text] / probability), MAX_ENGLISH_ODDS)

    numbers = {language_model.DIGIT * length: NUMBER for length in range(1, 25)}
    as_words = {word: log_odds(f"{word} ") for word in frequency}
    return Vocabulary.from_log_odds(as_words | numbers, {text: log_odds(text) for text in of_prefix} | numbers)


def chinese_ratios(corpus: list[str]) -> dict[str, float]:
    runs = [(run, 1 + math.log(n)) for line, n in Counter(corpus).items() for run in re.findall(HAN, line)]
    runs += [(word, CHINESE_WORDS * weight) for word, weight in read_frequencies("zh", HAN).items()]
    singles, pairs, triples = counts = Counter(), Counter(), Counter()
    for (run, weight), length in itertools.product(runs, (1, 2, 3)):
        for start in range(len(run) - length + 1):
            counts[length - 1][run[start : start + length]] += weight
    total = singles.total()

    def compute_lift(text: str) -> float:
        """How much the characters before it raise the last one's chance, discounted where the count is small."""
        count = counts[len(text) - 1][text]
        return (count - min(count, 1) / 2) / counts[len(text) - 2][text[:-1]] / (singles[text[-1]] / total)

    def select_strongest(ratios: dict[str, float], seen: Counter, count: int) -> dict[str, float]:
        return dict(sorted(ratios.items(), key=lambda item: -seen[item[0]] * math.log1p(item[1]))[:count])

    kept = select_strongest({pair: compute_lift(pair) for pair in pairs}, pairs, PAIRS)
    beyond_the_pair = {triple: 2 * compute_lift(triple) / (1 + kept.get(triple[1:], 0)) for triple in triples}
    return kept | select_strongest(beyond_the_pair, triples, TRIPLES)


@click.command(cls=Command, help=__doc__)
@click.argument("corpus", nargs=-1, required=True, type=click.Path(path_type=Path))
def command(corpus: tuple[Path, ...]) -> None:
    ratios = chinese_ratios(read_corpus(corpus))
    chinese = language_model.pack_chinese_table(
        {key: CHINESE_TRUST * math.log1p(ratio) for key, ratio in ratios.items()}
    )
    for path, table in (language_model.ENGLISH, english_vocabulary().table), (language_model.CHINESE, chinese):
        np.save(path, table)
        click.echo(f"{path}: {table.shape[-1]:,} entries")


if __name__ == "__main__":
    command()
