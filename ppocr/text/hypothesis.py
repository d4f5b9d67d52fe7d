"""One candidate text for a line."""

from typing import NamedTuple

from ppocr.text.ctc import Alignment
from ppocr.text.emissions import Emissions


class Hypothesis(NamedTuple):
    """`first`, `last` and `scores` have one item for each character of `text`."""

    text: str
    log_probability: float  # summed over alignments; the language model counts, and constraints do not
    first: list[int]
    last: list[int]  # inclusive
    scores: list[float]  # the character's highest probability in those frames

    def translate(self, table: dict[int, str]) -> "Hypothesis":
        """Apply `str.translate`. Where a character becomes several, they share its score and frames."""
        sources = [index for index, character in enumerate(self.text) for _ in character.translate(table)]
        return Hypothesis(
            self.text.translate(table),
            self.log_probability,
            [self.first[index] for index in sources],
            [self.last[index] for index in sources],
            [self.scores[index] for index in sources],
        )


def build_hypothesis(log_probability: float, path: Alignment, emissions: Emissions) -> Hypothesis:
    get_probability, text = emissions.probabilities.item, "".join([emissions.symbols[label] for label in path.classes])
    scores = [
        get_probability(first, label)
        if first == last
        else max([get_probability(frame, label) for frame in range(first, last + 1)])
        for label, first, last in zip(*path, strict=True)
    ]
    return Hypothesis(text, log_probability, path.first, path.last, scores)
