"""An OCR engine for OCRmyPDF: `ocrmypdf --plugin ppocr.compat.ocrmypdf_plugin in.pdf out.pdf`."""

import argparse
import functools
import importlib.metadata
import threading
from dataclasses import replace
from pathlib import Path

from ocrmypdf import OcrOptions, hookimpl
from ocrmypdf.exceptions import BadArgsError
from ocrmypdf.pluginspec import OcrEngine, OrientationConfidence
from PIL import Image

from ppocr.document.reader import Reader
from ppocr.document.types import Page
from ppocr.document.writers import hocr
from ppocr.document.writers.geometry import compute_page_rotation, compute_page_skew
from ppocr.document.writers.searchable import write_text_only_pdf
from ppocr.errors import InputError

ENGINE_NAME = "ultralight-ocr"
_LANGUAGES = frozenset({"eng", "chi_sim", "chi_sim_vert", "chi_tra", "chi_tra_vert"})
_HIGH_CONFIDENCE = 15.0  # on the scale of --rotate-pages-threshold
_READER_LOCK = threading.Lock()


@hookimpl
def add_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(ENGINE_NAME)
    group.add_argument("--ppocr-model", metavar="DIR|NAME", help="The model, as for `ppocr read --model`.")


@hookimpl(tryfirst=True)
def check_options(options: OcrOptions) -> None:
    """Select this engine, unless `--ocr-engine` names another, before OCRmyPDF looks for Tesseract."""
    if options.ocr_engine != "auto":
        return
    options.ocr_engine = ENGINE_NAME
    if options.pdf_renderer == "auto":
        options.pdf_renderer = "sandwich"  # the text layer of `ppocr read`, which needs no fonts
    try:
        _get_reader(options)
    except InputError as error:
        raise BadArgsError(str(error)) from error


@hookimpl(tryfirst=True)
def get_ocr_engine(options: OcrOptions | None) -> OcrEngine | None:
    return UltralightEngine() if options is None or options.ocr_engine in ("auto", ENGINE_NAME) else None


class UltralightEngine(OcrEngine):
    """OCRmyPDF defines the methods, and calls them for several pages at once."""

    @staticmethod
    def version() -> str:
        return importlib.metadata.version(ENGINE_NAME)

    @staticmethod
    def creator_tag(options: OcrOptions) -> str:
        return str(UltralightEngine())

    def __str__(self) -> str:
        return f"{ENGINE_NAME} {self.version()}"

    @staticmethod
    def languages(options: OcrOptions) -> frozenset[str]:
        return _LANGUAGES

    @staticmethod
    def get_orientation(input_file: Path, options: OcrOptions) -> OrientationConfidence:
        rotation = compute_page_rotation(_read_page(input_file, options).lines)
        return OrientationConfidence(rotation, _HIGH_CONFIDENCE if rotation else 0.0)

    @staticmethod
    def get_deskew(input_file: Path, options: OcrOptions) -> float:
        return compute_page_skew(_read_page(input_file, options).lines)

    @staticmethod
    def generate_hocr(input_file: Path, output_hocr: Path, output_text: Path, options: OcrOptions) -> None:
        page = _read_page(input_file, options)
        element = hocr.render_page(page, 0, _read_resolution(input_file))
        output_hocr.write_text(hocr.HEADER + element + hocr.FOOTER, "utf-8")
        output_text.write_text(page.text + "\n", "utf-8")

    @staticmethod
    def generate_pdf(input_file: Path, output_pdf: Path, output_text: Path, options: OcrOptions) -> None:
        page = _read_page(input_file, options)
        x_dpi, y_dpi = _read_resolution(input_file)
        with output_pdf.open("wb") as file:
            write_text_only_pdf(file, page, (72 * page.width / x_dpi, 72 * page.height / y_dpi))
        output_text.write_text(page.text + "\n", "utf-8")


@functools.cache
def _load_reader(model: str | None) -> Reader:
    return Reader(model, threads=1)


def _get_reader(options: OcrOptions) -> Reader:
    with _READER_LOCK:
        return _load_reader(getattr(options, "ppocr_model", None))


def _read_page(path: Path, options: OcrOptions) -> Page:
    (page,) = _get_reader(options).read(path)
    return replace(page, path=None)  # the path is that of a temporary file


def _read_resolution(path: Path) -> tuple[float, float]:
    with Image.open(path) as image:
        return image.info["dpi"]
