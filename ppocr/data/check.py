"""Separating the samples that training can use from those that it cannot."""

import re
from collections import defaultdict
from dataclasses import dataclass
from os.path import exists

from tqdm import tqdm

from ppocr.data.sample import ImageFile, LabelSet, Problem, Sample
from ppocr.errors import ImageError
from ppocr.text.charset import Charset

# Surrogates stand for the bytes of a file name that is not UTF-8.
CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")
_MISSING_IMAGE = "missing image"


@dataclass(frozen=True)
class CheckedSet(LabelSet):
    """`samples` are usable, and `sizes` holds the (height, width) of each."""

    sizes: list[tuple[int, int]]

    def summary(self, max_examples: int | None = 5) -> str:
        """Return the used and rejected counts by reason, with the origins of up to `max_examples` for each reason."""
        problems_by_reason = defaultdict(list)
        for problem in self.problems:
            problems_by_reason[problem.reason].append(problem)
        lines = [f"{len(self.samples):,} used, {len(self.problems):,} rejected ({self.label_format})"]
        for reason, problems in problems_by_reason.items():
            lines.append(f"  {reason}: {len(problems):,}")
            lines += [f"    {problem.origin}: {problem.detail}" for problem in problems[:max_examples]]
        if not self.samples and _MISSING_IMAGE in problems_by_reason:
            lines.append("If the images are in another directory, name it with --data-dir.")
        if padded := [sample.origin for sample in self.samples if sample.text != sample.text.strip()]:
            lines.append(f"Labels that start or end with a space, and keep it: {len(padded):,}, first at {padded[0]}")
        return "\n".join(lines)


def check(
    labels: LabelSet, charset: Charset | None = None, max_length: int | None = None, progress: bool = True
) -> CheckedSet:
    """Decode every image and validate every label. A label is either kept unchanged or rejected.

    Args:
        labels: The samples to check.
        charset: If given, a label with any other character is rejected.
        max_length: If given, a label with more characters is rejected.
        progress: Whether to show a progress bar on a terminal.
    """
    checked = CheckedSet([], list(labels.problems), labels.label_format, [])
    for sample in tqdm(labels.samples, "Checking", disable=None if progress else True, delay=1, unit=" rows"):
        result = _check_sample(sample, charset, max_length)
        if isinstance(result, Problem):
            checked.problems.append(result)
        else:
            checked.samples.append(sample)
            checked.sizes.append(result)
    return checked


def _check_sample(sample: Sample, charset: Charset | None, max_length: int | None) -> tuple[int, int] | Problem:
    """Return the image's (height, width), or the reason to reject `sample`."""
    text = sample.text
    if control := CONTROL_CHARACTER.search(text):
        return Problem(sample.origin, "control character", f"{control[0]!r} in {text!r}", text)
    if charset is not None and (unknown := charset.find_unknown(text)):
        return Problem(sample.origin, "unknown character", f"{''.join(unknown)!r} in {text!r}", text)
    if max_length is not None and len(text) > max_length:
        return Problem(sample.origin, "too long", f"{len(text)} characters; the limit is {max_length}", text)
    try:
        height, width = sample.load().shape[:2]
    except ImageError as error:
        is_missing = isinstance(sample.image, ImageFile) and not exists(sample.name)  # noqa: PTH110
        return Problem(sample.origin, _MISSING_IMAGE if is_missing else "unreadable image", str(error), text)
    return height, width
