"""Splits a text into the characters that are scored, each with the punctuation that changes a number's value.

Letters, digits and Han characters are compared without case or width. Other punctuation is ignored, but a sign, point
or separator belongs to its digit: `12.50` differs from `1250` and from `12,50`, and equals `$12. 50`.
"""

import re
import unicodedata
from typing import NamedTuple

_DASHES_TO_HYPHENS = str.maketrans(dict.fromkeys("\u2010\u2012\u2013\u2014\u2212", "-"))
_SEPARATORS = set(".,:/+-")
_SIGN = re.compile(r"(?<![-+])(?P<sign>[-+])(?P<space> ?)(?:[$¥€£] ?)?\.?\Z")
_LEADING_POINT = re.compile(r"[^.]\.\Z")
_TRAILING_MINUS = re.compile(r"(?<=\d[.,])\d+(?=-(?![-\d]))")  # 12.50-, as on receipts and statements


class ScoredCharacter(NamedTuple):
    text: str
    gap_before: str  # all the punctuation and spaces since the previous scored character
    gap_after: str
    prefix: str = ""  # the part of `gap_before` that belongs to a number
    suffix: str = ""
    # Whether `prefix` can also be the boundary between two labelled words, as in "12-05", "Dec-97" or "Tel - 555".
    may_separate_words: bool = False


def split_scored_characters(text: str) -> list[ScoredCharacter]:
    """Return one item for each character that `text.metrics.normalize_text` keeps."""
    text = unicodedata.normalize("NFKC", text).casefold().translate(_DASHES_TO_HYPHENS)
    indices = [index for index, character in enumerate(text) if character.isalnum()]
    minus_indices = {match.end() - 1 for match in _TRAILING_MINUS.finditer(text)}
    characters = []
    for previous, index, following in zip([-1, *indices], indices, [*indices[1:], len(text)], strict=False):
        gap = text[previous + 1 : index]
        prefix, may_separate_words = "", False
        if text[index].isdigit():
            prefix, may_separate_words = _find_number_prefix(text[previous] if previous >= 0 else "", gap)
        suffix = "-" if index in minus_indices else ""
        gap_after = text[index + 1 : following]
        characters.append(ScoredCharacter(text[index], gap, gap_after, prefix, suffix, may_separate_words))
    return characters


def has_same_punctuation(label: ScoredCharacter, prediction: ScoredCharacter, is_label_start: bool = False) -> bool:
    """Whether each of two aligned characters has the other's number punctuation, whatever spaces surround it."""
    predicted_prefix = "" if is_label_start and prediction.may_separate_words else prediction.prefix
    return (
        set(label.prefix) <= set(prediction.gap_before)
        and set(predicted_prefix) <= set(label.gap_before)
        and label.suffix in prediction.gap_after
        and prediction.suffix in label.gap_after
    )


def is_equivalent(label: str, prediction: str) -> bool:
    """Whether the texts differ at most in case, width, spaces, and punctuation that is not part of a number."""
    expected, actual = split_scored_characters(label), split_scored_characters(prediction)
    return len(expected) == len(actual) and all(
        a.text == b.text and has_same_punctuation(a, b) for a, b in zip(expected, actual, strict=True)
    )


def _find_number_prefix(previous_character: str, gap: str) -> tuple[str, bool]:
    """Return `prefix` and `may_separate_words` for a digit. `previous_character` is empty at the text's start."""
    if previous_character.isdigit() and gap in _SEPARATORS:
        return gap, True
    # A point directly after a letter ends an abbreviation, as in "No.5".
    point = "." if _LEADING_POINT.search(gap if previous_character else f" {gap}") else ""
    if sign := _SIGN.search(gap):
        return sign["sign"] + point, bool(sign["space"]) or (bool(previous_character) and gap == "-")
    return point, False
