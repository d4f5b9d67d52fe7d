"""The pages of a PDF."""

import logging
import math
import os
import threading
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ppocr.document.sources.content import Box, PageContent
from ppocr.document.sources.pdf.analysis import analyze_page
from ppocr.document.sources.pdf.pool import WORKER_POOL, PdfFile
from ppocr.document.sources.pdf.records import PageGeometry, PageRecords, PdfError
from ppocr.errors import ImageError
from ppocr.imaging.decode import MAX_PIXELS

log = logging.getLogger(__name__)

DEFAULT_DPI = 200
_POINTS_PER_INCH = 72
_DEFAULT_MAX_PIXELS = 16_000_000  # A2 at the default; larger pages are mostly photographs stored at one pixel a point


class PdfPages:
    """As `Frames`, for a PDF. Safe to share between threads.

    Args:
        source: A path or the file's bytes.
        name: What errors call the file.
        get_dpi: The resolution of a page's pixels. The default is `DEFAULT_DPI`, or less for a huge page.
        max_pixels: The limit for a page.
        password: That of an encrypted file.
    """

    def __init__(
        self,
        source: str | os.PathLike[str] | bytes,
        name: str,
        dpi: float | None = None,
        max_pixels: int = MAX_PIXELS,
        password: str | None = None,
    ) -> None:
        self.name, self._dpi, self._max_pixels = name, dpi, max_pixels
        if isinstance(source, bytes):  # the server opens the same bytes for each page, and they cache their hash
            self._file = PdfFile(source, password, key=(len(source), hash(source), password))
        else:  # /dev/stdin and a relative path would mean other files in the worker
            self._file = PdfFile(os.path.realpath(source), password, key=object())
        self._lock = threading.Lock()  # so that one document occupies one worker
        self._geometries: dict[int, PageGeometry] = {}
        try:
            self._page_count: int = WORKER_POOL.call_method(self._file, "count_pages")
        except PdfError as error:
            raise ImageError(f"{name}: {error}") from error

    def __len__(self) -> int:
        return self._page_count

    def __getitem__(self, index: int) -> np.ndarray:
        return self.load_content(index, force_ocr=True).image

    def get_dpi(self, index: int) -> float:
        return self._measure_page(index)[0]

    def get_size(self, index: int) -> tuple[int, int]:
        return self._measure_page(index)[1]

    def load_content(self, index: int, force_ocr: bool = False) -> PageContent:
        records: PageRecords = self._call_worker("extract_page", index)
        self._geometries[index] = records.geometry
        dpi, size = self._measure_page(index)
        render = partial(self._render_box, index)
        extract_text = partial(self._call_worker, "extract_text", index)
        try:
            analysis = analyze_page(records, size, dpi / _POINTS_PER_INCH, render, extract_text, force_ocr)
        except PdfError as error:
            raise self._create_error(index, error) from error
        load_image = partial(self._render_regions, index, size, [(0, 0, *size)], [])
        load_ocr_image = partial(self._render_regions, index, size, analysis.ocr_regions, analysis.extracted_objects)
        return PageContent(
            size=size,
            load_image=load_image,
            dpi=dpi,
            lines=analysis.lines,
            rules=analysis.rules,
            ocr_regions=analysis.ocr_regions,
            has_ocr_layer=analysis.has_ocr_layer,
            load_ocr_image=load_ocr_image if analysis.lines else None,
        )

    def _render_regions(
        self, index: int, size: tuple[int, int], regions: list[Box], omitted_objects: Sequence[int]
    ) -> np.ndarray:
        """Return an image of the whole page, which is white outside the bounding box of `regions`."""
        width, height = size
        if regions == [(0, 0, width, height)]:
            image = pixels = self._render_box(index, size, regions[0], omitted_objects)
        else:
            image = np.full((height, width, 3), 255, np.uint8)
            if not regions:
                return image
            lefts, tops, rights, bottoms = zip(*regions, strict=True)
            left, top, right, bottom = box = min(lefts), min(tops), max(rights), max(bottoms)
            image[top:bottom, left:right] = pixels = self._render_box(index, size, box, omitted_objects)
        if pixels.min() == pixels.max():
            try:
                self._call_worker("check_images", index)
            except ImageError as error:
                if not omitted_objects:
                    raise
                log.warning("%s; only the page's own text is read", error)
        return image

    def _render_box(self, index: int, size: tuple[int, int], box: Box, omitted_objects: Sequence[int]) -> np.ndarray:
        left, top, right, bottom = box
        pixels = self._call_worker("render_page", index, size, box, omitted_objects)
        return np.frombuffer(pixels, np.uint8).reshape(bottom - top, right - left, 3)

    def _measure_page(self, index: int) -> tuple[float, tuple[int, int]]:
        """Return the page's resolution, and its width and height in pixels."""
        if index not in self._geometries:
            self._geometries[index] = self._call_worker("measure_page", index)
        (left, bottom, right, top), rotation, user_unit = self._geometries[index]
        sides = [(right - left) * user_unit, (top - bottom) * user_unit]
        if not 0 < min(sides) <= max(sides) < math.inf:
            raise self._create_error(index, "the page's crop box is empty")
        if rotation % 180:
            sides.reverse()
        dpi = self._dpi or self._choose_dpi(math.prod(sides))
        width, height = (max(math.ceil(side * dpi / _POINTS_PER_INCH - 1e-3), 1) for side in sides)
        if width * height > self._max_pixels:
            cause = f"{width}x{height} at {dpi:g} dpi is more than the limit of {self._max_pixels:,} pixels"
            raise self._create_error(index, cause)
        return dpi, (width, height)

    def _choose_dpi(self, area: float) -> float:
        """Return the default resolution for a page of `area` square points."""
        preferred_dpi = _POINTS_PER_INCH * math.sqrt(_DEFAULT_MAX_PIXELS / area)
        max_dpi = _POINTS_PER_INCH * math.sqrt(0.99 * self._max_pixels / area)
        dpi = min(max(preferred_dpi, _POINTS_PER_INCH), DEFAULT_DPI, max_dpi)
        return int(dpi) or dpi

    def _call_worker(self, method: str, index: int, *arguments: Any) -> Any:
        if not 0 <= index < self._page_count:
            raise IndexError(index)
        try:
            with self._lock:
                return WORKER_POOL.call_method(self._file, method, index, *arguments)
        except PdfError as error:
            raise self._create_error(index, error) from error

    def _create_error(self, index: int, cause: object) -> ImageError:
        return ImageError(f"{self.name}: page {index + 1}: {cause}")
