"""PDFs built from content streams, for the tests of the PDF reader."""

import io
import zlib

import numpy as np
import pikepdf
from pikepdf import Array, Dictionary, Name

from ppocr.document.sources.document import Document

STANDARD_FONTS = {
    "Sans": "Helvetica",
    "Bold": "Helvetica-Bold",
    "Italic": "Times-Italic",
    "Mono": "Courier",
    "Dingbats": "ZapfDingbats",
}


def show_text(text, x=20, y=150, size=12, font="Sans", state=""):
    """Return the operators that paint `text`. The fonts "Han" and "Column" take Chinese."""
    data = text.encode("utf-16-be" if font in ("Han", "Column") else "cp1252")
    return f"q BT {state} /{font} {size} Tf {x} {y} Td <{data.hex()}> Tj ET Q\n"


def create_chinese_font(encoding):
    descriptor = Dictionary(Type=Name.FontDescriptor, FontName=Name("/STSong-Light"), Flags=6, Ascent=880, Descent=-120)
    descendant = Dictionary(
        Type=Name.Font,
        Subtype=Name.CIDFontType0,
        BaseFont=Name("/STSong-Light"),
        CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="GB1", Supplement=4),
        FontDescriptor=descriptor,
    )
    return Dictionary(
        Type=Name.Font,
        Subtype=Name.Type0,
        BaseFont=Name("/STSong-Light"),
        Encoding=Name(encoding),
        DescendantFonts=[descendant],
    )


class PdfBuilder:
    """A PDF whose pages are 300 x 200 points and share `resources`."""

    def __init__(self):
        self.pdf = pikepdf.new()
        fonts = Dictionary(Han=create_chinese_font("/UniGB-UCS2-H"), Column=create_chinese_font("/UniGB-UCS2-V"))
        self.resources = self.pdf.make_indirect(Dictionary(Font=fonts, XObject=Dictionary()))
        for key, base_font in STANDARD_FONTS.items():
            self.add_font(key, base_font)

    def add_font(self, key, base_font="Helvetica", to_unicode=None):
        """`to_unicode` maps the characters that are painted to the strings that the font claims for them."""
        font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name(f"/{base_font}"))
        if base_font != "ZapfDingbats":
            font.Encoding = Name.WinAnsiEncoding
        if to_unicode:
            pairs = " ".join(f"<{ord(old):02x}> <{new.encode('utf-16-be').hex()}>" for old, new in to_unicode.items())
            cmap = f"begincmap 1 begincodespacerange <00> <ff> endcodespacerange {len(to_unicode)} beginbfchar {pairs}"
            font.ToUnicode = self.pdf.make_stream(f"{cmap} endbfchar endcmap".encode())
        self.resources.Font[f"/{key}"] = self.pdf.make_indirect(font)
        return self

    def add_image(self, key, pixels, **entries):
        self.resources.XObject[f"/{key}"] = self.create_image(pixels, **entries)
        return self

    def create_image(self, pixels, **entries):
        height, width = pixels.shape
        defaults = {"Width": width, "Height": height, "ColorSpace": Name.DeviceGray, "BitsPerComponent": 8}
        data = zlib.compress(pixels.astype(np.uint8).tobytes())
        return self.pdf.make_stream(data, Subtype=Name.Image, Filter=Name.FlateDecode, **(defaults | entries))

    def add_form(self, key, content, **entries):
        self.resources.XObject[f"/{key}"] = self.create_form(content, **entries)
        return self

    def create_form(self, content, **entries):
        entries = {"BBox": [0, 0, 300, 200], "Resources": self.resources} | entries
        return self.pdf.make_stream(content.encode(), Type=Name.XObject, Subtype=Name.Form, **entries)

    def add_page(self, content, **entries):
        """`content` is a string of operators, or bytes that claim to be compressed."""
        page = self.pdf.add_blank_page(page_size=(300, 200))
        page.Resources = self.resources
        if isinstance(content, bytes):
            page.Contents = self.pdf.make_stream(content, Filter=Name.FlateDecode)
        else:
            page.Contents = self.pdf.make_stream(content.encode())
        for key, value in entries.items():
            page.obj[f"/{key}"] = Array(value) if isinstance(value, list) else value
        return self

    def to_bytes(self, **options):
        buffer = io.BytesIO()
        self.pdf.save(buffer, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none, **options)
        return buffer.getvalue()

    def load_content(self, force_ocr=False):
        """Return the first page at two pixels a point."""
        return Document(self.to_bytes(), dpi=144, name="test.pdf").load_content(0, force_ocr)


def load_page(content, **entries):
    return PdfBuilder().add_page(content, **entries).load_content()


def get_texts(content):
    return [line.text for line in content.lines]


def measure_foreground(image):
    """Return the bounding box of the dark pixels."""
    rows, columns = np.nonzero(image.min(axis=2) < 128)
    return np.array([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1])


def measure_points(points):
    return np.concatenate([np.min(points, axis=0), np.max(points, axis=0)])
