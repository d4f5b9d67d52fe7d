"""The result of reading labels: samples, and the rows that were rejected."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Protocol

import numpy as np

from ppocr.imaging.crop import Quad, crop_label_box
from ppocr.imaging.decode import load_image

IGNORED = "marked to be ignored"  # the `Problem.reason` of a box that the label file excludes
MALFORMED = "malformed row"
ENCODING_ADVICE = "name its encoding with --encoding, or save it as UTF-8"


class StoredImage(Protocol):
    """The location of an encoded image. It is hashable, and holds no open handle."""

    @property
    def name(self) -> str: ...

    @property
    def file(self) -> str: ...

    def get_source(self) -> Path | bytes: ...

    def __hash__(self) -> int: ...


@dataclass(frozen=True, slots=True)
class ImageFile:
    name: str

    @property
    def file(self) -> str:
        return self.name

    def get_source(self) -> Path:
        return Path(self.name)


@dataclass(frozen=True, slots=True)
class Sample:
    """One text line: all of `image`, or the `quad` in it. `origin` is the "file:line" of its label."""

    text: str
    origin: str
    image: StoredImage
    quad: Quad | None = None

    @property
    def name(self) -> str:
        return self.image.name

    def load(self) -> np.ndarray:
        """Return the line as BGR uint8, (height, width, 3). Raises `ImageError`."""
        if self.quad is None:
            return decode_stored_image(self.image)
        return crop_label_box(_decode_page(self.image), self.quad, self.name)


def decode_stored_image(image: StoredImage) -> np.ndarray:
    return load_image(image.get_source())


_decode_page = lru_cache(maxsize=1)(decode_stored_image)  # a page's samples are consecutive


@dataclass(frozen=True, slots=True)
class Problem:
    """A row that cannot be used. `reason` is a short category to count by."""

    origin: str
    reason: str
    detail: str = ""
    text: str = ""


@dataclass(frozen=True)
class LabelSet:
    samples: list[Sample]
    problems: list[Problem]
    label_format: str

    def iterate_files(self) -> Iterator[str]:
        """Yield the label files and the files that hold the images, which no output may replace."""
        origins = chain((sample.origin for sample in self.samples), (problem.origin for problem in self.problems))
        yield from {origin.rpartition(":")[0] for origin in origins}
        yield from (sample.image.file for sample in self.samples)


@dataclass(frozen=True)
class LabelOptions:
    """The user's settings for reading labels. A None is detected from the files."""

    label_format: str | None = None
    encoding: str | None = None
    data_dir: Path | None = None
    delimiter: str | None = None
