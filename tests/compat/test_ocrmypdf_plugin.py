"""The engine plugin, run by OCRmyPDF itself, with no Tesseract on PATH."""

import subprocess
import sys

import numpy as np
import pikepdf
import pypdfium2 as pdfium
import pytest
from output_support import add_scanned_page, extract_with_pdfium
from page_support import draw_lines

from ppocr import Reader
from ppocr.document.writers.geometry import compute_page_rotation, compute_page_skew

pytest.importorskip("ocrmypdf")

TEXTS = ["The harbour board met on Monday", "and approved the new ferry route", "欢迎光临本店"]


def run_ocrmypdf(directory, gray, *arguments):
    pdf = pikepdf.new()
    add_scanned_page(pdf, gray)
    pdf.save(directory / "in.pdf")
    command = [sys.executable, "-m", "ocrmypdf", "--plugin", "ppocr.compat.ocrmypdf_plugin", "--output-type=pdf", "-O0"]
    paths = directory / "in.pdf", directory / "out.pdf"
    return subprocess.run([*command, *arguments, *paths], capture_output=True, text=True, check=False)


@pytest.fixture(autouse=True)
def empty_path(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))


@pytest.mark.parametrize("renderer", ["auto", "fpdf2"])
def test_plugin_adds_text_on_print(tmp_path, renderer):
    sidecar = tmp_path / "out.txt"
    result = run_ocrmypdf(tmp_path, draw_lines(TEXTS).gray, "--pdf-renderer", renderer, "--sidecar", sidecar)
    assert result.returncode == 0, result.stderr
    assert sidecar.read_text("utf-8").splitlines() == TEXTS
    assert extract_with_pdfium(tmp_path / "out.pdf") == [" ".join(TEXTS)]
    left = pdfium.PdfDocument(tmp_path / "out.pdf")[0].get_textpage().get_charbox(0)[0]
    assert abs(left * 200 / 72 - 30) < 8


def test_plugin_rotates_and_deskews(tmp_path):
    result = run_ocrmypdf(tmp_path, draw_lines(TEXTS, size=32, pitch=50).rotate(93).gray, "--rotate-pages", "--deskew")
    assert result.returncode == 0, result.stderr
    (page,) = Reader(threads=1).read(tmp_path / "out.pdf", force_ocr=True)
    assert page.text.splitlines() == TEXTS
    assert compute_page_rotation(page.lines) == 0
    assert abs(compute_page_skew(page.lines)) < 1


def test_plugin_names_missing_model(tmp_path):
    result = run_ocrmypdf(tmp_path, np.full((50, 50), 255, np.uint8), "--ppocr-model", "absent")
    assert result.returncode == 1
    assert "absent: " in result.stderr
    assert "Traceback" not in result.stderr
