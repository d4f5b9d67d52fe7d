"""Groups incorrectly recognized crops by their most likely cause, with advice for each."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ppocr.recognition.result import Result
from ppocr.recognition.scoring import Evaluation
from ppocr.text.charset import Charset
from ppocr.workflows.analysis import find_suspect_labels
from ppocr.workflows.scored_text import is_equivalent


class Cause(NamedTuple):
    title: str
    advice: str


_FORMATTING = Cause(
    "Case, spaces or punctuation only",
    "The letters and numbers are correct. If the labels follow a convention, such as capitals throughout, apply it to "
    "the predictions too, or teach it with ppocr finetune. Otherwise correct the labels.",
)
_UNKNOWN_CHARACTER = Cause(
    "Outside the dictionary",
    "The label has a character that the model cannot output. ppocr finetune adds the characters of its labels.",
)
_EMPTY = Cause(
    "Read as empty",
    "The model found no text. Check that the crop holds one line and fits it closely, and remove illegible ones.",
)
_ROTATED = Cause(
    "Rotated",
    "The model took the line to be upside down or vertical. If it is upright, crop it more closely, "
    "or fine-tune on lines like it.",
)
_LABEL_ERROR = Cause(
    "Likely label errors",
    "The model confidently predicts another text. Check these labels; the highest confidence comes first.",
)
_MISREAD = Cause(
    "Misread",
    "A character is wrong, or a number's sign, point or separator. Fine-tune on lines like these with ppocr finetune. "
    "If your lines have a fixed format, --allow, --pattern or --lexicon can rule out such predictions.",
)


def group_by_cause(
    evaluations: Sequence[Evaluation], indices: Sequence[int], charset: Charset
) -> dict[Cause, list[int]]:
    """Group `indices`, the rows that the first model predicted incorrectly. `charset` is that model's."""
    suspect_ranks = {index: rank for rank, index in enumerate(find_suspect_labels(evaluations))}
    groups = defaultdict(list)
    for index in indices:
        result, label = evaluations[0].results[index], evaluations[0].labels.samples[index].text
        assert isinstance(result, Result)
        if label.strip() and not result.text.strip():
            cause = _EMPTY
        elif is_equivalent(label, result.text):
            cause = _FORMATTING
        elif any(map(str.isalnum, charset.find_unknown(label))):
            cause = _UNKNOWN_CHARACTER
        elif index in suspect_ranks:
            cause = _LABEL_ERROR
        else:
            cause = _ROTATED if result.angle else _MISREAD
        groups[cause].append(index)
    groups[_LABEL_ERROR].sort(key=suspect_ranks.__getitem__)
    return {cause: group for cause, group in groups.items() if group}
