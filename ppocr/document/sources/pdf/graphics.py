"""A page's objects in pixels, and a coarse map of which filled shape or image is on top at each position."""

from typing import NamedTuple

import numpy as np

from ppocr.document.sources.pdf import geometry
from ppocr.document.sources.pdf.records import CURVE_TO, IMAGE, MOVE_TO, PATH, SHADING, PageRecords

MIN_CONTRAST = 6  # between colors that can be distinguished, in the channel that differs most, of 255
_MAX_RULE_THICKNESS = 3.2  # points
_MIN_COVERING_ALPHA = 0.9
_MAP_CELLS = 1100  # along the page's longer side
_MAX_PAINTED_PAGES = 500  # bounds the time that painting the map takes
_TILING_COLOR, _SHADING_COLOR = 191, 255  # the gray levels that PDFium reports for the two kinds of pattern
_CIRCLE_SEGMENTS = (13, 14, 25, 26, 49, 50)  # a start, 4, 8 or 16 curves of three points, and perhaps a closing line


class Subpaths(NamedTuple):
    """The S subpaths of a page's paths, and their E straight edges."""

    objects: np.ndarray  # S object indices
    boxes: np.ndarray  # S x 4, not clipped
    is_curved: np.ndarray  # S
    edges: np.ndarray  # E x 4 bounding boxes
    edge_subpaths: np.ndarray  # E indices in S


