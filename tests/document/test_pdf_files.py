"""Opening PDFs: their sources, page sizes, damage and limits."""

import io
import os
import signal
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pikepdf
import psutil
import pytest
from pdf_support import PdfBuilder, get_texts, show_text

from ppocr.document.sources.document import Document, iterate_page_references
from ppocr.document.sources.pdf import pool
from ppocr.document.sources.ranges import PageRanges
from ppocr.errors import ImageError

LONG_CONTENT = "".join(show_text(f"Row {index}", y=190 - index) for index in range(150)).encode()


def create_book(page_count, title="Page"):
    builder = PdfBuilder()
    for index in range(page_count):
        builder.add_page(show_text(f"{title} {index + 1}"))
    return builder


def read_texts(document):
    return [text for index in range(len(document)) for text in get_texts(document.load_content(index))]


def find_workers():
    return [child for child in psutil.Process().children() if "ppocr.document.sources.pdf.worker" in child.cmdline()]


def test_opens_paths_bytes_and_file_objects(tmp_path, monkeypatch):
    data = create_book(2).to_bytes()
    (tmp_path / "年报.pdf").write_bytes(data)
    monkeypatch.chdir(tmp_path)
    with (tmp_path / "年报.pdf").open("rb") as file:
        for source in "年报.pdf", data, bytearray(data), b"Content-Type: x\r\n\r\n" + data, io.BytesIO(data), file:
            assert read_texts(Document(source)) == ["Page 1", "Page 2"]


def test_selects_pages_by_range():
    references = iterate_page_references([create_book(40).to_bytes()], PageRanges.parse("2，5–38, 40-"))
    texts = [get_texts(reference.load_content()) for reference in references]
    assert texts == [[f"Page {number}"] for number in [2, *range(5, 39), 40]]


def test_encrypted_pdf_needs_its_password():
    data = create_book(1).to_bytes()
    buffer = io.BytesIO()
    with pikepdf.open(io.BytesIO(data)) as pdf:
        pdf.save(buffer, encryption=pikepdf.Encryption(user="密码", owner="owner"))
    data = buffer.getvalue()
    assert read_texts(Document(data, password="密码")) == ["Page 1"]
    with pytest.raises(ImageError, match=r"a.pdf: the PDF is encrypted; .*--password"):
        Document(data, name="a.pdf")
    with pytest.raises(ImageError, match="the password is incorrect"):
        Document(data, password="guess")


def test_user_unit_scales_page():
    builder = PdfBuilder().add_page(show_text("Plan", 2, 15, size=1.2), MediaBox=[0, 0, 30, 20], UserUnit=10)
    content = Document(builder.to_bytes(object_stream_mode=pikepdf.ObjectStreamMode.generate), dpi=144).load_content(0)
    expected = PdfBuilder().add_page(show_text("Plan")).load_content()
    assert content.lines == expected.lines
    assert np.abs(content.image.astype(int) - expected.image).mean() < 0.1


def test_oversized_page_gets_lower_resolution():
    data = PdfBuilder().add_page(show_text("Poster", size=300), MediaBox=[0, 0, 9000, 8000]).to_bytes()
    content = Document(data).load_content(0)
    assert (content.dpi, get_texts(content)) == (67, ["Poster"])
    assert np.prod(Document(data, max_pixels=10**6)[0].shape[:2]) <= 10**6
    with pytest.raises(ImageError, match="page 1: 25000x22223 at 200 dpi is more than the limit of 64,000,000"):
        Document(data, dpi=200).load_content(0)


@pytest.mark.parametrize(
    "stream",
    [
        b"not deflate data",
        zlib.compress(LONG_CONTENT)[:300],
        zlib.compress(bytes(range(128, 256))),
        zlib.compress(b"[[ " + LONG_CONTENT),
    ],
    ids=["undecodable", "truncated", "binary", "unclosed array"],
)
@pytest.mark.parametrize("force_ocr", [False, True])
def test_damaged_content_stream_fails_only_its_page(stream, force_ocr):
    document = Document(create_book(1).add_page(stream).to_bytes(), name="a.pdf")
    with pytest.raises(ImageError, match=r"a.pdf: page 2: the content stream is (damaged|truncated)"):
        document.load_content(1, force_ocr)
    assert get_texts(document.load_content(0)) == ["Page 1"]


def test_stream_without_checksum_is_accepted():
    content = PdfBuilder().add_page(zlib.compress(show_text("Complete").encode())[:-4]).load_content()
    assert get_texts(content) == ["Complete"]


def test_blank_page_is_not_an_error():
    content = PdfBuilder().add_page("q BT /Sans 9 Tf () Tj [<>] TJ ET Q % nothing").load_content()
    assert (content.lines, content.ocr_regions, content.image.min()) == ([], [], 255)
    scan = PdfBuilder().add_image("Scan", np.full((50, 50), 255)).add_page("300 0 0 200 0 0 cm /Scan Do")
    assert scan.load_content().ocr_image.min() == 255


