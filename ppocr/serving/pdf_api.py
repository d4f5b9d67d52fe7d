"""The API for searchable PDFs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import IO, Annotated

from fastapi import APIRouter, File, Request, Response
from pydantic import Field

from ppocr.document.sources.document import PageReference
from ppocr.document.types import Page
from ppocr.document.writers.searchable import (
    PdfOptions,
    RecognizedDocument,
    check_pdf,
    needs_text_layer,
    write_searchable_pdf,
)
from ppocr.errors import InputError
from ppocr.serving.documents import build_file_response, describe_content, load_records, parse_records
from ppocr.serving.forms import ERROR_RESPONSES, FormFile, Unset
from ppocr.serving.page_api import DocumentForm, require_results
from ppocr.serving.page_service import PageService, ReadPage, UploadedPage

router = APIRouter(tags=["reading"])


class PdfForm(DocumentForm):
    text: FormFile | Unset = Field(None, description="A JSON response of /v1/pages, perhaps corrected; replaces OCR")
    invalidate_signatures: bool = Field(False, description="Accept a signed PDF, whose signature becomes invalid")


def _load_corrected_pages(file: IO[bytes], uploaded_pages: Sequence[UploadedPage]) -> list[Page]:
    """Only the `lines` of a record are required, so a client may add and delete lines without updating `blocks`."""
    records = load_records(file, "text")
    if len(records) != len(uploaded_pages):
        raise InputError(f"text: has {len(records)} pages, and the files have {len(uploaded_pages)}")
    for record, uploaded in zip(records, uploaded_pages, strict=True):
        if "width" not in record or "height" not in record:
            record["width"], record["height"] = uploaded.open_document().get_size(uploaded.number - 1)
        record["blocks"] = None
    pages = parse_records(records, "text")
    return [replace(page, number=uploaded.number) for page, uploaded in zip(pages, uploaded_pages, strict=True)]


@router.post(
    "/v1/pdf",
    summary="Make one searchable PDF of images and PDFs",
    response_class=Response,
    responses={200: {"content": describe_content("pdf"), "description": "Every page was read"}, **ERROR_RESPONSES},
)
async def create_pdf(request: Request, form: Annotated[PdfForm, File()]) -> Response:
    service: PageService = request.app.state.page_service
    options = form.build_options()
    uploaded_pages = await form.list_pages(service)
    files = [list(group) for _, group in groupby(uploaded_pages, lambda uploaded: uploaded.file_index)]
    pdf_options = PdfOptions(form.force_ocr or bool(form.text), form.password or None, form.invalidate_signatures)

    def check_files() -> list[bytes]:
        """Return each file's bytes, or raise its `ImageError` before any OCR."""
        sources = []
        for first_page, *_ in files:
            document = first_page.open_document()
            assert isinstance(document.source, bytes)
            if document.is_pdf:
                check_pdf(document.source, document.name, pdf_options)
            sources.append(document.source)
        return sources

    def read_if_needed(reference: PageReference, read_page: ReadPage) -> Page | None:
        is_pdf = reference.dpi is not None
        if is_pdf and not form.force_ocr and not needs_text_layer(reference.load_content(), force_ocr=False):
            return None
        page, _ = read_page(reference)
        return page

    sources = await service.run_task(check_files)
    pages: Sequence[Page | None]
    if form.text:
        pages = await service.run_task(partial(_load_corrected_pages, form.text.file, uploaded_pages))
    else:
        pages = require_results(await service.process_pages(uploaded_pages, read_if_needed, options, form.force_ocr))
    remaining_pages = iter(pages)
    documents = []
    for source, file_pages in zip(sources, files, strict=True):
        by_number = {uploaded.number: next(remaining_pages) for uploaded in file_pages}
        new_pages = [page for page in by_number.values() if page]
        unchanged_numbers = [number for number, page in by_number.items() if not page]
        documents.append(RecognizedDocument(source, file_pages[0].name, new_pages, unchanged_numbers))
    write_pdf = partial(write_searchable_pdf, documents=documents, options=pdf_options)
    return await service.run_task(partial(build_file_response, "pdf", write_pdf))
