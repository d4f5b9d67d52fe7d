"""The invisible text of a searchable PDF: its content stream operators and its font."""

import math
from collections.abc import Iterable
from itertools import batched, pairwise
from pathlib import Path

import cv2
import numpy as np
import pikepdf
from pikepdf import Dictionary, Name

from ppocr.document.types import Line
from ppocr.document.writers.geometry import ASCENT, FONT_SIZE_RATIO, locate_baseline
from ppocr.document.writers.pdf_document import make_compressed_stream
from ppocr.imaging.polygon import measure_polygon
from ppocr.text.charset import is_wide

FONT_PATH = Path(__file__).with_name("blank.ttf")
WIDTH_STEP, GLYPH_COUNT = 0.1, 30  # glyph N of the font is N steps wide, as a fraction of the font size
_MAX_CODE = 0xFFFF
_MAX_VARIANT_CODE = 45_000  # later codes are kept for new characters
_MAX_CMAP_GROUP = 100  # the limit that the CMap format sets
# The next four are fractions of the font size.
_MIN_COLUMN_OFFSET = 1.0  # between the origins of consecutive vertical lines
_POSITION_TOLERANCE = 0.15  # between a character's edge in the layer and in the image
_MIN_SPACE_WIDTH = 0.2  # text extractors ignore a narrower gap
_MAX_LEVEL_DRIFT = 0.45  # Poppler splits a line whose baseline drifts by 0.5
_NARROW_CHARACTERS = frozenset(" !'(),./:;I[]`fijlrt|")


class InvisibleFont:
    """A font whose glyphs are blank. Each pair of a character and a width gets a code when it is first used."""

    def __init__(self, pdf: pikepdf.Pdf) -> None:
        self._pdf = pdf
        self._codes = {(" ", _get_nominal_width(" ")): 1}
        self.reference = pdf.make_indirect(Dictionary(Type=Name.Font, Subtype=Name.Type0, BaseFont=Name.Blank))

    def encode_text(self, text: str, widths: Iterable[float]) -> str:
        """Return `text` as a hexadecimal PDF string. `widths` are fractions of the font size."""
        return "<" + "".join(f"{self._assign_code(*pair):04X}" for pair in zip(text, widths, strict=True)) + ">"

    def _assign_code(self, character: str, width: float) -> int:
        if (character, width) not in self._codes and len(self._codes) >= _MAX_VARIANT_CODE:
            width = _get_nominal_width(character)
        if len(self._codes) >= _MAX_CODE:
            return self._codes.get((character, width), 1)
        return self._codes.setdefault((character, width), len(self._codes) + 1)

    def embed(self) -> None:
        """Complete the font's dictionary. Call it after the last `encode_text`."""
        program, ascent = FONT_PATH.read_bytes(), round(1000 * ASCENT)
        descriptor = Dictionary(
            Type=Name.FontDescriptor,
            FontName=Name.Blank,
            Flags=4,
            FontBBox=[0, ascent - 1000, round(1000 * GLYPH_COUNT * WIDTH_STEP), ascent],
            StemV=80,
            ItalicAngle=0,
            Ascent=ascent,
            Descent=ascent - 1000,
            CapHeight=ascent,
            FontFile2=make_compressed_stream(self._pdf, program, Length1=len(program)),
        )
        glyph_indices = [min(round(width / WIDTH_STEP), GLYPH_COUNT) for _, width in self._codes]
        descendant = Dictionary(
            Type=Name.Font,
            Subtype=Name.CIDFontType2,
            BaseFont=Name.Blank,
            FontDescriptor=self._pdf.make_indirect(descriptor),
            W=[1, [round(1000 * width) for _, width in self._codes]],
            CIDSystemInfo=Dictionary(Registry="Adobe", Ordering="Identity", Supplement=0),
            CIDToGIDMap=make_compressed_stream(self._pdf, b"".join(index.to_bytes(2) for index in [0, *glyph_indices])),
        )
        self.reference.Encoding = Name("/Identity-H")
        self.reference.DescendantFonts = [self._pdf.make_indirect(descendant)]
        self.reference.ToUnicode = make_compressed_stream(self._pdf, self._build_cmap().encode())

    def _build_cmap(self) -> str:
        mappings = (f"<{code:04X}> <{_encode_utf16(character)}>" for (character, _), code in self._codes.items())
        rows = [
            "/CIDInit /ProcSet findresource begin 12 dict begin begincmap",
            "/CIDSystemInfo << /Registry (Adobe) /Ordering (UCS) /Supplement 0 >> def",
            "/CMapName /Adobe-Identity-UCS def /CMapType 2 def",
            "1 begincodespacerange <0000> <FFFF> endcodespacerange",
        ]
        for group in batched(mappings, _MAX_CMAP_GROUP):
            rows += [f"{len(group)} beginbfchar", *group, "endbfchar"]
        rows.append("endcmap CMapName currentdict /CMap defineresource pop end end")
        return "\n".join(rows)