@pytest.mark.parametrize("key, codec", [("Form", "/FlateDecode"), ("Scan", "/FlateDecode"), ("Scan", "/DCTDecode")])
def test_damaged_xobject_is_reported(key, codec):
    builder = PdfBuilder().add_form("Form", "").add_image("Scan", np.zeros((50, 50)))
    builder.resources.XObject[f"/{key}"].write(b"damaged data", filter=pikepdf.Name(codec))
    with pytest.raises(ImageError, match=r"test.pdf: page 1: .* is damaged"):
        builder.add_page(f"300 0 0 200 0 0 cm /{key} Do").load_content().ocr_image.max()


def test_damaged_image_beside_text_gives_warning(messages):
    builder = PdfBuilder().add_image("Logo", np.zeros((50, 50)))
    builder.resources.XObject.Logo.write(b"damaged data", filter=pikepdf.Name.DCTDecode)
    content = builder.add_page(show_text("Invoice") + "50 0 0 50 0 0 cm /Logo Do").load_content()
    assert (get_texts(content), content.ocr_image.min()) == (["Invoice"], 255)
    assert "test.pdf: page 1: an embedded image is damaged" in messages()


def test_huge_embedded_image_is_refused_before_decoding():
    builder = PdfBuilder().add_image("Scan", np.zeros((1, 1)), Width=14_000, Height=14_000)
    with pytest.raises(ImageError, match="page 1: an embedded image of 14000x14000 is more than the limit"):
        builder.add_page("300 0 0 200 0 0 cm /Scan Do").load_content().ocr_image.max()


def test_slow_page_exceeds_time_limit_and_fails_alone(monkeypatch):
    strokes = "".join(f"0 {index % 3000} m 3000 {index * 7 % 3000} l " for index in range(1000))
    builder = create_book(1).add_form("Mesh", strokes + "S", BBox=[0, 0, 3000, 3000])
    document = Document(builder.add_page("/Mesh Do " * 100, MediaBox=[0, 0, 3000, 3000]).to_bytes(), name="a.pdf")
    content = document.load_content(1)
    with monkeypatch.context() as patch:
        patch.setattr(pool, "MAX_CPU_SECONDS", 0.3)
        with pytest.raises(ImageError, match=r"a.pdf: page 2: needs more than the limit of 0.3 seconds"):
            content.image.max()
    assert get_texts(document.load_content(0)) == ["Page 1"]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
def test_large_page_exceeds_memory_limit_and_fails_alone(monkeypatch):
    document = Document(create_book(1).add_page(zlib.compress(b"0 0 9 9 re f " * 900_000)).to_bytes(), name="a.pdf")
    with monkeypatch.context() as patch:
        patch.setattr(pool, "MAX_MEMORY_BYTES", 200 * 2**20)
        with pytest.raises(ImageError, match=r"a.pdf: page 2: needs more than the limit of 200 MiB"):
            document.load_content(1)
    assert get_texts(document.load_content(0)) == ["Page 1"]


def test_busy_worker_does_not_block_other_documents():
    pool.WORKER_POOL.stop_idle_workers()
    blocked_document = Document(create_book(1, "Blocked").to_bytes())
    (worker,) = find_workers()
    worker.suspend()
    with ThreadPoolExecutor(1) as executor:
        try:
            blocked = executor.submit(read_texts, blocked_document)
            while pool.WORKER_POOL._idle_workers:
                os.sched_yield()
            assert read_texts(Document(create_book(1).to_bytes())) == ["Page 1"]
            assert not blocked.done()
        finally:
            worker.resume()
        assert blocked.result() == ["Blocked 1"]


def test_killed_idle_worker_is_replaced():
    document = Document(create_book(1).to_bytes())
    for worker in find_workers():
        worker.send_signal(signal.SIGKILL)
        os.waitid(os.P_PID, worker.pid, os.WEXITED | os.WNOWAIT)
    assert read_texts(document) == ["Page 1"]


def test_threads_do_not_mix_documents():
    documents = [Document(create_book(5, title).to_bytes()) for title in "ABC"]
    tasks = [(document, index) for index in range(5) for document in documents]
    with ThreadPoolExecutor(2) as executor:
        texts = list(executor.map(lambda task: get_texts(task[0].load_content(task[1])), tasks))
    assert texts == [[f"{title} {index + 1}"] for index in range(5) for title in "ABC"]


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_fork_starts_separate_worker():
    document = Document(create_book(1).to_bytes())
    if (pid := os.fork()) == 0:
        is_correct = False
        try:
            is_correct = read_texts(document) == ["Page 1"] and len(find_workers()) == 1
        finally:
            os._exit(0 if is_correct else 1)
    assert os.waitpid(pid, 0)[1] == 0
    assert read_texts(document) == ["Page 1"]
