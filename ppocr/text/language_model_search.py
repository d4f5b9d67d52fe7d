"""CTC beam search with the language model.

It runs by default, so it is separate from `beam`, which must score every class that a constraint permits. Considering
only plausible classes, and recombining hypotheses that share a context, makes it seven times as fast.
"""

import math
import re
from itertools import chain

from ppocr.text.charset import BLANK
from ppocr.text.ctc import Alignment, collapse_path
from ppocr.text.emissions import Emissions
from ppocr.text.hypothesis import Hypothesis
from ppocr.text.language_model import Context, LanguageModel
from ppocr.text.vocabulary import ROOT

MIN_PROBABILITY = 0.003  # a class with a lower probability in a frame is never read there
# A frame whose best class reaches the first probability is not changed. A character that reaches the second is not
# removed: removing one is the cheapest way to turn a name or a code into a dictionary word.
CONFIDENT_PROBABILITY, _MAX_REMOVABLE_PROBABILITY = 0.9, 0.6
_BEAM_THRESHOLD = 0.1  # divided by the beam width: the minimum ratio to the best weight that is not pruned
# Addresses, paths and codes are not words: a run with a symbol inside it, or with two digits and a letter.
LITERAL = re.compile(r"(?<![!-~])(?=[!-~]*?(\w[@_\\/=]|:/|\w\.\w\w|\d[A-Za-z-]*\d))[!-~]+", re.ASCII)
# Only a space between two letters can be an error inside a word. Any two Han characters might gain by being joined.
_FIXED_SPACE = re.compile("(?<![A-Za-z]) | (?![A-Za-z])")

_Candidates = list[tuple[float, int]]  # (probability, class), the most probable first
# By (context, last class): the weight of the best hypothesis, the weight of all, a hash of the best one's text, and
# its path as (frame, class, the preceding path).
_Beam = dict[tuple[Context, int], tuple[float, float, int, tuple]]


def _select_candidates(emissions: Emissions, greedy: Hypothesis) -> list[_Candidates]:
    """For each frame, the classes among which the language model may choose."""
    probabilities, symbols = emissions
    frames: list[_Candidates] = [[] for _ in range(len(probabilities))]
    get_probability = probabilities.item
    for index in (probabilities > MIN_PROBABILITY).ravel().nonzero()[0].tolist():
        frames[index // len(symbols)].append((get_probability(index), index % len(symbols)))
    fixed_frames: set[int] = set()
    for run in chain(LITERAL.finditer(greedy.text), _FIXED_SPACE.finditer(greedy.text)):
        fixed_frames.update(range(greedy.first[run.start()], greedy.last[run.end() - 1] + 1))
    for frame, candidates in enumerate(frames):
        if len(candidates) > 1:
            candidates.sort(reverse=True)
            probability, best = candidates[0]
            if probability >= CONFIDENT_PROBABILITY or frame in fixed_frames:
                del candidates[1:]
            else:
                candidates[1:] = [
                    other for other in candidates[1:] if _may_replace(symbols[best], probability, symbols[other[1]])
                ]
    return [candidates or [(MIN_PROBABILITY, BLANK)] for candidates in frames]


def _may_replace(best: str, probability: float, other: str) -> bool:
    """Whether `other` may replace `best`, which has `probability`. The empty string is the blank.

    Any punctuation or space would end a word and earn its odds, so none is added, and only a space is removed.
    """
    if other:
        return other.isalnum() and best != " "
    return (best.isalnum() or best == " ") and probability < _MAX_REMOVABLE_PROBABILITY


def search_with_language_model(
    emissions: Emissions, greedy: Hypothesis, language_model: LanguageModel, beam_width: int
) -> tuple[Alignment, float]:
    """The most probable text under the language model `language_model`, and its log probability among all texts.

    Hypotheses that reach one context have the same continuations, so only the best is kept: time is linear in T.
    """
    beam: _Beam = {(ROOT, BLANK): (1.0, 1.0, 0, ())}
    score_character, symbols, was_blank = language_model.score_character, emissions.symbols, True
    log_retained = 0.0  # the fraction of the total weight that has not been pruned
    for frame, candidates in enumerate(_select_candidates(emissions, greedy)):
        probability, label = candidates[0]
        is_certain, repeats_blank = len(candidates) == 1, was_blank and label == BLANK
        was_blank = is_certain and label == BLANK
        if is_certain and (repeats_blank or len(beam) == 1):  # the fast path, which most frames take
            log_retained += math.log(probability)
            if not repeats_blank:
                (context, last), (weight, total, text, path) = beam.popitem()
                if label != BLANK and label != last:
                    context = language_model.advance_context(context, symbols[label])
                beam[context, label] = weight, total, text, (frame, label, path)
            continue
        weights = sorted([state[0] for state in beam.values()])[-beam_width:]
        min_weight, scale = weights[0], 1 / weights[-1]
        min_extended_weight = _BEAM_THRESHOLD / beam_width * probability * weights[-1]
        pruned = sum([state[1] for state in beam.values()]) * scale
        extended: _Beam = {}
        for (context, last), (weight, total, text, path) in beam.items():
            if weight < min_weight:
                continue
            for probability, label in candidates:
                if weight * probability < min_extended_weight:
                    break
                gain = probability * scale
                pruned -= total * gain
                if label == BLANK or label == last:  # noqa: SIM109 (the innermost loop)
                    key, new_text = (context, label), text
                else:
                    new_context, odds = score_character(context, symbols[label])
                    key, new_text, gain = (new_context, label), hash((text, label)), gain * odds
                new_weight = weight * gain
                if not (existing := extended.get(key)):
                    extended[key] = new_weight, total * gain, new_text, (frame, label, path)
                else:
                    best = (new_text, (frame, label, path)) if new_weight > existing[0] else existing[2:]
                    new_weight = new_weight + existing[0] if new_text == existing[2] else max(new_weight, existing[0])
                    extended[key] = new_weight, total * gain + existing[1], *best
        beam = extended
        log_retained -= math.log1p(max(pruned, 0) / sum([state[1] for state in beam.values()]))
    return _trace_best_path(beam, language_model, len(emissions.probabilities), log_retained)


def _trace_best_path(
    beam: _Beam, language_model: LanguageModel, frame_count: int, log_retained: float
) -> tuple[Alignment, float]:
    weights: dict[int, float] = {}
    total_weight = 0.0
    for (context, _), (weight, total, text, _) in beam.items():
        odds = language_model.score_character(context, " ")[1]
        weights[text] = weights.get(text, 0) + weight * odds
        total_weight += total * odds
    *_, best, path = max(beam.values(), key=lambda state: (weights[state[2]], state[0]))
    classes = [BLANK] * frame_count
    while path:
        frame, classes[frame], path = path
    return collapse_path(classes), min(log_retained + math.log(weights[best] / total_weight), 0.0)
