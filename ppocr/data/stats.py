"""Statistics of a set of labels."""

from collections import Counter
from collections.abc import Iterable, Sequence

from ppocr.data.check import CONTROL_CHARACTER
from ppocr.data.sample import Sample
from ppocr.text.charset import Charset

_MAX_SHOWN_CHARACTERS = 40
_RARE_COUNT = 5


def count_characters(samples: Iterable[Sample]) -> Counter[str]:
    return Counter("".join(sample.text for sample in samples))


def build_charset(samples: Iterable[Sample], base: Charset | None = None, min_count: int = 1) -> Charset:
    """Return `base`, extended by the characters that occur `min_count` times in `samples`, in code point order.

    The space is omitted, since `use_space_char` adds it.
    """
    characters = [
        character
        for character, count in count_characters(samples).items()
        if count >= min_count and character != " " and not CONTROL_CHARACTER.match(character)
    ]
    return (base or Charset("")).with_characters(sorted(characters))


def describe_samples(samples: Sequence[Sample], charset: Charset | None = None) -> str:
    """Return a table of the label lengths and characters of `samples`, compared with `charset` if it is given."""
    counts = count_characters(samples)
    by_frequency = [character for character, _ in counts.most_common()]
    rare_characters = [character for character in reversed(by_frequency) if counts[character] < _RARE_COUNT]
    lengths = sorted(len(sample.text) for sample in samples)
    median = lengths[len(lengths) // 2]
    percentile_99 = lengths[len(lengths) * 99 // 100]
    rows = {
        "samples": f"{len(samples):,}",
        "distinct texts": f"{len({sample.text for sample in samples}):,}",
        "empty labels": f"{lengths.count(0):,}",
        "length": f"median {median}, 99th percentile {percentile_99}, longest {lengths[-1]}",
        "characters": f"{counts.total():,}",
        "distinct characters": _format_characters(by_frequency),
        f"seen under {_RARE_COUNT} times": _format_characters(rare_characters),
    }
    if charset is not None:
        affected_samples = [sample for sample in samples if charset.find_unknown(sample.text)]
        unused_characters = [character for character in charset.characters if character not in counts]
        rows["not in the dictionary"] = _format_characters(charset.find_unknown(by_frequency))
        rows["samples with those"] = f"{len(affected_samples):,}"
        rows["unused in the dictionary"] = _format_characters(unused_characters)
    return "\n".join(f"{name:<26}{value}" for name, value in rows.items())


def _format_characters(characters: list[str]) -> str:
    if not characters:
        return "0"
    shown = "".join(characters[:_MAX_SHOWN_CHARACTERS])
    ellipsis = "..." if len(characters) > _MAX_SHOWN_CHARACTERS else ""
    return f"{len(characters):,}  {shown!r}{ellipsis}"
