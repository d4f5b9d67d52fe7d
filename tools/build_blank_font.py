"""Build the font of a searchable PDF's invisible text, whose glyphs differ only in width. Needs fontTools."""

from fontTools.fontBuilder import FontBuilder
from fontTools.pens.ttGlyphPen import TTGlyphPen

from ppocr.document.writers.geometry import ASCENT
from ppocr.document.writers.text_layer import FONT_PATH, GLYPH_COUNT, WIDTH_STEP

EM = 1000


def draw_glyph(width: int, ascent: int) -> object:
    """A diagonal with no area. It paints nothing, but gives viewers a bounding box to select."""
    pen = TTGlyphPen(None)
    pen.moveTo((0, ascent - EM))
    pen.lineTo((width, ascent))
    pen.closePath()
    return pen.glyph()


if __name__ == "__main__":
    ascent = round(EM * ASCENT)
    widths = {".notdef": EM} | {f"blank{index}": round(EM * WIDTH_STEP * index) for index in range(1, GLYPH_COUNT + 1)}
    builder = FontBuilder(EM, isTTF=True)
    builder.setupGlyphOrder(list(widths))
    builder.setupCharacterMap({ord(" "): "blank3"})
    builder.setupGlyf({name: draw_glyph(width, ascent) for name, width in widths.items()})
    builder.setupHorizontalMetrics({name: (width, 0) for name, width in widths.items()})
    builder.setupHorizontalHeader(ascent=ascent, descent=ascent - EM)
    builder.setupNameTable({"familyName": "Blank", "styleName": "Regular", "psName": "Blank"})
    builder.setupOS2()
    builder.setupPost(keepGlyphNames=False)
    builder.save(FONT_PATH)
