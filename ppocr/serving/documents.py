"""Documents that the API returns as files, and the corrected JSON from which it can build them."""

import contextlib
import tempfile
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import IO, Any, BinaryIO, Literal, NamedTuple, cast

import msgspec
from fastapi.responses import StreamingResponse
from starlette.exceptions import HTTPException

from ppocr.document.records import MAX_GRID_SIZE, parse_page_record
from ppocr.document.types import Page
from ppocr.document.writers.formats import WRITERS, InputSource, WriterOptions
from ppocr.errors import InputError
from ppocr.serving.settings import MEGABYTE

DocumentFormat = Literal["markdown", "csv", "xlsx"]

MAX_JSON_MB = 32
_MAX_TOTAL_GRID_SIZE = 2 * MAX_GRID_SIZE  # a few bytes of JSON can describe a huge merged cell
_MAX_IN_MEMORY_BYTES = 8 * MEGABYTE


class FileType(NamedTuple):
    media_type: str
    file_name: str


FILE_TYPES = {
    "markdown": FileType("text/markdown", "document.md"),
    "csv": FileType("text/csv", "tables.csv"),
    "xlsx": FileType("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", "tables.xlsx"),
    "pdf": FileType("application/pdf", "searchable.pdf"),
}


class _Records(msgspec.Struct):
    results: list[dict[str, Any]]


def describe_content(*formats: str) -> dict[str, Any]:
    """Return the OpenAPI `content` of a response in one of `formats`."""
    return {FILE_TYPES[name].media_type: {"schema": {"type": "string", "format": "binary"}} for name in formats}


def load_records(file: IO[bytes], name: str) -> list[dict[str, Any]]:
    """Return the `results` of a JSON response of /v1/pages. Errors call the file `name`."""
    data = file.read(MAX_JSON_MB * MEGABYTE + 1)
    if len(data) > MAX_JSON_MB * MEGABYTE:
        raise HTTPException(413, f"{name} is over the limit of {MAX_JSON_MB} MB; omit `characters` and `picture`")
    try:
        return msgspec.json.decode(data.removeprefix(b"\xef\xbb\xbf"), type=_Records).results
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise InputError(f"{name}: not a response of /v1/pages in UTF-8 JSON ({error})") from None


def parse_records(records: Sequence[dict[str, Any]], name: str) -> list[Page]:
    """Return the pages that `records` describe. Errors call their file `name`."""
    pages = []
    grid_size = 0
    for index, record in enumerate(records):
        if record.get("error") and "width" not in record:
            raise InputError(f"{name}: results[{index}] is an error, not a page; remove it")
        try:
            pages.append(parse_page_record({**record, "path": record.get("name")}))
        except InputError as error:
            raise InputError(f"{name}: results[{index}]: {error}") from None
        grid_size += sum(table.row_count * table.column_count for table in pages[-1].tables)
        if grid_size > _MAX_TOTAL_GRID_SIZE:
            raise HTTPException(413, f"{name}: the tables have more than {_MAX_TOTAL_GRID_SIZE:,} grid positions")
    return pages


def _stream_file(file: IO[bytes]) -> Iterator[bytes]:
    with file:
        file.seek(0)
        while chunk := file.read(MEGABYTE):
            yield chunk


def build_file_response(file_format: str, write_file: Callable[[BinaryIO], object]) -> StreamingResponse:
    """Call `write_file`, which blocks, and return what it wrote as a download."""
    file = tempfile.SpooledTemporaryFile(_MAX_IN_MEMORY_BYTES)  # noqa: SIM115 (closed once it is sent)
    try:
        write_file(cast(BinaryIO, file))
    except BaseException:
        file.close()
        raise
    media_type, file_name = FILE_TYPES[file_format]
    headers = {"Content-Length": str(file.tell()), "Content-Disposition": f'attachment; filename="{file_name}"'}
    return StreamingResponse(_stream_file(file), media_type=media_type, headers=headers)


def build_document_response(pages: Sequence[Page], document_format: DocumentFormat) -> StreamingResponse:
    inputs = [list(group) for _, group in groupby(pages, lambda page: page.path)]

    def write_document(file: BinaryIO) -> None:
        with contextlib.closing(WRITERS[document_format](file, WriterOptions(len(inputs) > 1))) as writer:
            for input_pages in inputs:
                for page in input_pages:
                    writer.add_page(page)
                writer.end_input(InputSource(b"", "", (), is_changed=False))  # these formats embed no input
            writer.finish()

    if document_format != "markdown" and not any(page.tables for page in pages):
        raise InputError("no table was found; the formats json and markdown hold the text")
    return build_file_response(document_format, write_document)
