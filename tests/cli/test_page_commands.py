"""`ppocr read`: selecting pages, choosing the format, and what each format holds."""

import gc
import io
import json
import subprocess
import sys
import weakref
from pathlib import Path
from xml.etree import ElementTree

import cv2
import numpy as np
import openpyxl
import pikepdf
import pypdfium2 as pdfium
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st
from output_support import add_scanned_page, add_signature, add_text_page, extract_with_pdfium, render_page, save_pdf
from page_support import Canvas, draw_lines
from PIL import Image

from ppocr import ImageError, Line, Page, Reader
from ppocr.cli import main
from ppocr.document.sources.document import Document
from ppocr.document.sources.ranges import PageRanges
from ppocr.document.writers import hocr

TEXTS = ["Invoice number 4821", "欢迎光临本店"]


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draw_lines(TEXTS, width=360).save("a.png")


def run_read(*arguments, status=0):
    result = CliRunner().invoke(main, ["read", *arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def draw_numbered_pages(page_count):
    return [Image.fromarray(draw_lines([f"Page {index + 1}"], width=200).gray) for index in range(page_count)]


def save_pages(path, images):
    quality = 95 if path.endswith(".pdf") else None
    images[0].save(path, save_all=True, append_images=images[1:], resolution=200, quality=quality)


def make_scan():
    pdf = pikepdf.new()
    add_scanned_page(pdf, cv2.imread("a.png", cv2.IMREAD_GRAYSCALE))
    return pdf


def test_rotated_pdf_gives_visible_text_and_not_hidden_text():
    canvas, pdf = draw_lines(TEXTS, width=360), pikepdf.new()
    add_scanned_page(pdf, np.rot90(canvas.gray), after="BT 3 Tr /F1 9 Tf 5 5 Td (xqzj wvkk) Tj ET").Rotate = 90
    (page,) = Reader(threads=1).read(save_pdf(pdf))
    assert page.text.split("\n") == TEXTS
    assert page.dpi == 200
    assert np.abs(np.subtract([line.points for line in page.lines], canvas.polygons)).max() < 12


@pytest.mark.parametrize("name", ["pages.pdf", "pages.tif"])
def test_pages_are_selected_and_numbered(name):
    save_pages(name, draw_numbered_pages(5))
    records = map(json.loads, run_read(name, "--pages", "2,4-", "--format", "jsonl").stdout.splitlines())
    expected = [(name, number, f"Page {number}") for number in (2, 4, 5)]
    assert [(record["path"], record["page"], record["text"]) for record in records] == expected
    assert run_read(name, "--pages", "2-3").stdout == "Page 2\n\fPage 3\n"
    assert extract_with_pdfium(run_read(name, "--pages", "2-3", "--format", "pdf").stdout_bytes) == ["Page 2", "Page 3"]
    assert "ends at page 5" in run_read(name, "--pages", "6", status=1).stderr


@pytest.mark.parametrize("threads", [1, 2])
def test_long_pdf_holds_few_pages_in_memory(threads):
    save_pages("long.pdf", draw_numbered_pages(1) * 70)
    image_references, max_live_count = [], 0

    class RecordingDetector:
        def detect(self, image):
            image_references.append(weakref.ref(image))
            return []

    gc.disable()  # reference counting alone must free the images
    try:
        for page in Reader(detector=RecordingDetector(), threads=threads).read("long.pdf"):
            live_count = sum(reference() is not None for reference in image_references)
            max_live_count = max(max_live_count, live_count, len(image_references) - page.number)
    finally:
        gc.enable()
    assert len(image_references) == 70
    assert max_live_count <= 3


@pytest.mark.parametrize("format_name", ["jsonl", "pdf"])
def test_forks_give_same_output_as_one_thread(format_name):
    save_pages("a.pdf", draw_numbered_pages(20))
    save_pages("b.tif", draw_numbered_pages(3))
    image_bytes = Path("a.png").read_bytes()
    Path("cut.png").write_bytes(image_bytes[:200])
    script = "import os, ppocr.cli; os.register_at_fork(before=lambda: os.write(2, b'fork\\n')); ppocr.cli.main()"
    inputs = "a.pdf", "cut.png", "absent.png", "b.tif", "/dev/stdin", "a.png"
    command = [sys.executable, "-c", script, "read", *inputs, "--dpi=150", f"--format={format_name}"]
    serial, forked = (
        subprocess.run([*command, f"--threads={count}"], input=image_bytes, capture_output=True, check=False)
        for count in (1, 2)
    )
    assert forked.returncode == 1
    assert forked.stdout == serial.stdout
    assert forked.stderr.count(b"fork\n") >= serial.stderr.count(b"fork\n") + 2
    assert forked.stderr.replace(b"fork\n", b"") == serial.stderr.replace(b"fork\n", b"")
    assert serial.stderr.count(b"Error: ") == 2
    if format_name == "pdf":
        assert len(pdfium.PdfDocument(serial.stdout)) == 25
    else:
        assert len(serial.stdout.splitlines()) == 27


def test_bad_file_or_page_costs_only_itself():
    pdf = make_scan()
    add_scanned_page(pdf, np.zeros((20, 20), np.uint8))
    pdf.pages[1].MediaBox, pdf.pages[1].Contents = (
        [0, 0, 14_400, 14_400],
        pdf.make_stream(b"q 14400 0 0 14400 0 0 cm /Scan Do Q"),
    )
    pdf.pages.reverse()
    pdf.save("huge.pdf")
    Path("cut.pdf").write_bytes(Path("huge.pdf").read_bytes()[:60])
    result = run_read("cut.pdf", "absent.png", "huge.pdf", "--format", "jsonl", "--dpi=200", status=1)
    truncated, absent, huge, good = map(json.loads, result.stdout.splitlines())
    assert truncated == {"path": "cut.pdf", "error": "cut.pdf: the PDF is truncated or damaged, or has no pages"}
    assert "No such file" in absent["error"]
    assert huge["page"] == 1
    assert "limit of" in huge["error"]
    assert good["page"] == 2
    assert good["text"].split("\n") == TEXTS
    run_read("huge.pdf", "--out", "out.pdf", "--dpi=200", status=1)
    assert extract_with_pdfium(Path("out.pdf").read_bytes()) == ["", " ".join(TEXTS)]


def test_password_opens_encrypted_pdf():
    make_scan().save("locked.pdf", encryption=pikepdf.Encryption(user="密码", owner="owner"))
    assert "encrypted" in run_read("locked.pdf", status=1).stderr
    assert run_read("locked.pdf", "--password", "密码").stdout.splitlines() == TEXTS
    run_read("locked.pdf", "--password", "密码", "--out", "out.pdf")
    assert extract_with_pdfium("out.pdf", "密码") == [" ".join(TEXTS)]


def test_signed_pdf_needs_flag_only_for_pdf_output():
    add_signature(pdf := make_scan())
    pdf.save("signed.pdf")
    assert run_read("signed.pdf").stdout.splitlines() == TEXTS
    assert "--invalidate-signatures" in run_read("signed.pdf", "--out", "out.pdf", status=1).stderr
    assert not Path("out.pdf").exists()
    run_read("signed.pdf", "--out", "out.pdf", "--invalidate-signatures")
    assert extract_with_pdfium("out.pdf") == [" ".join(TEXTS)]


def test_damaged_pdf_is_read_or_refused():
    original, random = save_pdf(make_scan(), deterministic_id=True), np.random.default_rng(0)
    outcomes = set()
    for _ in range(60):
        data = np.frombuffer(original, np.uint8).copy()
        data[random.integers(10, 600, 4)] = random.integers(32, 127, 4)
        try:
            outcomes.add(Document(data.tobytes())[0].ndim)
        except ImageError:
            outcomes.add("refused")
    assert outcomes == {3, "refused"}


@settings(max_examples=100, derandomize=True)
@given(st.text("0123-, a", max_size=8))
def test_page_ranges_are_parsed_or_refused(text):
    try:
        ranges = PageRanges.parse(text)
    except ValueError:
        return
    assert 0 not in ranges
    assert int(text.replace("-", ",").split(",")[0]) in ranges


def test_searchable_pdf_has_recognized_words_on_print():
    run_read("a.png", "--out", "a.pdf")
    page = pdfium.PdfDocument("a.pdf")[0]
    text_page, scale = page.get_textpage(), page.get_width() / 360
    assert extract_with_pdfium("a.pdf") == [" ".join(TEXTS)]
    left, bottom, right, top = np.divide(text_page.get_charbox(text_page.search("欢").get_next()[0]), scale)
    assert np.abs(np.subtract((left, 140 - top, right, 140 - bottom), (30, 72, 54, 97))).max() < 10
    assert np.array_equal(render_page("a.pdf", 150), cv2.imread("a.png"))


def test_hocr_is_well_formed_and_escapes_text():
    draw_lines(["Tom & Jerry"]).save('<b>"&.png')
    make_scan().save("a.pdf")
    root = ElementTree.fromstring(run_read('<b>"&.png', "a.pdf", "--format", "hocr").stdout)
    words = root.findall(".//*[@class='ocrx_word']")
    assert [word.text for word in words] == ["Tom", "&", "Jerry", *" ".join(TEXTS).split()]
    lefts = [int(word.get("title").split()[1]) for word in words[:3]]
    assert lefts == sorted(lefts)
    assert abs(lefts[0] - 30) < 8
    first_title, second_title = (page.get("title") for page in root.findall(".//*[@class='ocr_page']"))
    assert "ppageno 0" in first_title
    assert second_title.endswith("ppageno 1; lpageno 1; scan_res 200 200")
    ids = [element.get("id") for element in root.findall(".//*[@id]")]
    assert len(ids) == len(set(ids))


def test_hocr_gives_stated_resolution_of_image():
    Image.open("a.png").save("b.tif", dpi=(300, 300))
    assert "scan_res 300 300" in run_read("b.tif", "--format", "hocr").stdout
    assert "scan_res" not in run_read("a.png", "--format", "hocr").stdout


def test_page_with_text_needs_no_network_and_no_heavy_import():
    add_text_page(pdf := pikepdf.new(), "Exact text")
    pdf.save("text.pdf")
    command = [sys.executable, "-X", "importtime", "-m", "ppocr", "read", "text.pdf"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert result.stdout == "Exact text\n"
    modules = {row.rpartition("|")[2].strip() for row in result.stderr.splitlines()}
    assert "numpy" in modules
    assert modules.isdisjoint({"onnxruntime", "pikepdf", "openpyxl", "sqlite3", "tqdm", "filelock"})


def test_force_ocr_replaces_earlier_layer_and_leaves_text_pages_alone():
    add_text_page(pdf := make_scan(), "Exact text")
    pdf.save("in.pdf")
    assert "left unchanged: 1" in run_read("in.pdf", "--out", "first.pdf").stderr
    assert "left unchanged: 2" in run_read("first.pdf", "--out", "second.pdf").stderr
    run_read("second.pdf", "--out", "forced.pdf", "--force-ocr")
    for name in "first.pdf", "second.pdf", "forced.pdf":
        assert extract_with_pdfium(name) == [" ".join(TEXTS), "Exact text"]


def test_hocr_baseline_follows_skewed_line():
    line = Line("skewed", 1, ((100, 100), (500, 120), (500, 170), (100, 150)))
    assert "baseline 0.050 -33" in hocr.render_page(Page.from_lines([line], 600, 200), 0)


def test_suffix_selects_format():
    save_pages("two.tif", draw_numbered_pages(2))
    for name in "o.json", "o.md", "o.log", "o", "o.2026":
        run_read("two.tif", "--out", name)
    assert [record["text"] for record in json.loads(Path("o.json").read_bytes())] == ["Page 1", "Page 2"]
    assert "Page 1\n\n" in Path("o.md").read_text()
    assert {Path(name).read_text() for name in ("o.log", "o", "o.2026")} == {"Page 1\n\fPage 2\n"}
    run_read("a.png", "--characters", "--out", "c.json")
    assert json.loads(Path("c.json").read_bytes())[0]["lines"][0]["characters"][0]["text"] == "I"
    for name in "o.csv", "o.xlsx":
        assert "No tables" in run_read("two.tif", "--out", name).stderr
    assert "Page" not in Path("o.csv").read_text("utf-8")
    assert openpyxl.load_workbook(io.BytesIO(Path("o.xlsx").read_bytes())).sheetnames == ["No tables"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "o.docx"], ".docx files cannot be written"),
        (["--out", "o.xlsx", "--characters"], "--characters needs"),
        (["--out", "o.pdf", "--resume"], "--resume needs"),
        (["--resume"], "--resume needs"),
    ],
)
def test_unsupported_output_is_refused(arguments, message):
    assert message in run_read("a.png", *arguments, status=2).stderr
    assert [path.name for path in Path().iterdir()] == ["a.png"]


def test_dev_stdout_is_standard_output():
    command = [sys.executable, "-m", "ppocr", "read", "a.png", "--out", "/dev/stdout"]
    with Path("log.txt").open("wb") as file:
        assert subprocess.run(command, stdout=file, stderr=subprocess.PIPE, check=True).stderr == b""
    assert Path("log.txt").read_text("utf-8").splitlines() == TEXTS


def test_directory_gets_file_and_drawing_for_each_input():
    Canvas(60, 40).save("a.jpg")
    run_read("a.png", "a.jpg", "--out", "texts/", "--draw", "drawn")
    assert Path("texts/a.txt").read_text("utf-8").splitlines() == TEXTS
    assert Path("texts/a_2.txt").read_text() == ""
    assert cv2.imread("drawn/a-1.png")[140:].min() < 100
    assert Path("drawn/a_2-1.png").exists()


def test_no_input_or_earlier_result_is_lost():
    run_read("a.png", "--out", "a.pdf")
    expected = Path("a.pdf").read_bytes()
    assert "is an input" in run_read("a.pdf", "--format", "pdf", "--out", ".", status=1).stderr
    run_read("absent.png", "--out", "a.pdf", status=1)
    assert Path("a.pdf").read_bytes() == expected
