"""Searchable PDFs: the original PDF or image, with a layer of invisible text on the print."""

import contextlib
import itertools
from collections.abc import Collection, Iterator, Sequence
from decimal import Decimal
from typing import BinaryIO, NamedTuple

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name

from ppocr.document.sources.content import PageContent
from ppocr.document.sources.document import Document
from ppocr.document.types import Line, Page
from ppocr.document.writers.geometry import compute_page_rotation
from ppocr.document.writers.pdf_document import (
    CombinedPdf,
    FileSource,
    get_visible_box,
    is_signed,
    make_compressed_stream,
    open_pdf,
    save_original,
    translate_pdf_errors,
)
from ppocr.document.writers.pdf_images import encode_frame
from ppocr.document.writers.resolution import compute_page_size
from ppocr.document.writers.text_layer import InvisibleFont, build_text_operators
from ppocr.document.writers.text_removal import remove_invisible_text
from ppocr.errors import ImageError
from ppocr.imaging.decode import Frames

_LAYER_FONT_KEY = Name.OcrLayerFont  # marks the content stream of a text layer, and names its font
_MIN_SCANNED_FRACTION = 0.5  # of a page that has text too: a scan with a stamp, rather than a page with a figure
_MAX_COVERED_FRACTION = 0.5  # of a recognized line by the PDF's visible text


class PdfOptions(NamedTuple):
    """How PDF inputs are treated.

    Attributes:
        force_ocr: Replace an earlier OCR layer, and add the text of the figures on pages that have text.
        password: The password of encrypted inputs.
        invalidate_signatures: Accept a signed PDF.
    """

    force_ocr: bool = False
    password: str | None = None
    invalidate_signatures: bool = False


class RecognizedDocument(NamedTuple):
    """An input file and the pages of it that the output is to hold.

    Attributes:
        source: The path or bytes of the PDF or image.
        name: What error messages call it.
        pages: The pages that get a text layer.
        unchanged_page_numbers: Pages of a PDF, from 1, that are copied as they are.
    """

    source: FileSource
    name: str
    pages: Sequence[Page]
    unchanged_page_numbers: Collection[int] = ()


def write_searchable_pdf(
    file: BinaryIO, documents: Sequence[RecognizedDocument], options: PdfOptions | None = None
) -> None:
    """Write `documents` to `file` as one searchable PDF. Raises `ImageError`."""
    with SearchablePdfBuilder(options or PdfOptions(), combines_inputs=len(documents) > 1) as builder:
        for document in documents:
            builder.add_document(document)
        builder.save(file)


def write_text_only_pdf(file: BinaryIO, page: Page, size: tuple[float, float]) -> None:
    """Write a page of `size` points that has only the invisible text, for another program to lay over its image."""
    with pikepdf.new() as pdf:
        pdf_page = pdf.add_blank_page()
        pdf_page.obj.MediaBox = [0, 0, *size]
        font = InvisibleFont(pdf)
        # OCRmyPDF copies only a font that is named /F1.
        _add_text_layer(pdf, pdf_page, page, _select_lines(page, []), font, font_prefix="/F")
        font.embed()
        pdf_page.obj.Rotate = 0
        pdf_page.contents_coalesce()
        pdf.save(file)


def check_pdf(source: FileSource, name: str, options: PdfOptions) -> None:
    """Raise `ImageError` if text cannot be added to the PDF `source`. Call it before spending time on OCR."""
    with translate_pdf_errors(name), open_pdf(source, name, options.password) as pdf:
        _require_unsigned(pdf, name, options)


def needs_text_layer(content: PageContent, force_ocr: bool) -> bool:
    """Whether to add text to a PDF's page, given the `content` that it has without `force_ocr`."""
    if force_ocr:
        return True
    if content.has_ocr_layer:
        return False
    ocr_area = sum((right - left) * (bottom - top) for left, top, right, bottom in content.ocr_regions)
    return not content.lines or ocr_area >= _MIN_SCANNED_FRACTION * content.size[0] * content.size[1]


