"""Extraction of a page's objects and paths."""

import struct
from itertools import repeat

from ppocr.document.sources.pdf.records import (
    FORM,
    IMAGE,
    PATH,
    Matrix,
    ObjectRecords,
    PathRecords,
    PdfError,
    Rectangle,
)
from ppocr.document.sources.pdf.worker.calls import bind_function, map_function, read_outputs

MAX_OBJECTS = 1_000_000
_MAX_SEGMENTS = 100_000  # for a page's ruling lines; the simplest paths are read first
_RECTANGLE_SEGMENTS = 5
_MIN_COMPLEX_PATH_SIZE = 20  # units; a smaller path with more segments than a rectangle is a glyph or a marker
_IDENTITY: Matrix = (1, 0, 0, 1, 0, 0)


class ObjectTree:
    """The handles of a page's objects in painting order, with each form XObject followed by its contents."""

    def __init__(self, page: int) -> None:
        self.handles: list[int] = []
        self.types: list[int] = []
        self.has_empty_form = False
        self._form_indices: list[int] = []
        self._form_matrices = [_IDENTITY]
        self._form_objects = [-1]  # each container's index in `handles`
        count = bind_function("FPDFPage_CountObjects")(page)
        self._add_objects(map_function("FPDFPage_GetObject", repeat(page), range(count)), 0)

    def select_handles(self, object_type: int) -> list[int]:
        return [handle for handle, found in zip(self.handles, self.types, strict=True) if found == object_type]

    def read_image_sizes(self) -> bytes:
        images = self.select_handles(IMAGE)
        return read_outputs("FPDFImageObj_GetImagePixelSize", len(images), 2, images)

    def read_objects(self, has_layers: bool, has_patterns: bool) -> ObjectRecords:
        count = len(self.handles)
        return ObjectRecords(
            types=self.types,
            form_indices=self._form_indices,
            form_matrices=self._form_matrices,
            matrices=read_outputs("FPDFPageObj_GetMatrix", count, 6, self.handles),
            bounds=read_outputs("FPDFPageObj_GetBounds", count, 4, self.handles),
            fill_colors=read_outputs("FPDFPageObj_GetFillColor", count, 4, self.handles),
            clips=self._read_clips(),
            image_sizes=self.read_image_sizes(),
            has_layers=has_layers,
            has_patterns=has_patterns,
        )

    def read_paths(self, objects: ObjectRecords) -> PathRecords:
        paths = self.select_handles(PATH)
        counts = map_function("FPDFPath_CountSegments", paths)
        all_bounds = struct.iter_unpack("4f", objects.bounds)
        bounds = [box for box, found in zip(all_bounds, self.types, strict=True) if found == PATH]
        segments: list[int] = []
        segment_paths: list[int] = []
        get_segment = bind_function("FPDFPath_GetPathSegment")
        for index in sorted(range(len(paths)), key=counts.__getitem__):
            count = counts[index]
            if len(segments) + count > _MAX_SEGMENTS:
                break
            left, bottom, right, top = bounds[index]
            if count <= _RECTANGLE_SEGMENTS or max(right - left, top - bottom) >= _MIN_COMPLEX_PATH_SIZE:
                segments += map(get_segment, repeat(paths[index]), range(count))
                segment_paths += [index] * count
        return PathRecords(
            draw_modes=read_outputs("FPDFPath_GetDrawMode", len(paths), 2, paths),
            stroke_colors=read_outputs("FPDFPageObj_GetStrokeColor", len(paths), 4, paths),
            segment_counts=counts,
            segment_paths=segment_paths,
            segment_types=map_function("FPDFPathSegment_GetType", segments),
            segment_points=read_outputs("FPDFPathSegment_GetPoint", len(segments), 2, segments),
        )

    def _add_objects(self, handles: list[int], form_index: int) -> None:
        if len(self.handles) + len(handles) > MAX_OBJECTS:
            raise PdfError(f"has more than the limit of {MAX_OBJECTS:,} objects")
        for handle, object_type in zip(handles, map_function("FPDFPageObj_GetType", handles), strict=True):
            self.handles.append(handle)
            self.types.append(object_type)
            self._form_indices.append(form_index)
            if object_type == FORM:
                matrix = struct.unpack("6f", read_outputs("FPDFPageObj_GetMatrix", 1, 6, [handle]))
                self._form_matrices.append(_multiply_matrices(matrix, self._form_matrices[form_index]))
                self._form_objects.append(len(self.handles) - 1)
                count = bind_function("FPDFFormObj_CountObjects")(handle)
                self.has_empty_form |= count == 0
                children = map_function("FPDFFormObj_GetObject", repeat(handle), range(count))
                self._add_objects(children, len(self._form_matrices) - 1)

    def _read_clips(self) -> dict[int, Rectangle]:
        """Return the bounding box of each clipped object's clipping paths, including those of its containers."""
        clips: dict[int, Rectangle] = {}
        path_boxes: dict[tuple[int, int], Rectangle] = {}  # objects share paths, which their first segment identifies
        get_segment = bind_function("FPDFClipPath_GetPathSegment")
        clip_handles = map_function("FPDFPageObj_GetClipPath", self.handles)
        for index, path_count in enumerate(map_function("FPDFClipPath_CountPaths", clip_handles)):
            form_index = self._form_indices[index]
            clip = clips.get(self._form_objects[form_index])
            for path_index in range(path_count):
                key = get_segment(clip_handles[index], path_index, 0), form_index
                if key not in path_boxes:
                    path_boxes[key] = _measure_clip(clip_handles[index], path_index, self._form_matrices[form_index])
                clip = _intersect_rectangles(clip, path_boxes[key]) if clip else path_boxes[key]
            if clip:
                clips[index] = clip
        return clips


def _measure_clip(clip: int, path_index: int, matrix: Matrix) -> Rectangle:
    count = bind_function("FPDFClipPath_CountPathSegments")(clip, path_index)
    segments = map_function("FPDFClipPath_GetPathSegment", repeat(clip), repeat(path_index), range(count))
    points = list(struct.iter_unpack("2f", read_outputs("FPDFPathSegment_GetPoint", len(segments), 2, segments)))
    a, b, c, d, e, f = matrix
    xs = [a * x + c * y + e for x, y in points] or [0]
    ys = [b * x + d * y + f for x, y in points] or [0]
    return min(xs), min(ys), max(xs), max(ys)


def _intersect_rectangles(first: Rectangle, second: Rectangle) -> Rectangle:
    left, bottom = max(first[0], second[0]), max(first[1], second[1])
    return left, bottom, max(left, min(first[2], second[2])), max(bottom, min(first[3], second[3]))


def _multiply_matrices(inner: Matrix, outer: Matrix) -> Matrix:
    a, b, c, d, e, f = inner
    p, q, r, s, t, u = outer
    return a * p + b * r, a * q + b * s, c * p + d * r, c * q + d * s, e * p + f * r + t, e * q + f * s + u
