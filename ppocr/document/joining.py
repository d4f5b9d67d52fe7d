"""Joining printed lines into the text of a paragraph, a cell or a code listing."""

import functools
from collections.abc import Sequence
from itertools import pairwise, takewhile
from statistics import median_low

import numpy as np

from ppocr.imaging.polygon import compute_angle, compute_axes
from ppocr.text.charset import count_letter_widths, is_wide
from ppocr.text.language_model import ENGLISH
from ppocr.text.vocabulary import ROOT, Vocabulary

_HYPHENS = "-\u2010\u00ad"
_MAX_INDENT = 200  # characters
_MAX_BLANK_LINE_COUNT = 2


def join_wrapped_lines(texts: Sequence[str]) -> str:
    """Join lines with spaces, except next to Han characters and after hyphens. End-of-line hyphenation is removed."""
    texts = [text for text in texts if text]
    return "".join([*(_terminate_line(text, following) for text, following in pairwise(texts)), *texts[-1:]])


def _terminate_line(text: str, following: str) -> str:
    """Return `text` with the separator that precedes `following`."""
    if _is_unspaced(text[-1]) or _is_unspaced(following[0]):
        return text
    last_word = text[-60:].rpartition(" ")[2]
    if text[-1] in _HYPHENS and len(last_word) > 1:
        return text[:-1] if text[-1] == "\u00ad" or _is_hyphenation(last_word[:-1], following) else text
    if (text[-1] in "–—/" and len(last_word) > 1) or (last_word.startswith("http") and text[-1] in "_=?&"):
        return text
    return text + " "


def _is_unspaced(character: str) -> bool:
    """Whether the character's script is written without spaces. Hangul is wide, but has them."""
    return is_wide(character) and not "\uac00" <= character <= "\ud7a3" and not "\ufb00" <= character <= "\ufb06"


def _is_hyphenation(head: str, following: str) -> bool:
    """Whether a hyphen between `head` and the first word of `following` belongs to the line break alone."""
    head = head.lstrip("([\"'“‘")
    tail = "".join(takewhile(str.isalpha, following))
    if not (head.isalpha() and tail.islower()) or following[len(tail) :].startswith("-"):
        return False
    is_compound = min(len(head), len(tail)) > 2 and _is_english_word(head) and _is_english_word(tail)
    return not is_compound or _is_english_word(head + tail)


@functools.cache
def _load_vocabulary() -> Vocabulary:
    return Vocabulary(np.load(ENGLISH))


def _is_english_word(word: str) -> bool:
    vocabulary, node = _load_vocabulary(), ROOT
    for letter in word.lower().encode():
        node = vocabulary.find_child(node, letter)
    return vocabulary.as_word[node] > 0


def indent_code_lines(rows: Sequence[Sequence[tuple[str, np.ndarray]]]) -> str:
    """Restore the indentation, inner spacing and blank lines of monospaced text.

    Args:
        rows: For each printed row, the text and polygon of each of its lines.
    """
    lines = [line for row in rows for line in row]
    if not lines:
        return ""
    frame = compute_axes(compute_angle(max(lines, key=lambda line: len(line[0]))[1]))
    boxes = [[(text, polygon @ frame.T) for text, polygon in row] for row in rows]
    longest_text, longest_box = max((line for row in boxes for line in row), key=lambda line: len(line[0]))
    advance = max(float(np.ptp(longest_box[:, 0])) / max(count_letter_widths(longest_text), 1), 1)
    margin = min(float(row[0][1][:, 0].min()) for row in boxes)
    centers = [float(row[0][1][:, 1].mean()) for row in boxes]
    steps = [lower - upper for upper, lower in pairwise(centers)]
    pitch = max(median_low(steps), 1) if steps else 1
    output = []
    for row, step in zip(boxes, [pitch, *steps], strict=True):
        output += [""] * min(round(step / pitch) - 1, _MAX_BLANK_LINE_COUNT)
        row_text = ""
        for text, box in row:
            start = min(round((float(box[:, 0].min()) - margin) / advance), _MAX_INDENT)
            row_text += " " * max(start - count_letter_widths(row_text), 1 if row_text else 0) + text
        output.append(row_text)
    return "\n".join(output)
