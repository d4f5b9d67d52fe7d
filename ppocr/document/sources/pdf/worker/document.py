"""An open PDF, whose public methods are the requests that the worker serves."""

import contextlib
import ctypes
import struct
from collections.abc import Iterator, Sequence
from itertools import repeat

import pypdfium2 as pdfium
import pypdfium2.raw as pdfium_c

from ppocr.document.sources.pdf.records import IMAGE, TEXT, PageGeometry, PageRecords, PdfError, TextRecords
from ppocr.document.sources.pdf.worker.calls import bind_function, get_address, map_function
from ppocr.document.sources.pdf.worker.objects import ObjectTree
from ppocr.document.sources.pdf.worker.structure import DocumentStructure
from ppocr.document.sources.pdf.worker.text import read_text

MAX_IMAGE_PIXELS = 110_000_000  # above a 108-megapixel photo
_BILEVEL_FILTERS = {b"CCITTFaxDecode", b"JBIG2Decode"}  # these images take one bit a pixel, and are exempt
_PAGES_PER_OPENING = 32  # PDFium keeps every object that it has parsed until the document is closed
_DISPLACEMENT = 100_000  # units; off any page
_WHITE = 0xFFFFFFFF
_TEXT_ANNOTATIONS = {
    pdfium_c.FPDF_ANNOT_WIDGET,
    pdfium_c.FPDF_ANNOT_FREETEXT,
    pdfium_c.FPDF_ANNOT_STAMP,
    pdfium_c.FPDF_ANNOT_WATERMARK,
    pdfium_c.FPDF_ANNOT_INK,
    pdfium_c.FPDF_ANNOT_SQUARE,  # can cover text
}


