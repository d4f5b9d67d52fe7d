"""The polygon of a text line, and rectifying the line into a crop.

A polygon is 2n x 2 points: n along the line's top edge in the reading direction, then n back along its bottom edge,
so that points i and 2n - 1 - i face each other. A straight line has n = 2.
"""

import math

import cv2
import numpy as np

from ppocr.imaging.orientation import rotate_image

_MAX_SLICE_DEVIATION = 0.08  # thicknesses; a box whose corners are this near an axis-aligned one's is not resampled
_MAX_WARP_SIDE = 16_000  # pixels; OpenCV's remapping takes sides under 32,767
_MAX_ROTATED_AREA_RATIO = 4  # an oblique rotation would make a thin strip huge


def get_edges(polygon: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the top and bottom edges, both in the reading direction."""
    half = len(polygon) // 2
    return polygon[:half], polygon[: half - 1 : -1]


def measure_polygon(polygon: np.ndarray) -> tuple[float, float]:
    """Return the line's length and thickness."""
    top, bottom = (edge.tolist() for edge in get_edges(polygon))
    top_length = sum(map(math.dist, top, top[1:]))
    bottom_length = sum(map(math.dist, bottom, bottom[1:]))
    thickness = sum(map(math.dist, top, bottom)) / len(top)
    return (top_length + bottom_length) / 2, thickness


def compute_angle(polygon: np.ndarray) -> float:
    """Return the angle from the line's start to its end, in radians, clockwise from rightwards."""
    half = len(polygon) // 2
    x, y = (polygon[half - 1] + polygon[half] - polygon[0] - polygon[-1]).tolist()
    return math.atan2(y, x)


def rotate_polygon(polygon: np.ndarray, angle: int) -> np.ndarray:
    """Return the polygon whose crop is this one's, rotated anticlockwise by `angle`, a multiple of 90 degrees."""
    if not angle:
        return polygon
    if angle % 180 and len(polygon) > 4:
        half = len(polygon) // 2
        polygon = polygon[[0, half - 1, half, -1]]
    return np.roll(polygon, -angle * len(polygon) // 360, axis=0)


def compute_axes(angle: float) -> np.ndarray:
    """Return two rows: the unit vectors along, and down across, text that runs at `angle` radians."""
    return np.array([[math.cos(angle), math.sin(angle)], [-math.sin(angle), math.cos(angle)]], np.float32)


def compute_bounding_box(points: np.ndarray, angle: float) -> np.ndarray:
    """Return the polygon of the smallest rectangle around `points` whose text runs at `angle` radians."""
    basis = compute_axes(angle)
    local_points = points @ basis.T
    (left, top), (right, bottom) = local_points.min(axis=0), local_points.max(axis=0)
    return np.array([[left, top], [right, top], [right, bottom], [left, bottom]]) @ basis


def to_corners(polygon: np.ndarray) -> np.ndarray:
    """Return four corners, for formats that take no more: a straight line's, or a rectangle around a curved one."""
    return polygon if len(polygon) == 4 else compute_bounding_box(polygon, compute_angle(polygon))


def interpolate_edges(polygon: np.ndarray, fractions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the points of the top edge and of the bottom edge at `fractions` of the line's length."""
    top, bottom = get_edges(polygon)
    segment_lengths = np.linalg.norm(np.diff(top + bottom, axis=0), axis=1)
    vertex_fractions = np.concatenate([[0], np.cumsum(segment_lengths)]) / max(segment_lengths.sum(), 1e-6)

    def interpolate_edge(edge: np.ndarray) -> np.ndarray:
        return np.stack([np.interp(fractions, vertex_fractions, values) for values in edge.T], -1)

    return interpolate_edge(top), interpolate_edge(bottom)


def rectify_crop(image: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    """Return the line as a horizontal crop of its own size, which may be a view. The image's border is replicated."""
    length, thickness = measure_polygon(polygon)
    if len(polygon) == 4:
        (x0, y0), (x1, y1), (x2, y2), (x3, y3) = polygon.tolist()
        deviation = max(abs(y1 - y0), abs(y2 - y3), abs(x3 - x0), abs(x2 - x1))
        if x0 < x1 and y0 < y3 and deviation <= _MAX_SLICE_DEVIATION * thickness:
            return _slice_image(image, round((x0 + x3) / 2), round((y0 + y1) / 2), round(length), round(thickness))
    left, top, source_width, source_height = cv2.boundingRect(np.ascontiguousarray(polygon, np.float32))
    left = max(min(left - 2, image.shape[1] - 1), 0)  # bicubic interpolation reaches 2 pixels
    top = max(min(top - 2, image.shape[0] - 1), 0)
    source = image[top : top + source_height + 4, left : left + source_width + 4]
    scale = min(_MAX_WARP_SIDE / max(length, thickness, *source.shape[:2]), 1)
    if scale < 1:
        source = cv2.resize(source, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    # Points name the corners of pixels, and OpenCV samples at their centers.
    local_polygon = ((polygon - (left, top)) * scale - 0.5).astype(np.float32)
    width, height = max(round(length * scale), 1), max(round(thickness * scale), 1)
    if len(polygon) == 4:
        crop_corners = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32) - 0.5
        matrix = cv2.getPerspectiveTransform(crop_corners, local_polygon)
        flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
        return cv2.warpPerspective(source, matrix, (width, height), flags=flags, borderMode=cv2.BORDER_REPLICATE)
    top_points, bottom_points = interpolate_edges(local_polygon, (np.arange(width) + 0.5) / width)
    depths = ((np.arange(height) + 0.5) / height)[:, None, None]
    coordinates = (top_points + depths * (bottom_points - top_points)).astype(np.float32)
    return cv2.remap(source, coordinates, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)


def deskew_page(image: np.ndarray, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """Rotate `image` so that text at `angle` radians runs rightwards, unless the result would be huge.

    Returns:
        The new image, and the 2 x 3 affine map from its points to those of `image`.
    """
    height, width = image.shape[:2]
    frame = compute_bounding_box(np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32), angle)
    to_original = np.column_stack([compute_axes(angle).T, frame[0]])
    degrees = math.degrees(angle)
    if abs(degrees - 90 * round(degrees / 90)) < 1e-3:
        return rotate_image(image, round(degrees) % 360), to_original
    new_width, new_height = map(round, measure_polygon(frame))
    if new_width * new_height > _MAX_ROTATED_AREA_RATIO * width * height or max(new_width, new_height) > _MAX_WARP_SIDE:
        return image, np.eye(2, 3, dtype=np.float32)
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    rotated = cv2.warpAffine(image, to_original, (new_width, new_height), flags=flags, borderValue=cv2.mean(image))
    return rotated, to_original


def _slice_image(image: np.ndarray, left: int, top: int, width: int, height: int) -> np.ndarray:
    image_height, image_width = image.shape[:2]
    right, bottom = left + max(width, 1), top + max(height, 1)
    if left >= 0 and top >= 0 and right <= image_width and bottom <= image_height:
        return image[top:bottom, left:right]
    inner_top = min(max(top, 0), image_height - 1)
    inner_left = min(max(left, 0), image_width - 1)
    inside = image[inner_top : max(bottom, 1), inner_left : max(right, 1)]
    y_padding = bottom - top - inside.shape[0]
    x_padding = right - left - inside.shape[1]
    top_padding = min(max(-top, 0), y_padding)
    left_padding = min(max(-left, 0), x_padding)
    padding = top_padding, y_padding - top_padding, left_padding, x_padding - left_padding
    return cv2.copyMakeBorder(inside, *padding, cv2.BORDER_REPLICATE)
