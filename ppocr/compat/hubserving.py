"""PaddleHub serving's protocol for OCR. It reports most failures in the body, under HTTP 200."""

import base64
import io
import json
from collections.abc import Iterable, Mapping
from functools import partial
from statistics import fmean
from typing import Any, Literal

import numpy as np
from fastapi import APIRouter, Request, Response
from PIL import Image, ImageDraw
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from starlette.exceptions import HTTPException

from ppocr.compat.hub_config import MODULES, describe_unavailable_module
from ppocr.document.layout.order import sort_regions
from ppocr.document.sources.document import Document, PageReference
from ppocr.document.types import Points, to_points
from ppocr.errors import ImageError, InputError
from ppocr.imaging.polygon import to_corners
from ppocr.serving.errors import TooManyImagesError
from ppocr.serving.line_service import LineService
from ppocr.serving.page_service import PageService, ReadPage
from ppocr.serving.protocol import Protocol
from ppocr.serving.uploads import Upload

Status = Literal["000", "101", "111", "112"]

_PATH_PREFIX = "/predict/"
_USAGE = 'send {"images": ["<base64 of an image file>", ...]} with Content-Type: application/json'

router = APIRouter(tags=["hubserving"])


class HubRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    images: list[str] = Field(min_length=1, description="The base64 of each image file")


class HubLine(BaseModel):
    confidence: float = Field(0, description="The mean of the characters' scores; not from ocr_det")
    text: str = Field("", description="Not from ocr_det")
    text_region: list[tuple[int, int]] = Field([], description="Four corners, clockwise; not from ocr_rec")


class HubResponse(BaseModel):
    msg: str
    results: list[list[HubLine]] | Literal[""] = Field(description="A list for each image; from ocr_rec, one for all")
    status: Status = Field(description="000: read; 101: a bad request or image; 111: no such module; 112: not JSON")


def _build_response(
    status: Status, message: str, results: object = "", http_status: int = 200, headers: Mapping[str, str] | None = None
) -> Response:
    body = json.dumps({"msg": message, "results": results, "status": status})
    return Response(body, http_status, headers, "application/json")


def _format_error(error: HTTPException) -> Response:
    return _build_response("101", error.detail, http_status=error.status_code, headers=error.headers)


def _build_example_request() -> dict[str, list[str]]:
    """Return a valid body for Swagger UI, whose own placeholder is not base64."""
    image = Image.new("1", (120, 44), "white")
    ImageDraw.Draw(image).text((12, 4), "Hello", "black", font_size=32)
    file = io.BytesIO()
    image.save(file, "PNG")
    return {"images": [base64.b64encode(file.getvalue()).decode()]}


async def _parse_uploads(request: Request, max_images: int) -> list[Upload]:
    body = b"".join([chunk async for chunk in request.stream()])
    # Millions of tiny JSON values would take many times the body's size once parsed. An image needs at most 2 commas.
    if body.count(b",") > 2 * max_images:
        raise TooManyImagesError(max_images)
    images = HubRequest.model_validate_json(body).images
    return [Upload(f"images[{index}]", image) for index, image in enumerate(images)]


@router.post(
    _PATH_PREFIX + "{module}",
    summary="Read images or line crops, or detect lines, as PaddleHub serving does",
    responses={200: {"model": HubResponse}, "4XX": {"model": HubResponse}, 503: {"model": HubResponse}},
    openapi_extra={
        "parameters": [
            {"name": "module", "in": "path", "required": True, "schema": {"type": "string", "enum": MODULES}}
        ],
        "requestBody": {
            "required": True,
            "content": {
                "application/json": {"schema": HubRequest.model_json_schema(), "example": _build_example_request()}
            },
        },
    },
)
async def predict(request: Request) -> Response:
    module = request.path_params["module"]
    if module not in MODULES:
        return _build_response("111", describe_unavailable_module(module))
    if "json" not in request.headers.get("content-type", "").lower():
        return _build_response("112", _USAGE)
    try:
        uploads = await _parse_uploads(request, request.app.state.limits.max_images)
    except ValidationError as error:
        first_error = error.errors(include_input=False)[0]
        if first_error["type"] == "json_invalid":
            raise HTTPException(400, first_error["msg"]) from None
        location = "".join(f"[{key}]" if isinstance(key, int) else key[:60] for key in first_error["loc"])
        return _build_response("101", f"{location or 'the body'}: {first_error['msg']}; {_USAGE}")
    if module == "ocr_rec":
        results = await _read_crops(request.app.state.line_service, uploads)
    else:
        results = await _read_images(request.app.state.page_service, uploads, module)
    messages = [str(result) for result in results if isinstance(result, InputError)]
    if messages:
        return _build_response("101", "; ".join(messages))
    return _build_response("000", "", [results] if module == "ocr_rec" else results)


def _format_text(text: str, character_scores: Iterable[float]) -> dict[str, Any]:
    """The protocol's `confidence` is the mean character score. For empty text, PaddleHub sends NaN and this sends 0."""
    return {"confidence": round(fmean(character_scores), 4) if text else 0.0, "text": text}


def _format_region(polygon: Points | np.ndarray, page_size: tuple[int, ...]) -> dict[str, Points]:
    return {"text_region": to_points(to_corners(np.asarray(polygon, np.float32)).clip(0, page_size))}


async def _read_crops(service: LineService, uploads: list[Upload]) -> list[Any]:
    records: list[Any] = []
    for result in await service.read(uploads):
        if isinstance(result, ImageError):
            records.append(result)
        else:
            records.append(_format_text(result.text, result.alignment[:, 0].tolist()))
    return records


def _format_image(service: PageService, module: str, reference: PageReference, read_page: ReadPage) -> list[Any]:
    assert isinstance(reference.document, Document)
    page_count = len(reference.document)
    if page_count > 1:
        raise ImageError(f"{reference.path}: holds {page_count} pages; send it to /v1/pages")
    if module == "ocr_det":
        image = reference.load_image()
        regions = sort_regions(service.get_reader().detector.detect(image))
        return [_format_region(region.points, image.shape[1::-1]) for region in regions]
    page, _ = read_page(reference)
    return [
        _format_text(line.text, (span.score for span in line.character_spans))
        | _format_region(line.points, (page.width, page.height))
        for line in page.lines
    ]


async def _read_images(service: PageService, uploads: list[Upload], module: str) -> list[Any]:
    try:
        pages = await service.list_pages(uploads, page_numbers={1})
        return await service.process_pages(pages, partial(_format_image, service, module))
    except InputError as error:  # the model cannot read pages
        return [error]


PROTOCOL = Protocol("hubserving", _PATH_PREFIX, router, _format_error)
