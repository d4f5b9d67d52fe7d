"""A page with its lines, blocks and cells outlined, beside a copy that is rendered from the recognized text."""

import functools
import math
from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import ArrayLike

from ppocr.document.types import Block, BlockKind, Line, Page, Table
from ppocr.imaging.polygon import measure_polygon
from ppocr.synth.atlas import read_atlas
from ppocr.synth.faces import EM, Face
from ppocr.synth.fonts import BUNDLED

type Color = tuple[int, int, int]  # BGR

GREEN, AMBER, RED = (70, 160, 30), (0, 150, 240), (50, 50, 225)
_BLUE, _PURPLE, _TEAL, _GRAY = (210, 100, 20), (170, 60, 140), (150, 140, 0), (130, 130, 130)
_BLOCK_COLORS: dict[BlockKind, Color] = {
    "heading": RED,
    "paragraph": _PURPLE,
    "list_item": _TEAL,
    "table": _BLUE,
    "code": _TEAL,
    "caption": _TEAL,
    "header": _GRAY,
    "footer": _GRAY,
}
_MIN_CONFIDENCE = 0.5
_MAX_STRETCH = 1.25  # of rendered text, to fit its polygon
_FACE_NAME = "Noto Sans CJK SC Regular"
_LINE_HEIGHT, _BASELINE = round(1.3 * EM), round(1.02 * EM)


def draw_outlines(image: np.ndarray, polygons: Iterable[ArrayLike], color: Color = GREEN) -> np.ndarray:
    """Draw `polygons` on `image`, and return it."""
    for polygon in polygons:
        points = np.asarray(polygon, np.float32)
        thickness = max(round(math.sqrt(min(cv2.minAreaRect(points)[1])) / 3.5), 1)
        cv2.polylines(image, [points.round().astype(np.int32)], True, color, thickness, cv2.LINE_AA)
    return image


def draw_page(image: np.ndarray, page: Page) -> np.ndarray:
    """Return `image` with its lines outlined, and a copy with the recognized text, numbered blocks and cell grids.

    Lines are green, or amber if their confidence is low.
    """
    annotated, copy = image.copy(), np.full_like(image, 255)
    for line in page.lines:
        color = GREEN if line.confidence >= _MIN_CONFIDENCE else AMBER
        draw_outlines(annotated, [line.points], color)
        tint = tuple(255 - (255 - level) // 8 for level in color)
        cv2.fillPoly(copy, [np.array(line.points, np.int32)], tint, cv2.LINE_AA)
    for line in page.lines:
        for text, corners in _split_straight_parts(line):
            _draw_text(copy, text, np.array(corners, np.float32))
    for index, block in enumerate(page.blocks):
        _draw_block(copy, block, index)
    return np.hstack([annotated, copy]) if image.shape[1] < 2 * image.shape[0] else np.vstack([annotated, copy])


def _draw_block(canvas: np.ndarray, block: Block, index: int) -> None:
    """Outline a block and its cells, and label it with its index and, unless it is a paragraph, its kind."""
    color, scale = _BLOCK_COLORS[block.kind], max(min(canvas.shape[:2]) / 3000, 0.3)
    thickness = max(round(3 * scale), 1)
    cells = block.cells if isinstance(block, Table) else []
    polygons = [np.array(points, np.int32) for points in (block.points, *(cell.points for cell in cells))]
    cv2.polylines(canvas, polygons, True, color, thickness, cv2.LINE_AA)
    label = str(index) if block.kind == "paragraph" else f"{index} {block.kind} {block.level or ''}".strip()
    (width, height), _ = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    x, y = block.points[0]
    fits_on_left = x > width + 4
    origin = (x - width - 4, y + height) if fits_on_left else (x, max(y - 3, height))
    cv2.putText(canvas, label, origin, cv2.FONT_HERSHEY_SIMPLEX, scale, color, 1, cv2.LINE_AA)


def _split_straight_parts(line: Line) -> list[tuple[str, ArrayLike]]:
    if len(line.points) == 4 and not line.vertical:
        return [(line.text, line.points)]
    return [(character.text, character.points) for character in line.characters]


@functools.cache
def _load_face() -> Face:
    return next(face for face in read_atlas(BUNDLED) if face.name == _FACE_NAME)


def _render_mask(text: str) -> np.ndarray:
    """Return the text's coverage. A character that the face lacks is an empty box."""
    mask, cursor = np.zeros((3 * EM, 2 * EM * (len(text) + 2)), np.uint8), float(EM)
    for character in text:
        if glyph := _load_face().get_glyph(character):
            x, y = round(cursor) + glyph.left, 2 * EM + glyph.top
            area = mask[y : y + glyph.mask.shape[0], x : x + glyph.mask.shape[1]]
            np.maximum(area, glyph.mask[: area.shape[0], : area.shape[1]], out=area)
            cursor += glyph.advance
        elif character.isspace():
            cursor += EM / 3
        else:
            cv2.rectangle(mask, (round(cursor) + 4, EM + 8), (round(cursor) + EM - 4, 2 * EM), 255, 2)
            cursor += EM
    top = 2 * EM - _BASELINE
    return mask[top : top + _LINE_HEIGHT, EM - 4 : round(cursor) + 4]


def _draw_text(canvas: np.ndarray, text: str, corners: np.ndarray) -> None:
    length, thickness = measure_polygon(corners)
    left, top, area_width, area_height = cv2.boundingRect(corners)
    area = canvas[top : top + area_height, left : left + area_width]
    if min(length, thickness, area.size) < 2 or not cv2.isContourConvex(corners):
        return
    mask, width, height = _render_mask(text), round(length), round(thickness)
    scale = min(thickness / _LINE_HEIGHT, _MAX_STRETCH * length / mask.shape[1])
    text_width = max(min(round(_MAX_STRETCH * scale * mask.shape[1]), width), 1)
    text_height = max(round(scale * _LINE_HEIGHT), 1)
    mask = cv2.resize(mask, (text_width, text_height), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    source = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    source -= (width - text_width) // 2, (height - text_height) // 2
    warp = cv2.getPerspectiveTransform(source, corners - np.array([left, top], np.float32))
    np.minimum(area, 255 - cv2.warpPerspective(mask, warp, area.shape[1::-1])[..., None], out=area)