class SearchablePdfBuilder(contextlib.ExitStack):
    """`write_searchable_pdf` in steps, for a caller that continues after a document fails. Use it in `with`.

    A single PDF, with all of its pages, is changed in place, so that everything else in it survives. Otherwise, as
    always if `combines_inputs`, the pages are copied to a new PDF.
    """

    def __init__(self, options: PdfOptions, combines_inputs: bool) -> None:
        super().__init__()
        self._options, self._combines_inputs = options, combines_inputs
        self._original: tuple[pikepdf.Pdf, str] | None = None
        self._combined = self.enter_context(CombinedPdf())
        self._combined_font = InvisibleFont(self._combined.pdf)

    def add_document(self, document: RecognizedDocument) -> None:
        """Add the document's pages, or raise `ImageError` and add none."""
        opened = Document(document.source, name=document.name, password=self._options.password)
        numbers = sorted({*(page.number for page in document.pages), *document.unchanged_page_numbers})
        if numbers and numbers[-1] > len(opened):
            raise ImageError(f"{document.name}: has no page {numbers[-1]}; it changed while it was being read")
        page_count = len(self._combined.pdf.pages)
        try:
            with translate_pdf_errors(document.name):
                if opened.is_pdf:
                    self._add_pdf(document, opened, numbers)
                else:
                    self._add_images(document)
        except ImageError:
            del self._combined.pdf.pages[page_count:]
            raise

    def save(self, file: BinaryIO) -> None:
        if self._original:
            pdf, name = self._original
            with translate_pdf_errors(name):
                save_original(pdf, file)
        else:
            self._combined_font.embed()
            self._combined.save(file)

    def _add_images(self, document: RecognizedDocument) -> None:
        frames = Frames(document.source, name=document.name)
        for page in document.pages:
            size = compute_page_size(frames, page.number - 1, (page.width, page.height))
            pdf_page = self._combined.add_image_page(encode_frame(frames, page.number - 1), size)
            _add_text_layer(self._combined.pdf, pdf_page, page, _select_lines(page, []), self._combined_font)

    def _add_pdf(self, document: RecognizedDocument, opened: Document, numbers: list[int]) -> None:
        with contextlib.ExitStack() as stack:
            pdf = stack.enter_context(open_pdf(document.source, document.name, self._options.password))
            _require_unsigned(pdf, document.name, self._options)
            if len(pdf.pages) != len(opened):
                raise ImageError(f"{document.name}: the PDF's page tree is damaged, and text cannot be added to it")
            font = InvisibleFont(pdf)
            for page in document.pages:
                content = opened.load_content(page.number - 1)
                if not needs_text_layer(content, self._options.force_ocr):
                    continue
                pdf_page = pdf.pages[page.number - 1]
                if content.has_ocr_layer:
                    _remove_marked_layer(pdf_page)
                    remove_invisible_text(pdf, pdf_page)
                visible_boxes = [_compute_box(line, content.size) for line in content.lines]
                _add_text_layer(pdf, pdf_page, page, _select_lines(page, visible_boxes), font)
            font.embed()
            if self._combines_inputs or len(numbers) < len(pdf.pages):
                self._combined.add_pdf_pages(pdf, [number - 1 for number in numbers], self._options.password)
            else:
                self._original = pdf, document.name
                self.enter_context(stack.pop_all())


def _require_unsigned(pdf: pikepdf.Pdf, name: str, options: PdfOptions) -> None:
    if not options.invalidate_signatures and is_signed(pdf):
        raise ImageError(
            f"{name}: the PDF is digitally signed, and adding text would invalidate the signature; "
            "the option invalidate_signatures (--invalidate-signatures) does so anyway"
        )


def _compute_box(line: Line, page_size: tuple[int, int]) -> np.ndarray:
    """Return the line's left, top, right and bottom, as fractions of the page."""
    points = np.divide(line.points, page_size)
    return np.concatenate([points.min(axis=0), points.max(axis=0)])


