"""Small PDFs and images for tests of the output formats, and the text that viewers extract from them."""

import io
import subprocess
import zlib

import numpy as np
import pypdfium2 as pdfium
from pikepdf import Dictionary, Name
from PIL import Image

HELVETICA = {"/Type": Name.Font, "/Subtype": Name.Type1, "/BaseFont": Name.Helvetica}


def encode_image(image, image_format="PNG", **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, image_format, **options)
    return file.getvalue()


def save_pdf(pdf, **options):
    file = io.BytesIO()
    pdf.save(file, **options)
    return file.getvalue()


def add_scanned_page(pdf, gray, before="", after=""):
    """Append a page that shows `gray` at 200 dpi, between the operators `before` and `after`. /F1 is Helvetica."""
    height, width = gray.shape
    page_width, page_height = width * 72 / 200, height * 72 / 200
    page = pdf.add_blank_page(page_size=(page_width, page_height))
    entries = {"Width": width, "Height": height, "ColorSpace": Name.DeviceGray, "BitsPerComponent": 8}
    image = pdf.make_stream(zlib.compress(gray.tobytes()), Subtype=Name.Image, Filter=Name.FlateDecode, **entries)
    page.Resources = Dictionary(XObject=Dictionary(Scan=image), Font=Dictionary(F1=Dictionary(HELVETICA)))
    page.Contents = pdf.make_stream(f"{before} q {page_width} 0 0 {page_height} 0 0 cm /Scan Do Q {after}".encode())
    return page


def add_text_page(pdf, text):
    page = pdf.add_blank_page(page_size=(300, 100))
    page.Resources = Dictionary(Font=Dictionary(F1=Dictionary(HELVETICA)))
    page.Contents = pdf.make_stream(f"BT /F1 14 Tf 20 50 Td ({text}) Tj ET".encode())
    return page


def add_signature(pdf):
    signature = Dictionary(Type=Name.Sig, ByteRange=[0, 1, 2, 3], Contents=b"\0")
    field = Dictionary(FT=Name.Sig, T="signer", V=signature, Subtype=Name.Widget, Rect=[0, 0, 0, 0])
    pdf.pages[0].Annots = [pdf.make_indirect(field)]
    pdf.Root.AcroForm = Dictionary(Fields=[pdf.pages[0].Annots[0]], SigFlags=3)


def extract_with_pdfium(data, password=None):
    """Return each page's text, with single spaces for whitespace."""
    with pdfium.PdfDocument(data, password=password) as pdf:
        return [" ".join(page.get_textpage().get_text_range().split()) for page in pdf]


def extract_with_poppler(data):
    result = subprocess.run(["pdftotext", "-", "-"], input=data, capture_output=True, check=True)
    assert not result.stderr
    return [" ".join(text.split()) for text in result.stdout.decode().split("\f")[:-1]]


def render_page(data, dpi, index=0):
    """Return a page in RGB, at the nearest whole size in pixels."""
    with pdfium.PdfDocument(data) as pdf:
        return pdf[index].render(dpi / 72 * (1 - 1e-5)).to_numpy()[..., 2::-1].copy()