def build_text_operators(lines: Iterable[Line], font: InvisibleFont, font_name: str) -> str:
    """Return a text object that shows `lines` invisibly, in the page's pixels with the y axis pointing down."""
    rows, previous_origin = ["BT 3 Tr"], None
    for line in lines:
        length, thickness = measure_polygon(line.polygon)
        font_size = max(round(FONT_SIZE_RATIO * thickness), 1)
        points = locate_baseline(line, _locate_character_edges(line, font_size / max(length, 1)))
        cross_axis = int(np.abs(points[-1] - points[0]).argmin())
        is_level = np.ptp(points[:, cross_axis]) <= _MAX_LEVEL_DRIFT * font_size
        if is_level:
            points[:, cross_axis] = points[:, cross_axis].mean()
        text = line.text
        if line.vertical and previous_origin is not None:
            text, points = _stagger_column(text, points, previous_origin, font_size)
        previous_origin = points[0]
        # One run for a straight line, since PDFium may reorder the runs of a skewed one.
        boundaries = _split_curve(points, _POSITION_TOLERANCE * font_size)
        runs = [_show_run(text[i:j], points[i : j + 1], font, font_size) for i, j in pairwise(boundaries)]
        rows.append(f"{font_name} {font_size} Tf " + (" ".join(runs) if is_level else _mark_as_one_line(runs, text)))
    return "\n".join([*rows, "ET\n"])


def _show_run(text: str, points: np.ndarray, font: InvisibleFont, font_size: int) -> str:
    """Return the operators that show `text` along a straight baseline, with its characters' edges at `points`.

    A character that its nominal width would displace gets another width. Kerning would leave gaps, which text
    extractors take for spaces.
    """
    (x, y), (dx, dy) = points[0].tolist(), (points[-1] - points[0]).tolist()
    nominal_widths = list(map(_get_nominal_width, text))
    scale = max(round(100 * math.hypot(dx, dy) / (font_size * sum(nominal_widths))), 1)
    edges = np.hypot(*(points[1:] - points[0]).T) / (font_size * scale / 100)
    widths, position = [], 0.0
    for width, edge in zip(nominal_widths, edges.tolist(), strict=True):
        if abs(position + width - edge) > _POSITION_TOLERANCE:
            width = round(max(round((edge - position) / WIDTH_STEP), 1) * WIDTH_STEP, 2)
        widths.append(width)
        position += width
    angle = math.atan2(dy, dx)
    cos, sin = round(math.cos(angle), 4), round(math.sin(angle), 4)
    return f"{cos:zg} {sin:zg} {sin:zg} {-cos:zg} {x:.0f} {y:.0f} Tm {scale} Tz{font.encode_text(text, widths)}Tj"


def _stagger_column(
    text: str, points: np.ndarray, previous_origin: np.ndarray, font_size: int
) -> tuple[str, np.ndarray]:
    """Prepend spaces to a vertical line that starts level with the previous one.

    PDFium sorts consecutive runs that start at one height from left to right, which would reverse the columns.
    """
    direction = (points[-1] - points[0]) / max(math.dist(points[-1], points[0]), 1e-6)
    offset = float((points[0] - previous_origin) @ direction) / font_size
    if abs(offset) >= _MIN_COLUMN_OFFSET:
        return text, points
    space_width = _get_nominal_width(" ")
    space_count = math.ceil((offset + _MIN_COLUMN_OFFSET) / space_width)
    distances = np.arange(space_count, 0, -1)[:, None] * space_width * font_size
    return " " * space_count + text, np.concatenate([points[0] - distances * direction, points])


def _mark_as_one_line(runs: list[str], text: str) -> str:
    """Give a skewed line its `ActualText`, without which Poppler cuts it into fragments and reorders them.

    PDFium needs no such help, and would lose the characters' positions. It reads the innermost `ActualText` and ignores
    an empty one, whereas Poppler reads only that of a `Span`.
    """
    inner = " ".join(f"/NonStruct<</ActualText()>>BDC {run} EMC" for run in runs)
    return f"/Span<</ActualText<FEFF{_encode_utf16(text)}>>>BDC {inner} EMC"


def _locate_character_edges(line: Line, font_size: float) -> np.ndarray:
    """Return the len(text) + 1 edges of the characters. They and `font_size` are fractions of the line's length."""
    spans = line.character_spans
    edges = [spans[0].start, *((left.end + right.start) / 2 for left, right in pairwise(spans)), spans[-1].end]
    for index in range(1, len(spans) - 1):
        if spans[index].text == " ":
            start, end = spans[index - 1].end, spans[index + 1].start
            padding = max(_MIN_SPACE_WIDTH * font_size - (end - start), 0) / 2
            edges[index : index + 2] = start - padding, end + padding
    return np.maximum.accumulate(edges)


def _split_curve(points: np.ndarray, tolerance: float) -> list[int]:
    """Return the indices between which `points` are straight, to within `tolerance`."""
    simplified = cv2.approxPolyDP(points.astype(np.float32), tolerance, closed=False).reshape(-1, 1, 2)
    indices = np.abs(simplified - points).sum(axis=2).argmin(axis=1).tolist()
    return sorted({0, *indices[1:-1], len(points) - 1})


def _get_nominal_width(character: str) -> float:
    """Return the character's typical width, as a fraction of the font size."""
    if is_wide(character):
        return 1
    if character in _NARROW_CHARACTERS:
        return 0.3
    if character in "mwMW":
        return 0.8
    return 0.7 if character.isupper() else 0.5


def _encode_utf16(text: str) -> str:
    return text.encode("utf-16-be", "replace").hex()
