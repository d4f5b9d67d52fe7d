"""What the API's routes share: the form's files and decoding fields, and the error responses."""

from typing import Annotated, Any

from fastapi import UploadFile
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema
from pydantic.json_schema import SkipJsonSchema

from ppocr.serving.uploads import Upload
from ppocr.text.lexicon import Lexicon
from ppocr.text.options import DecodeOptions
from ppocr.text.regex import MAX_LENGTH

Unset = SkipJsonSchema[None]  # a form can omit a field, but has no null
FormFile = Annotated[UploadFile, WithJsonSchema({"type": "string", "format": "binary"})]


def declare_optional(description: str) -> Any:
    """Declare a field that is unset by default. Without the empty example, Swagger UI would fill in a value."""
    return Field(None, description=description, examples=[""])


class DecodingForm(BaseModel):
    model_config = ConfigDict(extra="forbid")
    files: list[FormFile] = Field(min_length=1)
    allow: str = Field("", max_length=20_000, description="The only characters that may appear")
    pattern: str = Field("", max_length=MAX_LENGTH, description="A regular expression that the whole line must match")
    lexicon: str = Field("", description="The texts that a line may hold, one a line; at most 1 MB")
    lexicon_prior: Annotated[float, Field(ge=0, le=1)] | Unset = declare_optional(
        "The probability that a line is in the lexicon"
    )
    ignore_case: bool = Field(False, description="In `allow`, `pattern` and `lexicon`")
    word_prior: bool = Field(True, description="Resolve ambiguous characters with the language model")
    thorough: bool = Field(False, description="Spend more time on low-confidence lines, for higher accuracy")
    fast: bool = Field(False, description="Use only the first recognizer of the cascade; excludes `thorough`")

    def get_uploads(self) -> list[Upload]:
        return [Upload(file.filename or f"files[{index}]", file.file) for index, file in enumerate(self.files)]

    def build_options(self) -> DecodeOptions:
        return DecodeOptions(
            allow=self.allow or None,
            pattern=self.pattern or None,
            lexicon=Lexicon(self.lexicon.removeprefix("\ufeff").splitlines()) if self.lexicon else None,
            lexicon_prior=self.lexicon_prior,
            ignore_case=self.ignore_case,
            word_prior=self.word_prior,
            thorough=self.thorough,
            fast=self.fast,
        )


class FileError(BaseModel):
    name: str
    error: str


class ErrorResponse(BaseModel):
    detail: str
    results: list[FileError] = Field([], description="Each file's error, if the cause is that none could be read")


ERROR_RESPONSES: dict[int | str, dict[str, Any]] = {
    400: {"model": ErrorResponse, "description": "The form is malformed"},
    401: {"model": ErrorResponse, "description": "The API key is missing or wrong"},
    408: {"model": ErrorResponse, "description": "The upload timed out"},
    413: {"model": ErrorResponse, "description": "The body is too large, or holds too many files or pages"},
    422: {"model": ErrorResponse, "description": "A field is invalid, or a file could not be read"},
    503: {"model": ErrorResponse, "description": "The queue is full: wait for Retry-After seconds"},
}


def build_json_response(results: list[dict[str, Any]]) -> JSONResponse:
    if any("error" not in result for result in results):
        return JSONResponse({"results": results})
    return JSONResponse({"detail": "no file could be read", "results": results}, 422)
