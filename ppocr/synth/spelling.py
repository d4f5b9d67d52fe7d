"""From the characters that are drawn to their label, which claims no more than the image shows."""

import re
from collections.abc import Container

UNKNOWN = "\ufffd"  # the class of every character that the dictionary lacks, if it has this one

# No image tells these from their twins. A dictionary that lists one keeps it.
_HOMOGLYPHS = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)} | dict(
    zip(
        "ΑΒΕΖΗΙΚΜΝΟΡΤΥΧοАВЕКМНОРСТХаеорсухГПФ\u00b5\u2126∆∑−–‐―∶・‧￥☐✔✘►",
        "ABEZHIKMNOPTYXoABEKMHOPCTXaeopcyxΓΠΦμΩΔΣ---—:··¥□✓✗▶",
        strict=True,
    )
)
# Nobody counts the dots of a leader or the strokes of a blank, and they are too close together for CTC to.
_LEADERS = re.compile(r"(\.{3})\.+|(·{3})·+|(-{3})-+|(_{2})_+|(…{2})…+|(—{2})—+")
_SPACED_LEADER = re.compile(r"\.( \.){3,}")


def find_class(character: str, known: Container[str]) -> str | None:
    """The class that a drawn character is read as, if any."""
    return next((c for c in (character, _HOMOGLYPHS.get(character), UNKNOWN) if c and c in known), None)


def create_label(drawn: str, known: Container[str]) -> str:
    """`drawn` must hold only characters that have a reading."""
    text = "".join(find_class(character, known) or "" for character in " ".join(drawn.split()))
    return _LEADERS.sub(lambda run: run[run.lastindex or 0], _SPACED_LEADER.sub("...", text))
