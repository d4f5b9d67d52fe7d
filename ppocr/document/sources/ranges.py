"""Selecting pages by number."""

import math
import re
from dataclasses import dataclass


@dataclass(frozen=True)
class PageRanges:
    """Page numbers as a print dialog takes them: `1-3,7,10-`."""

    ranges: tuple[tuple[int, float], ...]

    @classmethod
    def parse(cls, text: str) -> "PageRanges":
        ranges = []
        for part in re.split("[,，]", text):
            match = re.fullmatch(r"\s*(\d{1,9})\s*(?:([-–])\s*(\d{1,9})?\s*)?", part)
            if not match:
                raise ValueError(f"{part.strip()!r} is not a page or a range; write them as in 1-3,7,10-")
            first = int(match[1])
            last = int(match[3]) if match[3] else math.inf if match[2] else first
            if not 1 <= first <= last:
                raise ValueError(f"{part.strip()}: pages count from 1, and a range must be ascending")
            ranges.append((first, last))
        return cls(tuple(ranges))

    def __contains__(self, number: object) -> bool:
        return isinstance(number, int) and any(first <= number <= last for first, last in self.ranges)
