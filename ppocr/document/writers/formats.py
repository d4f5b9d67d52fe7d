"""The output formats of `ppocr read`, behind one streaming interface. Each imports its libraries when it is used."""

import json
import os
from collections.abc import Collection
from typing import TYPE_CHECKING, Any, BinaryIO, ClassVar, NamedTuple

from ppocr.document.types import Page
from ppocr.errors import ImageError
from ppocr.imaging.decode import format_source_name

if TYPE_CHECKING:
    from ppocr.document.writers.spreadsheet import TableWriter


class WriterOptions(NamedTuple):
    """`combines_inputs` says that the file is to hold several inputs. The rest are options of `ppocr read`."""

    combines_inputs: bool = False
    characters: bool = False
    force_ocr: bool = False
    password: str | None = None
    invalidate_signatures: bool = False


class InputSource(NamedTuple):
    """An input whose pages have been added, for a format that embeds it.

    Attributes:
        source: Its path or bytes.
        name: What error messages call it.
        unread_numbers: The selected pages that were skipped or failed.
        is_changed: Whether the file was changed or deleted after it was opened.
    """

    source: str | os.PathLike[str] | bytes
    name: str
    unread_numbers: Collection[int]
    is_changed: bool


class Writer:
    """Writes pages to `file` in order. After an input's pages call `end_input`; at the end, `finish` and `close`.

    Attributes:
        page_count: The number of pages that have been written.
    """

    suffix: ClassVar[str]
    is_binary: ClassVar[bool] = False

    def __init__(self, file: BinaryIO, options: WriterOptions) -> None:
        self._file, self._options = file, options
        self._starts_input = True
        self.page_count = 0
        self._write_header()

    def add_page(self, page: Page, resolution: tuple[float, float] | None = None) -> None:
        """`resolution` is the horizontal and vertical dpi of the page's pixels, if known."""
        self._write_page(page, resolution)
        self._starts_input = False
        self.page_count += 1
        self._file.flush()

    def add_error(self, path: str, page_number: int | None, message: str) -> None:
        """Record a file, or one page of it, that could not be read, if the format can."""

    def end_input(self, item: InputSource) -> None:
        """Raises `ImageError` if the format embeds inputs, and cannot embed this one."""
        self._starts_input = True

    def finish(self) -> None:
        """Complete the file."""

    def close(self) -> None:
        """Release resources, whether or not the file was completed."""

    def _write_header(self) -> None:
        pass

    def _write_page(self, page: Page, resolution: tuple[float, float] | None) -> None:
        raise NotImplementedError

    def _write_text(self, text: str) -> None:
        self._file.write(text.encode(errors="backslashreplace"))


class TextWriter(Writer):
    """A form feed separates the pages of an input. Several inputs get headers like those of `head`."""

    suffix = ".txt"

    def _write_page(self, page: Page, resolution: tuple[float, float] | None) -> None:
        if not self._starts_input:
            self._write_text("\f")
        elif self._options.combines_inputs:
            separator = "\n" if self.page_count else ""
            self._write_text(f"{separator}==> {format_source_name(page.path)} <==\n")
        if page.lines:
            self._write_text(page.text + "\n")


class JsonLinesWriter(Writer):
    suffix = ".jsonl"

    def add_error(self, path: str, page_number: int | None, message: str) -> None:
        self._write_record({"path": path, **({"page": page_number} if page_number else {}), "error": message})
        self._file.flush()

    def _write_page(self, page: Page, resolution: tuple[float, float] | None) -> None:
        self._write_record({"path": page.path, **page.to_dict(self._options.characters)})

    def _write_record(self, record: dict[str, Any]) -> None:
        self._write_text(json.dumps(record, ensure_ascii=False) + "\n")


class JsonWriter(JsonLinesWriter):
    """An array of the records of JSON Lines."""

    suffix = ".json"

    def finish(self) -> None:
        self._write_text("\n]\n")

    def _write_header(self) -> None:
        self._write_text("[")
        self._separator = "\n"

    def _write_record(self, record: dict[str, Any]) -> None:
        self._write_text(self._separator + json.dumps(record, ensure_ascii=False))
        self._separator = ",\n"


class HocrWriter(Writer):
    suffix = ".hocr"

    def finish(self) -> None:
        self._write_text(self._hocr.FOOTER)

    def _write_header(self) -> None:
        from ppocr.document.writers import hocr

        self._hocr = hocr
        self._write_text(hocr.HEADER)

    def _write_page(self, page: Page, resolution: tuple[float, float] | None) -> None:
        self._write_text(self._hocr.render_page(page, self.page_count, resolution))


class MarkdownAdapter(Writer):
    suffix = ".md"

    def finish(self) -> None:
        self._writer.close()

    def _write_header(self) -> None:
        from ppocr.document.writers.markdown import MarkdownWriter

        self._writer = MarkdownWriter(self._file)

    def _write_page(self, page: Page, resolution: tuple[float, float] | None) -> None:
        if self._starts_input and self._options.combines_inputs:
            self._writer.add_comment(format_source_name(page.path))
        self._writer.add_page(page)


class TableAdapter(Writer):
    """The formats that hold only tables."""

    _writer: "TableWriter"

    @property
    def table_count(self) -> int:
        return self._writer.table_count

    def finish(self) -> None:
        self._writer.close()

    def _write_page(self, page: Page, resolution: tuple[float, float] | None) -> None:
        self._writer.add_page(page)


class CsvAdapter(TableAdapter):
    suffix = ".csv"

    def _write_header(self) -> None:
        from ppocr.document.writers.spreadsheet import CsvWriter

        self._writer = CsvWriter(self._file)


class XlsxAdapter(TableAdapter):
    suffix = ".xlsx"
    is_binary = True

    def _write_header(self) -> None:
        from ppocr.document.writers.spreadsheet import XlsxWriter

        self._writer = XlsxWriter(self._file)


class PdfWriter(Writer):
    """An input's pages are added together, by `end_input`."""

    suffix = ".pdf"
    is_binary = True
    _pages: list[Page]

    def add_page(self, page: Page, resolution: tuple[float, float] | None = None) -> None:
        self._pages.append(page)

    def end_input(self, item: InputSource) -> None:
        from ppocr.document.writers.searchable import RecognizedDocument

        pages, self._pages = self._pages, []
        if item.is_changed:
            raise ImageError(f"{item.name}: was changed or deleted while it was being read")
        self._builder.add_document(RecognizedDocument(item.source, item.name, pages, item.unread_numbers))
        self.page_count += len(pages) + len(item.unread_numbers)

    def finish(self) -> None:
        if self.page_count:
            self._builder.save(self._file)

    def close(self) -> None:
        self._builder.close()

    def _write_header(self) -> None:
        from ppocr.document.writers.searchable import PdfOptions, SearchablePdfBuilder

        options = PdfOptions(self._options.force_ocr, self._options.password, self._options.invalidate_signatures)
        self._builder = SearchablePdfBuilder(options, self._options.combines_inputs)
        self._pages = []


WRITERS: dict[str, type[Writer]] = {
    "text": TextWriter,
    "markdown": MarkdownAdapter,
    "json": JsonWriter,
    "jsonl": JsonLinesWriter,
    "csv": CsvAdapter,
    "xlsx": XlsxAdapter,
    "hocr": HocrWriter,
    "pdf": PdfWriter,
}
