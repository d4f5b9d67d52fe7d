"""`Reader`: its sources and options, a PDF's own text, lazy loading, and parallel execution."""

import io
import subprocess
import sys
from concurrent.futures import CancelledError

import pikepdf
import pytest
from output_support import add_scanned_page, add_text_page, encode_image, save_pdf
from page_support import draw_lines, draw_receipt, draw_two_columns

from ppocr import DecodeOptions, ImageError, InputError, Reader, Recognizer
from ppocr.document.sources.document import iterate_page_references


@pytest.fixture(scope="module")
def reader():
    return Reader(threads=1)


def build_text_pdf(page_count, **save_options):
    pdf = pikepdf.new()
    for index in range(page_count):
        add_text_page(pdf, f"Page {index + 1} costs 3.50")
    return save_pdf(pdf, **save_options)


@pytest.mark.parametrize(("pages", "expected"), [("1-6", [1, 2, 3, 4, 5, 6]), ("2, 7-", [2, 7, 8]), ({3}, [3])])
def test_pages_takes_ranges_as_text_or_a_container(reader, pages, expected):
    assert [page.number for page in reader.read(build_text_pdf(8), pages=pages)] == expected


def test_invalid_page_ranges_are_rejected(reader):
    with pytest.raises(ValueError, match="'first'"):
        next(reader.read(build_text_pdf(1), pages="first"))


@pytest.mark.parametrize("kind", ["png", "pdf"])
def test_open_files_and_bytes_io_are_read(reader, tmp_path, kind):
    data = build_text_pdf(1) if kind == "pdf" else encode_image(draw_lines(["Page 1 costs 3.50"]).gray)
    (tmp_path / "input").write_bytes(data)
    with (tmp_path / "input").open("rb") as file:
        assert next(reader.read(file)).text == "Page 1 costs 3.50"
    assert next(reader.read(io.BytesIO(data))).text == "Page 1 costs 3.50"
    with pytest.raises(TypeError, match="use read"):
        reader.read_many(io.BytesIO(data))


@pytest.mark.parametrize(("force_ocr", "source"), [(False, "pdf"), (True, "ocr")])
def test_force_ocr_selects_the_source_of_text(reader, force_ocr, source):
    (page,) = reader.read(build_text_pdf(1), force_ocr=force_ocr)
    assert [(line.text, line.source) for line in page.lines] == [("Page 1 costs 3.50", source)]


def test_pdf_text_is_combined_with_ocr_of_an_embedded_image(reader):
    canvas = draw_lines(["Scanned total 7.25"], size=32)
    pdf = pikepdf.new()
    caption = "BT /F1 12 Tf 0 100 Td (Typed heading) Tj ET"
    page = add_scanned_page(pdf, canvas.gray, before="1 0 0 1 72 36 cm", after=caption)
    page.MediaBox = [0, 0, 360, 180]
    (page,) = reader.read(save_pdf(pdf))
    assert [(line.text, line.source) for line in page.lines] == [
        ("Typed heading", "pdf"),
        ("Scanned total 7.25", "ocr"),
    ]
    image_origin = 200, 400 - len(canvas.gray)
    assert abs(page.lines[1].polygon - canvas.polygons[0] - image_origin).max() < 12


def test_born_digital_pdf_loads_no_network(tmp_path):
    (tmp_path / "a.pdf").write_bytes(build_text_pdf(1))
    code = "import ppocr, sys; print(next(ppocr.Reader().read(sys.argv[1])).text, 'onnxruntime' in sys.modules)"
    output = subprocess.check_output([sys.executable, "-c", code, tmp_path / "a.pdf"], text=True)
    assert output == "Page 1 costs 3.50 False\n"


def test_invalid_settings_fail_before_any_page_is_read(reader, tmp_path):
    with pytest.raises(InputError, match="missing"):
        Reader(detector=tmp_path / "missing")
    with pytest.raises(InputError, match="single characters"):
        Reader("char")
    with pytest.raises(InputError, match="pattern"):
        next(reader.read(build_text_pdf(1), DecodeOptions(pattern="[")))


@pytest.mark.parametrize("settings", [{"threads": 1}, {"threads": 2, "processes": True}])
def test_password_opens_every_page(tmp_path, settings):
    (tmp_path / "a.pdf").write_bytes(build_text_pdf(17, encryption=pikepdf.Encryption(user="secret", owner="owner")))
    reader = Reader(**settings)
    texts = [page.text for page in reader.read(tmp_path / "a.pdf", password="secret")]
    assert texts == [f"Page {number} costs 3.50" for number in range(1, 18)]
    with pytest.raises(ImageError, match="password"):
        next(reader.read(tmp_path / "a.pdf"))


def test_thread_count_does_not_change_results(reader):
    images = [draw_receipt().image, draw_two_columns().image]
    assert list(Reader(threads=3).read_many(images)) == list(reader.read_many(images))


def test_reader_reuses_the_networks_of_a_recognizer(monkeypatch):
    recognizer = Recognizer()
    monkeypatch.setattr("ppocr.document.models.load_predictor", pytest.fail)
    assert next(Reader(recognizer, threads=1).read(draw_lines(["Shared"]).image)).text == "Shared"


def test_map_tasks_divides_a_page_and_can_cancel_it(reader):
    (reference,) = iterate_page_references([draw_receipt().image])
    results = []

    def map_until_cancelled(function, tasks):
        for task in tasks:
            if len(results) == 6:
                raise CancelledError
            results.append(function(task))
            yield results[-1]

    with pytest.raises(CancelledError):
        reader.read_page(reference, map_tasks=map_until_cancelled)