def _select_lines(page: Page, visible_boxes: list[np.ndarray]) -> list[Line]:
    """Return the recognized lines that would not duplicate the PDF's visible text."""
    boxes = np.reshape(visible_boxes, (-1, 4))

    def is_covered(line: Line) -> bool:
        box = _compute_box(line, (page.width, page.height))
        overlaps = np.minimum(boxes[:, 2:], box[2:]) - np.maximum(boxes[:, :2], box[:2])
        return overlaps.clip(0).prod(axis=1).sum() > _MAX_COVERED_FRACTION * np.prod(box[2:] - box[:2])

    lines = [line for line in page.lines if line.source == "ocr" and line.text.strip()]
    return [line for line in lines if not is_covered(line)] if visible_boxes else lines


def _add_text_layer(
    pdf: pikepdf.Pdf,
    pdf_page: pikepdf.Page,
    page: Page,
    lines: list[Line],
    font: InvisibleFont,
    font_prefix: str = "/Ocr",
) -> None:
    """Add `lines`, in the pixels of `page`, and rotate the page so that its text is upright.

    The layer comes first in the content, where no state that the original leaves behind can affect it.
    """
    if not lines:
        return
    resources = pdf_page.obj.Resources = _copy_dictionary(pdf_page.obj.get(Name.Resources))  # pages may share them
    fonts = resources.Font = _copy_dictionary(resources.get(Name.Font))
    font_name = next(name for index in itertools.count(1) if (name := f"{font_prefix}{index}") not in fonts)
    fonts[font_name] = font.reference
    matrix = " ".join(f"{value:.6f}" for value in _compute_pixel_matrix(pdf_page, page))
    operators = f"q {matrix} cm\n{build_text_operators(lines, font, font_name)}Q\n"
    layer = make_compressed_stream(pdf, operators.encode())
    layer[_LAYER_FONT_KEY] = Name(font_name)
    pdf_page.obj.Contents = [layer, *_list_content_streams(pdf_page)]
    if text_rotation := compute_page_rotation(page.lines):
        pdf_page.obj.Rotate = (_get_rotation(pdf_page) - text_rotation) % 360


def _remove_marked_layer(pdf_page: pikepdf.Page) -> None:
    streams = list(_list_content_streams(pdf_page))
    if streams and _LAYER_FONT_KEY in streams[0]:
        pdf_page.obj.Contents = streams[1:]
        resources = pdf_page.obj.Resources = _copy_dictionary(pdf_page.obj.get(Name.Resources))
        fonts = resources.Font = _copy_dictionary(resources.get(Name.Font))
        with contextlib.suppress(KeyError):
            del fonts[str(streams[0][_LAYER_FONT_KEY])]


def _list_content_streams(pdf_page: pikepdf.Page) -> Iterator[pikepdf.Stream]:
    contents = pdf_page.obj.get(Name.Contents)
    items = contents if isinstance(contents, pikepdf.Array) else [contents]
    return (item for item in items if isinstance(item, pikepdf.Stream))


def _copy_dictionary(value: object) -> Dictionary:
    return Dictionary(dict(value.items())) if isinstance(value, Dictionary) else Dictionary()


def _get_rotation(pdf_page: pikepdf.Page) -> int:
    rotation = pdf_page.obj.get(Name.Rotate)
    return int(rotation / 90) % 4 * 90 if isinstance(rotation, int | Decimal) else 0


def _compute_pixel_matrix(pdf_page: pikepdf.Page, page: Page) -> list[float]:
    """Return the PDF matrix from the pixels of the displayed page to its user space."""
    left, bottom, right, top = get_visible_box(pdf_page)
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    top_left, top_right, _, bottom_left = np.roll(corners, _get_rotation(pdf_page) // 90, axis=0)
    return [*(top_right - top_left) / page.width, *(bottom_left - top_left) / page.height, *top_left]