class PageGraphics:
    """The attributes are arrays with one row an object, in painting order, unless noted.

    Attributes:
        size: The page's width and height in pixels.
        scale: Pixels in a point.
        page_matrix: From user space to pixels.
        matrices: From each object's space to pixels.
        clips: The box outside which an object is not painted.
        boxes: The bounding box of the painted part.
        is_image: Whether it is an image, or a path filled with a pattern.
    """

    def __init__(self, records: PageRecords, size: tuple[int, int], scale: float) -> None:
        objects, paths = records.objects, records.paths
        self.size, self.scale = size, scale
        self.max_rule_thickness = _MAX_RULE_THICKNESS * scale
        self.types = np.array(objects.types, int)
        count = len(self.types)
        self.page_matrix = geometry.compute_page_matrix(records.geometry, size)
        form_matrices = np.nan_to_num(np.array(objects.form_matrices, np.float32)).reshape(-1, 3, 2)
        containers = geometry.multiply_matrices(form_matrices, self.page_matrix)[objects.form_indices]
        self.matrices = geometry.multiply_matrices(geometry.unpack_floats(objects.matrices, 3, 2), containers)

        self.clips = np.tile([0.0, 0.0, *size], (count, 1))
        if objects.clips:
            clipped = list(objects.clips)
            clips = geometry.transform_boxes(np.array(list(objects.clips.values()), float), self.page_matrix)
            self.clips[clipped] = geometry.intersect_boxes(np.nan_to_num(clips), self.clips[clipped])
        bounds = geometry.transform_boxes(geometry.unpack_floats(objects.bounds, 4), containers)
        self.boxes = geometry.intersect_boxes(bounds, self.clips)
        self.is_on_page = np.minimum(*geometry.measure_boxes(self.boxes)) >= 0

        path_objects = np.flatnonzero(self.types == PATH)
        self.fill_colors, self.fill_alphas = _unpack_colors(objects.fill_colors)
        self.stroke_colors, stroke_alphas = np.zeros((count, 3)), np.zeros(count)
        self.stroke_colors[path_objects], stroke_alphas[path_objects] = _unpack_colors(paths.stroke_colors)
        draw_modes = np.zeros((count, 2), bool)
        draw_modes[path_objects] = np.frombuffer(paths.draw_modes, np.int32).reshape(-1, 2)
        self.is_filled = draw_modes[:, 0] & (self.fill_alphas > 0) & self.is_on_page
        self.is_stroked = draw_modes[:, 1] & (stroke_alphas > 0) & self.is_on_page
        self.segment_counts = np.zeros(count, int)
        self.segment_counts[path_objects] = paths.segment_counts
        self.is_circle = np.isin(self.segment_counts, _CIRCLE_SEGMENTS) & (self.is_filled | self.is_stroked)
        widths, heights = geometry.measure_boxes(self.boxes)
        self.is_circle &= np.abs(widths - heights) < 0.1 * widths

        self.is_image = (self.types == IMAGE) & self.is_on_page
        if objects.has_patterns:
            self.is_image |= self.is_filled & (self.fill_colors == _TILING_COLOR).all(axis=1)
        # Text with a gradient is a form XObject of one shaded rectangle, painted through a mask that PDFium hides.
        child_counts = np.bincount(objects.form_indices, minlength=1)
        child_counts[0] = 0
        is_only_child = child_counts[objects.form_indices] == 1
        self.is_image |= is_only_child & self.is_filled & (self.fill_colors == _SHADING_COLOR).all(axis=1)
        self.image_sizes = np.full((count, 2), np.inf)
        self.image_sizes[self.types == IMAGE] = np.frombuffer(objects.image_sizes, np.uint32).reshape(-1, 2)

        self.subpaths = self._split_subpaths(records, path_objects)
        self._cell_size = max(size) / _MAP_CELLS
        self._top_objects = self._paint_map()
        # Indexed as `find_top_objects` returns: the last row is the page's white background.
        self._surface_colors = np.vstack([self.fill_colors, [255, 255, 255]])
        self._surface_colors[:-1][self.is_image | (self.types == SHADING)] = np.inf

    def find_top_objects(self, points: np.ndarray, cell_offset: tuple[int, int] = (0, 0)) -> np.ndarray:
        """Return the index of the last opaque object whose bounding box contains each point, or -1."""
        cells = np.rint(points / self._cell_size) + cell_offset
        columns, rows = np.clip(cells, 0, np.subtract(self._top_objects.shape[::-1], 1)).astype(int).T
        return self._top_objects[rows, columns] - 1

    def has_contrast(self, colors: np.ndarray, top_objects: np.ndarray) -> np.ndarray:
        """Whether each color differs from its result of `find_top_objects`. Every color differs from an image."""
        differences = np.abs(colors - self._surface_colors[top_objects]).T
        return np.maximum.reduce(list(differences)) >= MIN_CONTRAST

    def _split_subpaths(self, records: PageRecords, path_objects: np.ndarray) -> Subpaths:
        objects = path_objects[records.paths.segment_paths]
        types = np.array(records.paths.segment_types, int)
        points = geometry.unpack_floats(records.paths.segment_points, 2)
        points = geometry.transform_points(points, self.matrices[objects])
        is_start = (types == MOVE_TO) | (np.diff(objects, prepend=-1) != 0)
        starts = np.flatnonzero(is_start)
        ends = np.flatnonzero(~is_start & (types != CURVE_TO))
        edges = np.hstack([np.minimum(points[ends - 1], points[ends]), np.maximum(points[ends - 1], points[ends])])
        boxes = geometry.merge_boxes(np.hstack([points, points]), starts)
        is_curved = np.logical_or.reduceat(types == CURVE_TO, starts)
        return Subpaths(objects[starts], boxes, is_curved, edges, (np.cumsum(is_start) - 1)[ends])

    def _paint_map(self) -> np.ndarray:
        is_unsplit = self.is_filled.copy()
        is_unsplit[self.subpaths.objects] = False
        whole_objects = np.flatnonzero(is_unsplit | (self.types == IMAGE) | (self.types == SHADING))
        objects = np.concatenate([whole_objects, self.subpaths.objects])
        boxes = geometry.intersect_boxes(
            np.vstack([self.boxes[whole_objects], self.subpaths.boxes]), self.clips[objects]
        )
        is_opaque = (self.types != PATH) | (self.is_filled & (self.fill_alphas >= _MIN_COVERING_ALPHA))
        is_thick = np.minimum(*geometry.measure_boxes(boxes)) > self.max_rule_thickness
        painted = np.flatnonzero(is_opaque[objects] & is_thick)
        painted = painted[np.argsort(objects[painted], kind="stable")]
        areas = np.multiply(*geometry.measure_boxes(boxes[painted]))
        painted = painted[np.cumsum(areas[::-1])[::-1] <= _MAX_PAINTED_PAGES * np.prod(self.size)]
        if not len(painted):
            return np.zeros((1, 1), int)
        width, height = np.rint(np.divide(self.size, self._cell_size)).astype(int) + 1
        top_objects = np.zeros((height, width), np.int32)
        cells = np.rint(boxes[painted] / self._cell_size).astype(int)
        for index, (left, top, right, bottom) in zip(objects[painted].tolist(), cells.tolist(), strict=True):
            top_objects[top:bottom, left:right] = index + 1
        return top_objects


def _unpack_colors(data: bytes) -> tuple[np.ndarray, np.ndarray]:
    """Return RGB colors and alphas in 0..1."""
    colors = np.frombuffer(data, np.uint32).reshape(-1, 4).astype(float)
    return colors[:, :3], colors[:, 3] / 255
