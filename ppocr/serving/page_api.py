"""The API for whole images and PDFs: their content as JSON, Markdown, CSV or XLSX, or a searchable PDF."""

import base64
from functools import partial
from typing import Annotated, Any, Literal, cast

import cv2
import numpy as np
from fastapi import APIRouter, File, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from ppocr.document.sources.document import MAX_DPI, MIN_DPI, PageReference
from ppocr.document.sources.ranges import PageRanges
from ppocr.document.types import Page
from ppocr.errors import ImageError, InputError
from ppocr.serving.documents import (
    DocumentFormat,
    build_document_response,
    describe_content,
    load_records,
    parse_records,
)
from ppocr.serving.errors import TooManyPagesError
from ppocr.serving.forms import ERROR_RESPONSES, DecodingForm, FormFile, Unset, build_json_response, declare_optional
from ppocr.serving.page_schema import PagesResponse
from ppocr.serving.page_service import PageService, ReadPage, UploadedPage

_MAX_PREVIEW_COUNT = 16  # in one response
_MAX_JPEG_SIDE = 65_500
_DOCUMENT_CONTENT = describe_content("markdown", "csv", "xlsx")

router = APIRouter(tags=["reading"])


class DocumentForm(DecodingForm):
    files: list[FormFile] = Field(min_length=1, description="Images, TIFFs and PDFs")
    pages: str = Field("", max_length=200, description="The pages to read of each file, as in 1-3,7,10-; default: all")
    dpi: Annotated[float, Field(ge=MIN_DPI, le=MAX_DPI)] | Unset = declare_optional("The resolution of a PDF's pages")
    force_ocr: bool = Field(False, description="Ignore a PDF's own text, and read its rendered pages")
    password: str = Field(
        "", max_length=1000, description="The password of encrypted PDFs", json_schema_extra={"format": "password"}
    )

    async def list_pages(self, service: PageService) -> list[UploadedPage]:
        try:
            page_numbers = PageRanges.parse(self.pages) if self.pages else None
        except ValueError as error:
            raise InputError(f"pages: {error}") from error
        return await service.list_pages(self.get_uploads(), page_numbers, self.dpi, self.password or None)


class PagesForm(DocumentForm):
    format: Literal["json", DocumentFormat] = Field("json", description="csv and xlsx hold only the tables")
    characters: bool = Field(False, description="Add each character's score and corners to the JSON")
    pictures: bool = Field(
        False, description=f"Add each decoded page to the JSON, for up to {_MAX_PREVIEW_COUNT} pages"
    )


class ConvertForm(BaseModel):
    model_config = ConfigDict(extra="forbid")
    files: list[FormFile] = Field(min_length=1, max_length=1, description="A JSON response of /v1/pages")
    format: DocumentFormat = Field("markdown", description="csv and xlsx hold only the tables")


def _encode_data_url(image: np.ndarray) -> str:
    if max(image.shape) > _MAX_JPEG_SIDE:
        subtype, options = "png", []
    else:  # without chroma subsampling, which blurs colored text
        full_chroma = [cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444]
        subtype, options = "jpeg", [cv2.IMWRITE_JPEG_QUALITY, 90, *full_chroma]
    _, data = cv2.imencode(f".{subtype}", image, options)
    return f"data:image/{subtype};base64,{base64.b64encode(data).decode()}"


def _read_page(reference: PageReference, read_page: ReadPage) -> Page:
    page, _ = read_page(reference)
    return page


def _build_record(form: PagesForm, reference: PageReference, read_page: ReadPage) -> dict[str, Any]:
    page, content = read_page(reference)
    record = page.to_dict(form.characters)
    for line_record in record["lines"]:
        line_record.setdefault("vertical", False)
    if form.pictures:
        record["picture"] = _encode_data_url(content.image)
    return record


def require_results[T](results: list[T | ImageError]) -> list[T]:
    """Return `results`, or raise the first error, since a document has no way to report a missing page."""
    for result in results:
        if isinstance(result, ImageError):
            raise result
    return cast(list[T], results)


@router.post(
    "/v1/pages",
    summary="Read whole images and PDFs",
    responses={
        200: {
            "model": PagesResponse,
            "content": _DOCUMENT_CONTENT,
            "description": "At least one page was read; for a format other than json, every page",
        },
        **ERROR_RESPONSES,
    },
)
async def read_pages(request: Request, form: Annotated[PagesForm, File()]) -> Response:
    service: PageService = request.app.state.page_service
    options = form.build_options()
    uploaded_pages = await form.list_pages(service)
    if form.format != "json":
        for uploaded in uploaded_pages:
            if not uploaded.page_count:
                uploaded.open_document()  # raises the file's error before any OCR
        pages = require_results(await service.process_pages(uploaded_pages, _read_page, options, form.force_ocr))
        return await service.run_task(partial(build_document_response, pages, form.format))
    if form.pictures and len(uploaded_pages) > _MAX_PREVIEW_COUNT:
        raise TooManyPagesError(_MAX_PREVIEW_COUNT)
    results = await service.process_pages(uploaded_pages, partial(_build_record, form), options, form.force_ocr)
    records = []
    for uploaded, result in zip(uploaded_pages, results, strict=True):
        position = {"page": uploaded.number, "pages": uploaded.page_count} if uploaded.page_count else {}
        fields = {"error": str(result)} if isinstance(result, ImageError) else result
        records.append({"name": uploaded.name, **position, **fields})
    return build_json_response(records)


@router.post(
    "/v1/convert",
    summary="Convert a corrected JSON response of /v1/pages to Markdown, CSV or XLSX",
    response_class=Response,
    responses={200: {"content": _DOCUMENT_CONTENT, "description": "The converted pages"}, **ERROR_RESPONSES},
)
async def convert_records(request: Request, form: Annotated[ConvertForm, File()]) -> Response:
    def convert_upload() -> Response:
        (upload,) = form.files
        name = upload.filename or "files[0]"
        return build_document_response(parse_records(load_records(upload.file, name), name), form.format)

    return await request.app.state.page_service.run_task(convert_upload)