class OpenDocument:
    """A PDF, with its most recently used page loaded. `source` is an absolute path or the file's bytes."""

    def __init__(self, source: str | bytes, password: str | None) -> None:
        self._source, self._password = source, password
        self._open_document()
        self._page_count = len(self._pdf)
        self._structure = DocumentStructure(source, password, self._page_count)

    def close(self) -> None:
        self._pdf.close()

    def count_pages(self) -> int:
        return self._page_count

    def measure_page(self, index: int) -> PageGeometry:
        self._load_page(index)
        return self._geometry

    def extract_page(self, index: int) -> PageRecords:
        self._load_page(index)
        objects = self._tree.read_objects(self._structure.has_layers, self._structure.has_patterns(index))
        return PageRecords(self._geometry, objects, self._tree.read_paths(objects), self.extract_text(index, []))

    def extract_text(self, index: int, omitted_objects: Sequence[int]) -> TextRecords:
        page = self._load_page(index)
        with self._omit_objects(omitted_objects), self._displace_objects(omitted_objects):
            return read_text(get_address(page.raw), self._tree.select_handles(TEXT))

    def render_page(
        self, index: int, size: tuple[int, int], box: tuple[int, int, int, int], omitted_objects: Sequence[int]
    ) -> bytearray:
        """Return the BGR pixels inside `box` of the page scaled to `size`, without the objects at those indices."""
        page = self._load_page(index)
        self._check_image_sizes()
        left, top, right, bottom = box
        width, height = right - left, bottom - top
        pixels = bytearray(3 * width * height)
        buffer = (ctypes.c_ubyte * len(pixels)).from_buffer(pixels)
        bitmap = pdfium_c.FPDFBitmap_CreateEx(width, height, pdfium_c.FPDFBitmap_BGR, buffer, 3 * width)
        pdfium_c.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, _WHITE)
        arguments = bitmap, page, -left, -top, *size, 0, pdfium_c.FPDF_ANNOT
        with self._omit_objects(omitted_objects):
            pdfium_c.FPDF_RenderPageBitmap(*arguments)
        pdfium_c.FPDF_FFLDraw(self._pdf.formenv, *arguments)
        pdfium_c.FPDFBitmap_Destroy(bitmap)
        return pixels

    def check_images(self, index: int) -> None:
        """Raise `PdfError` if one of the page's images cannot be decoded, which PDFium renders as nothing."""
        self._load_page(index)
        images = self._tree.select_handles(IMAGE)
        for image in images:
            bitmap = bind_function("FPDFImageObj_GetBitmap")(image)
            if not bitmap:
                raise PdfError("an embedded image is damaged, or too large to decode")
            bind_function("FPDFBitmap_Destroy")(bitmap)
        stream_lengths = map_function("FPDFImageObj_GetImageDataRaw", images, repeat(0), repeat(0))
        self._structure.check_images(index, set(stream_lengths))

    def _open_document(self) -> None:
        try:
            self._pdf = pdfium.PdfDocument(self._source, self._password)
        except FileNotFoundError as error:
            raise PdfError("No such file or directory") from error
        except pdfium.PdfiumError as error:
            raise PdfError(self._describe_open_error(error.err_code)) from error
        # `init_forms` skips a document without /AcroForm, but pages that were copied from a form still have fields.
        config = pdfium_c.FPDF_FORMFILLINFO(version=2)
        self._pdf.formenv = pdfium.PdfFormEnv(pdfium_c.FPDFDOC_InitFormFillEnvironment(self._pdf, config), config)
        self._page: pdfium.PdfPage | None = None
        self._page_index = -1
        self._loaded_page_count = 0

    def _describe_open_error(self, code: int | None) -> str:
        if code == pdfium_c.FPDF_ERR_PASSWORD:
            if self._password:
                return "the PDF is encrypted, and the password is incorrect"
            return "the PDF is encrypted; give its password (--password)"
        if code == pdfium_c.FPDF_ERR_SECURITY:
            return "the PDF is encrypted with an unsupported security handler"
        return "the PDF is truncated or damaged, or has no pages"

    def _load_page(self, index: int) -> pdfium.PdfPage:
        if self._page is not None:
            if index == self._page_index:
                return self._page
            self._page.close()
            self._page = None
        if self._loaded_page_count >= _PAGES_PER_OPENING:
            self._pdf.close()
            self._open_document()
        if index >= self._page_count:
            raise PdfError("the file changed while it was being read")
        self._loaded_page_count += 1
        try:
            page = self._pdf[index]
            self._geometry = PageGeometry(page.get_bbox(), page.get_rotation(), self._structure.get_user_unit(index))
            if _flatten_annotations(page):
                page.close()
                page = self._pdf[index]
        except pdfium.PdfiumError as error:
            raise PdfError(f"the page is damaged ({error})") from error
        self._tree = ObjectTree(get_address(page.raw))
        self._structure.check_contents(index, is_empty=not self._tree.handles)
        if self._tree.has_empty_form:
            self._structure.check_forms(index)
        self._page, self._page_index = page, index
        return page

    @contextlib.contextmanager
    def _omit_objects(self, object_indices: Sequence[int]) -> Iterator[None]:
        handles = [self._tree.handles[index] for index in object_indices]
        map_function("FPDFPageObj_SetIsActive", handles, repeat(False))
        try:
            yield
        finally:
            map_function("FPDFPageObj_SetIsActive", handles, repeat(True))

    @contextlib.contextmanager
    def _displace_objects(self, object_indices: Sequence[int]) -> Iterator[None]:
        """PDFium extracts no text from an object that repeats an earlier one in place, even an inactive one."""
        handles = [ctypes.cast(self._tree.handles[index], pdfium_c.FPDF_PAGEOBJECT) for index in object_indices]
        matrices = [pdfium_c.FS_MATRIX() for _ in handles]
        for handle, matrix in zip(handles, matrices, strict=True):
            pdfium_c.FPDFPageObj_GetMatrix(handle, matrix)
            pdfium_c.FPDFPageObj_Transform(handle, 1, 0, 0, 1, _DISPLACEMENT, _DISPLACEMENT)
        try:
            yield
        finally:
            for handle, matrix in zip(handles, matrices, strict=True):
                pdfium_c.FPDFPageObj_SetMatrix(handle, matrix)

    def _check_image_sizes(self) -> None:
        sizes = struct.iter_unpack("2I", self._tree.read_image_sizes())
        for image, (width, height) in zip(self._tree.select_handles(IMAGE), sizes, strict=True):
            if width * height > MAX_IMAGE_PIXELS and _get_last_filter(image) not in _BILEVEL_FILTERS:
                raise PdfError(
                    f"an embedded image of {width}x{height} is more than the limit of {MAX_IMAGE_PIXELS:,} pixels"
                )


def _get_last_filter(image: int) -> bytes:
    name = ctypes.create_string_buffer(32)
    last_index = bind_function("FPDFImageObj_GetImageFilterCount")(image) - 1
    bind_function("FPDFImageObj_GetImageFilter")(image, last_index, name, len(name))
    return name.value


def _flatten_annotations(page: pdfium.PdfPage) -> bool:
    """Move form fields and other annotations into the page's content, in memory, so that their text is extracted.

    Returns:
        Whether the page changed, and must be loaded again.
    """
    has_text = False
    for index in range(pdfium_c.FPDFPage_GetAnnotCount(page)):
        annotation = pdfium_c.FPDFPage_GetAnnot(page, index)
        has_text |= pdfium_c.FPDFAnnot_GetSubtype(annotation) in _TEXT_ANNOTATIONS
        if pdfium_c.FPDFAnnot_GetFlags(annotation) & pdfium_c.FPDF_ANNOT_FLAG_NOVIEW:  # flattening ignores this flag
            pdfium_c.FPDFAnnot_SetFlags(annotation, pdfium_c.FPDF_ANNOT_FLAG_HIDDEN)
        pdfium_c.FPDFPage_CloseAnnot(annotation)
    if not has_text:
        return False
    box = page.get_bbox()
    page.set_mediabox(*box)  # flattening replaces inherited boxes with US Letter
    page.set_cropbox(*box)
    return pdfium_c.FPDFPage_Flatten(page, pdfium_c.FLAT_NORMALDISPLAY) == pdfium_c.FLATTEN_SUCCESS
