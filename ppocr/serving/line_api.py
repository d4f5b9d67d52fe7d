"""The API for line crops: one result or error for each file."""

import dataclasses
from typing import Annotated

from fastapi import APIRouter, File, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from ppocr.errors import ImageError
from ppocr.serving.forms import (
    ERROR_RESPONSES,
    DecodingForm,
    FileError,
    FormFile,
    Unset,
    build_json_response,
    declare_optional,
)
from ppocr.serving.line_service import LineService
from ppocr.text.options import DecodeOptions

router = APIRouter(tags=["reading"])


class ReadForm(DecodingForm):
    """The limits are lower than the library's, since one client's search runs on threads that all clients share."""

    files: list[FormFile] = Field(min_length=1, description="Images of one text line each")
    characters: bool = Field(False, description="Add each character's score and box")
    n_best: int = Field(1, ge=1, le=20, description="Return up to this many hypotheses for each line")
    beam_width: Annotated[int, Field(ge=1, le=128)] | Unset = declare_optional("The width of the beam search")

    def build_options(self) -> DecodeOptions:
        return dataclasses.replace(super().build_options(), n_best=self.n_best, beam_width=self.beam_width)


class CropCharacter(BaseModel):
    text: str
    score: float
    box: tuple[int, int, int, int] = Field(description="Left, top, right and bottom, in the image's pixels")


class Hypothesis(BaseModel):
    text: str
    confidence: float = Field(description="The probability that the whole line is correct")


class CropResult(Hypothesis):
    name: str
    angle: int = Field(description="The anticlockwise rotation, in degrees, that made the line upright")
    characters: list[CropCharacter] = []
    alternatives: list[Hypothesis] = []


class ReadResponse(BaseModel):
    results: list[CropResult | FileError] = Field(description="One for each file, in order")


@router.post(
    "/v1/read",
    summary="Read images of text lines",
    responses={200: {"model": ReadResponse, "description": "At least one file was read"}, **ERROR_RESPONSES},
)
async def read_crops(request: Request, form: Annotated[ReadForm, File()]) -> JSONResponse:
    service: LineService = request.app.state.line_service
    uploads = form.get_uploads()
    records = []
    for upload, result in zip(uploads, await service.read(uploads, form.build_options()), strict=True):
        fields = {"error": str(result)} if isinstance(result, ImageError) else result.to_dict(form.characters)
        records.append({"name": upload.name, **fields})
    return build_json_response(records)
