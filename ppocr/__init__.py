"""Fast OCR for Chinese and English: text, tables and Markdown from images and PDFs."""

import importlib
import os
from typing import TYPE_CHECKING

from ppocr.errors import ImageError, InputError

if TYPE_CHECKING:
    from ppocr.document.reader import Reader
    from ppocr.document.recognizer import Recognizer
    from ppocr.document.types import Block, Cell, Line, Page, Table, Word
    from ppocr.recognition.result import Character, Result
    from ppocr.text.decoder import DecodeOptions, Lexicon

# ONNX Runtime reports usage to its makers unless this is set before it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "Block",
    "Cell",
    "Character",
    "DecodeOptions",
    "ImageError",
    "InputError",
    "Lexicon",
    "Line",
    "Page",
    "Reader",
    "Recognizer",
    "Result",
    "Table",
    "Word",
]

# Imported on first use, so that each command loads only what it needs.
_MODULES = {
    "Reader": "document.reader",
    "Page": "document.types",
    "Block": "document.types",
    "Table": "document.types",
    "Cell": "document.types",
    "Line": "document.types",
    "Word": "document.types",
    "Recognizer": "document.recognizer",
    "Result": "recognition.result",
    "Character": "recognition.result",
    "DecodeOptions": "text.decoder",
    "Lexicon": "text.decoder",
}


def __getattr__(name: str) -> object:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("ultralight-ocr")
    if name not in _MODULES:
        raise AttributeError(f"module 'ppocr' has no attribute {name!r}")
    return getattr(importlib.import_module(f"ppocr.{_MODULES[name]}"), name)
