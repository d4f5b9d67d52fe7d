"""The values that pass between the worker process and its parent.

A field of type `bytes` is a packed array, whose shape and element type are given in its comment.
"""

from typing import NamedTuple

type Matrix = tuple[float, float, float, float, float, float]  # a, b, c, d, e, f, as in a PDF
type Rectangle = tuple[float, float, float, float]  # minimum x, minimum y, maximum x, maximum y

TEXT, PATH, IMAGE, SHADING, FORM = 1, 2, 3, 4, 5  # PDFium's types of page object
LINE_TO, CURVE_TO, MOVE_TO = 0, 1, 2  # PDFium's types of path segment


class PdfError(Exception):
    """A document or page cannot be read. The message is the cause, without the file's name."""


class PageGeometry(NamedTuple):
    """A page's visible area in user space, its clockwise rotation in degrees, and the points in one unit."""

    box: Rectangle
    rotation: int
    user_unit: float


class FontRecord(NamedTuple):
    name: str
    flags: int  # of the font descriptor
    weight: int
    is_embedded: bool


class GlyphRecord(NamedTuple):
    """One occurrence of a character in a font."""

    character_index: int
    box: Rectangle  # of the outline, in user space
    is_unmapped: bool  # the font gives no Unicode value, so PDFium reports the character code
    is_missing: bool  # the font is not embedded, and no installed font has the glyph


class ObjectRecords(NamedTuple):
    """A page's N objects in painting order, including those in form XObjects."""

    types: list[int]
    form_indices: list[int]  # of each object's container, in `form_matrices`
    form_matrices: list[Matrix]  # from each container's space to user space; the first container is the page
    matrices: bytes  # N x 6 float32, to the container's space
    bounds: bytes  # N x 4 float32, in the container's space
    fill_colors: bytes  # N x 4 uint32, RGBA
    clips: dict[int, Rectangle]  # by object index, in user space
    image_sizes: bytes  # images x 2 uint32
    has_layers: bool  # optional content can hide any object
    has_patterns: bool


class PathRecords(NamedTuple):
    """A page's P path objects, and the S segments of those that can be ruling lines."""

    draw_modes: bytes  # P x 2 int32: fill rule (0 for none), and whether it is stroked
    stroke_colors: bytes  # P x 4 uint32, RGBA
    segment_counts: list[int]
    segment_paths: list[int]  # each segment's index in P
    segment_types: list[int]
    segment_points: bytes  # S x 2 float32, in the path's space


class TextRecords(NamedTuple):
    """A page's T text objects and C characters, including the whitespace that PDFium generates."""

    fonts: list[FontRecord]
    font_indices: list[int]  # T
    font_sizes: bytes  # T float32
    render_modes: list[int]  # T
    code_points: list[int]  # C
    text_indices: list[int]  # each character's index in T, or -1 if it is generated
    boxes: bytes  # C x 4 float32: left, top, right and bottom of the advance box, in user space
    glyphs: list[GlyphRecord]


class PageRecords(NamedTuple):
    geometry: PageGeometry
    objects: ObjectRecords
    paths: PathRecords
    text: TextRecords
