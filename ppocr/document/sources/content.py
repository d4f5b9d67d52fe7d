"""The input of the OCR pipeline for one page."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ppocr.document.types import Line

type Box = tuple[int, int, int, int]  # left, top, right, bottom


@dataclass
class PageContent:
    """A page's text and ruling lines where its file stores them, and the regions that need OCR.

    All geometry is in the pixels of `image`, whether or not that is ever rendered.

    Attributes:
        size: The width and height.
        load_image: Decodes or renders the page, for `image`.
        dpi: The resolution, if it is a PDF's page.
        lines: The PDF's visible and correctly encoded text, in no particular order.
        rules: K x 2 x 2: the end points (x, y) of the PDF's horizontal and vertical ruling lines.
        ocr_regions: Disjoint boxes that may show text which `lines` lacks.
        has_ocr_layer: Whether the page holds invisible or covered text. Not determined under `force_ocr`.
        load_ocr_image: Renders `ocr_image`, if that differs from `image`.
    """

    size: tuple[int, int]
    load_image: Callable[[], np.ndarray] = field(repr=False)
    dpi: float | None = None
    lines: list[Line] = field(default_factory=list)
    rules: np.ndarray = field(default_factory=lambda: np.empty((0, 2, 2), np.float32))
    ocr_regions: list[Box] = field(default_factory=list)
    has_ocr_layer: bool = False
    load_ocr_image: Callable[[], np.ndarray] | None = field(default=None, repr=False)

    @classmethod
    def from_image(cls, image: np.ndarray, dpi: float | None = None) -> "PageContent":
        """Wrap a BGR image, all of which needs OCR."""
        height, width = image.shape[:2]
        return cls((width, height), lambda: image, dpi, ocr_regions=[(0, 0, width, height)])

    @cached_property
    def image(self) -> np.ndarray:
        """The page as a viewer shows it, in BGR. Raises `ImageError`."""
        return self.load_image()

    @cached_property
    def ocr_image(self) -> np.ndarray:
        """`image` without the text of `lines`, and valid only inside `ocr_regions`. Raises `ImageError`."""
        return self.load_ocr_image() if self.load_ocr_image else self.image
