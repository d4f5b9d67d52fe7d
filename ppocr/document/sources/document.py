"""The pages of images and PDFs, which are decoded only on demand."""

import os
import threading
from collections.abc import Container, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from ppocr.document.sources.content import PageContent
from ppocr.errors import ImageError
from ppocr.files import is_stream
from ppocr.imaging.decode import (
    IMAGE_SUFFIXES,
    MAX_FRAMES,
    MAX_PIXELS,
    ChannelOrder,
    Frames,
    ImageSource,
    format_source_name,
    read_source_bytes,
)

DOCUMENT_SUFFIXES = IMAGE_SUFFIXES | {".pdf"}
MIN_DPI, MAX_DPI = 10, 1200
_HEADER_BYTES = 1024  # viewers look this far for a PDF's signature


class Document:
    """The pages of a PDF, or of anything that `load_image` takes, indexed from 0. Safe to share between threads.

    Args:
        source: A path, a file's bytes, a binary file object, a Pillow image or an array.
        channel_order: That of an array.
        get_dpi: The resolution at which a PDF is rendered.
        name: What errors call the source.
        max_pixels: The limit for a page.
        password: That of an encrypted PDF.

    Attributes:
        source: The argument, except that a pipe or a file object is replaced by its bytes.
    """

    def __init__(
        self,
        source: ImageSource,
        channel_order: ChannelOrder = "bgr",
        *,
        dpi: float | None = None,
        name: str | None = None,
        max_pixels: int = MAX_PIXELS,
        password: str | None = None,
    ) -> None:
        if dpi is not None and not MIN_DPI <= dpi <= MAX_DPI:
            raise ValueError(f"dpi must be from {MIN_DPI} to {MAX_DPI}, not {dpi}")
        self.name = name or format_source_name(source)
        self.requested_dpi = dpi
        self.password = password
        self.source, header = _read_header(source, self.name)
        self._lock = threading.Lock()
        self._pdf = None
        if _is_pdf(header) and isinstance(self.source, str | os.PathLike | bytes):
            from ppocr.document.sources.pdf.pages import PdfPages

            self._pdf = PdfPages(self.source, self.name, dpi, max_pixels, password)
        self._pages = self._pdf or Frames(self.source, channel_order, name=self.name, max_pixels=max_pixels)

    def __len__(self) -> int:
        return len(self._pages)

    def __getitem__(self, index: int) -> np.ndarray:
        """Return the page in BGR. Raises `ImageError`."""
        with self._lock:
            return self._pages[index]

    @property
    def is_pdf(self) -> bool:
        return self._pdf is not None

    def load_content(self, index: int, force_ocr: bool = False) -> PageContent:
        """Raises `ImageError`. With `force_ocr`, a PDF's own text and ruling lines are not used."""
        if self._pdf:
            return self._pdf.load_content(index, force_ocr)
        return PageContent.from_image(self[index])

    def get_size(self, index: int) -> tuple[int, int]:
        """Return the width and height of a file's page, without decoding it."""
        with self._lock:
            return self._pages.get_size(index)

    def get_dpi(self, index: int) -> float | None:
        """Return the resolution at which a PDF's page is rendered."""
        return self._pdf.get_dpi(index) if self._pdf else None


def _read_header(source: ImageSource, name: str) -> tuple[ImageSource, bytes]:
    """Return the source and its first bytes. A stream can be read only once, so its bytes replace it."""
    if isinstance(source, np.ndarray | Image.Image):
        return source, b""
    try:
        if isinstance(source, str | os.PathLike) and not is_stream(Path(source)):
            with open(source, "rb") as file:  # noqa: PTH123
                return source, file.read(_HEADER_BYTES)
        data = read_source_bytes(source)
    except (OSError, ValueError) as error:
        raise ImageError(f"{name}: {getattr(error, 'strerror', None) or error}") from error
    return data, data[:_HEADER_BYTES]


def _is_pdf(header: bytes) -> bool:
    prefix, signature, _ = header.partition(b"%PDF-")
    return bool(signature) and b"\0" not in prefix  # an image's header has zeros before any metadata


class PageReference(NamedTuple):
    """A page that is yet to be read. A source that cannot be opened has one, with the error as its `document`."""

    path: str | None
    document: Document | ImageError
    index_in_file: int = 0
    selected_page_count: int = 1  # how many of the document's pages are to be read

    def load_image(self) -> np.ndarray:
        """Return the page in BGR. Raises `ImageError`."""
        return self._get_document()[self.index_in_file]

    def load_content(self, force_ocr: bool = False) -> PageContent:
        """As `Document.load_content`."""
        return self._get_document().load_content(self.index_in_file, force_ocr)

    @property
    def dpi(self) -> float | None:
        return self.document.get_dpi(self.index_in_file) if isinstance(self.document, Document) else None

    def _get_document(self) -> Document:
        if isinstance(self.document, ImageError):
            raise self.document
        return self.document


def iterate_page_references(
    sources: Iterable[ImageSource],
    pages: Container[int] | None = None,
    dpi: float | None = None,
    channel_order: ChannelOrder = "bgr",
    password: str | None = None,
) -> Iterator[PageReference]:
    """Yield the pages of each source whose numbers, from 1, are in `pages`."""
    for source in sources:
        path = os.fspath(source) if isinstance(source, str | os.PathLike) else None
        try:
            document = Document(source, channel_order, dpi=dpi, password=password)
            indices = _select_pages(document, pages)
        except ImageError as error:
            yield PageReference(path, error)
        else:
            yield from (PageReference(path, document, index, len(indices)) for index in indices)


def _select_pages(document: Document, page_numbers: Container[int] | None) -> list[int]:
    indices = [index for index in range(len(document)) if page_numbers is None or index + 1 in page_numbers]
    if not indices:
        raise ImageError(f"{document.name}: ends at page {len(document):,}, before the requested pages")
    if len(indices) > MAX_FRAMES:
        raise ImageError(
            f"{document.name}: {len(indices):,} pages are more than the limit of {MAX_FRAMES:,}; select fewer"
        )
    return indices
