"""The parts of a PDF that PDFium does not report: /UserUnit, layers, patterns, and streams that fail to decode."""

import contextlib
import io
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

import pikepdf

from ppocr.document.sources.pdf.records import PdfError

_MAX_USER_UNIT = 75_000  # as in Acrobat
_FINAL_OPERATORS = (b"ET", b"Q", b"EMC")
_PAINTING_OPERATOR = re.compile(rb"[^(<][)>]\s{0,9}\]?\s{0,9}T[jJ]\b|\sDo\b")  # shows a string or an XObject
_TRUNCATION_WARNING = "input stream is complete but output may still be valid"


class DocumentStructure:
    """A PDF's object graph. If qpdf cannot repair it as PDFium did, every page has the default properties."""

    def __init__(self, source: str | bytes, password: str | None, page_count: int) -> None:
        self._pages: list[pikepdf.Page] = []
        self._intact_forms: set[tuple[int, int]] = set()
        self.has_layers = False
        with contextlib.suppress(pikepdf.PdfError, pikepdf.PasswordError, RuntimeError):
            file = io.BytesIO(source) if isinstance(source, bytes) else source
            self._pdf = pikepdf.open(file, password=password or "")
            self.has_layers = "/OCProperties" in self._pdf.Root
            if len(self._pdf.pages) == page_count:
                self._pages = list(self._pdf.pages)

    def get_user_unit(self, index: int) -> float:
        unit = _get_entry(self._get_page(index), "/UserUnit")
        return float(unit) if isinstance(unit, int | Decimal) and 0 < unit <= _MAX_USER_UNIT else 1.0

    def has_patterns(self, index: int) -> bool:
        return bool(_get_entry(self._get_page(index), "/Resources", "/Pattern"))

    def check_contents(self, index: int, is_empty: bool) -> None:
        """Raise `PdfError` if a content stream is damaged. `is_empty` is whether PDFium found no object in them."""
        contents = _get_entry(self._get_page(index), "/Contents")
        for stream in contents if isinstance(contents, pikepdf.Array) else [contents]:
            if isinstance(stream, pikepdf.Stream):
                data = self._decode_contents(stream)
                if is_empty and (_is_binary(data) or _PAINTING_OPERATOR.search(data)):
                    raise PdfError("the content stream is damaged")

    def check_forms(self, index: int) -> None:
        """Raise `PdfError` if one of the page's form XObjects is damaged."""
        for stream in _iterate_xobjects(self._get_page(index), set()):
            if stream.objgen not in self._intact_forms and stream.get("/Subtype") == "/Form":
                self._decode_contents(stream)
                self._intact_forms.add(stream.objgen)

    def check_images(self, index: int, stream_lengths: set[int]) -> None:
        """Raise `PdfError` if an image is damaged. Pages can share resources, so `stream_lengths` selects its own."""
        for stream in _iterate_xobjects(self._get_page(index), set()):
            if stream.get("/Subtype") == "/Image" and stream.get("/Length") in stream_lengths:
                self._pdf.get_warnings()  # discards earlier ones
                try:
                    stream.get_stream_buffer(pikepdf.StreamDecodeLevel.all)
                except (pikepdf.PdfError, RuntimeError) as error:
                    if self._pdf.get_warnings():  # there is none for a filter that qpdf does not implement
                        raise PdfError("an embedded image is damaged") from error

    def _get_page(self, index: int) -> pikepdf.Object | None:
        return self._pages[index].obj if self._pages else None

    def _decode_contents(self, stream: pikepdf.Object) -> bytes:
        self._pdf.get_warnings()  # discards earlier ones
        try:
            data = stream.read_bytes(pikepdf.StreamDecodeLevel.specialized)
        except (pikepdf.PdfError, RuntimeError) as error:
            raise PdfError("the content stream is damaged") from error
        # Some writers omit the end of the compressed data from a stream that is otherwise complete.
        is_truncated = any(_TRUNCATION_WARNING in warning for warning in self._pdf.get_warnings())
        if is_truncated and data and not data.rstrip().endswith(_FINAL_OPERATORS):
            raise PdfError("the content stream is truncated")
        return data


def _is_binary(data: bytes) -> bool:
    """Whether most of `data` is outside printable ASCII, as no sequence of operators is."""
    return 2 * len(data.translate(None, bytes(range(0x20, 0x7F)) + b"\0\t\r\n")) > len(data)


def _get_entry(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, pikepdf.Dictionary | pikepdf.Stream) else None
    return value


def _iterate_xobjects(container: pikepdf.Object | None, visited: set[tuple[int, int]]) -> Iterator[pikepdf.Stream]:
    xobjects = _get_entry(container, "/Resources", "/XObject")
    if isinstance(xobjects, pikepdf.Dictionary):
        for _, stream in xobjects.items():
            if isinstance(stream, pikepdf.Stream) and stream.objgen not in visited:
                visited.add(stream.objgen)
                yield stream
                yield from _iterate_xobjects(stream, visited)
