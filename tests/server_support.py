"""`ppocr serve` as a real process on loopback, and the files that tests upload to it."""

import base64
import io
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import pikepdf
import pypdfium2
from PIL import Image, ImageDraw, ImageFont

OCR_REC, OCR_SYSTEM, OCR_DET = "/predict/ocr_rec", "/predict/ocr_system", "/predict/ocr_det"
READ, PAGES, PDF, CONVERT = "/v1/read", "/v1/pages", "/v1/pdf", "/v1/convert"
API_KEY = "open-sesame"


def encode_image(image, image_format="PNG", **options):
    file = io.BytesIO()
    image.save(file, image_format, **options)
    return file.getvalue()


def draw_line(text, size=40):
    font = ImageFont.load_default(size)
    image = Image.new("L", (int(font.getlength(text)) + size // 2, size * 5 // 4), 255)
    ImageDraw.Draw(image).text((size // 4, 0), text, 0, font)
    return image


def make_line_png(text, size=40):
    return encode_image(draw_line(text, size))


def draw_page(*texts, size=(500, 300)):
    """Return a Pillow image with each text at x = 40, y = 30 + 80 * its index."""
    image = Image.new("L", size, 255)
    for index, text in enumerate(texts):
        image.paste(draw_line(text), (40, 30 + 80 * index))
    return image


def make_scanned_pdf(*images):
    return encode_image(images[0], "PDF", save_all=True, append_images=images[1:], resolution=200, quality=95)


def encrypt_pdf(data, password):
    file = io.BytesIO()
    pikepdf.open(io.BytesIO(data)).save(file, encryption=pikepdf.Encryption(user=password, owner=password))
    return file.getvalue()


STATEMENT_TITLE = "Account statement"
STATEMENT_PARAGRAPH = [
    "This statement lists every payment that reached your account during",
    "the month of May, together with the reference that the payer gave and",
    "the amount that we credited.",
]
STATEMENT_ROWS = [
    ["Payer", "Reference", "Amount"],
    ["Harbour Ltd", "007123", "1,183.25"],
    ["Ferry Office", "6222021234567890123", "40.50"],
    ["Cash", "", "12.75"],
]


def make_statement_pdf():
    """Return a born-digital page of 420 x 300 points: a heading, a paragraph and a ruled table."""
    column_edges, row_edges = [30, 140, 300, 390], [150, 124, 98, 72, 46]
    texts = [("Bold", 20, 30, 255, STATEMENT_TITLE)]
    texts += [("Regular", 11, 30, 220 - 15 * index, text) for index, text in enumerate(STATEMENT_PARAGRAPH)]
    for row, bottom in zip(STATEMENT_ROWS, row_edges[1:], strict=True):
        texts += [("Regular", 11, left + 8, bottom + 9, text) for left, text in zip(column_edges, row, strict=False)]
    operators = [f"BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET" for font, size, x, y, text in texts if text]
    operators += [f"{x} {row_edges[0]} m {x} {row_edges[-1]} l S" for x in column_edges]
    operators += [f"{column_edges[0]} {y} m {column_edges[-1]} {y} l S" for y in row_edges]
    pdf, file, name = pikepdf.new(), io.BytesIO(), pikepdf.Name
    page = pdf.add_blank_page(page_size=(420, 300))
    for key, font in ("/Regular", "/Helvetica"), ("/Bold", "/Helvetica-Bold"):
        page.add_resource(
            pikepdf.Dictionary(Type=name.Font, Subtype=name.Type1, BaseFont=name(font)), name.Font, name(key)
        )
    page.Contents = pdf.make_stream("\n".join(operators).encode())
    pdf.save(file)
    return file.getvalue()


def extract_pdf_words(data):
    return [page.get_textpage().get_text_range().split() for page in pypdfium2.PdfDocument(data)]


POSTER = encode_image(draw_page("Room 2025", "4096"))
BLANK = encode_image(draw_page())
BOOK = make_scanned_pdf(draw_page("1001"), draw_page("2002"), draw_page("3003"))
STATEMENT = make_statement_pdf()


def build_hub_body(*images):
    return {"images": [base64.b64encode(image).decode() for image in images]}


def build_files(*images):
    return [("files", (f"图{index}.png", image)) for index, image in enumerate(images)]


def wait_until(get_value):
    """Poll `get_value` until its result is truthy, and return that."""
    for _ in range(6000):
        if value := get_value():
            return value
        time.sleep(0.02)
    raise TimeoutError


class ServerClient(httpx.Client):
    process: subprocess.Popen

    def send_headers(self, request):
        """Return a connection on which the server has accepted the request's headers, and waits for its body."""
        connection = socket.create_connection((request.url.host, request.url.port), timeout=60)
        headers = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        connection.sendall(f"POST {request.url.path} HTTP/1.1\r\nExpect: 100-continue\r\n{headers}\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 100")
        return connection

    def get_metric(self, name):
        match = re.search(rf"^{re.escape(name)} (\S+)", self.get("/metrics").text, re.MULTILINE)
        return float(match[1]) if match else 0


@contextmanager
def start_server(*flags, api_key=""):
    with tempfile.TemporaryDirectory() as directory, (log := Path(directory, "log")).open("w") as log_file:
        command = [sys.executable, "-c", "from ppocr.cli import main; main()", "serve", "--port", "0", *flags]
        process = subprocess.Popen(command, stderr=log_file, env={**os.environ, "PPOCR_API_KEY": api_key})

        def find_url():
            assert process.poll() is None, log.read_text()
            text = log.read_text()
            return re.search(r"http://127\.0\.0\.1:\d+", text) if "startup complete" in text else None

        try:
            headers = {"Authorization": f"Bearer {api_key}"} if api_key else {}
            with ServerClient(
                base_url=wait_until(find_url)[0], headers=headers, timeout=120, trust_env=False
            ) as client:
                client.process = process
                yield client
        finally:
            process.terminate()
            process.wait(60)
        assert "Traceback" not in log.read_text(), log.read_text()
