"""How close predictions are to their labels. Each row counts once, against its raw label."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from rapidfuzz.distance import Levenshtein


@dataclass(frozen=True)
class Scores:
    """Every field but `lines` is a fraction."""

    lines: int
    strict: float  # lines read exactly
    space_blind: float  # lines equal once whitespace is removed
    folded: float  # lines equal under `normalize_text`
    character_error: float  # all edits over all label characters, on raw text; it can exceed 1
    similarity: float  # mean of 1 - edits / longer length, on raw text
    empty: float  # predictions with no text


def normalize_text(text: str) -> str:
    """The benchmark's rule: ignore case and width, and keep only letters, digits and Han characters."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", text).casefold()))


def score_predictions(predictions: Sequence[str | None], truths: Sequence[str]) -> Scores:
    """`None` stands for an unreadable image, which is wrong under every rule, even against an empty label."""
    rows = list(zip(predictions, truths, strict=True))
    read = [(prediction, truth) for prediction, truth in rows if prediction is not None]
    edits = sum(max(len(t), 1) if p is None else Levenshtein.distance(p, t) for p, t in rows)
    lines = max(len(rows), 1)
    return Scores(
        lines=len(rows),
        strict=sum(p == t for p, t in read) / lines,
        space_blind=sum("".join(p.split()) == "".join(t.split()) for p, t in read) / lines,
        folded=sum(normalize_text(p) == normalize_text(t) for p, t in read) / lines,
        character_error=edits / max(sum(map(len, truths)), 1),
        similarity=sum(Levenshtein.normalized_similarity(p, t) for p, t in read) / lines,
        empty=sum(p == "" for p, _ in read) / lines,
    )


def count_confusions(predictions: Sequence[str | None], truths: Sequence[str]) -> Counter[tuple[str, str]]:
    """Counts of (label character, predicted character), with "" for the missing side of a drop or an insertion."""
    return Counter(
        ("" if edit.tag == "insert" else truth[edit.src_pos], "" if edit.tag == "delete" else prediction[edit.dest_pos])
        for prediction, truth in zip(predictions, truths, strict=True)
        if prediction is not None
        for edit in Levenshtein.editops(truth, prediction)
    )
