"""A whole image with its labelled regions. Detection trains on it, and line samples derive from it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ppocr.data.sample import IGNORED, Problem, Sample, StoredImage, decode_stored_image
from ppocr.imaging.crop import Quad

_PLACEHOLDERS = {"TEMPORARY", "待识别"}  # what PPOCRLabel writes in a box that has no text yet


@dataclass(frozen=True, slots=True)
class LabelledRegion:
    """`polygon` equals `quad` unless the label has more than four points. `origin` is the label's "file:line"."""

    polygon: tuple[tuple[float, float], ...]
    quad: Quad
    text: str
    ignored: bool  # illegible or difficult: neither text to find nor background
    origin: str

    @property
    def is_transcribed(self) -> bool:
        return not self.ignored and self.text not in _PLACEHOLDERS


@dataclass(frozen=True, slots=True)
class LabelledImage:
    image: StoredImage
    origin: str
    regions: tuple[LabelledRegion, ...]

    @property
    def name(self) -> str:
        return self.image.name

    def load(self) -> np.ndarray:
        """Return the image as BGR uint8, (height, width, 3). Raises `ImageError`."""
        return decode_stored_image(self.image)

    def iterate_samples(self) -> Iterator[Sample | Problem]:
        """Yield each region as a line sample, or the reason why it cannot be one."""
        for region in self.regions:
            if region.ignored:
                yield Problem(region.origin, IGNORED)
            elif region.text in _PLACEHOLDERS:
                yield Problem(region.origin, "not labelled yet", f"{region.text} is a placeholder", region.text)
            else:
                yield Sample(region.text, region.origin, self.image, region.quad)
