"""List bullets that are drawn as circles, as browsers print them. Lengths are in ems of the item's text."""

from dataclasses import replace

import numpy as np

from ppocr.document.sources.pdf.graphics import PageGraphics
from ppocr.document.types import Line

_MIN_DIAMETER, _MAX_DIAMETER = 0.15, 0.5
_MAX_GAP = 1.5
_MAX_VERTICAL_OFFSET = 0.25
_MAX_CIRCLES = 300  # a page with more has a scatter plot


def find_bullets(graphics: PageGraphics, lines: list[Line]) -> list[Line]:
    """Return a line "•" for each small circle just before the start of a level line."""
    circles = graphics.boxes[graphics.is_circle]
    if not 0 < len(circles) <= _MAX_CIRCLES:
        return []
    fonts = [(line, line.font.size) for line in lines if line.font and line.points[0][1] == line.points[1][1]]
    if not fonts:
        return []
    sizes = np.array([size for _, size in fonts])
    starts = np.array([np.add(line.points[0], line.points[3]) / 2 for line, _ in fonts])
    bullets = {}
    for left, top, right, bottom in circles.tolist():
        gaps = (starts[:, 0] - right) / sizes
        diameters = (right - left) / sizes
        is_item = (gaps > 0) & (gaps < _MAX_GAP) & (diameters > _MIN_DIAMETER) & (diameters < _MAX_DIAMETER)
        is_item &= np.abs(starts[:, 1] - (top + bottom) / 2) < _MAX_VERTICAL_OFFSET * sizes
        if is_item.any():
            index = int(is_item.argmax())
            item = fonts[index][0]
            x0, x1, y0, y1 = round(left), round(right), item.points[0][1], item.points[3][1]
            bullets[index] = replace(item, text="•", points=((x0, y0), (x1, y0), (x1, y1), (x0, y1)), alignment=None)
    return list(bullets.values())
